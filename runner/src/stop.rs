//! A stopped script as Rust callers see it. Everything that comes out of it is plain data.

use crate::controller::{self, Client, Controller, Evaluation, Reason, Step, display};
use crate::engine::{self, Region, Value};
use crate::{BreakpointId, Error, surrogates};

/// A view of a stopped script, on the engine's thread. Frames are numbered from the innermost, which is 0.
pub struct Stop<'a> {
    controller: &'a Controller,
    client: &'a Client,
    stop: &'a controller::Stop,
}

/// Why a script has stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopReason {
    /// At these breakpoints of this debugger; at none if they are another client's.
    Breakpoint(Vec<BreakpointId>),
    /// At a `debugger` statement.
    DebuggerStatement,
    /// At the end of a step.
    Step,
    /// Because a client asked for a pause.
    Pause,
    /// At the first statement of a script.
    Entry,
    /// Where this value is thrown, or a promise is rejected with it.
    Exception(Snapshot),
}

/// A call that is under way.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackFrame {
    /// Empty for the top level and for an anonymous function.
    pub function: String,
    /// The URL of its script.
    pub url: String,
    /// One-based.
    pub line: u32,
    /// One-based, in UTF-16 units.
    pub column: u32,
}

/// A name and what it holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// As the script spells it.
    pub name: String,
    /// `None` before its declaration has run, and for a global that has a getter.
    pub value: Option<Snapshot>,
}

/// What a value looked like.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snapshot {
    /// What `typeof` says.
    pub type_of: &'static str,
    /// What `console.log` prints.
    pub text: String,
}

impl<'a> Stop<'a> {
    pub(crate) fn new(controller: &'a Controller, client: &'a Client, stop: &'a controller::Stop) -> Self {
        Self { controller, client, stop }
    }

    /// Why the script has stopped.
    pub fn reason(&self) -> StopReason {
        match &self.stop.reason {
            Reason::Breakpoint => {
                StopReason::Breakpoint(self.stop.hits.iter().flat_map(|id| id.parse()).map(BreakpointId).collect())
            }
            Reason::DebuggerStatement => StopReason::DebuggerStatement,
            Reason::Step => StopReason::Step,
            Reason::Pause => StopReason::Pause,
            Reason::Start | Reason::BeforeScript(_) => StopReason::Entry,
            Reason::Exception { value, .. } => StopReason::Exception(Snapshot::of(value)),
        }
    }

    /// The stack, innermost frame first.
    pub fn frames(&self) -> Vec<StackFrame> {
        self.controller.with_stopped_frames(|frames| frames.iter().map(StackFrame::of).collect())
    }

    /// The variables of a frame's own function that are in scope there, innermost block first, each name once.
    pub fn locals(&self, frame: usize) -> Result<Vec<Variable>, Error> {
        self.variables(frame, &[Region::Local])
    }

    /// The top-level variables that the innermost frame sees, built-ins included.
    pub fn globals(&self) -> Result<Vec<Variable>, Error> {
        self.variables(0, &[Region::Module, Region::Script, Region::Global])
    }

    /// The variable that a name means in a frame.
    pub fn get(&self, frame: usize, name: &str) -> Result<Variable, Error> {
        let found = self.in_frame(frame, |frame| Ok(find(frame, name)?.1))?;
        Ok(Variable { name: name.into(), value: found.as_ref().map(Snapshot::of) })
    }

    /// Gives a variable the value of an expression. It respects `const`, and never makes a global.
    pub fn set(&self, frame: usize, name: &str, expression: &str) -> Result<Snapshot, Error> {
        self.in_frame(frame, |frame| {
            let (scope, _) = find(frame, name)?;
            let value = self.evaluate_in(frame, &format!("({expression}\n)"))?;
            self.controller
                .quietly(|| frame.assign(&scope, name, &value))
                .map_err(|error| Error::Variable(error.to_string()))?;
            Ok(Snapshot::of(&value))
        })
    }

    /// Evaluates as if the source stood where the frame does. It hits no breakpoint.
    pub fn evaluate(&self, frame: usize, source: &str) -> Result<Snapshot, Error> {
        self.in_frame(frame, |frame| Ok(Snapshot::of(&self.evaluate_in(frame, source)?)))
    }

    /// As [`Debugger::resume`](crate::Debugger::resume), once the callback has returned.
    pub fn resume(&self) {
        self.controller.resume(self.client, false);
    }

    /// As [`Debugger::step_into`](crate::Debugger::step_into), once the callback has returned.
    pub fn step_into(&self) {
        self.controller.step(self.client, Step::Into, Vec::new());
    }

    /// As [`Debugger::step_over`](crate::Debugger::step_over), once the callback has returned.
    pub fn step_over(&self) {
        self.controller.step(self.client, Step::Over, Vec::new());
    }

    /// As [`Debugger::step_out`](crate::Debugger::step_out), once the callback has returned.
    pub fn step_out(&self) {
        self.controller.step(self.client, Step::Out, Vec::new());
    }

    fn evaluate_in(&self, frame: &engine::Frame, source: &str) -> Result<Value, Error> {
        Ok(self.controller.evaluate_in(self.client, frame, &surrogates::protect(source), 0, Evaluation::default())?)
    }

    fn variables(&self, frame: usize, regions: &[Region]) -> Result<Vec<Variable>, Error> {
        self.in_frame(frame, |frame| {
            let visible = frame.variables_in(regions).into_iter();
            Ok(visible.map(|(name, value)| Variable { name, value: value.as_ref().map(Snapshot::of) }).collect())
        })
    }

    fn in_frame<R>(&self, index: usize, look: impl FnOnce(&engine::Frame) -> Result<R, Error>) -> Result<R, Error> {
        self.controller.in_stopped_frame(index, look).ok_or(Error::NoSuchFrame(index))?
    }
}

impl StackFrame {
    fn of(frame: &engine::Frame) -> Self {
        let location = frame.location();
        let (position, url) = (location.position(), location.script.url.clone());
        Self { function: frame.function_name(), url, line: position.line + 1, column: position.column + 1 }
    }
}

impl Snapshot {
    fn of(value: &Value) -> Self {
        Self { type_of: value.type_of(), text: surrogates::to_lossy(&display(value)) }
    }
}

fn find(frame: &engine::Frame, name: &str) -> Result<(engine::Scope, Option<Value>), Error> {
    let found = frame.find(&Region::ALL, name);
    found.ok_or_else(|| Error::Variable(format!("There is no variable '{name}'")))
}
