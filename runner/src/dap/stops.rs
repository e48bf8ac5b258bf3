//! The requests that stop and move the program, and that say where and why it stands.

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::envelope::{Answer, Refusal, with};
use super::evaluation::headline;
use super::handles::Handle;
use super::lifecycle::Phase;
use super::session::Agent;
use super::variables::{cut, type_name};
use crate::controller::{Reason, Step, Stop};
use crate::engine::{Frame, Subtype};

/// An engine has one thread.
pub const THREAD: i64 = 1;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OnThread {
    thread_id: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StackTrace {
    thread_id: i64,
    start_frame: Option<usize>,
    levels: Option<usize>,
}

impl Agent<'_> {
    pub fn threads(&self) -> Answer {
        let is_alive = self.session.phase.get() == Phase::Attached && !self.session.channel.has_terminated();
        Ok(json!({ "threads": Vec::from_iter(is_alive.then(|| json!({ "id": THREAD, "name": "main" }))) }))
    }

    pub fn pause(&self, OnThread { thread_id }: OnThread) -> Answer {
        require_thread(thread_id)?;
        if self.session.channel.has_terminated() {
            return Err("The program has ended".into());
        } else if !self.client.is_debugging() || !self.controller.engine().has_probes() {
            return Err("The program runs without debugging".into());
        }
        self.controller.pause_promptly(&self.client);
        Ok(Json::Null)
    }

    pub fn resume(&self, thread: OnThread) -> Answer {
        self.leave_stop(thread)?;
        self.controller.resume(&self.client, false);
        Ok(json!({ "allThreadsContinued": true }))
    }

    pub fn step(&self, step: Step, thread: OnThread) -> Answer {
        self.leave_stop(thread)?;
        self.controller.step(&self.client, step, Vec::new());
        Ok(Json::Null)
    }

    pub fn stack_trace(&self, arguments: StackTrace) -> Answer {
        self.require_stop(arguments.thread_id)?;
        let levels = arguments.levels.filter(|&levels| levels > 0).unwrap_or(usize::MAX);
        self.controller.with_stopped_frames(|frames| {
            let page = frames.iter().enumerate().skip(arguments.start_frame.unwrap_or(0)).take(levels);
            let page: Json = page.map(|(index, frame)| self.stack_frame(index, frame)).collect();
            Ok(json!({ "stackFrames": page, "totalFrames": frames.len() }))
        })
    }

    pub fn exception_info(&self, OnThread { thread_id }: OnThread) -> Answer {
        let Reason::Exception { value, is_uncaught, .. } = self.require_stop(thread_id)? else {
            return Err("The program has not stopped at an exception".into());
        };
        let (name, description) = (type_name(&value), cut(headline(&value)));
        let stack = value.is(Subtype::Error).then(|| value.stack());
        Ok(json!({
            "exceptionId": name,
            "description": description,
            "breakMode": if is_uncaught { "unhandled" } else { "always" },
            "details": with(json!({ "typeName": name, "message": description }), json!({ "stackTrace": stack })),
        }))
    }

    /// The event is optional, but without it Helix 25.07 selects no thread at the first stop.
    pub fn announce_thread(&self) {
        self.session.channel.emit("thread", json!({ "reason": "started", "threadId": THREAD }));
    }

    pub fn announce_stop(&self, stop: &Stop) {
        self.session.stop.replace(Some(stop.reason.clone()));
        let (reason, details) = match &stop.reason {
            Reason::Breakpoint if self.session.breakpoints.borrow().are_on_functions(&stop.hits) => {
                ("function breakpoint", Json::Null)
            }
            Reason::Breakpoint => ("breakpoint", Json::Null),
            Reason::DebuggerStatement => ("breakpoint", json!({ "description": "Paused on debugger statement" })),
            Reason::Step => ("step", Json::Null),
            Reason::Pause => ("pause", Json::Null),
            Reason::Start | Reason::BeforeScript(_) => ("entry", Json::Null),
            Reason::Exception { value, .. } => ("exception", json!({ "text": cut(headline(value)) })),
        };
        let hits: Vec<u32> = stop.hits.iter().flat_map(|id| id.parse()).collect();
        let body = with(json!({ "reason": reason, "threadId": THREAD, "allThreadsStopped": true }), details);
        let hits = json!({ "hitBreakpointIds": (!hits.is_empty()).then_some(hits) });
        self.session.channel.emit("stopped", with(body, hits));
    }

    pub fn in_frame<R>(&self, index: usize, look: impl FnOnce(&Frame) -> Answer<R>) -> Answer<R> {
        self.require_stop(THREAD)?;
        self.controller.in_stopped_frame(index, look).ok_or(Refusal::NotStopped)?
    }

    fn stack_frame(&self, index: usize, frame: &Frame) -> Json {
        let name = match frame.function_name() {
            _ if frame.function() == Some(0) => "<top level>".into(),
            name if name.is_empty() => "<anonymous>".into(),
            name => name,
        };
        let id = self.session.handles.borrow_mut().hold(Handle::Frame(index));
        with(json!({ "id": id, "name": name }), self.place(&frame.location()))
    }

    /// A client that asks to go on needs no `continued` event.
    fn leave_stop(&self, OnThread { thread_id }: OnThread) -> Answer<()> {
        self.require_stop(thread_id).map(|_| _ = self.session.stop.take())
    }

    fn require_stop(&self, thread: i64) -> Answer<Reason> {
        require_thread(thread)?;
        self.session.stop.borrow().clone().filter(|_| self.controller.is_stopped()).ok_or(Refusal::NotStopped)
    }
}

fn require_thread(id: i64) -> Answer<()> {
    if id == THREAD { Ok(()) } else { Err(format!("There is no thread {id}").into()) }
}
