//! Whose code is running, and how it is interrupted and terminated.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use super::Controller;
use super::mailbox::{ClientId, Job, Overdue};
use crate::engine::Flow;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// The debugger's own Rust code, which must not be re-entered.
    #[default]
    Debugger,
    /// A script's code, which can be stopped.
    Live,
    /// Code that runs for the debugger. It can be terminated, and hits no breakpoint.
    Quiet,
    /// As `Quiet`, and it may not enter a function of any script.
    Guarded,
}

#[derive(Default)]
pub struct State {
    pub mode: Cell<Mode>,
    /// How many calls of `execute` are under way.
    pub depth: Cell<u32>,
    /// Everything from this depth inwards is being unwound.
    pub terminating: Cell<Option<u32>>,
    /// When to terminate, and from which depth.
    deadline: Cell<Option<(Instant, u32)>>,
    pub budget_start: Cell<Option<Instant>>,
    /// A job waits to run at the next statement.
    pub wants_boundary: Cell<bool>,
    /// The clients whose jobs are under way.
    busy: RefCell<Vec<ClientId>>,
}

impl Controller {
    /// Stops what is running. A stopped script is terminated when it resumes; with nothing running, nothing happens.
    pub fn terminate(&self) {
        match (self.stop.depth.get(), self.execution.depth.get()) {
            (_, 0) => {}
            (Some(stopped), running) if running > stopped => self.terminate_from(stopped + 1),
            (Some(_), _) => self.stop.terminates.set(true),
            (None, _) => self.terminate_from(1),
        }
    }

    /// Runs a script's code for the debugger.
    pub fn quietly<R>(&self, work: impl FnOnce() -> R) -> R {
        self.execute(Mode::Quiet, None, work)
    }

    pub(super) fn execute<R>(&self, mode: Mode, timeout: Option<Duration>, work: impl FnOnce() -> R) -> R {
        let state = &self.execution;
        let depth = state.depth.get() + 1;
        state.depth.set(depth);
        if depth == 1 {
            state.budget_start.set(self.options.budget.map(|_| Instant::now()));
        }
        let outer_deadline = state.deadline.get();
        state
            .deadline
            .set(timeout.and_then(|timeout| Some((Instant::now().checked_add(timeout)?, depth))).or(outer_deadline));
        let result = self.in_mode(mode, work);
        state.deadline.set(outer_deadline);
        state.depth.set(depth - 1);
        if state.terminating.get().is_some_and(|from| from >= depth) {
            state.terminating.set(None);
            self.rearm();
        }
        if depth == 1 {
            self.sample_idle();
        }
        result
    }

    pub(super) fn as_debugger<R>(&self, work: impl FnOnce() -> R) -> R {
        self.in_mode(Mode::Debugger, work)
    }

    pub(super) fn run_job(&self, job: Job) {
        self.execution.busy.borrow_mut().push(job.client);
        self.as_debugger(|| (job.work)(Ok(self)));
        self.execution.busy.borrow_mut().pop();
    }

    pub(super) fn on_interrupt(&self) -> Flow {
        let state = &self.execution;
        if state.mode.get() == Mode::Debugger {
            return Flow::Continue;
        }
        if self.mailbox.needs_attention() {
            self.serve_overdue(false);
        }
        self.sample();
        if let Some((_, depth)) = state.deadline.get().filter(|&(deadline, _)| Instant::now() >= deadline) {
            self.terminate_from(depth);
        }
        if let Some((start, budget)) = state.budget_start.get().zip(self.options.budget) {
            if self.has_clients() {
                state.budget_start.set(Some(Instant::now()));
            } else if start.elapsed() > budget {
                self.terminate_from(1);
            }
        }
        self.flow()
    }

    /// Does the jobs that cannot wait for the running script.
    pub(super) fn serve_overdue(&self, at_statement: bool) {
        loop {
            let overdue = self.mailbox.take_overdue(&self.execution.busy.borrow(), at_statement);
            match overdue {
                Overdue::Job(job) => self.run_job(job),
                Overdue::NeedsStatementBoundary if self.execution.mode.get() == Mode::Live => {
                    if !self.execution.wants_boundary.replace(true) {
                        self.rearm();
                    }
                    break;
                }
                _ => break,
            }
        }
        if self.mailbox.is_closed() {
            self.terminate_from(1);
        }
    }

    pub(super) fn terminate_from(&self, depth: u32) {
        let earlier = self.execution.terminating.get();
        self.execution.terminating.set(Some(earlier.map_or(depth, |earlier| earlier.min(depth))));
        if earlier.is_none() {
            // Every probe now throws, so a promise job or a native function cannot carry on in between.
            self.rearm();
        }
    }

    pub(super) fn flow(&self) -> Flow {
        if self.execution.terminating.get().is_some() { Flow::Terminate } else { Flow::Continue }
    }

    fn in_mode<R>(&self, mode: Mode, work: impl FnOnce() -> R) -> R {
        let outer = self.execution.mode.replace(mode);
        let result = work();
        self.execution.mode.set(outer);
        result
    }
}
