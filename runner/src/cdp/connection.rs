//! One client's connection: text in, text out, and the routing of each command to its session.

use std::sync::Arc;
use std::time::Duration;

use super::envelope::{Call, Channel, Refusal, Request};
use super::inspector::{Attached, Inspector, Role};
use super::{browser, protocol, session};
use crate::controller::{ClientId, Controller, Job, JobKind, Unserved};
use crate::outbox::Ticket;
use crate::{Error, Target};

/// The commands that run a script's code or walk its objects, and so wait for a running script if they can.
const RUNS_CODE: [&str; 9] = [
    "Debugger.evaluateOnCallFrame",
    "HeapProfiler.collectGarbage",
    "Runtime.addBinding",
    "Runtime.awaitPromise",
    "Runtime.callFunctionOn",
    "Runtime.compileScript",
    "Runtime.evaluate",
    "Runtime.getProperties",
    "Runtime.runScript",
];

/// A CDP client in this process. It can be shared between threads, and dropping it detaches all its sessions.
pub struct Connection {
    inspector: Inspector,
    pub(super) root: Channel,
}

impl Inspector {
    /// Connects as the target's own socket would. The target must have been [added](Self::add), and still be open.
    pub fn connect(&self, target: &Target) -> Result<Connection, Error> {
        Connection::open(self, Some(target.id()))
    }

    /// Connects as the socket in `/json/version` would: to the browser session, from which targets are attached.
    pub fn connect_browser(&self) -> Connection {
        Connection::open(self, None).expect("only a target can be missing")
    }
}

impl Connection {
    pub(super) fn open(inspector: &Inspector, target: Option<&str>) -> Result<Self, Error> {
        Ok(Self { root: inspector.open(target)?, inspector: inspector.clone() })
    }

    /// Hands over one message, and returns without waiting for the reply.
    pub fn send(&self, message: &str) {
        let request = match Request::parse(message) {
            Ok(request) => request,
            Err((id, refusal)) => return self.root.refuse(id, refusal),
        };
        let mut hub = self.inspector.hub();
        let is_addressed = |session: &&Attached| {
            Arc::ptr_eq(session.channel.outbox(), self.root.outbox())
                && session.channel.session() == request.session.as_deref()
        };
        let Some(Attached { channel, role, .. }) = hub.sessions.iter().find(is_addressed) else {
            return self.root.refuse(Some(request.id), Refusal::no_such_session());
        };
        let (channel, is_browser) = (channel.clone(), matches!(role, Role::Browser { .. }));
        if is_browser && protocol::BROWSER_METHODS.contains(&request.method.as_str()) {
            drop(hub);
            let call = request.into_call(&channel, protocol::BROWSER_METHODS);
            let agent = browser::Agent { inspector: &self.inspector, channel };
            call.into_iter().for_each(|call| protocol::dispatch_browser(&agent, call));
        } else if let Some(call) = request.into_call(&channel, protocol::ENGINE_METHODS) {
            match hub.engine_on(&channel) {
                Some((mailbox, client)) => mailbox.post(job(client, call, channel.outbox().ticket(message.len()))),
                None => call.refuse("There is no target".into()),
            }
        }
    }

    /// The next reply or event. It fails with [`Error::TimedOut`], or with [`Error::Closed`] once the target has closed
    /// or 128 MiB have been left unread.
    pub fn receive(&self, timeout: Duration) -> Result<String, Error> {
        self.root.outbox().take(timeout)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.root.outbox().close();
        self.inspector.hub().detach(&|session| session.channel.is_same(&self.root));
    }
}

fn job(client: ClientId, call: Call, ticket: Ticket) -> Job {
    let kind = if RUNS_CODE.contains(&call.method) { JobKind::Script } else { JobKind::Command };
    let work = move |controller: Result<&Controller, Unserved>| {
        drop(ticket);
        match controller.map(|controller| session::Agent::new(controller, client)) {
            Ok(Some(agent)) => protocol::dispatch_engine(&agent, call),
            Ok(None) => drop(call),
            Err(unserved) => call.refuse(unserved.to_string().into()),
        }
    };
    Job { client, kind, work: Box::new(work) }
}
