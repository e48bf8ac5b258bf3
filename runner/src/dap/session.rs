//! One client's session with one engine: its state, the routing of its requests, and the events that it is sent.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use serde_json::json;

use super::breakpoints::Breakpoints;
use super::connection::Launcher;
use super::envelope::{Answer, Channel, Request, with};
use super::handles::Handles;
use super::lifecycle::{Dialect, Launch, Phase};
use super::source_maps::SourceMaps;
use super::sources::Spellings;
use crate::Target;
use crate::controller::{self, ClientId, Controller, Observer, Reason, Step, Stop, Stream};
use crate::engine::{Location, Script};

pub struct Session {
    pub client: ClientId,
    pub target: Target,
    pub channel: Arc<Channel>,
    pub launcher: Option<Launcher>,
    /// How the program was last launched, and how often it has been restarted.
    pub launched: RefCell<Option<(Launch, u32)>>,
    pub phase: Cell<Phase>,
    pub is_configured: Cell<bool>,
    pub dialect: Cell<Dialect>,
    pub breakpoints: RefCell<Breakpoints>,
    pub spellings: RefCell<Spellings>,
    pub source_maps: Rc<SourceMaps>,
    /// A client that has asked for the loaded sources is told of later ones.
    pub lists_sources: Cell<bool>,
    pub handles: RefCell<Handles>,
    /// The reason for the stop that this client has been told of, until it asks to go on or the stop ends.
    pub stop: RefCell<Option<Reason>>,
}

pub type Agent<'a> = controller::Agent<'a, Session>;

type Handler<'a> = fn(&Agent<'a>, &Request) -> Answer;

impl Session {
    pub fn new(client: ClientId, target: Target, channel: Arc<Channel>, launcher: Option<Launcher>) -> Self {
        let (phase, is_configured, dialect, breakpoints, spellings, handles, stop) = Default::default();
        let (launched, source_maps, lists_sources) = Default::default();
        Self {
            client,
            target,
            channel,
            launcher,
            launched,
            source_maps,
            lists_sources,
            phase,
            is_configured,
            dialect,
            breakpoints,
            spellings,
            handles,
            stop,
        }
    }

    fn agent<'a>(&self, controller: &'a Controller) -> Option<Agent<'a>> {
        Agent::new(controller, self.client)
    }
}

impl<'a> Agent<'a> {
    pub fn serve(&self, request: &Request) {
        let answer = Self::route(&request.command).and_then(|(earliest, handler)| {
            self.require_phase(earliest)?;
            handler(self, request)
        });
        let succeeded = answer.is_ok();
        self.session.channel.respond(request, answer);
        if succeeded {
            self.follow_up(request);
        }
    }

    /// An `output` event that points at the running statement.
    pub fn print(&self, category: &str, line: &str) {
        let place = self.controller.engine().trace(1).pop().map(|frame| self.place(&frame.location));
        let output = json!({ "category": category, "output": format!("{line}\n") });
        self.session.channel.emit("output", with(output, place.unwrap_or_default()));
    }

    /// The phase from which a request is allowed, and what answers it.
    fn route(command: &str) -> Answer<(Phase, Handler<'a>)> {
        use Phase::{Attached, Connected, Initialized};
        Ok(match command {
            "initialize" => (Connected, |agent, request| agent.initialize(request.arguments()?)),
            "disconnect" => (Connected, |agent, request| agent.disconnect(request.arguments()?)),
            "launch" => (Initialized, |agent, request| agent.launch(request.arguments()?)),
            "attach" => (Initialized, |agent, request| agent.attach(request.arguments()?)),
            "setBreakpoints" => (Initialized, |agent, request| agent.set_breakpoints(request.arguments()?)),
            "setFunctionBreakpoints" => {
                (Initialized, |agent, request| agent.set_function_breakpoints(request.arguments()?))
            }
            "breakpointLocations" => (Initialized, |agent, request| agent.breakpoint_locations(request.arguments()?)),
            "setExceptionBreakpoints" => (Initialized, |agent, request| agent.set_filters(request.arguments()?)),
            "configurationDone" => (Initialized, |agent, _| agent.configuration_done()),
            "threads" => (Initialized, |agent, _| agent.threads()),
            "terminate" => (Attached, |_, _| Ok(serde_json::Value::Null)),
            "restart" => (Attached, |agent, request| agent.restart(request.arguments()?)),
            "pause" => (Attached, |agent, request| agent.pause(request.arguments()?)),
            "continue" => (Attached, |agent, request| agent.resume(request.arguments()?)),
            "next" => (Attached, |agent, request| agent.step(Step::Over, request.arguments()?)),
            "stepIn" => (Attached, |agent, request| agent.step(Step::Into, request.arguments()?)),
            "stepOut" => (Attached, |agent, request| agent.step(Step::Out, request.arguments()?)),
            "stackTrace" => (Attached, |agent, request| agent.stack_trace(request.arguments()?)),
            "exceptionInfo" => (Attached, |agent, request| agent.exception_info(request.arguments()?)),
            "scopes" => (Attached, |agent, request| agent.scopes(request.arguments()?)),
            "variables" => (Attached, |agent, request| agent.variables(request.arguments()?)),
            "setVariable" => (Attached, |agent, request| agent.set_variable(request.arguments()?)),
            "evaluate" => (Attached, |agent, request| agent.evaluate(request.arguments()?)),
            "setExpression" => (Attached, |agent, request| agent.set_expression(request.arguments()?)),
            "completions" => (Attached, |agent, request| agent.completions(request.arguments()?)),
            "loadedSources" => (Attached, |agent, _| agent.loaded_sources()),
            "source" => (Attached, |agent, request| agent.source_content(request.arguments()?)),
            _ => return Err(format!("Unknown command '{command}'").into()),
        })
    }
}

impl Observer for Session {
    fn script_compiled(&self, controller: &Controller, script: &Rc<Script>, bound: &[(String, Location)]) {
        if let Some(agent) = self.agent(controller) {
            agent.announce_script(script);
            agent.verify_breakpoints(script, bound);
        }
    }

    fn confirms_hit(&self, controller: &Controller, breakpoint: &str) -> bool {
        self.agent(controller).is_some_and(|agent| agent.confirm_hit(breakpoint))
    }

    fn stopped(&self, controller: &Controller, stop: &Stop) {
        self.agent(controller).into_iter().for_each(|agent| agent.announce_stop(stop));
    }

    fn resumed(&self, _: &Controller) {
        self.handles.borrow_mut().clear();
        if self.stop.take().is_some() {
            self.channel.emit("continued", json!({ "threadId": super::stops::THREAD, "allThreadsContinued": true }));
        }
    }

    fn printed(&self, controller: &Controller, stream: Stream, line: &str) {
        if let Some(agent) = self.agent(controller).filter(|_| self.phase.get() == Phase::Attached) {
            agent.print(if stream == Stream::Stdout { "stdout" } else { "stderr" }, line);
        }
    }

    #[cfg(feature = "cli")]
    fn exited(&self, status: u8) {
        if self.phase.get() == Phase::Attached {
            self.channel.terminate(Some(status));
        }
    }

    fn context_replaced(&self, _: &Controller) {
        self.handles.borrow_mut().clear();
    }
}

/// A session goes when its client has left, and then nothing more is sent, or else with its host.
impl Drop for Session {
    fn drop(&mut self) {
        self.channel.terminate(None);
    }
}
