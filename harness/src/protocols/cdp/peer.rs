//! One connection to the server, as a case uses it: one line for each thing sent or expected.

use std::collections::{HashMap, VecDeque};

use serde_json::{Value, json};
use tokio::time::Instant;

use super::clients::Seat;
use super::confinement::Confinement;
use super::nesting::Nesting;
use super::{Command, Event, Link, Message, Monitor, Refusal, Reply, rule};
use crate::case::breach::Breach;
use crate::case::failure::{Awaited, CauseKind, Failure};
use crate::case::outcome::{Outcome, Stop};
use crate::case::verdict::Usage;
use crate::json::weight;
use crate::manifest::Kind;
use crate::schema::Model;
use crate::text;
use crate::wire::channel::MAX_BACKLOG_BYTES;
use crate::wire::transport::Transport;
use crate::wire::ws::{Blemish, End};

/// Messages that come early wait in a backlog, so the order in which a case asks for them does not matter.
#[derive(Debug)]
pub struct Peer {
    pub link: Link,
    pub transport: Transport,
    /// The session that commands go to and events are read from, or `None` for the connection's own.
    pub session: Option<String>,
    pub kind: Kind,
    /// Given to `Runtime.evaluate` on a server that has no default context.
    pub context: Option<i64>,
    pub nesting: Nesting,
    _seat: Seat,
    /// Set on a server that was running already.
    pub(crate) confinement: Option<Confinement>,
    /// Messages that have been read and checked, and that are still to be handed out.
    deferred: VecDeque<Message>,
    monitor: Monitor,
    last_id: i64,
    /// Commands whose result names something that has to be removed afterwards.
    creating: HashMap<(i64, Option<String>), (&'static str, &'static str)>,
    replies: HashMap<(i64, Option<String>), Reply>,
    events: VecDeque<Event>,

    backlog_bytes: usize,
}

/// What became of a command on its way out.
#[derive(Debug)]
pub enum Submitted {
    AsItWas,
    /// It names a browser context of the run's own.
    Confined,
    /// It was not sent, for this reason.
    HeldBack(Stop),
}

impl Peer {
    pub(crate) fn new(link: Link, transport: Transport, kind: Kind, confinement: Option<Confinement>) -> Self {
        let monitor = Monitor::new(link.model.clone());
        let (creating, replies, events) = Default::default();
        let (session, context) = (None, None);
        Self {
            nesting: Nesting::default(),
            _seat: link.clients.seat(),
            link,
            transport,
            session,
            kind,
            context,

            confinement,
            deferred: VecDeque::new(),
            monitor,
            last_id: 0,
            creating,
            replies,
            events,
            backlog_bytes: 0,
        }
    }

    /// The result of a command. -32601 makes the case unsupported, and any other error fails it.
    pub async fn call(&mut self, method: &str, params: Value) -> Outcome<Value> {
        let command = self.start(method, params).await?;
        self.result(&command).await
    }

    /// The result of a command or its error, whatever the code.
    pub async fn try_call(&mut self, method: &str, params: Value) -> Outcome<Result<Value, Refusal>> {
        let command = self.start(method, params).await?;
        Ok(self.reply(&command).await?.result)
    }

    /// The error of a command that has to be refused. -32601 makes the case unsupported.
    pub async fn refusal(&mut self, method: &str, params: Value) -> Outcome<Refusal> {
        match self.try_call(method, params).await? {
            Ok(_) => Err(Stop::failed(format!("{method} succeeded, and should have been refused"))),
            Err(refusal) if refusal.is_not_found() => Err(Stop::lacks_method(self.kind, method)),
            Err(refusal) => Ok(refusal),
        }
    }

    /// Sends a command without waiting for its reply.
    pub async fn start(&mut self, method: &str, params: Value) -> Outcome<Command> {
        params.as_object().into_iter().flatten().try_for_each(|(name, _)| self.needs_parameter(method, name))?;
        let command = self.command(method, params);
        self.submit(&command).await?;
        Ok(command)
    }

    /// Cases are written for the pinned revision. One that uses what an older revision lacks does not apply under that.
    pub fn needs_parameter(&self, method: &str, name: &str) -> Outcome {
        let has = |model: &Model| Some(model.commands.get(method)?.parameters.iter().any(|field| field.name == name));
        if has(&self.link.model) == Some(false) && has(&crate::Protocol::Cdp.model()) == Some(true) {
            return Err(Stop::unsupported(format!("in this revision of the protocol, {method} has no {name}")));
        }
        Ok(())
    }

    /// Sends one command for each set of parameters, all in one write.
    pub async fn start_all(&mut self, method: &str, params: impl IntoIterator<Item = Value>) -> Outcome<Vec<Command>> {
        let commands: Vec<_> = params.into_iter().map(|params| self.command(method, params)).collect();
        commands.iter().for_each(|command| self.announce(command));
        self.send_texts(&commands.iter().map(Command::text).collect::<Vec<_>>()).await?;
        Ok(commands)
    }

    /// A command with a new id, not yet sent.
    pub fn command(&mut self, method: &str, mut params: Value) -> Command {
        if let (Some(context), "Runtime.evaluate", Some(params)) = (self.context, method, params.as_object_mut())
            && !params.contains_key("uniqueContextId")
        {
            params.entry("contextId").or_insert(json!(context));
        }
        let params = self.link.varied().shape(method, params);
        self.last_id += 1;
        Command { id: self.last_id, method: method.into(), params, session: self.session.clone() }
    }

    /// A harmless command that this kind of session knows. Any reply to it shows that the server still listens.
    pub fn probe(&mut self) -> Command {
        match self.kind {
            Kind::Browser => self.command("Browser.getVersion", json!({})),
            Kind::Page | Kind::Engine => self.command("Runtime.evaluate", json!({"expression": "1"})),
        }
    }

    /// A round trip. What the server had to say about earlier commands has come when it ends.
    pub async fn fence(&mut self) -> Outcome<Reply> {
        let probe = self.probe();
        self.submit(&probe).await?;
        self.reply(&probe).await
    }

    /// A command that is held back makes the case unsupported.
    pub async fn submit(&mut self, command: &Command) -> Outcome {
        match self.try_submit(command).await? {
            Submitted::HeldBack(stop) => Err(stop),
            Submitted::AsItWas | Submitted::Confined => Ok(()),
        }
    }

    /// A call on the connection's own session that nobody else hears of. It gives null for an error.
    pub(crate) async fn call_aside(&mut self, method: &str, params: Value) -> Outcome<Value> {
        let (command, deadline) = (self.command(method, params).on(None), self.link.deadline());
        self.submit_unchecked(&command).await?;
        let mut weight = 0;
        while weight < MAX_BACKLOG_BYTES {
            let read = self.read_wire(deadline).await;
            match read.map_err(|end| self.link.failure(Awaited::reply(method), &end))? {
                Some(Message::Reply(reply)) if reply.id == command.id => return Ok(reply.result.unwrap_or_default()),
                Some(other) => {
                    weight += if let Message::Event(event) = &other { event_weight(event) } else { 0 };
                    self.deferred.push_back(other);
                }
                None => {}
            }
        }
        Err(self.link.failure(Awaited::reply(method), &End::Flood(MAX_BACKLOG_BYTES >> 20)))
    }

    pub(crate) async fn submit_unchecked(&mut self, command: &Command) -> Outcome {
        self.announce(command);
        let wrapper = self.nesting.wrapper(command);
        wrapper.iter().for_each(|wrapper| self.monitor.sent(wrapper));
        self.send_texts(&[wrapper.as_ref().unwrap_or(command).text()]).await
    }

    /// Tells the monitor of a command that the case sends in a way of its own.
    pub fn announce(&mut self, command: &Command) {
        self.monitor.sent(command);
        self.confinement.iter_mut().for_each(|confinement| confinement.sent(command));
        let key = (command.id, command.session.clone());
        self.creating.extend(match command.method.as_str() {
            "Target.createTarget" => Some((key, ("Target.closeTarget", "targetId"))),
            "Target.createBrowserContext" => Some((key, ("Target.disposeBrowserContext", "browserContextId"))),
            _ => None,
        });
    }

    /// Sends messages as they are, in one write.
    pub async fn send_texts(&mut self, texts: &[String]) -> Outcome {
        let sent = self.transport.send(texts, self.link.deadline()).await;
        sent.map_err(|end| self.link.failure("its message to be read", &end))
    }

    pub async fn reply(&mut self, command: &Command) -> Outcome<Reply> {
        let reply = self.wait(Awaited::reply(&command.method), |peer| peer.take_reply(command)).await?;
        let usage = match &reply.result {
            Ok(_) => Usage::Answered,
            Err(refusal) if refusal.is_not_found() => Usage::Missing,
            Err(_) => Usage::Probed,
        };
        self.link.watch.note_usage(&command.method, usage);
        self.link.watch.silences.note_arrival(CauseKind::NoReply, &command.method);
        Ok(reply)
    }

    /// Like [`Self::call`], for a command that was sent earlier.
    pub async fn result(&mut self, command: &Command) -> Outcome<Value> {
        self.reply(command).await?.result.map_err(|refusal| self.refused(command, &refusal))
    }

    /// How a case ends when a command that it needs is refused.
    pub(crate) fn refused(&self, command: &Command, refusal: &Refusal) -> Stop {
        if !refusal.is_not_found() && self.link.surface.has_no_use_for(&command.method) {
            Stop::lacks_kind(Kind::Page)
        } else if !refusal.is_not_found() {
            refusal.failure(&command.method).into()
        } else if command.session == self.session {
            Stop::lacks_method(self.kind, &command.method)
        } else {
            // The kind of another session is not known, so no manifest can be held to this.
            Stop::lacks_unclaimed_method(&command.method)
        }
    }

    /// The next event of this name on the peer's session.
    pub async fn event(&mut self, method: &str) -> Outcome<Event> {
        self.event_where(method, |_| true).await
    }

    /// The next event of this name on the peer's session whose parameters pass `wanted`.
    pub async fn event_where(&mut self, method: &str, wanted: impl Fn(&Value) -> bool) -> Outcome<Event> {
        let session = self.session.clone();
        self.any_event(method, |event| event.session == session && wanted(&event.params)).await
    }

    /// The next event of this name, on any session, that passes `wanted`.
    pub async fn any_event(&mut self, method: &str, wanted: impl Fn(&Event) -> bool) -> Outcome<Event> {
        let mut searched = 0;
        let take = |peer: &mut Self| {
            let start = std::mem::replace(&mut searched, peer.events.len());
            let found = peer.events.range(start..).position(|event| event.method == method && wanted(event))?;
            peer.events.remove(start + found)
        };
        let event = self.wait(Awaited::event(method), take).await?;
        self.backlog_bytes -= event_weight(&event);
        Ok(event)
    }

    /// The events that have come, on any session, and that nothing has taken yet.
    pub fn backlog(&self) -> impl Iterator<Item = &Event> {
        self.events.iter()
    }

    pub fn clear_backlog(&mut self) {
        self.backlog_bytes -= self.events.drain(..).map(|event| event_weight(&event)).sum::<usize>();
    }

    pub fn drop_events_of(&mut self, domain: &str) {
        let is_dropped = |event: &Event| super::methods::domain(&event.method) == domain;
        self.backlog_bytes -= self.events.iter().filter(|event| is_dropped(event)).map(event_weight).sum::<usize>();
        self.events.retain(|event| !is_dropped(event));
    }

    /// Reads into the backlog until the connection ends or the deadline passes, and says which it was.
    pub async fn read_to_end(&mut self) -> End {
        let deadline = self.link.deadline();
        loop {
            if let Err(end) = self.read_into_backlog(deadline).await {
                return end;
            }
        }
    }

    /// Takes a reply that has come already.
    pub fn take_reply(&mut self, command: &Command) -> Option<Reply> {
        let reply = self.replies.remove(&(command.id, command.session.clone()))?;
        self.backlog_bytes -= reply.result.as_ref().map_or(0, weight);
        Some(reply)
    }

    /// The next message off the wire, past the backlog. Cancelling this loses no message.
    pub async fn next(&mut self, deadline: Instant) -> Result<Message, End> {
        loop {
            if let Some(message) = self.read(deadline).await? {
                return Ok(message);
            }
        }
    }

    pub(crate) async fn wait<T>(
        &mut self,
        awaited: impl Into<Awaited>,
        mut take: impl FnMut(&mut Self) -> Option<T>,
    ) -> Outcome<T> {
        let awaited = awaited.into();
        let wait = self.link.watch.begin_wait(&awaited, self.link.timeout);
        loop {
            if let Some(found) = take(self) {
                self.link.watch.end_wait(&wait);
                return Ok(found);
            }
            if let Err(end) = wait.bound(self.read_into_backlog(wait.deadline)).await {
                return Err(self.link.failure(awaited, &end));
            }
        }
    }

    async fn read_into_backlog(&mut self, deadline: Instant) -> Result<(), End> {
        match self.read(deadline).await? {
            Some(Message::Reply(reply)) => {
                self.backlog_bytes += reply.result.as_ref().map_or(0, weight);
                self.replies.insert((reply.id, reply.session.clone()), reply);
            }
            Some(Message::Event(event)) => {
                self.backlog_bytes += event_weight(&event);
                self.events.push_back(event);
            }
            None => {}
        }
        if self.backlog_bytes > MAX_BACKLOG_BYTES {
            return Err(End::Flood(MAX_BACKLOG_BYTES >> 20));
        }
        Ok(())
    }

    async fn read(&mut self, deadline: Instant) -> Result<Option<Message>, End> {
        match self.deferred.pop_front() {
            None => self.read_wire(deadline).await,
            deferred => Ok(deferred),
        }
    }

    async fn read_wire(&mut self, deadline: Instant) -> Result<Option<Message>, End> {
        let text = self.transport.next(deadline).await;
        for blemish in self.transport.take_blemishes() {
            let (rule, message) = match blemish {
                Blemish::Layout(frame) => (rule::FRAME_LAYOUT, format!("the server sent {frame}")),
                Blemish::Binary => (rule::BINARY_FRAME, "a message came in a binary frame".into()),
            };
            self.link.watch.note(Breach::new(rule, None, Failure::new(message)));
        }
        let Some(text) = text? else { return Ok(None) };
        let text = self.nesting.flattened(text).map_err(End::Violation)?;
        let message = self.monitor.received(&text).map_err(End::Violation)?;
        self.monitor.take_findings().into_iter().for_each(|finding| self.link.watch.note(finding));
        if let Some(Message::Reply(Reply { id, session, result: Ok(result), .. })) = &message
            && let Some((removal, key)) = self.creating.remove(&(*id, session.clone()))
            && let Some(created) = result[key].as_str()
        {
            self.link.belongings().leave((removal, key, created.into()));
        }
        if let Some(Message::Event(event)) = &message {
            self.link.varied().count(event);
            self.link.watch.silences.note_arrival(CauseKind::NoEvent, &text::clip(&event.method, 100));
        }
        match (&mut self.confinement, &message) {
            (Some(confinement), Some(Message::Reply(reply))) => {
                confinement.replied(reply.id, reply.session.as_deref(), reply.result.as_ref().unwrap_or(&Value::Null))
            }
            (Some(confinement), Some(Message::Event(event))) => confinement.heard(event),
            _ => {}
        }
        if let Some(Message::Event(event)) = &message
            && event.params["waitingForDebugger"] == true
            && self.attaches_foreign_target(event)
        {
            let session = event.params["sessionId"].as_str().unwrap_or_default().to_owned();
            // It is put away first, so that cancelling the write cannot lose it.
            self.deferred.extend(message);
            return self.release(&session, deadline).await.map(|()| None);
        }
        Ok(message)
    }
}

fn event_weight(event: &Event) -> usize {
    // The queue doubles as it grows, and each small allocation has an overhead.
    4 * size_of::<Event>() + event.method.len() + event.session.as_ref().map_or(0, String::len) + weight(&event.params)
}
