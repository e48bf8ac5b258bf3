//! The turns of the event loop: the mailbox, promise jobs, and those who wait for a promise.

use std::cell::RefCell;
use std::time::Instant;

use super::Controller;
use super::execution::Mode;
use super::mailbox::ClientId;
use crate::engine::{Completion, Engine, Flow, Thrown, Value};

/// Gets how a promise settled, or `None` if its engine went first.
pub type Waiter = Box<dyn FnOnce(&Controller, Option<Result<Value, Value>>)>;

pub type Waiters = RefCell<Vec<(Option<ClientId>, Value, Waiter)>>;

impl Controller {
    /// Does the jobs and runs the timers that are due, without blocking. Returns when the next timer is.
    pub fn pump(&self) -> Option<Instant> {
        self.serve_waiting();
        let next_timer = self.run_due_timers();
        if self.pause_while_waiting(next_timer) { self.run_due_timers() } else { next_timer }
    }

    /// Runs the host's own calls into the engine as one turn of the event loop.
    pub fn turn<R>(&self, work: impl FnOnce() -> R) -> R {
        self.serve_waiting();
        let result = self.execute(Mode::Live, None, work);
        self.finish_turn();
        result
    }

    /// Calls `waiter` once the promise has settled, which may be at once.
    pub fn when_settled(&self, client: Option<ClientId>, promise: Value, waiter: Waiter) {
        match promise.settlement() {
            Some(settlement) => waiter(self, Some(settlement)),
            None => self.waiters.borrow_mut().push((client, promise, waiter)),
        }
    }

    pub(super) fn serve_waiting(&self) {
        // Only what is here already, so that a flood of commands cannot starve the host.
        for job in (0..self.mailbox.len()).map_while(|_| self.mailbox.take()) {
            self.run_job(job);
        }
    }

    /// Drains the promise jobs, unless a script is still running underneath.
    pub(super) fn finish_turn(&self) {
        if self.execution.depth.get() > 0 || self.is_restarting() {
            return;
        }
        let engine = self.engine();
        self.execute(Mode::Live, None, || {
            // Without probes, nothing else would end a chain of jobs that each schedule the next.
            while let job @ (Ok(true) | Err(_)) = engine.run_job() {
                job.err().into_iter().for_each(|thrown| self.report_thrown(thrown));
                if self.flow() == Flow::Terminate && !engine.has_probes() || self.is_restarting() {
                    break;
                }
            }
        });
        let is_settled = |(_, promise, _): &mut (_, Value, _)| promise.settlement().is_some();
        let settled: Vec<_> = self.waiters.borrow_mut().extract_if(.., is_settled).collect();
        settled.into_iter().for_each(|(_, promise, waiter)| waiter(self, promise.settlement()));
        self.report_rejections();
        self.end_stranded_step();
        self.sweep_scripts();
    }

    pub(super) fn sweep_scripts(&self) {
        if self.coverage_needs() == (false, false) {
            self.engine().sweep_scripts();
        }
    }

    pub(super) fn forget_waiters(&self, client: ClientId) {
        self.waiters.borrow_mut().retain(|(owner, ..)| *owner != Some(client));
    }

    pub(super) fn abandon_tasks(&self) {
        self.cancel_timers();
        self.waiters.take().into_iter().for_each(|(_, _, waiter)| waiter(self, None));
    }

    /// A function for scripts to call, which has the controller at hand.
    pub fn native(
        &self,
        engine: &Engine,
        name: &str,
        body: impl Fn(&Self, &[Value]) -> Completion + 'static,
    ) -> Completion {
        let this = self.this.clone();
        engine.function(name, move |arguments| body(&*this.upgrade().ok_or(Thrown::Terminated)?, arguments))
    }

    pub(super) fn report_thrown(&self, thrown: Thrown) {
        if let Thrown::Value(value) = thrown {
            self.as_debugger(|| self.report(self.exception(value, false)));
        }
    }
}
