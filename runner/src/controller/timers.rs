//! `setTimeout`, `setInterval` and `setImmediate`.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::Controller;
use super::execution::Mode;
use super::traces::AsyncTrace;
use crate::engine::{Completion, Engine, Kind, Location, Thrown, Value};

/// A timer's callback that has run, with the promise jobs that it led to.
pub struct Task {
    /// The function that scheduled it.
    pub scheduler: &'static str,
    pub repeats: bool,
    pub duration: Duration,
    pub location: Option<Location>,
}

#[derive(Default)]
pub struct State {
    /// By when they are due, then by id.
    queue: RefCell<BTreeMap<(Instant, u32), Rc<Timer>>>,
    due: RefCell<HashMap<u32, Instant>>,
    last_id: Cell<u32>,
}

struct Timer {
    scheduler: &'static str,
    callback: Value,
    arguments: Vec<Value>,
    period: Option<Duration>,
    causes: Vec<AsyncTrace>,
}

impl Controller {
    pub fn cancel_timers(&self) {
        (_, _) = (self.timers.queue.take(), self.timers.due.take());
    }

    /// Returns when the next timer is due.
    pub(super) fn run_due_timers(&self) -> Option<Instant> {
        let now = Instant::now();
        while let Some((id, timer)) = self.take_due_timer(now) {
            self.run_timer(id, &timer);
        }
        self.timers.queue.borrow().keys().next().map(|&(due, _)| due)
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
        self.timers.last_id.update(|id| id.wrapping_add(1));
        let id = self.timers.last_id.get();
        self.schedule(
            id,
            delay,
            Rc::new(Timer { scheduler, callback: callback.clone(), arguments: arguments.to_vec(), period, causes }),
        );
        Ok(self.engine().number(id.into()))
    }

    fn clear_timer(&self, arguments: &[Value]) -> Completion {
        if let Some(Kind::Number(id)) = arguments.first().map(Value::kind)
            && let Some(due) = self.timers.due.borrow_mut().remove(&(id as u32))
        {
            self.timers.queue.borrow_mut().remove(&(due, id as u32));
        }
        Ok(self.engine().undefined())
    }

    fn schedule(&self, id: u32, delay: Duration, timer: Rc<Timer>) {
        let due = Instant::now() + delay;
        self.timers.due.borrow_mut().insert(id, due);
        self.timers.queue.borrow_mut().insert((due, id), timer);
    }

    fn take_due_timer(&self, now: Instant) -> Option<(u32, Rc<Timer>)> {
        let mut timers = self.timers.queue.borrow_mut();
        let ((_, id), timer) =
            timers.first_entry().filter(|first| first.key().0 <= now && !self.mailbox.is_closed())?.remove_entry();
        self.timers.due.borrow_mut().remove(&id);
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
