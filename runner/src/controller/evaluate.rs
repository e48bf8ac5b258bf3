//! Runs code: the host's scripts, and what clients evaluate.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::exceptions::Exception;
use super::execution::Mode;
use super::stop::{Cause, Reason};
use super::{Client, Controller};
use crate::engine::{self, Completion, Form, Frame, Program, Rejected, Subtype, Thrown, Value};

/// How a client wants its code run.
#[derive(Clone, Copy, Default)]
pub struct Evaluation {
    /// It hits no breakpoint. That always holds during a stop.
    pub is_quiet: bool,
    /// It does not stop at exceptions.
    pub is_silent: bool,
    pub forbids_side_effects: bool,
    /// The client handles the rejection of a promise that it results in.
    pub is_awaited: bool,
    pub timeout: Option<Duration>,
}

pub type Outcome = Result<Value, Failure>;

pub enum Failure {
    Threw(Exception),
    Terminated,
    /// The engine was replaced before a promise settled.
    ContextGone,
}

impl Controller {
    /// Runs one of the host's scripts, once the target's start allows it. What it throws is also reported.
    pub fn run_program(&self, url: &str, source: String, form: Form) -> Result<(), Failure> {
        // A breakpoint that was set before this call must be in place.
        self.serve_waiting();
        while self.is_held.load(Ordering::Relaxed) && !self.mailbox.is_closed() {
            let next_timer = self.pump();
            if self.is_held.load(Ordering::Relaxed) {
                self.mailbox.wait(next_timer);
            }
        }
        self.mailbox.wake();
        if self.mailbox.is_closed() || self.is_restarting() {
            return Err(Failure::Terminated);
        }
        let mut is_module = false;
        let outcome = self.compile(url, source, form).and_then(|program| {
            is_module = program.script.is_module;
            let is_first = !self.has_run.replace(true);
            if is_first && self.stops_on_entry.get() && self.clients().iter().any(|it| it.accepts_stops()) {
                self.halt(None, Cause::new(Reason::Start));
            }
            self.outcome(self.execute(Mode::Live, None, || program.run()))
        });
        let outcome = match outcome {
            Ok(promise) if is_module => self.watch_module(&promise),
            Err(Failure::Threw(exception)) => {
                self.report(exception.clone());
                Err(Failure::Threw(exception))
            }
            outcome => outcome.map(drop),
        };
        self.finish_turn();
        outcome
    }

    pub fn compile(&self, url: &str, source: String, form: Form) -> Result<Program, Failure> {
        self.engine().compile(url, source, form).map_err(|Rejected { script, thrown }| match self.failure(thrown) {
            // A hidden script is not one that a stack can be traced to.
            Failure::Threw(exception) if form == Form::Hidden => Failure::Threw(Exception {
                location: exception.value.trace_in(&[script]).pop().map(|frame| frame.location),
                ..exception
            }),
            failure => failure,
        })
    }

    /// Evaluates in the global scope. With `true`, the value is a promise of an object whose `value` is the result.
    pub fn evaluate(&self, client: &Client, source: String, form: Form, how: Evaluation) -> (Outcome, bool) {
        let form = if how.forbids_side_effects { Form::Hidden } else { form };
        let program = self.vet(&source, how).and_then(|()| self.compile("", source, form));
        let awaits = program.as_ref().is_ok_and(|program| program.awaits);
        let how = Evaluation { is_awaited: how.is_awaited || awaits, ..how };
        (program.and_then(|program| self.run(client, how, || program.run())), awaits)
    }

    /// Evaluates in a frame of the stop, less its `skip` innermost scopes.
    pub fn evaluate_in(&self, client: &Client, frame: &Frame, source: &str, skip: usize, how: Evaluation) -> Outcome {
        self.vet(source, how).and_then(|()| self.run(client, how, || frame.evaluate(source, skip)))
    }

    /// Runs a client's code, and then the promise jobs that it led to.
    pub fn run(&self, client: &Client, how: Evaluation, work: impl FnOnce() -> Completion) -> Outcome {
        let mode = match how {
            Evaluation { forbids_side_effects: true, .. } => Mode::Guarded,
            _ if how.is_quiet || self.stop.depth.get().is_some() => Mode::Quiet,
            _ => Mode::Live,
        };
        let exceptions = client.settings(|debugging| debugging.exceptions);
        let is_silenced = how.is_silent && mode == Mode::Live && (exceptions.caught || exceptions.uncaught);
        if is_silenced {
            self.configure(client, |debugging| debugging.exceptions = Default::default());
        }
        let start = Instant::now();
        let completion = self.execute(mode, how.timeout, || {
            client.quiet_depth.set((mode != Mode::Live).then(|| self.execution.depth.get()));
            if mode == Mode::Guarded {
                self.rearm();
            }
            work().and_then(|value| {
                if how.is_awaited && value.is(Subtype::Promise) { value.to_handled_promise() } else { Ok(value) }
            })
        });
        client.quiet_depth.set(None);
        if is_silenced {
            self.configure(client, |debugging| debugging.exceptions = exceptions);
        } else if mode == Mode::Guarded {
            self.rearm();
        }
        let is_late = how.timeout.is_some_and(|timeout| start.elapsed() >= timeout);
        let outcome = match completion {
            Err(Thrown::Terminated) if mode == Mode::Guarded && !is_late => Err(self.side_effect()),
            completion => self.outcome(completion),
        };
        self.finish_turn();
        outcome
    }

    /// Passes on what a value comes to when it is awaited.
    pub fn await_value(&self, client: &Client, value: &Value, then: impl FnOnce(&Self, Outcome) + 'static) {
        let promise = match self.quietly(|| value.to_handled_promise()) {
            Ok(promise) => promise,
            Err(thrown) => return then(self, Err(self.failure(thrown))),
        };
        let waiter = |this: &Self, settlement: Option<Result<Value, Value>>| {
            let rejected = |reason| Failure::Threw(this.exception(reason, true));
            then(this, settlement.ok_or(Failure::ContextGone).and_then(|settled| settled.map_err(rejected)));
        };
        self.when_settled(Some(client.id), promise, Box::new(waiter));
        self.finish_turn();
    }

    pub fn failure(&self, thrown: Thrown) -> Failure {
        match thrown {
            Thrown::Value(value) => Failure::Threw(self.exception(value, false)),
            Thrown::Terminated => Failure::Terminated,
        }
    }

    fn outcome(&self, completion: Completion) -> Outcome {
        completion.map_err(|thrown| self.failure(thrown))
    }

    fn vet(&self, source: &str, how: Evaluation) -> Result<(), Failure> {
        if how.forbids_side_effects && !engine::is_harmless(source) { Err(self.side_effect()) } else { Ok(()) }
    }

    fn side_effect(&self) -> Failure {
        self.failure(self.engine().error("EvalError", "Possible side-effect in debug-evaluate"))
    }

    /// Reports the error of a module, whether it has come already or comes after an `await`.
    fn watch_module(&self, evaluation: &Value) -> Result<(), Failure> {
        let promise = self.outcome(evaluation.to_handled_promise())?;
        if let Some(Err(reason)) = promise.settlement() {
            let exception = self.exception(reason, false);
            self.report(exception.clone());
            return Err(Failure::Threw(exception));
        }
        let report = |this: &Self, settlement: Option<Result<Value, Value>>| {
            settlement.and_then(Result::err).into_iter().for_each(|reason| this.report(this.exception(reason, false)));
        };
        self.when_settled(None, promise, Box::new(report));
        Ok(())
    }
}
