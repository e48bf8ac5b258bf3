//! Timers, promise jobs and the mailbox, between runs of a script.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::Controller;
use super::execution::Mode;
use super::mailbox::ClientId;
use super::traces::AsyncTrace;
use crate::engine::{Completion, Engine, Flow, Kind, Location, Thrown, Value};

/// A timer's callback that has run, with the promise jobs that it led to.
pub struct Task {
    /// The function that scheduled it.
    pub scheduler: &'static str,
    pub repeats: bool,
    pub duration: Duration,
    pub location: Option<Location>,
}

/// Gets how a promise settled, or `None` if its engine went first.
pub type Waiter = Box<dyn FnOnce(&Controller, Option<Result<Value, Value>>)>;

#[derive(Default)]
pub struct State {
    /// By when they are due, then by id.
    timers: RefCell<BTreeMap<(Instant, u32), Rc<Timer>>>,
    due: RefCell<HashMap<u32, Instant>>,
    last_timer: Cell<u32>,
    waiters: RefCell<Vec<(Option<ClientId>, Value, Waiter)>>,
}

struct Timer {
    scheduler: &'static str,
    callback: Value,
    arguments: Vec<Value>,
    period: Option<Duration>,
    causes: Vec<AsyncTrace>,
}

impl Controller {
    /// Does the jobs and runs the timers that are due, without blocking. Returns when the next timer is.
    pub fn pump(&self) -> Option<Instant> {
        self.serve_waiting();
        let now = Instant::now();
        while let Some((id, timer)) = self.take_due_timer(now) {
            self.run_timer(id, &timer);
        }
        self.tasks.timers.borrow().keys().next().map(|&(due, _)| due)
    }

    /// Runs the host's own calls into the engine as one turn of the event loop.
    pub fn turn<R>(&self, work: impl FnOnce() -> R) -> R {
        self.serve_waiting();
        let result = self.execute(Mode::Live, None, work);
        self.finish_turn();
        result
    }

    pub fn cancel_timers(&self) {
        (_, _) = (self.tasks.timers.take(), self.tasks.due.take());
    }

    /// Calls `waiter` once the promise has settled, which may be at once.
    pub fn when_settled(&self, client: Option<ClientId>, promise: Value, waiter: Waiter) {
        match promise.settlement() {
            Some(settlement) => waiter(self, Some(settlement)),
            None => self.tasks.waiters.borrow_mut().push((client, promise, waiter)),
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
        if self.execution.depth.get() > 0 {
            return;
        }
        let engine = self.engine();
        self.execute(Mode::Live, None, || {
            // Without probes, nothing else would end a chain of jobs that each schedule the next.
            while let job @ (Ok(true) | Err(_)) = engine.run_job() {
                job.err().into_iter().for_each(|thrown| self.report_thrown(thrown));
                if self.flow() == Flow::Terminate && !engine.has_probes() {
                    break;
                }
            }
        });
        let is_settled = |(_, promise, _): &mut (_, Value, _)| promise.settlement().is_some();
        let settled: Vec<_> = self.tasks.waiters.borrow_mut().extract_if(.., is_settled).collect();
        settled.into_iter().for_each(|(_, promise, waiter)| waiter(self, promise.settlement()));
        self.report_rejections();
        self.end_stranded_step();
        if self.coverage_needs() == (false, false) {
            engine.sweep_scripts();
        }
    }

    pub(super) fn forget_waiters(&self, client: ClientId) {
        self.tasks.waiters.borrow_mut().retain(|(owner, ..)| *owner != Some(client));
    }

    pub(super) fn abandon_tasks(&self) {
        self.cancel_timers();
        self.tasks.waiters.take().into_iter().for_each(|(_, _, waiter)| waiter(self, None));
    }

    pub(super) fn install_timers(&self, engine: &Engine) -> Result<(), Thrown> {
        let global = engine.global();
        for (set, clear) in
            [("setTimeout", "clearTimeout"), ("setInterval", "clearInterval"), ("setImmediate", "clearImmediate")]
        {
            global.define(set, &self.native(engine, set, move |this, arguments| this.set_timer(set, arguments))?)?;
            global.define(clear, &self.native(engine, clear, Self::clear_timer)?)?;
        }
        Ok(())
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

    fn report_thrown(&self, thrown: Thrown) {
        if let Thrown::Value(value) = thrown {
            self.as_debugger(|| self.report(self.exception(value, false)));
        }
    }

    fn set_timer(&self, scheduler: &'static str, arguments: &[Value]) -> Completion {
        let Some((callback, mut arguments)) = arguments.split_first().filter(|(callback, _)| callback.is_callable())
        else {
            return Err(self
                .engine()
                .error("TypeError", &format!("The first argument of {scheduler} must be a function")));
        };
        let mut delay = Duration::ZERO;
        if scheduler != "setImmediate" {
            // As in Node, a delay that is out of range is the shortest.
            let millis = arguments.split_off_first().map(Value::to_number).transpose()?;
            delay = Duration::from_millis(
                millis.filter(|millis| (1.0..=i32::MAX.into()).contains(millis)).unwrap_or(1.0) as u64,
            );
        }
        let (period, causes) = ((scheduler == "setInterval").then_some(delay), self.causes_from_here(scheduler, 0));
        self.tasks.last_timer.update(|id| id.wrapping_add(1));
        let id = self.tasks.last_timer.get();
        self.schedule(
            id,
            delay,
            Rc::new(Timer { scheduler, callback: callback.clone(), arguments: arguments.to_vec(), period, causes }),
        );
        Ok(self.engine().number(id.into()))
    }

    fn clear_timer(&self, arguments: &[Value]) -> Completion {
        if let Some(Kind::Number(id)) = arguments.first().map(Value::kind)
            && let Some(due) = self.tasks.due.borrow_mut().remove(&(id as u32))
        {
            self.tasks.timers.borrow_mut().remove(&(due, id as u32));
        }
        Ok(self.engine().undefined())
    }

    fn schedule(&self, id: u32, delay: Duration, timer: Rc<Timer>) {
        let due = Instant::now() + delay;
        self.tasks.due.borrow_mut().insert(id, due);
        self.tasks.timers.borrow_mut().insert((due, id), timer);
    }

    fn take_due_timer(&self, now: Instant) -> Option<(u32, Rc<Timer>)> {
        let mut timers = self.tasks.timers.borrow_mut();
        let ((_, id), timer) =
            timers.first_entry().filter(|first| first.key().0 <= now && !self.mailbox.is_closed())?.remove_entry();
        self.tasks.due.borrow_mut().remove(&id);
        Some((id, timer))
    }

    fn run_timer(&self, id: u32, timer: &Rc<Timer>) {
        // Scheduled first, so that the callback can clear it.
        timer.period.into_iter().for_each(|period| self.schedule(id, period, timer.clone()));
        let (engine, start, stops) = (self.engine(), Instant::now(), self.stop_count());
        self.traces.borrow_mut().task.clone_from(&timer.causes);
        let completion = self.execute(Mode::Live, None, || timer.callback.call(&engine.undefined(), &timer.arguments));
        self.traces.borrow_mut().task.clear();
        completion.err().into_iter().for_each(|thrown| self.report_thrown(thrown));
        self.finish_turn();
        // Time spent stopped is not the script's.
        if self.has_clients() && self.stop_count() == stops {
            let location = engine.definition(&timer.callback).map(|(location, _)| location);
            let task = Task {
                scheduler: timer.scheduler,
                repeats: timer.period.is_some(),
                duration: start.elapsed(),
                location,
            };
            self.tell(|observer| observer.task_finished(self, &task));
        }
    }
}
