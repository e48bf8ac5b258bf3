//! A session with an adapter, and its children, as a case uses them: one line for each thing sent or expected.

use std::collections::{BTreeSet, HashMap, VecDeque};

use futures_util::future::select_all;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::codec::{self, Packet};
use super::connection::Settings;
use super::{Connection, Event, Link, Message, Monitor, Request, Response, Stage};
use crate::case::failure::{Awaited, CauseKind, Failure};
use crate::case::outcome::{Outcome, Stop};
use crate::json::{self, weight};
use crate::server::GRACE;
use crate::text;
use crate::wire::channel::{Channel, End, MAX_BACKLOG_BYTES, check_deadline};
use crate::wire::traffic::Side;

/// These are about the launch, which the first session has made.
const FOR_THE_FIRST_SESSION: [&str; 3] = ["disconnect", "restart", "terminate"];

/// Messages that come early wait in a backlog, so the order in which a case asks for them does not matter.
#[derive(Debug)]
pub struct Peer {
    pub link: Link,
    /// That of the first session, and then those of its children.
    pub connections: Vec<Connection>,
    pub stage: Stage,
    /// As `initialize` and later events have given them.
    pub capabilities: Value,
    /// The thread of the last stop.
    pub thread: Value,
    /// What a request with no arguments has in their place.
    pub no_arguments: Option<Value>,
    /// Without one, `runInTerminal` is refused.
    pub has_terminal: bool,
    /// The requests that have succeeded, and the events and requests that have come.
    pub seen: BTreeSet<String>,
    /// If it is there, each request and each message of the adapter's is added, with its session.
    pub transcript: Option<Vec<(usize, Side, Value)>>,
    /// The session that has the program, to which requests go.
    pub(super) focus: usize,
    pub(super) settings: Settings,
    /// By session and `request_seq`.
    responses: HashMap<(usize, i64), Response>,
    events: VecDeque<Event>,
    backlog_bytes: usize,
    has_heard: bool,
}

impl Peer {
    pub(crate) fn new(link: Link, channel: Channel, stage: Stage) -> Self {
        let connections = vec![Connection::new(channel, Monitor::new(link.model.clone()))];
        let (thread, no_arguments, seen, transcript, focus, settings) = Default::default();
        let (responses, events, backlog_bytes, has_heard) = Default::default();
        Self {
            link,
            connections,
            stage,
            capabilities: json!({}),
            thread,
            no_arguments,
            has_terminal: true,
            seen,
            transcript,
            focus,
            settings,
            responses,
            events,
            backlog_bytes,
            has_heard,
        }
    }

    /// That of the session to which requests go.
    pub fn connection(&mut self) -> &mut Connection {
        &mut self.connections[self.focus]
    }

    /// The body of the response to a request. A refusal fails the case. Null stands for no arguments.
    pub async fn call(&mut self, command: &str, arguments: Value) -> Outcome<Value> {
        let request = self.start(command, arguments).await?;
        self.body(&request).await
    }

    /// The response to a request, whether or not it is a refusal.
    pub async fn try_call(&mut self, command: &str, arguments: Value) -> Outcome<Response> {
        let request = self.start(command, arguments).await?;
        self.response(&request).await
    }

    /// The response to a request that has to be refused.
    pub async fn refusal(&mut self, command: &str, arguments: Value) -> Outcome<Response> {
        let response = self.try_call(command, arguments).await?;
        if response.success {
            Err(Stop::failed(format!("{command} succeeded, and should have been refused")))
        } else {
            Ok(response)
        }
    }

    /// Sends a request without waiting for its response.
    pub async fn start(&mut self, command: &str, arguments: Value) -> Outcome<Request> {
        let request = self.request(command, arguments);
        self.submit(&request).await?;
        Ok(request)
    }

    /// A request with a new `seq`, not yet sent.
    pub fn request(&mut self, command: &str, arguments: Value) -> Request {
        let arguments = if arguments.is_null() { self.no_arguments.clone() } else { Some(arguments) };
        let session = if FOR_THE_FIRST_SESSION.contains(&command) { 0 } else { self.focus };
        Request { seq: self.connections[session].take_seq(), command: command.into(), arguments, session }
    }

    pub async fn submit(&mut self, request: &Request) -> Outcome {
        if request.command == "disconnect" {
            self.dismiss_children(request.arguments.clone().unwrap_or(json!({}))).await;
        }
        let bytes = self.announce(request);
        self.write_to(request.session, &bytes).await
    }

    /// Tells the monitor and the log of a request that the case sends in a way of its own, and gives its usual bytes.
    pub fn announce(&mut self, request: &Request) -> Vec<u8> {
        self.settings.note(request);
        self.transcribe(request.session, Side::Client, || request.json());
        self.connections[request.session].announce(request, &self.stage.place.script)
    }

    pub async fn write(&mut self, bytes: &[u8]) -> Outcome {
        self.write_to(self.focus, bytes).await
    }

    pub async fn response(&mut self, request: &Request) -> Outcome<Response> {
        self.wait(Awaited::response(&request.command), |peer| peer.take_response(request)).await
    }

    /// Like [`Self::call`], for a request that was sent earlier.
    pub async fn body(&mut self, request: &Request) -> Outcome<Value> {
        match self.response(request).await? {
            mut response if response.success => Ok(response.json["body"].take()),
            refusal => Err(Failure::new(format!("{} was refused: {}", request.command, refusal.reason()))
                .because(CauseKind::Refused, Some(&request.command))
                .into()),
        }
    }

    pub async fn event(&mut self, name: &str) -> Outcome<Event> {
        self.wait(Awaited::event(name), |peer| peer.take_event(&[name])).await
    }

    /// Takes a response that has come already.
    pub fn take_response(&mut self, request: &Request) -> Option<Response> {
        let response = self.responses.remove(&(request.session, request.seq));
        response.inspect(|response| self.backlog_bytes -= weight(&response.json))
    }

    /// Whether a refusal of this request has come, and nothing has taken it yet.
    pub fn is_refused(&self, request: &Request) -> bool {
        self.responses.get(&(request.session, request.seq)).is_some_and(|response| !response.success)
    }

    /// Takes the earliest event of one of these names that has come already.
    pub fn take_event(&mut self, names: &[&str]) -> Option<Event> {
        let found = self.events.iter().position(|event| names.contains(&event.name.as_str()))?;
        self.events.remove(found).inspect(|event| self.backlog_bytes -= event_weight(event))
    }

    /// The events of this name that have come and that nothing has taken yet.
    pub fn backlog(&self, name: &str) -> impl Iterator<Item = &Event> {
        self.events.iter().filter(move |event| event.name == name)
    }

    pub async fn wait<T>(
        &mut self,
        awaited: impl Into<Awaited>,
        take: impl FnMut(&mut Self) -> Option<T>,
    ) -> Outcome<T> {
        let awaited = awaited.into();
        match self.try_wait_for(&awaited, take).await {
            Ok(found) => Ok(found),
            Err(end) => Err(self.failure(awaited, &end).await),
        }
    }

    /// Has the usual deadline, unless other cases have shown that `awaited` never comes.
    pub(super) async fn try_wait_for<T>(
        &mut self,
        awaited: &Awaited,
        take: impl FnMut(&mut Self) -> Option<T>,
    ) -> Result<T, End> {
        let wait = self.link.watch.begin_wait(awaited, self.link.target.timeout);
        wait.bound(self.try_wait(wait.deadline, take)).await.inspect(|_| self.link.watch.end_wait(&wait))
    }

    /// Reads into the backlog until `take` finds something.
    pub async fn try_wait<T>(
        &mut self,
        deadline: Instant,
        mut take: impl FnMut(&mut Self) -> Option<T>,
    ) -> Result<T, End> {
        loop {
            if let Some(found) = take(self) {
                return Ok(found);
            }
            self.read(deadline).await?;
        }
    }

    /// Goes away with no word, as an editor that crashes does.
    pub fn vanish(self) -> Stage {
        self.connections.into_iter().for_each(|connection| connection.channel.reset());
        self.stage
    }

    pub(crate) fn has_heard_something(&self) -> bool {
        self.has_heard || !self.connections[0].channel.buffer.is_empty()
    }

    /// The failure of a wait that came to this end.
    pub async fn failure(&mut self, awaited: impl Into<Awaited>, end: &End) -> Stop {
        let stop = self.link.watch.failure(awaited, end, self.link.target.timeout);
        let exit = match (end, &mut self.stage.adapter) {
            (End::Dropped, Some(adapter)) => adapter.ended(Instant::now() + GRACE).await,
            _ => None,
        };
        match (exit, &self.connections[self.focus].channel.buffer[..]) {
            (Some(status), _) => stop.after_death(&format!("the adapter died ({status})")),
            (None, unread @ [_, ..]) if *end == End::Deadline => {
                stop.adding(format!(", but only bytes that are no whole message: {}", codec::quote(unread)))
            }
            _ => stop,
        }
    }

    pub(super) fn transcribe(&mut self, session: usize, from: Side, message: impl FnOnce() -> Value) {
        if let Some(transcript) = &mut self.transcript {
            self.backlog_bytes += weight(&transcript.push_mut((session, from, message())).2);
        }
    }

    async fn write_to(&mut self, session: usize, bytes: &[u8]) -> Outcome {
        match self.connections[session].channel.write(bytes, self.link.deadline()).await {
            Ok(()) => Ok(()),
            Err(end) => Err(self.failure("its message to be read", &end).await),
        }
    }

    async fn read(&mut self, deadline: Instant) -> Result<(), End> {
        let (session, packet) = self.packet(deadline).await?;
        let (text, connection) = (String::from_utf8_lossy(&packet.body), &mut self.connections[session]);
        self.has_heard = true;
        connection.channel.log(Side::Server, &text);
        let message = connection.monitor.received(&packet);
        connection.monitor.take_findings().into_iter().for_each(|finding| self.link.watch.note(finding));
        self.transcribe(session, Side::Server, || json::parse(&text).unwrap_or_default());
        match message.map_err(End::Violation)? {
            Some(Message::Response(response)) => self.keep_response(session, response, deadline).await?,
            Some(Message::Event(event)) => self.keep_event(Event { session, ..event }, deadline).await?,
            Some(Message::Reverse(request)) => self.serve(&Request { session, ..request }, deadline).await?,
            None => {}
        }
        if self.backlog_bytes > MAX_BACKLOG_BYTES { Err(End::Flood(MAX_BACKLOG_BYTES >> 20)) } else { Ok(()) }
    }

    async fn keep_response(&mut self, session: usize, response: Response, deadline: Instant) -> Result<(), End> {
        self.link.watch.silences.note_arrival(CauseKind::NoReply, &response.command);
        self.seen.extend(response.success.then(|| response.command.clone()));
        if response.command == "initialize" {
            self.learn(&response.json["body"]);
        }
        let connection = &mut self.connections[session];
        connection.note_response(&response);
        if connection.own_requests.remove(&response.request_seq) {
            return self.follow_up(session, &response, deadline).await;
        }
        self.backlog_bytes += weight(&response.json);
        self.responses.insert((session, response.request_seq), response);
        Ok(())
    }

    async fn keep_event(&mut self, event: Event, deadline: Instant) -> Result<(), End> {
        self.link.watch.silences.note_arrival(CauseKind::NoEvent, &text::clip(&event.name, 100));
        if event.name == "capabilities" {
            self.learn(&event.body["capabilities"]);
        }
        if self.heed(&event, deadline).await? {
            self.seen.extend(self.link.model.events.contains_key(&event.name).then(|| event.name.clone()));
            self.backlog_bytes += event_weight(&event);
            self.events.push_back(event);
        }
        Ok(())
    }

    /// The next of any session. A child that hangs up has only ended.
    async fn packet(&mut self, deadline: Instant) -> Result<(usize, Packet), End> {
        let mut silent = BTreeSet::new();
        loop {
            check_deadline(deadline)?;
            // Children come first, since their last words are older than the first session's.
            for (session, connection) in self.connections.iter_mut().enumerate().rev() {
                if let Some(packet) = codec::decode(&mut connection.channel.buffer).map_err(End::Violation)? {
                    return Ok((session, packet));
                }
            }
            let open = self.connections.iter_mut().enumerate().rev().filter(|(session, _)| !silent.contains(session));
            let reads = open.map(|(session, it)| Box::pin(async move { (session, it.channel.fill(deadline).await) }));
            let read = select_all(reads).await.0;
            match read {
                (child @ 1.., Err(End::Dropped)) => {
                    silent.insert(child);
                    self.connections[child].is_over = true;
                    self.focus = if self.focus == child { 0 } else { self.focus };
                }
                (_, read) => read?,
            }
        }
    }

    fn learn(&mut self, capabilities: &Value) {
        for (name, value) in capabilities.as_object().into_iter().flatten() {
            self.capabilities[name] = value.clone();
        }
    }
}

fn event_weight(event: &Event) -> usize {
    // The queue doubles as it grows, and each small allocation has an overhead.
    4 * size_of::<Event>() + event.name.len() + weight(&event.body)
}
