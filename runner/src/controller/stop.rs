//! The stop: the engine's thread parks inside a probe, and serves the mailbox until a client resumes.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Instant;

use super::execution::Mode;
use super::mailbox::ClientId;
use super::{Client, Controller};
use crate::engine::{Form, Frame, Script, Value};

#[derive(Clone)]
pub enum Reason {
    Breakpoint,
    DebuggerStatement,
    Step,
    Pause,
    /// The first statement of a target that was told to break there.
    Start,
    BeforeScript(Rc<Script>),
    Exception {
        value: Value,
        is_uncaught: bool,
        is_rejection: bool,
    },
}

pub struct Cause {
    pub reason: Reason,
    /// The breakpoints that were hit, each with its client.
    pub hits: Vec<(ClientId, String)>,
}

/// A stop as one client sees it.
#[derive(Clone)]
pub struct Stop {
    pub reason: Reason,
    /// Its own breakpoints that were hit.
    pub hits: Vec<String>,
}

#[derive(Default)]
pub struct State {
    cause: RefCell<Option<Cause>>,
    /// The depth of execution at which the script is stopped.
    pub depth: Cell<Option<u32>>,
    /// How many frames the stopped script has.
    frame_count: Cell<usize>,
    /// Counts stops, so that a front can tell a stale frame id.
    number: Cell<u32>,
    /// The clients that have been told of it.
    audience: RefCell<Vec<ClientId>>,
    return_value: RefCell<Option<Value>>,
    resumes: Cell<bool>,
    pub terminates: Cell<bool>,
}

impl Cause {
    pub fn new(reason: Reason) -> Self {
        Self { reason, hits: Vec::new() }
    }
}

impl Controller {
    pub fn is_stopped(&self) -> bool {
        self.stop_number().is_some()
    }

    /// Tells the current stop from all earlier ones.
    pub fn stop_number(&self) -> Option<u32> {
        self.stop.depth.get().filter(|_| !self.stop.resumes.get()).map(|_| self.stop.number.get())
    }

    /// Ends the stop once the current job is done. If there is none yet, it takes back the client's pause or step.
    pub fn resume(&self, client: &Client, terminate: bool) {
        if self.is_stopped() {
            self.stop.resumes.set(true);
            self.stop.terminates.update(|already| already || terminate);
        } else {
            self.motion.borrow_mut().forget(client.id);
            self.rearm();
        }
    }

    /// Lends out the frames of the stop, innermost first. An evaluation may be under way above them.
    pub fn with_stopped_frames<R>(&self, look: impl FnOnce(&[Frame]) -> R) -> R {
        let count = self.stop.frame_count.get();
        self.engine().with_frames(usize::MAX, |frames| look(&frames[frames.len().saturating_sub(count)..]))
    }

    /// `None` if the stop has no such frame.
    pub fn in_stopped_frame<R>(&self, index: usize, look: impl FnOnce(&Frame) -> R) -> Option<R> {
        self.with_stopped_frames(|frames| frames.get(index).map(look))
    }

    /// What the innermost frame is about to return, if it is stopped there.
    pub fn return_value(&self) -> Option<Value> {
        self.stop.return_value.borrow().clone()
    }

    /// Says whether the script is stopped at a return.
    pub fn set_return_value(&self, value: Value) -> bool {
        self.stop.return_value.borrow_mut().as_mut().map(|returned| *returned = value).is_some()
    }

    /// Parks until the stop ends, and gives the return value back as it then is.
    pub(super) fn stop(&self, cause: Cause, return_value: Option<Value>) -> Option<Value> {
        let state = &self.stop;
        self.motion.take();
        self.rearm();
        state.cause.replace(Some(cause));
        state.return_value.replace(return_value);
        state.depth.set(Some(self.execution.depth.get()));
        state.frame_count.set(self.engine().with_frames(usize::MAX, |frames| frames.len()));
        state.number.update(|number| number + 1);
        state.resumes.set(false);
        self.engine().with_spare_stack(|| {
            self.clients().iter().for_each(|client| self.tell_of_stop(client));

            while !state.resumes.get() && !state.audience.borrow().is_empty() && !self.mailbox.is_closed() {
                match self.mailbox.take() {
                    Some(job) => self.run_job(job),
                    None => self.mailbox.wait(None),
                }
            }
        });

        state.depth.set(None);
        state.cause.take();
        let audience = state.audience.take();
        self.clients()
            .iter()
            .filter(|client| audience.contains(&client.id))
            .for_each(|client| client.observer.resumed(self));
        // A wake-up that was meant for the event loop may have ended one of the waits above.
        self.mailbox.wake();
        self.execution.budget_start.update(|start| start.map(|_| Instant::now()));
        if state.terminates.take() || self.mailbox.is_closed() {
            self.terminate_from(1);
        }
        self.rearm();
        state.return_value.take()
    }

    /// Stops although no script is running. Clients need a frame, so it runs one whose comment says why.
    pub(super) fn stop_between_scripts(&self, why: &str, cause: Cause) {
        if let Ok(program) = self.engine().compile("", format!("// {why}\ndebugger;\n"), Form::Script) {
            self.halt(None, cause);
            _ = self.execute(Mode::Live, None, || program.run());
        }
    }

    /// For a client that has not accepted stops until now.
    pub fn tell_of_stop(&self, client: &Client) {
        let own_hits = |cause: &Cause| {
            cause.hits.iter().filter(|(owner, _)| *owner == client.id).map(|(_, id)| id.clone()).collect()
        };
        let stop =
            self.stop.cause.borrow().as_ref().map(|cause| Stop { reason: cause.reason.clone(), hits: own_hits(cause) });
        if let Some(stop) = stop.filter(|_| client.accepts_stops()) {
            self.stop.audience.borrow_mut().push(client.id);
            client.observer.stopped(self, &stop);
        }
    }

    pub(super) fn stop_count(&self) -> u32 {
        self.stop.number.get()
    }

    pub(super) fn leave_stop(&self, client: ClientId) {
        self.stop.audience.borrow_mut().retain(|&told| told != client);
    }
}
