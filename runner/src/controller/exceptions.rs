//! Exceptions and rejections: stopping at them, and reporting those that nothing handles.

use std::collections::VecDeque;
use std::time::SystemTime;

use super::console::{Entry, Stream};
use super::display::display;
use super::stop::{Cause, Reason};
use super::traces::{AsyncTrace, Trace};
use super::{Client, Controller};
use crate::engine::{Location, Prediction, Subtype, Value};

/// How many reported rejections can still be revoked.
const REVOCABLE: usize = 1000;
/// How many errors that have had their stop can be on their way to being reported.
const REMEMBERED_STOPS: usize = 64;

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
    /// The last throw is expected to reject a promise, which is then no new exception.
    will_reject: bool,
    /// The errors at which the program has stopped as uncaught, newest first.
    stopped_at: VecDeque<Value>,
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
        self.stop_if_unforeseen(&exception);
        let mut state = self.exceptions.borrow_mut();
        // An equal primitive that is thrown later is another error.
        state.stopped_at.retain(|value| value.is_object() || !value.is_same(&exception.value));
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
        if self.stops_on_exceptions() {
            let prediction = self.engine().predict_throw();
            self.exceptions.borrow_mut().will_reject = prediction.is_rejection || prediction.is_uncaught;
            self.stop_for_exception(value, prediction);
        }
    }

    pub(super) fn on_rejecting(&self, promise: &Value, reason: &Value) {
        let was_thrown =
            self.throw_of(reason).is_some() && std::mem::take(&mut self.exceptions.borrow_mut().will_reject);
        if let Some(prediction) = (!was_thrown).then(|| self.engine().predict_rejection(promise)).flatten() {
            let trace = self.trace();
            self.exceptions.borrow_mut().last_throw = Some((reason.clone(), trace));
            self.stop_for_exception(reason, prediction);
        }
    }

    pub(super) fn on_rejection(&self, promise: Value, reason: Value) {
        let trace = self.throw_of(&reason).unwrap_or_else(|| self.trace());
        self.exceptions.borrow_mut().unhandled.push((promise, reason, trace));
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

    /// Ignored code may throw and catch as it likes, but not throw into code that is being debugged.
    fn stop_for_exception(&self, value: &Value, Prediction { is_uncaught, is_rejection, reached }: Prediction) {
        let sees = |client: &Client| reached.iter().any(|location| !client.ignores(&location.script, location.offset));
        if self.clients().iter().any(|client| wants(client, is_uncaught) && sees(client)) {
            if is_uncaught {
                self.remember_stop(value);
            }
            self.stop(Cause::new(Reason::Exception { value: value.clone(), is_uncaught, is_rejection }), None);
        }
    }

    /// The prediction can be wrong, and a rejection can come from no script at all. It still stops before it is reported.
    fn stop_if_unforeseen(&self, exception: &Exception) {
        let Exception { value, location, trace, is_rejection, .. } = exception;
        let has_stopped = self.exceptions.borrow().stopped_at.iter().any(|stopped| stopped.is_same(value));
        if has_stopped || !self.engine().has_probes() || !self.clients().iter().any(|client| wants(client, true)) {
            return;
        }
        self.remember_stop(value);
        let place = location
            .as_ref()
            .map(|at| format!(" It came from line {} of {:?}.", at.position().line + 1, at.script.url));
        let origin =
            (!trace.frames.is_empty()).then(|| AsyncTrace { description: "thrown", frames: trace.frames.clone() });
        self.traces.borrow_mut().task = origin.into_iter().chain(trace.causes.clone()).collect();
        let reason = Reason::Exception { value: value.clone(), is_uncaught: true, is_rejection: *is_rejection };
        self.stop_between_scripts(
            &format!("Nothing has handled an error.{}", place.unwrap_or_default()),
            Cause::new(reason),
        );
        self.traces.borrow_mut().task.clear();
    }

    fn remember_stop(&self, value: &Value) {
        let stopped_at = &mut self.exceptions.borrow_mut().stopped_at;
        stopped_at.push_front(value.clone());
        stopped_at.truncate(REMEMBERED_STOPS);
    }
}

fn wants(client: &Client, is_uncaught: bool) -> bool {
    let mode = client.settings(|debugging| debugging.exceptions);
    client.accepts_stops() && if is_uncaught { mode.uncaught } else { mode.caught }
}
