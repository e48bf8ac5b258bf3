//! The controller for Rust callers: a debugger with no protocol and no socket.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, mpsc};

use crate::controller::{
    self, Agent, Anchor, Client, ClientId, Controller, Debugging, ExceptionMode, Job, JobKind, Mailbox, Observer, Step,
};
use crate::text::Position;
use crate::{Error, Stop, Target};

/// A client of a target. Its calls are safe from any thread, and all but [`Self::with_stop`] return at once.
///
/// They take effect in order: at the next statement of a running script, or before the next script runs. Dropping the
/// last clone detaches.
#[derive(Clone)]
pub struct Debugger(Arc<Attachment>);

/// Names a breakpoint of one [`Debugger`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BreakpointId(pub(crate) u32);

struct Attachment {
    mailbox: Arc<Mailbox>,
    client: ClientId,
    last_breakpoint: AtomicU32,
    is_paused: Arc<AtomicBool>,
}

struct Callback {
    client: ClientId,
    on_stop: Box<dyn Fn(&Stop)>,
    last_stop: RefCell<Option<controller::Stop>>,
    is_paused: Arc<AtomicBool>,
}

impl Target {
    /// Attaches a debugger. `on_stop` is called on the engine's thread, and the script then stays stopped until it is
    /// resumed through the [`Stop`] or the [`Debugger`].
    pub fn attach(&self, on_stop: impl Fn(&Stop) + Send + 'static) -> Debugger {
        let (mailbox, client) = (self.shared.mailbox.clone(), ClientId::unique());
        let is_paused = Arc::new(AtomicBool::new(false));
        let attachment =
            Attachment { mailbox, client, last_breakpoint: AtomicU32::new(0), is_paused: is_paused.clone() };
        attachment.mailbox.notify(client, move |controller| {
            controller.attach(
                client,
                Rc::new(Callback { client, on_stop: Box::new(on_stop), last_stop: None.into(), is_paused }),
            );
        });
        let debugger = Debugger(Arc::new(attachment));
        debugger.send(Controller::start_debugging);
        debugger
    }
}

impl Debugger {
    /// Breaks at the first statement on or after a one-based line, in every script with this URL, now or later.
    pub fn set_breakpoint(&self, url: &str, line: u32) -> BreakpointId {
        self.set_conditional_breakpoint(url, line, "")
    }

    /// As [`Self::set_breakpoint`], but only when an expression is truthy there.
    pub fn set_conditional_breakpoint(&self, url: &str, line: u32, condition: &str) -> BreakpointId {
        let id = self.0.last_breakpoint.fetch_add(1, Ordering::Relaxed);
        let (url, condition, position) =
            (url.to_owned(), condition.to_owned(), Position { line: line.saturating_sub(1), column: 0 });
        self.send(move |controller, client| {
            let anchor = Anchor::Matching(Box::new(move |script| script.url == url), position);
            controller.set_breakpoint(client, &id.to_string(), anchor, Some(&condition));
        });
        BreakpointId(id)
    }

    /// Removes a breakpoint.
    pub fn clear_breakpoint(&self, id: BreakpointId) {
        self.send(move |controller, client| controller.remove_breakpoint(client, &id.0.to_string()));
    }

    /// Removes all of this debugger's breakpoints.
    pub fn clear_breakpoints(&self) {
        self.send(|controller, client| controller.configure(client, Debugging::clear_breakpoints));
    }

    /// While it is off, nothing stops for this debugger, and a script that only it has stopped goes on. Its breakpoints
    /// and settings are kept. It starts out on.
    pub fn set_enabled(&self, enabled: bool) {
        let id = self.0.client;
        self.send(move |controller, client| {
            if let Some(agent) = Agent::<Callback>::new(controller, id).filter(|_| !enabled) {
                agent.session.resumed(controller);
            }
            controller.switch_stops(client, enabled);
        });
    }

    /// Whether a script is stopped and this debugger has been told. An order to go on shows once it has taken effect.
    pub fn is_paused(&self) -> bool {
        self.0.is_paused.load(Ordering::Acquire)
    }

    /// Chooses the exceptions to stop at. Whether one will be caught is a prediction.
    pub fn stop_on_exceptions(&self, caught: bool, uncaught: bool) {
        let mode = ExceptionMode { caught, uncaught };
        self.send(move |controller, client| controller.configure(client, |debugging| debugging.exceptions = mode));
    }

    /// Lets a target that [waits](crate::Start) run its first script.
    pub fn start(&self) {
        self.send(|controller, _| controller.release());
    }

    /// Stops at the next statement that runs.
    pub fn pause(&self) {
        self.send(Controller::pause);
    }

    /// Ends the stop. If a pause or a step has not stopped the script yet, it takes that back.
    pub fn resume(&self) {
        self.send(|controller, client| controller.resume(client, false));
    }

    /// Goes on to the next statement, in a function that this one calls if there is one.
    pub fn step_into(&self) {
        self.step(Step::Into);
    }

    /// Goes on to the next statement of this function.
    pub fn step_over(&self) {
        self.step(Step::Over);
    }

    /// Goes on until this function has returned.
    pub fn step_out(&self) {
        self.step(Step::Out);
    }

    /// Ends the running or stopped script, without running its `catch` or `finally` blocks.
    pub fn terminate(&self) {
        self.send(|controller, client| {
            controller.terminate();
            controller.resume(client, false);
        });
    }

    /// Runs `look` on the parked thread and waits for its result, so it must not be called from that thread.
    pub fn with_stop<R: Send + 'static>(&self, look: impl FnOnce(&Stop) -> R + Send + 'static) -> Result<R, Error> {
        let (id, (answer, answered)) = (self.0.client, mpsc::channel());
        let inspect = move |controller: &Controller| {
            let Agent { client, session: callback, .. } =
                Agent::<Callback>::new(controller, id).ok_or(Error::Closed)?;
            let stop =
                callback.last_stop.borrow().clone().filter(|_| controller.is_stopped()).ok_or(Error::NotStopped)?;
            Ok(look(&Stop::new(controller, &client, &stop)))
        };
        let work = Box::new(move |controller: Result<&Controller, _>| {
            _ = answer.send(controller.map_err(Error::from).and_then(inspect))
        });
        self.0.mailbox.post(Job { client: id, kind: JobKind::Command, work });
        answered.recv().map_err(|_| Error::Closed)?
    }

    /// Removes this debugger's breakpoints and resumes, for all its clones.
    pub fn detach(&self) {
        self.0.detach();
    }

    fn step(&self, step: Step) {
        self.send(move |controller, client| controller.step(client, step, Vec::new()));
    }

    fn send(&self, order: impl FnOnce(&Controller, &Client) + Send + 'static) {
        let id = self.0.client;
        self.0.mailbox.notify(id, move |controller| {
            if let Some(agent) = Agent::<Callback>::new(controller, id) {
                order(controller, &agent.client);
            }
        });
    }
}

impl Attachment {
    fn detach(&self) {
        let client = self.client;
        self.mailbox.notify(client, move |controller| controller.detach(client));
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.detach();
    }
}

impl Observer for Callback {
    fn stopped(&self, controller: &Controller, stop: &controller::Stop) {
        self.last_stop.replace(Some(stop.clone()));
        self.is_paused.store(true, Ordering::Release);
        if let Some(agent) = Agent::<Self>::new(controller, self.client) {
            (self.on_stop)(&Stop::new(controller, &agent.client, stop));
        }
    }

    fn resumed(&self, _: &Controller) {
        self.last_stop.take();
        self.is_paused.store(false, Ordering::Release);
    }
}

/// A debugger that is detached during a stop is not told of its end.
impl Drop for Callback {
    fn drop(&mut self) {
        self.is_paused.store(false, Ordering::Release);
    }
}
