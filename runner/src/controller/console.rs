//! The `console` object, and the log that a client is shown when it arrives.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use super::Controller;
use super::display::format_arguments;
use super::exceptions::Exception;
use super::traces::Trace;
use crate::engine::{Completion, Engine, Kind, Thrown, Value};
use crate::surrogates;

/// How much of the log is kept, as in V8.
const MAX_ENTRIES: usize = 1000;
const MAX_TEXT: usize = 10 << 20;

const METHODS: [(&str, ConsoleKind); 19] = [
    ("log", ConsoleKind::Log),
    ("debug", ConsoleKind::Debug),
    ("info", ConsoleKind::Info),
    ("error", ConsoleKind::Error),
    ("warn", ConsoleKind::Warning),
    ("dir", ConsoleKind::Dir),
    ("dirxml", ConsoleKind::DirXml),
    ("table", ConsoleKind::Table),
    ("trace", ConsoleKind::Trace),
    ("clear", ConsoleKind::Clear),
    ("group", ConsoleKind::Group),
    ("groupCollapsed", ConsoleKind::CollapsedGroup),
    ("groupEnd", ConsoleKind::GroupEnd),
    ("assert", ConsoleKind::Assert),
    ("count", ConsoleKind::Count),
    ("countReset", ConsoleKind::Count),
    ("time", ConsoleKind::TimeEnd),
    ("timeLog", ConsoleKind::Log),
    ("timeEnd", ConsoleKind::TimeEnd),
];

/// Where a line of a script's output belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// `console.log` and its kin.
    Stdout,
    /// Warnings, errors and uncaught exceptions.
    Stderr,
}

pub type Output = Arc<dyn Fn(Stream, &str) + Send + Sync>;

#[derive(Clone)]
pub enum Entry {
    Call(ConsoleCall),
    Exception(Exception),
}

#[derive(Clone)]
pub struct ConsoleCall {
    pub kind: ConsoleKind,
    pub arguments: Vec<Value>,
    /// The arguments as they are printed.
    pub text: String,
    pub trace: Trace,
    pub time: SystemTime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConsoleKind {
    Log,
    Debug,
    Info,
    Error,
    Warning,
    Dir,
    DirXml,
    Table,
    Trace,
    Clear,
    Group,
    CollapsedGroup,
    GroupEnd,
    Assert,
    Count,
    TimeEnd,
}

#[derive(Default)]
pub struct State {
    log: VecDeque<Entry>,
    text_length: usize,
    counts: HashMap<String, u64>,
    timers: HashMap<String, Instant>,
}

impl Entry {
    fn text_length(&self) -> usize {
        if let Self::Call(call) = self { call.text.len() } else { 0 }
    }
}

impl Controller {
    /// Oldest first.
    pub fn console_log(&self) -> Vec<Entry> {
        self.console.borrow().log.iter().cloned().collect()
    }

    pub fn clear_console_log(&self) {
        let mut state = self.console.borrow_mut();
        state.log.clear();
        state.text_length = 0;
    }

    pub(super) fn log(&self, entry: Entry) {
        self.tell(|observer| observer.logged(self, &entry));
        let state = &mut *self.console.borrow_mut();
        state.text_length += entry.text_length();
        while state.log.len() >= MAX_ENTRIES || state.text_length > MAX_TEXT {
            let Some(oldest) = state.log.pop_front() else { break };
            state.text_length -= oldest.text_length();
        }
        state.log.push_back(entry);
    }

    pub(super) fn print(&self, stream: Stream, text: &str) {
        (self.options.output)(stream, &surrogates::to_lossy(text));
        self.tell(|observer| observer.printed(self, stream, text));
    }

    pub(super) fn install_console(&self, engine: &Engine) -> Result<(), Thrown> {
        let console = engine.parse_json("{}")?;
        for (name, kind) in METHODS {
            console.define(
                name,
                &self.native(engine, name, move |this, arguments| this.console_call(name, kind, arguments))?,
            )?;
        }
        engine.global().define("console", &console)
    }

    fn console_call(&self, name: &str, kind: ConsoleKind, given: &[Value]) -> Completion {
        let engine = self.engine();
        let label = || {
            given.first().filter(|label| label.kind() != Kind::Undefined).map_or(Ok("default".into()), Value::to_text)
        };
        let (text, kind, rest) = match name {
            "assert" if given.first().is_some_and(Value::is_truthy) => return Ok(engine.undefined()),
            "assert" if given.len() > 1 => (None, kind, &given[1..]),
            "assert" => (Some("console.assert".into()), kind, &[][..]),
            "trace" | "clear" | "group" | "groupCollapsed" | "groupEnd" if given.is_empty() => {
                (Some(format!("console.{name}")), kind, given)
            }
            "count" | "countReset" | "time" | "timeLog" | "timeEnd" => match self.tally(name, label()?) {
                Ok(None) => return Ok(engine.undefined()),
                Ok(text) => (text, kind, given.get(1..).filter(|_| name == "timeLog").unwrap_or_default()),
                Err(warning) => (Some(warning), ConsoleKind::Warning, &[][..]),
            },
            _ => (None, kind, given),
        };
        let first = text.map(|text| engine.string(&text)).transpose()?;
        self.as_debugger(|| self.emit(kind, first.into_iter().chain(rest.iter().cloned()).collect()));
        Ok(engine.undefined())
    }

    /// Keeps the counters and timers. Gives the text to log, or a warning.
    fn tally(&self, method: &str, label: String) -> Result<Option<String>, String> {
        let mut state = self.console.borrow_mut();
        let missing = |what| format!("{what} '{label}' does not exist");
        let elapsed = |start: Instant| Some(format!("{label}: {:.3} ms", start.elapsed().as_secs_f64() * 1e3));
        match method {
            "count" => Ok(Some(format!(
                "{label}: {}",
                state.counts.entry(label.clone()).and_modify(|count| *count += 1).or_insert(1)
            ))),
            "countReset" => state.counts.remove(&label).map(|_| None).ok_or_else(|| missing("Count for")),
            "time" if state.timers.contains_key(&label) => Err(format!("Timer '{label}' already exists")),
            "time" => Ok(state.timers.insert(label, Instant::now()).and(None)),
            "timeLog" => state.timers.get(&label).copied().map(elapsed).ok_or_else(|| missing("Timer")),
            _ => state.timers.remove(&label).map(elapsed).ok_or_else(|| missing("Timer")),
        }
    }

    fn emit(&self, kind: ConsoleKind, arguments: Vec<Value>) {
        let text = format_arguments(&arguments);
        match kind {
            ConsoleKind::Clear => self.clear_console_log(),
            ConsoleKind::GroupEnd => {}
            ConsoleKind::Assert => self.print(Stream::Stderr, &format!("Assertion failed: {text}")),
            ConsoleKind::Error | ConsoleKind::Warning | ConsoleKind::Trace => self.print(Stream::Stderr, &text),
            _ => self.print(Stream::Stdout, &text),
        }
        if arguments.is_empty() {
            return;
        }
        // Where no debugger is expected, the log must not keep a program's objects alive.
        let keeps_values = self.engine().has_probes() || self.has_clients();
        let arguments = if keeps_values { Ok(arguments) } else { self.engine().string(&text).map(|text| vec![text]) };
        if let Ok(arguments) = arguments {
            self.log(Entry::Call(ConsoleCall { kind, arguments, text, trace: self.trace(), time: SystemTime::now() }));
        }
    }
}
