//! The engine's side of a target: where scripts are run and the event loop is pumped.

use std::rc::Rc;
use std::time::{Duration, Instant};

use rquickjs::{Ctx, Runtime};

use crate::controller::{Controller, Failure, Options, display};
use crate::engine::Form;
use crate::{Error, Target, lock, surrogates};

/// An engine with `console` and timers. It cannot leave its thread, and dropping it closes its target.
///
/// ```compile_fail
/// let host = debugspec_runner::Target::builder().build().unwrap();
/// std::thread::spawn(move || drop(host));
/// ```
pub struct Host {
    pub(crate) controller: Rc<Controller>,
    target: Target,
}

impl Host {
    pub(crate) fn new(target: Target, options: Options) -> Result<Self, Error> {
        let controller = Controller::new(target.shared.mailbox.clone(), target.shared.is_held.clone(), options)?;
        Ok(Self { controller, target })
    }

    /// The handle for other threads, and for an [`Inspector`](crate::cdp::Inspector).
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Runs a classic script and the promise jobs that it leads to. Debuggers expect `url` to be a `file:` URL.
    ///
    /// This blocks while the script is stopped, and before the first script if the target [waits](crate::Start).
    /// An uncaught error is printed and shown to clients as well as returned.
    pub fn run_script(&self, url: &str, source: &str) -> Result<(), Error> {
        self.run(url, source, Form::Script)
    }

    /// Runs a module as [`Self::run_script`] runs a script. After a top-level `await` it goes on in the event loop.
    pub fn run_module(&self, url: &str, source: &str) -> Result<(), Error> {
        self.run(url, source, Form::Module)
    }

    /// Gives access to the engine, to define globals or to call a script's functions, which can then be debugged.
    ///
    /// Source that is evaluated through the context is a script like any other. Calls must not be nested.
    pub fn with<R>(&self, work: impl FnOnce(Ctx<'_>) -> R) -> R {
        self.pumped(|| self.controller.turn(|| self.controller.engine().with(work)))
    }

    /// The current runtime, for its limits. Its interrupt handler, rejection tracker and loader must be left alone.
    pub fn runtime(&self) -> Runtime {
        self.controller.engine().runtime().clone()
    }

    /// Serves clients and runs posted tasks and due timers, without waiting. Returns the time until the next timer.
    pub fn pump(&mut self) -> Option<Duration> {
        self.pump_once().map(|due| due.saturating_duration_since(Instant::now()))
    }

    /// Pumps, and waits in between, until no timer is left or the target is closed.
    pub fn run_until_idle(&mut self) {
        self.run_while(|_, has_timers| has_timers);
    }

    /// Whether an exception or a rejection has gone unhandled in this engine, in a script, a timer or a promise job.
    pub fn has_uncaught_error(&self) -> bool {
        self.controller.has_uncaught()
    }

    /// Swaps in a fresh engine. Clients stay attached, and their breakpoints by URL apply to the new scripts.
    pub fn replace_engine(&mut self) -> Result<(), Error> {
        self.controller.replace_engine()
    }

    /// `goes_on` is told whether any timer is left.
    pub(crate) fn run_while(&mut self, goes_on: impl Fn(&Controller, bool) -> bool) {
        let mailbox = self.target.shared.mailbox.clone();
        let was_pumped = mailbox.set_pumped(true);
        loop {
            let next_timer = self.pump_once();
            if self.target.is_closed() || !goes_on(&self.controller, next_timer.is_some()) {
                break;
            }
            mailbox.wait(next_timer);
        }
        mailbox.set_pumped(was_pumped);
    }

    fn pump_once(&mut self) -> Option<Instant> {
        // What a client asked for before a task was posted must be in place when the task runs.
        let tasks = std::mem::take(&mut *lock(&self.target.shared.tasks));
        let mut next_timer = self.pumped(|| self.controller.pump());
        for task in tasks {
            if self.target.is_closed() {
                break;
            }
            task(self);
            next_timer = self.pumped(|| self.controller.pump());
        }
        next_timer
    }

    pub(crate) fn run(&self, url: &str, source: &str, form: Form) -> Result<(), Error> {
        let source = surrogates::protect(source.strip_prefix('\u{FEFF}').unwrap_or(source)).into_owned();
        self.pumped(|| self.controller.run_program(url, source, form)).map_err(Error::from)
    }

    fn pumped<R>(&self, work: impl FnOnce() -> R) -> R {
        let was_pumped = self.target.shared.mailbox.set_pumped(true);
        let result = work();
        self.target.shared.mailbox.set_pumped(was_pumped);
        result
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.target.close();
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Threw(exception) => Self::Uncaught(surrogates::to_lossy(&display(&exception.value))),
            Failure::Terminated | Failure::ContextGone => Self::Terminated,
        }
    }
}
