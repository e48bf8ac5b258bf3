//! One client's connection: text in, text out. Every request is answered on the engine's thread.

use std::path::Path;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::envelope::{Answer, Channel, Request};
use super::session::{Agent, Session};
use crate::controller::{ClientId, Controller, Job, JobKind, Unserved};
use crate::outbox::Outbox;
use crate::{Error, Target, lock};

/// An editor has a few requests outstanding, and a flood gains nothing from being read further ahead.
const MAX_BACKLOG: usize = 1 << 20;
/// The requests that run a script's code or walk its objects, and so wait for a running script if they can.
const RUNS_CODE: [&str; 5] = ["completions", "evaluate", "setExpression", "setVariable", "variables"];

/// Loads a file, and has the target run it once it is released. The number counts restarts.
pub type Launcher = fn(&Target, &Path, u32) -> Result<(), String>;

/// A DAP client in this process. Messages are JSON texts without a header. Dropping it detaches.
pub struct Connection {
    target: Target,
    client: ClientId,
    pub(super) channel: Arc<Channel>,
    /// The target was made for this client, and goes with it.
    owns_target: bool,
    last_seq: Mutex<u64>,
}

impl Connection {
    /// Connects as a client of a `Server` would. It goes on with `initialize` and `attach`.
    pub fn open(target: &Target) -> Self {
        Self::with_launcher(target, None)
    }

    /// Hands over one message, and returns without waiting for the response.
    pub fn send(&self, message: &str) {
        let request = match Request::parse(message) {
            Ok(Some(request)) => request,
            Ok(None) => return,
            Err(problem) => {
                let output = format!("The debug adapter ignored a message: {problem}\n");
                return self.channel.emit("output", json!({ "category": "console", "output": output }));
            }
        };
        let kind = if RUNS_CODE.contains(&request.command.as_str()) { JobKind::Script } else { JobKind::Command };
        let (client, channel, ticket) = (self.client, self.channel.clone(), self.channel.outbox.ticket(message.len()));
        let work = move |controller: Result<&Controller, Unserved>| {
            drop(ticket);
            match controller.and_then(|controller| Agent::new(controller, client).ok_or(Unserved::Closed)) {
                Ok(agent) => agent.serve(&request),
                Err(unserved) => {
                    channel.respond(&request, without_engine(&request, unserved));
                    if request.command == "disconnect" {
                        channel.outbox.close();
                    }
                }
            }
        };
        self.target.shared.mailbox.post(Job { client, kind, work: Box::new(work) });
    }

    /// The next response or event. It fails with [`Error::TimedOut`], or with [`Error::Closed`] after the response to
    /// `disconnect` or once 128 MiB have been left unread.
    pub fn receive(&self, timeout: Duration) -> Result<String, Error> {
        let mut seq = lock(&self.last_seq);
        let message = self.channel.outbox.take(timeout)?;
        *seq += 1;
        Ok(format!("{{\"seq\":{seq},{}", &message[1..]))
    }

    /// With a launcher the client must `launch`, and without one it must `attach`.
    pub(crate) fn with_launcher(target: &Target, launcher: Option<Launcher>) -> Self {
        let (client, channel) = (ClientId::unique(), Channel::new(Outbox::new(MAX_BACKLOG)));
        let (debugged, events) = (target.clone(), channel.clone());
        target.shared.mailbox.notify(client, move |controller| {
            controller.attach(client, Rc::new(Session::new(client, debugged, events, launcher)));
        });
        Self { target: target.clone(), client, channel, owns_target: launcher.is_some(), last_seq: Mutex::new(0) }
    }

    /// Ends the session after the requests that have come so far.
    pub(super) fn hang_up(&self) {
        let (client, channel) = (self.client, self.channel.clone());
        let owned = self.owns_target.then(|| self.target.clone());
        let work = move |controller: Result<&Controller, Unserved>| {
            channel.outbox.close();
            owned.iter().for_each(Target::close);
            controller.into_iter().for_each(|controller| controller.detach(client));
        };
        self.target.shared.mailbox.post(Job { client, kind: JobKind::Notice, work: Box::new(work) });
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.channel.outbox.close();
        self.hang_up();
    }
}

/// An editor winds a session up with these, whatever has become of the program.
fn without_engine(request: &Request, unserved: Unserved) -> Answer {
    match (request.command.as_str(), unserved) {
        ("disconnect", _) | ("terminate", Unserved::Closed) => Ok(Json::Null),
        ("threads", Unserved::Closed) => Ok(json!({ "threads": [] })),
        _ => Err(unserved.to_string().into()),
    }
}
