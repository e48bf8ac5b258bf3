//! The messages that a log has of each protocol, spooled to disk until its end shows what the recording is.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufWriter, Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use debugspec_handshakes::client::Client;
use debugspec_handshakes::{Content, Entry, Fixtures, Header, Part, Reader, Software};
use debugspec_harness::wire::traffic::Side;
use debugspec_harness::{Error, Protocol, Result, json, text};
use regex::bytes::Regex;
use serde_json::Value;

use super::Import;
use super::amendments::Amendments;
use super::connections::{Connections, MAX_CONNECTIONS};
use super::inference::{Correction, Findings};
use super::logged::{self, Form, Logged, Origin};
use super::markers::pattern;
use super::mend::{self, Text};
use super::summary::{Note, Notes, Summary};
use crate::protocols;

pub struct Conversations {
    path: PathBuf,
    /// In the order of [`Protocol::ALL`].
    by_protocol: [Option<Conversation>; Protocol::ALL.len()],
    /// Those that are about the log, and not about one protocol's messages.
    notes: Notes,
    debugpy_version: Option<String>,
}

struct Conversation {
    spool: BufWriter<File>,
    entries: usize,
    forms: BTreeSet<Form>,
    connections: Connections,
    corrections: Vec<(usize, Correction)>,
    notes: Notes,
    /// What the summary says if the other protocol is chosen.
    if_left_out: Notes,
    /// The log's time of the first message, and the latest time since that.
    clock: (Option<i64>, u64),
    client: Option<String>,
    product: Option<String>,
}

impl Conversations {
    pub fn new(path: &Path) -> Self {
        Self { path: path.into(), by_protocol: Default::default(), notes: Notes::default(), debugpy_version: None }
    }

    pub fn note(&mut self, note: Note, line: usize) {
        self.notes.add(note, line);
    }

    /// Accounts for a line that holds no message.
    pub fn pass_over(&mut self, line: usize, text: &[u8]) {
        static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\sdebugpy (\d[\w.+]{0,30})\s*$"));
        // The last line of a message of Puppeteer's is only a bracket.
        static NOTHING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*$|^\]\s*$|\s\]\s*$"));
        if let Some(version) = VERSION.captures(text) {
            self.debugpy_version = Some(String::from_utf8_lossy(&version[1]).into());
        }
        if !self.pass_over_remainder(line, text) && !NOTHING.is_match(text) {
            self.note(Note::Other, line);
        }
    }

    /// Accounts for text that is no message, if it looks like a part of one.
    pub fn pass_over_remainder(&mut self, line: usize, text: &[u8]) -> bool {
        static ENVELOPE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#""(?:sessionId|seq|request_seq)":|"id":\d|"method":"[A-Z]\w+\.|"\}\}"#));
        // The last is a session of WebDriver.
        static OTHER_LOGGER: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"pw:[a-oq-z]|"tag":|helix_|layer=|"sessionId": "[0-9a-f]{32}""#));
        let is_fragment = ENVELOPE.is_match(text) && !OTHER_LOGGER.is_match(text);
        if is_fragment {
            self.note(Note::Fragment, line);
        }
        is_fragment
    }

    /// The lines so far have turned out to be the start of a JSON document.
    pub fn forget_passed_over(&mut self) {
        self.notes.remove(Note::Other);
        self.notes.remove(Note::Fragment);
    }

    pub fn past_limit(&self, line: usize, limit: json::Error) -> Error {
        Error::at_line(&self.path, line, format!("the message {limit}"))
    }

    pub fn text(&mut self, origin: Origin, text: Text) -> Result<()> {
        let (line, form) = (origin.line, origin.route.form);
        if let Text::Whole(whole) = text {
            match logged::parse(whole) {
                Ok(message) => return self.add(Logged { origin, message, cut: None }),
                // That may be the very bug that is reported.
                Err(json::Error::Syntax(_)) if form.is_verbatim() && origin.from == Side::Server => {
                    return self.add(Logged { origin, message: whole.into(), cut: None });
                }
                Err(json::Error::Syntax(_)) => {}
                Err(limit) => return Err(self.past_limit(line, limit)),
            }
        }
        let mended = mend::mend(text, origin.from).map_err(|limit| self.past_limit(line, limit))?;
        match mended.filter(|(message, _)| is_usable(message, &origin)) {
            Some((message, cut)) => self.add(Logged { origin, message, cut: Some(cut) })?,
            None => self.note(Note::Unreadable, line),
        }
        Ok(())
    }

    pub fn add(&mut self, logged: Logged) -> Result<()> {
        let Origin { line, protocol, .. } = logged.origin;
        if let Some(cause) = protocols::logs(protocol).objection(&logged) {
            return Err(Error::at_line(&self.path, line, cause));
        }
        let conversation = match &mut self.by_protocol[protocol as usize] {
            Some(conversation) => conversation,
            none => none.insert(Conversation::new().map_err(spool_failed)?),
        };
        conversation.add(logged).map_err(spool_failed)?;
        if conversation.connections.all.len() > MAX_CONNECTIONS {
            return Err(Error::at_line(
                &self.path,
                line,
                format!("more than the limit of {MAX_CONNECTIONS} connections"),
            ));
        }
        Ok(())
    }

    /// Where both are there the log is of js-debug, and what people ask about is the runtime behind it.
    pub fn finish(mut self, wanted: Option<Protocol>) -> Result<Import> {
        let first = Protocol::ALL.into_iter().find(|protocol| self.by_protocol[*protocol as usize].is_some());
        let protocol = wanted.or(first).unwrap_or_default();
        let chosen = self.by_protocol[protocol as usize].take();
        let other = self.by_protocol.iter_mut().find_map(Option::take);
        let Some(mut chosen) = chosen else { return Err(self.nothing_found(other.map(|_| protocol))) };
        let header = chosen.header(protocol, self.debugpy_version);
        let mut amendments = Amendments::default();
        for (position, correction) in chosen.corrections {
            amendments.corrections.entry(position).or_default().push(correction);
        }
        for (number, connection) in (1..).zip(chosen.connections.all) {
            // Left open, a client that attaches to every new page would hold up those of the next.
            amendments.ends.extend((connection.last + 1 < chosen.entries).then_some((connection.last, number)));
            connection.ledger.finish(&mut chosen.notes);
        }
        let mut summary = Summary::new(protocol);
        summary.forms = chosen.forms;
        for notes in [chosen.notes, self.notes].into_iter().chain(other.map(|other| other.if_left_out)) {
            summary.notes.append(notes);
        }
        let mut spool = chosen.spool.into_inner().map_err(|cause| spool_failed(cause.into_error()))?;
        spool.rewind().map_err(spool_failed)?;
        let reader = Reader::new(&self.path, Cursor::new(json::to_string(&header) + "\n").chain(spool))?;
        Ok(Import { header, reader, amendments, summary })
    }

    fn nothing_found(&self, missing: Option<Protocol>) -> Error {
        let cause = match missing {
            Some(protocol) => &format!("has no message of {protocol}, only of the other protocol"),
            None if self.notes.has(Note::Internal) => {
                "has only messages between debugpy's own processes: the editor's are in debugpy.adapter-*.log"
            }
            None if self.notes.has(Note::OtherFrames) => "none of its WebSockets speaks CDP or DAP",
            None if self.notes.has(Note::Unreadable) => "too little is left of the messages in it",
            None => {
                "has no protocol message. These are read, unpacked: the logs of Playwright (DEBUG=pw:protocol), Puppeteer \
                 (DEBUG or NODE_DEBUG=puppeteer:*), chromedp, rod, ChromeDriver (--verbose), js-debug, debugpy, \
                 delve, lldb-dap, gdb, Helix (hx -v), nvim-dap and dape, Protocol Monitor and HAR files, and a message of JSON on each line"
            }
        };
        Error::in_file(&self.path, cause)
    }
}

impl Conversation {
    fn new() -> std::io::Result<Self> {
        let (forms, connections, corrections, notes, if_left_out, clock, client, product) = Default::default();
        let spool = BufWriter::new(tempfile::tempfile()?);
        Ok(Self { spool, entries: 0, forms, connections, corrections, notes, if_left_out, clock, client, product })
    }

    fn add(&mut self, mut logged: Logged) -> std::io::Result<()> {
        let Origin { line, from, millis, .. } = logged.origin;
        let form = logged.origin.route.form;
        let (choice, logs) = (self.connections.choose(&logged), protocols::logs(logged.origin.protocol));
        logs.restore(&mut logged, &self.connections.all[choice.index].ledger);
        let elapsed = millis.map(|millis| millis.saturating_sub(*self.clock.0.get_or_insert(millis)));
        let is_late = elapsed.is_some_and(|elapsed| elapsed < self.clock.1 as i64);
        self.clock.1 = self.clock.1.max(elapsed.unwrap_or(0).max(0) as u64);
        let connection = choice.index as u32 + 1;
        if choice.is_new {
            self.write(Content::Open { offer: None, connection, path: logged.origin.route.path.clone() })?;
        }
        let is_text = logged.message.is_string();
        let notes = [
            (Note::Mended, logged.cut.is_some()),
            (Note::Incomplete, logged.cut.is_some() && breaks_schema(&logged)),
            (Note::Overlap, choice.is_guess),
            (Note::Reordered, choice.is_new && is_late && form == Form::Har),
            (Note::NotJson, is_text),
            (Note::Shapeless, !is_text && Part::of(&logged.message, from == Side::Client) == Part::Other),
        ];
        notes.into_iter().filter(|(_, applies)| *applies).for_each(|(note, _)| self.notes.add(note, line));
        self.if_left_out.add(Note::OtherProtocol, line);
        self.forms.insert(form);
        let chosen = &mut self.connections.all[choice.index];
        let mut findings = Findings { notes: &mut self.notes, corrections: &mut self.corrections };
        chosen.ledger.enter(&mut logged, self.entries, &mut findings);
        chosen.last = self.entries;
        let message = logged.message;
        let ((client, product), clip) = (logs.names(&message), |name| text::clip(name, 100));
        (self.client, self.product) =
            (self.client.take().or(client.map(clip)), self.product.take().or(product.map(clip)));
        self.write(match from {
            Side::Client => Content::Send { connection, message },
            Side::Server => Content::Receive { connection, message },
        })
    }

    fn write(&mut self, content: Content) -> std::io::Result<()> {
        self.entries += 1;
        writeln!(self.spool, "{}", json::to_string(&Entry { millis: self.clock.1, content }))
    }

    fn header(&self, protocol: Protocol, debugpy_version: Option<String>) -> Header {
        let (client, server) =
            self.forms.first().map(|form| protocols::logs(protocol).parties(*form)).unwrap_or_default();
        let mut client = Software::from_product(client.or(self.client.as_deref()));
        if let Some(bundled) = Client::bundled().into_iter().flatten().find(|bundled| bundled.goes_by(&client.name)) {
            client.name = bundled.name;
        }
        let mut server = Software::from_product(server.or(self.product.as_deref()));
        if let Some(version) = debugpy_version.filter(|_| server.name == "debugpy") {
            server.version = version;
        }
        Header { protocol, ..Header::new(client, None, server, Fixtures::default()) }
    }
}

/// Whether what is left of a message still says what it is.
fn is_usable(message: &Value, origin: &Origin) -> bool {
    match Part::of(message, origin.from == Side::Client) {
        Part::Command { id, .. } | Part::Reply { id, .. } if !protocols::logs(origin.protocol).can_infer_envelope() => {
            !id.is_null()
        }
        Part::Reply { body, .. } => !body.is_null(),
        part => part != Part::Other,
    }
}

fn breaks_schema(Logged { origin, message, .. }: &Logged) -> bool {
    let model = origin.protocol.model();
    let (operation, params) = match Part::of(message, origin.from == Side::Client) {
        Part::Command { name, params, .. } => (model.commands.get(name), params),
        Part::Event { name, body } => (model.events.get(name), body),
        _ => return false,
    };
    operation.is_some_and(|operation| !model.check(&operation.name, &operation.parameters, params).is_empty())
}

fn spool_failed(cause: std::io::Error) -> Error {
    Error::new(format!("cannot write a temporary file in {}: {cause}", std::env::temp_dir().display()))
}
