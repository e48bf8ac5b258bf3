//! The controller: a debugger for one target, with no protocol and no transport. It lives on the engine's thread.
//!
//! A front attaches an [`Observer`] for each client and drives the controller from jobs in the [`Mailbox`].
//! No `RefCell` here is borrowed while a script's code or an observer runs.

mod agent;
mod breakpoints;
mod console;
mod coverage;
mod display;
mod evaluate;
mod event_loop;
mod exceptions;
mod execution;
mod mailbox;
mod probes;
mod profiler;
mod stepping;
mod stop;
mod timers;
mod traces;

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use self::agent::Agent;
pub use self::breakpoints::{Anchor, Debugging, ExceptionMode, ScriptTest};
pub use self::console::{ConsoleKind, Entry, Output, Stream};
pub use self::coverage::{CoverageOptions, ScriptCoverage};
pub use self::display::{brief, display};
pub use self::evaluate::{Evaluation, Failure, Outcome};
pub use self::exceptions::Exception;
pub use self::mailbox::{ClientId, Job, JobKind, Mailbox, Unserved};
pub use self::profiler::{Profile, monotonic_micros};
pub use self::stepping::Step;
pub use self::stop::{Reason, Stop};
pub use self::timers::Task;
pub use self::traces::{AsyncTrace, Trace};
use crate::Error;
use crate::engine::{Engine, Hooks, Location, Script, Settings};

/// What a client is told. Each call comes on the engine's thread.
pub trait Observer: Any {
    /// Only while the client is debugging. `bound` are its breakpoints that the script has just given a place.
    fn script_compiled(&self, _: &Controller, _: &Rc<Script>, _bound: &[(String, Location)]) {}
    /// One of its breakpoints is reached and its condition holds. Says whether that is a reason to stop.
    fn confirms_hit(&self, _: &Controller, _breakpoint: &str) -> bool {
        true
    }
    fn stopped(&self, _: &Controller, _: &Stop) {}
    fn resumed(&self, _: &Controller) {}
    fn logged(&self, _: &Controller, _: &Entry) {}
    /// A line goes to the host's output.
    fn printed(&self, _: &Controller, _: Stream, _line: &str) {}
    /// A rejection that was reported as unhandled has got a handler.
    fn revoked(&self, _: &Controller, _exception: u32) {}
    fn task_finished(&self, _: &Controller, _: &Task) {}
    /// The program is over, or its engine is about to be replaced.
    fn context_ended(&self, _: &Controller) {}
    /// The program is over, and the process would have this exit status.
    #[cfg(feature = "cli")]
    fn exited(&self, _status: u8) {}
    /// There is a new engine. No value or script of the old one may be kept.
    fn context_replaced(&self, _: &Controller) {}
}

/// What happens before the first script runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// It runs at once.
    #[default]
    Run,
    /// It waits until a debugger says to go on, as with Node's `--inspect-wait`.
    Wait,
    /// It waits, and then stops at its first statement, as with Node's `--inspect-brk`.
    Break,
}

#[derive(Clone)]
pub struct Options {
    pub engine: Settings,
    pub start: Start,
    pub budget: Option<Duration>,
    pub output: Output,
}

pub struct Client {
    pub id: ClientId,
    observer: Rc<dyn Observer>,
    /// `None` until the client asks to debug.
    debugging: RefCell<Option<Debugging>>,
    skipping: RefCell<breakpoints::Skipping>,
    async_depth: Cell<usize>,
    /// The depth of execution of its evaluation that no stop can interrupt, if one is under way.
    quiet_depth: Cell<Option<u32>>,
    recording: RefCell<Option<profiler::Recording>>,
    coverage: RefCell<Option<coverage::Counters>>,
}

pub struct Controller {
    this: Weak<Self>,
    mailbox: Arc<Mailbox>,
    options: Options,
    /// Whether the first script is still held back.
    is_held: Arc<AtomicBool>,
    has_run: Cell<bool>,
    stops_on_entry: Cell<bool>,
    exit_status: Cell<Option<u8>>,
    /// The number of the run that is to replace this one.
    next_run: Cell<Option<u32>>,
    engine: RefCell<Option<Rc<Engine>>>,
    context_id: Cell<u32>,
    clients: RefCell<BTreeMap<ClientId, Rc<Client>>>,
    execution: execution::State,
    motion: RefCell<stepping::Motion>,
    stop: stop::State,
    timers: timers::State,
    waiters: event_loop::Waiters,
    console: RefCell<console::State>,
    exceptions: RefCell<exceptions::State>,
    traces: RefCell<traces::State>,
}

impl Controller {
    pub fn new(mailbox: Arc<Mailbox>, is_held: Arc<AtomicBool>, options: Options) -> Result<Rc<Self>, Error> {
        let controller = Rc::new_cyclic(|this| Self {
            this: this.clone(),
            mailbox,
            stops_on_entry: Cell::new(options.start == Start::Break),
            exit_status: Cell::new(None),
            next_run: Cell::new(None),
            options,
            is_held,
            has_run: Cell::new(false),
            engine: RefCell::default(),
            context_id: Cell::new(0),
            clients: RefCell::default(),
            execution: execution::State::default(),
            motion: RefCell::default(),
            stop: stop::State::default(),
            timers: timers::State::default(),
            waiters: RefCell::default(),
            console: RefCell::default(),
            exceptions: RefCell::default(),
            traces: RefCell::default(),
        });
        controller.replace_engine()?;
        Ok(controller)
    }

    pub fn engine(&self) -> Rc<Engine> {
        self.engine.borrow().clone().expect("a controller has an engine from its making")
    }

    /// Counts this target's engines, from 1.
    pub fn context_id(&self) -> u32 {
        self.context_id.get()
    }

    /// Starts over with a new engine. Clients stay, with their breakpoints by URL.
    pub fn replace_engine(&self) -> Result<(), Error> {
        let hooks: Weak<dyn Hooks> = self.this.clone();
        let engine = Engine::new(self.options.engine.clone(), hooks)?;
        let globals = self.install_console(&engine).and_then(|()| self.install_timers(&engine));
        globals.map_err(|_| Error::Engine("the globals could not be defined".into()))?;
        engine.seal_built_ins();
        self.end_context();
        self.abandon_tasks();
        (_, _, _, _) = (self.console.take(), self.exceptions.take(), self.traces.take(), self.motion.take());
        self.engine.replace(Some(engine));
        self.context_id.update(|id| id + 1);
        for client in self.clients() {
            client.forget_scripts();
            client.coverage.borrow_mut().iter_mut().for_each(coverage::Counters::clear);
            client.observer.context_replaced(self);
        }
        self.rearm();
        Ok(())
    }

    fn end_context(&self) {
        self.tell(|observer| observer.context_ended(self));
    }

    #[cfg(feature = "cli")]
    pub fn exit(&self, status: u8) {
        self.exit_status.set(Some(status));
        self.end_context();
        self.tell(|observer| observer.exited(status));
    }

    /// Ends the program without an exit, to make way for the run with this number.
    pub fn restart(&self, client: &Client, run: u32) {
        self.next_run.set(Some(run));
        self.has_run.set(false);
        self.cancel_timers();
        if self.execution.depth.get() > 0 {
            self.terminate_from(1);
        }
        self.resume(client, false);
    }

    pub fn is_restarting(&self) -> bool {
        self.next_run.get().is_some()
    }

    /// Makes the engine ready for a run, and says whether that run is still wanted.
    #[cfg(feature = "cli")]
    pub fn begin_run(&self, run: u32) -> Result<bool, Error> {
        if self.next_run.get() == Some(run) {
            self.next_run.set(None);
            self.replace_engine()?;
        }
        Ok(!self.is_restarting())
    }

    /// `None` until the program is over, which a host's never is.
    pub fn exit_status(&self) -> Option<u8> {
        self.exit_status.get()
    }

    pub fn attach(&self, id: ClientId, observer: Rc<dyn Observer>) {
        let (debugging, skipping, async_depth, quiet_depth, recording, coverage) = Default::default();
        let client = Client { id, observer, debugging, skipping, async_depth, quiet_depth, recording, coverage };
        self.clients.borrow_mut().insert(id, Rc::new(client));
        self.rearm();
    }

    /// Takes away all that the client set up, and resumes unless someone else is debugging.
    pub fn detach(&self, id: ClientId) {
        let Some(client) = self.clients.borrow_mut().remove(&id) else { return };
        self.forget_waiters(id);
        client.quiet_depth.get().into_iter().for_each(|depth| self.terminate_from(depth));
        self.stop_debugging(&client);
    }

    pub fn has_clients(&self) -> bool {
        !self.clients.borrow().is_empty()
    }

    /// Lets the first script run.
    pub fn release(&self) {
        self.is_held.store(false, Ordering::Relaxed);
    }

    /// Whether the first script, if it is still to come, stops at its first statement.
    pub fn stop_on_entry(&self, stops: bool) {
        self.stops_on_entry.set(stops);
    }

    fn clients(&self) -> Vec<Rc<Client>> {
        self.clients.borrow().values().cloned().collect()
    }

    fn tell(&self, news: impl Fn(&dyn Observer)) {
        self.as_debugger(|| self.clients().iter().for_each(|client| news(&*client.observer)));
    }
}
