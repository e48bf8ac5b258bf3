//! One client's session with one engine: its state, and the events that it is sent.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

use super::envelope::{Answer, Channel};
use super::protocol::{debugger, runtime};
use super::remote::Handles;
use super::violations::LogState;
use crate::controller::{self, ClientId, Controller, Entry, Observer, Stop, Task};
use crate::engine::{Location, Program, Script, ScriptId};
use crate::target::Shared;

pub struct Session {
    pub client: ClientId,
    pub channel: Channel,
    pub target_id: String,
    pub title: String,
    pub runtime_enabled: Cell<bool>,
    pub console_enabled: Cell<bool>,
    pub profiler_enabled: Cell<bool>,
    pub sampling_interval: Cell<Duration>,
    /// How many frames a stack trace may have.
    pub trace_limit: Cell<usize>,
    pub handles: RefCell<Handles>,
    /// The bindings that are reported, and those of them that every new context gets.
    pub bindings: RefCell<BTreeSet<String>>,
    pub lasting_bindings: RefCell<BTreeSet<String>>,
    /// Scripts that wait for `Runtime.runScript`.
    pub compiled: RefCell<HashMap<ScriptId, Program>>,
    pub log: RefCell<LogState>,
}

pub type Agent<'a> = controller::Agent<'a, Session>;

impl Session {
    pub fn new(client: ClientId, channel: Channel, target: &Shared) -> Self {
        Self {
            client,
            channel,
            target_id: target.id.clone(),
            title: target.title.clone(),
            runtime_enabled: Cell::new(false),
            console_enabled: Cell::new(false),
            profiler_enabled: Cell::new(false),
            sampling_interval: Cell::new(Duration::from_millis(1)),
            trace_limit: Cell::new(usize::MAX),
            handles: RefCell::default(),
            bindings: RefCell::default(),
            lasting_bindings: RefCell::default(),
            compiled: RefCell::default(),
            log: RefCell::default(),
        }
    }

    fn act(&self, controller: &Controller, act: impl FnOnce(Agent)) {
        if let Some(agent) = Agent::new(controller, self.client) {
            act(agent);
        }
    }
}

impl Agent<'_> {
    pub fn emit(&self, event: impl super::wire::Event) {
        self.session.channel.emit(event);
    }

    pub fn context_id(&self) -> i64 {
        self.controller.context_id().into()
    }

    pub fn unique_context_id(&self) -> String {
        format!("{}.{}", self.session.target_id, self.context_id())
    }

    pub fn require_running(&self) -> Answer {
        if self.controller.is_stopped() { Err("Not allowed while paused".into()) } else { Ok(()) }
    }
}

impl Observer for Session {
    fn script_compiled(&self, controller: &Controller, script: &Rc<Script>, bound: &[(String, Location)]) {
        self.act(controller, |agent| agent.announce_script(script, bound));
    }

    fn stopped(&self, controller: &Controller, stop: &Stop) {
        self.act(controller, |agent| agent.announce_stop(stop));
    }

    fn resumed(&self, _: &Controller) {
        self.handles.borrow_mut().release_group(super::frames::STOP_GROUP);
        self.channel.emit(debugger::Resumed {});
    }

    fn logged(&self, controller: &Controller, entry: &Entry) {
        self.act(controller, |agent| agent.announce_entry(entry));
    }

    fn revoked(&self, _: &Controller, exception: u32) {
        if self.runtime_enabled.get() {
            let reason = "Handler added to rejected promise".into();
            self.channel.emit(runtime::ExceptionRevoked { reason, exception_id: exception.into() });
        }
    }

    fn task_finished(&self, controller: &Controller, task: &Task) {
        self.act(controller, |agent| agent.report_violation(task));
    }

    fn context_ended(&self, controller: &Controller) {
        if self.runtime_enabled.get() {
            self.act(controller, |agent| {
                let (execution_context_id, execution_context_unique_id) =
                    (agent.context_id(), agent.unique_context_id());
                agent.emit(runtime::ExecutionContextDestroyed { execution_context_id, execution_context_unique_id });
            });
        }
    }

    fn context_replaced(&self, controller: &Controller) {
        self.handles.borrow_mut().clear();
        self.compiled.take();
        self.act(controller, |agent| {
            if self.runtime_enabled.get() {
                agent.emit(runtime::ExecutionContextsCleared {});
                agent.announce_context();
            }
            self.lasting_bindings.borrow().iter().for_each(|name| _ = agent.install_binding(name));
        });
    }
}
