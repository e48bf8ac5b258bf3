//! Exceptions and rejections: stopping at them, and reporting those that nothing handles.

use std::collections::VecDeque;
use std::time::SystemTime;

use super::console::{Entry, Stream};
use super::display::display;
use super::stop::{Cause, Reason};
use super::traces::Trace;
use super::{Client, Controller};
use crate::engine::{Frame, Location, Subtype, Value};

/// How many reported rejections can still be revoked.
const REVOCABLE: usize = 1000;

#[derive(Clone)]
pub struct Exception {
    pub id: u32,
    pub value: Value,
    /// Where it was thrown, if that is known.
    pub location: Option<Location>,
    pub trace: Trace,
    pub is_rejection: bool,
    pub time: SystemTime,
}

#[derive(Default)]
pub struct State {
    last_id: u32,
    last_throw: Option<(Value, Trace)>,
    /// Promises that are rejected and have no handler yet. One may still come before the jobs drain.
    unhandled: Vec<(Value, Value, Trace)>,
    reported: VecDeque<(Value, u32)>,
    has_reported: bool,
}

impl Controller {
    /// Describes a value that was thrown, or an error that could be.
    pub fn exception(&self, value: Value, is_rejection: bool) -> Exception {
        let thrown_at = self.throw_of(&value).unwrap_or_default();
        self.exception_from(value, thrown_at, is_rejection)
    }

    /// Whether any exception or rejection has gone unhandled.
    pub fn has_uncaught(&self) -> bool {
        self.exceptions.borrow().has_reported
    }

    pub(super) fn report(&self, exception: Exception) {
        let mut state = self.exceptions.borrow_mut();
        state.has_reported = true;
        // A module that throws also leaves the engine's own promise for it rejected.
        state.unhandled.retain(|(_, reason, _)| exception.is_rejection || !reason.is_same(&exception.value));
        drop(state);
        let prefix = if exception.is_rejection { "Uncaught (in promise)" } else { "Uncaught" };
        self.print(Stream::Stderr, &format!("{prefix} {}", display(&exception.value)));
        self.log(Entry::Exception(exception));
    }

    pub(super) fn report_rejections(&self) {
        let (unhandled, _) = {
            let mut state = self.exceptions.borrow_mut();
            (std::mem::take(&mut state.unhandled), state.last_throw.take())
        };
        for (promise, reason, trace) in unhandled {
            let exception = self.exception_from(reason, trace, true);
            let mut state = self.exceptions.borrow_mut();
            state.reported.push_front((promise, exception.id));
            state.reported.truncate(REVOCABLE);
            drop(state);
            self.report(exception);
        }
    }

    pub(super) fn stops_on_exceptions(&self) -> bool {
        self.clients()
            .iter()
            .any(|client| client.settings(|debugging| debugging.exceptions.caught || debugging.exceptions.uncaught))
    }

    pub(super) fn on_throw(&self, value: &Value) {
        let trace = self.trace();
        self.exceptions.borrow_mut().last_throw = Some((value.clone(), trace));
        self.stop_for_exception(value, false);
    }

    pub(super) fn on_rejection(&self, promise: Value, reason: Value, may_stop: bool) {
        let thrown_at = self.throw_of(&reason);
        let is_new = thrown_at.is_none();
        let trace = thrown_at.unwrap_or_else(|| self.trace());
        self.exceptions.borrow_mut().unhandled.push((promise, reason.clone(), trace));
        if may_stop && is_new {
            self.stop_for_exception(&reason, true);
        }
    }

    pub(super) fn on_late_handler(&self, promise: &Value) {
        let mut state = self.exceptions.borrow_mut();
        if let Some(at) = state.unhandled.iter().rposition(|(unhandled, ..)| unhandled.is_same(promise)) {
            // An `await` passes it on to the next promise, which is not a new exception.
            let (_, reason, trace) = state.unhandled.remove(at);
            state.last_throw = Some((reason, trace));
            return;
        }
        let reported = state.reported.iter().position(|(reported, _)| reported.is_same(promise));
        let revoked = reported.and_then(|at| state.reported.remove(at));
        drop(state);
        revoked.into_iter().for_each(|(_, id)| self.tell(|observer| observer.revoked(self, id)));
    }

    fn throw_of(&self, value: &Value) -> Option<Trace> {
        let state = self.exceptions.borrow();
        state.last_throw.as_ref().filter(|(thrown, _)| thrown.is_same(value)).map(|(_, trace)| trace.clone())
    }

    fn exception_from(&self, value: Value, thrown_at: Trace, is_rejection: bool) -> Exception {
        let made_at = if value.is(Subtype::Error) { value.trace_in(&self.engine().scripts()) } else { Vec::new() };
        let location = thrown_at.frames.first().or(made_at.first()).map(|frame| frame.location.clone());
        let trace = if thrown_at.frames.is_empty() { Trace { frames: made_at.into(), ..thrown_at } } else { thrown_at };
        let mut state = self.exceptions.borrow_mut();
        state.last_id += 1;
        Exception { id: state.last_id, value, location, trace, is_rejection, time: SystemTime::now() }
    }

    fn stop_for_exception(&self, value: &Value, is_rejection: bool) {
        if !self.stops_on_exceptions() {
            return;
        }
        let reason = self.engine().with_frames(usize::MAX, |frames| {
            let is_uncaught = !will_be_caught(frames, is_rejection);
            let is_wanted = self.clients().iter().any(|client| wants(client, frames, is_uncaught));
            let is_rejection =
                is_rejection || frames.iter().find(|it| it.is_async() || it.is_in_try()).is_some_and(becomes_rejection);
            is_wanted.then(|| Reason::Exception { value: value.clone(), is_uncaught, is_rejection })
        });
        if let Some(reason) = reason {
            self.stop(Cause::new(reason), None);
        }
    }
}

fn becomes_rejection(frame: &Frame) -> bool {
    !frame.is_in_try() && frame.function() != Some(0)
}

/// A prediction, since nothing has unwound yet. A `try` catches a rejection only where the statement awaits.
fn will_be_caught(frames: &[Frame], mut is_rejection: bool) -> bool {
    frames.iter().any(|frame| {
        let script = frame.location().script;
        let awaits = frame.site().is_some_and(|site| script.outline.site(site.statement).suspends);
        let is_caught = frame.is_in_try() && (!is_rejection || awaits)
            || frame.is_in_guarded_promise()
            || frame.has_rejection_handler();
        is_rejection |= frame.is_async();
        is_caught
    })
}

/// Ignored code may throw and catch as it likes, but not throw into code that is being debugged.
fn wants(client: &Client, frames: &[Frame], is_uncaught: bool) -> bool {
    let mode = client.settings(|debugging| debugging.exceptions);
    let mut relevant = frames.iter().take(if is_uncaught { usize::MAX } else { 1 }).map(Frame::location);
    let is_chosen = if is_uncaught { mode.uncaught } else { mode.caught };
    is_chosen && client.accepts_stops() && relevant.any(|location| !client.ignores(&location.script, location.offset))
}
