//! What an editor does unasked: it starts a child session when the adapter says so, and configures a child, or a session
//! that has been restarted. A case then talks to whichever session has the program.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::connection::{CONFIGURING, Configuration, Connection};
use super::{Event, Monitor, Peer, Request, Response, codec};
use crate::json;
use crate::wire::channel::{Channel, End};
use crate::wire::traffic::Side;

/// Each may be a process.
const MAX_SESSIONS: usize = 16;

impl Peer {
    /// Whether the adapter has had a child session started.
    pub fn has_children(&self) -> bool {
        self.connections.len() > 1
    }

    /// Carries out a request of the adapter's, and answers it.
    pub(super) async fn serve(&mut self, request: &Request, deadline: Instant) -> Result<(), End> {
        let Request { seq, command, arguments, session } = request;
        let done = match (command.as_str(), arguments) {
            // Only an adapter that debugspec started may have it run a command.
            ("runInTerminal", Some(arguments)) if self.link.target.is_launched() && self.has_terminal => {
                self.stage.run_in_terminal(arguments).map(|id| json!({"processId": id})).map_err(|it| it.to_string())
            }
            ("startDebugging", Some(arguments)) => self.open_child(arguments).await.map(|()| json!({})),
            _ => Err(format!("debugspec does not carry out {command}")),
        };
        self.seen.extend(self.link.model.commands.contains_key(command).then(|| command.clone()));
        let (has_new_child, connection) =
            (command == "startDebugging" && done.is_ok(), &mut self.connections[*session]);
        let mut response = json!({
            "seq": connection.take_seq(), "type": "response", "request_seq": seq, "command": command,
            "success": done.is_ok(), "body": {},
        });
        match done {
            Ok(body) => response["body"] = body,
            Err(cause) => response["message"] = cause.into(),
        }
        let text = json::render(&response);
        connection.channel.log(Side::Client, &text);
        connection.channel.write(&codec::encode(text), deadline).await?;
        if has_new_child {
            self.send_own(self.connections.len() - 1, "initialize", self.settings.greeting.clone(), deadline).await?;
        }
        Ok(())
    }

    /// Says whether the event is one for the case, too.
    pub(super) async fn heed(&mut self, event: &Event, deadline: Instant) -> Result<bool, End> {
        let (session, connection) = (event.session, &mut self.connections[event.session]);
        let is_child = session > 0;
        match event.name.as_str() {
            "stopped" => connection.has_stopped = true,
            "breakpoint" => connection.note_breakpoint_event(&event.body),
            "initialized" => {
                if connection.configuration == if is_child { Configuration::Open } else { Configuration::Lapsed } {
                    connection.configuration = Configuration::Due;
                    self.configure(session, deadline).await?;
                }
                return Ok(!is_child);
            }
            // The debugging is over only once the first session says so.
            "terminated" if is_child => {
                if !std::mem::replace(&mut connection.is_over, true) {
                    self.focus = if self.focus == session { 0 } else { self.focus };
                    // It may have hung up already.
                    let _ = self.send_own(session, "disconnect", json!({}), deadline).await;
                }
                return Ok(false);
            }
            _ => {}
        }
        Ok(true)
    }

    /// An editor disconnects from a whole family, and an adapter may wait for that.
    pub(super) async fn dismiss_children(&mut self, arguments: Value) {
        for child in (1..self.connections.len()).rev() {
            if !std::mem::replace(&mut self.connections[child].is_over, true) {
                // It may have hung up already.
                let _ = self.send_own(child, "disconnect", arguments.clone(), self.link.deadline()).await;
            }
        }
        self.focus = 0;
    }

    /// Takes the next step after the response to a request of the peer's own.
    pub(super) async fn follow_up(
        &mut self,
        session: usize,
        response: &Response,
        deadline: Instant,
    ) -> Result<(), End> {
        let connection = &mut self.connections[session];
        match (response.command.as_str(), connection.configuration) {
            _ if connection.is_over => Ok(()),
            (command @ ("initialize" | "launch" | "attach"), _) if !response.success => {
                Err(End::Violation(format!("a refusal of {command} in its child session: {}", response.reason())))
            }
            ("initialize", _) => {
                let (command, arguments) = connection.beginning.take().expect("initialize is answered once");
                self.send_own(session, command, arguments, deadline).await?;
                self.configure(session, deadline).await
            }
            (command, Configuration::UnderWay(awaited)) if CONFIGURING.contains(&command) => {
                connection.configuration = Configuration::UnderWay(awaited - 1);
                self.finish_own_configuration(session, deadline).await
            }
            _ => Ok(()),
        }
    }

    /// A session is started as the first was: on the same port, or else in another process.
    async fn open_child(&mut self, arguments: &Value) -> Result<(), String> {
        if self.connections.len() == MAX_SESSIONS {
            return Err(format!("debugspec follows no more than {MAX_SESSIONS} sessions"));
        }
        let stream = self.stage.connect_again(&self.link.target).await.map_err(|cause| cause.to_string())?;
        let channel = Channel::new(stream, self.link.watch.traffic.clone());
        let mut child = Connection::new(channel, Monitor::new(Arc::clone(&self.link.model)));
        let command = if arguments["request"] == "attach" { "attach" } else { "launch" };
        child.beginning = Some((command, arguments["configuration"].clone()));
        self.connections.push(child);
        Ok(())
    }

    async fn configure(&mut self, session: usize, deadline: Instant) -> Result<(), End> {
        let connection = &mut self.connections[session];
        if connection.configuration != Configuration::Due || connection.beginning.is_some() {
            return Ok(());
        }
        connection.configuration = Configuration::UnderWay(self.settings.configuration.len());
        for (command, arguments) in self.settings.configuration.clone() {
            self.send_own(session, &command, arguments, deadline).await?;
        }
        self.finish_own_configuration(session, deadline).await
    }

    async fn finish_own_configuration(&mut self, session: usize, deadline: Instant) -> Result<(), End> {
        if self.connections[session].configuration != Configuration::UnderWay(0) {
            return Ok(());
        }
        self.connections[session].configuration = Configuration::Done;
        // The child of a session that has the program is for some other process.
        if !self.connections[self.focus].has_stopped {
            self.focus = session;
        }
        if self.claims("supportsConfigurationDoneRequest") {
            self.send_own(session, "configurationDone", json!({}), deadline).await?;
        }
        Ok(())
    }

    async fn send_own(&mut self, session: usize, command: &str, arguments: Value, until: Instant) -> Result<(), End> {
        let connection = &mut self.connections[session];
        let request =
            Request { seq: connection.take_seq(), command: command.into(), arguments: Some(arguments), session };
        connection.own_requests.insert(request.seq);
        let bytes = connection.announce(&request, &self.stage.place.script);
        self.transcribe(session, Side::Client, || request.json());
        self.connections[session].channel.write(&bytes, until).await
    }
}
