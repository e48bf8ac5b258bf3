//! One connection to an adapter, as a case uses it: one line for each thing sent or expected.

use std::collections::{BTreeSet, HashMap, VecDeque};

use serde_json::{Value, json};
use tokio::time::Instant;

use super::codec::{self, Packet};
use super::{Event, Link, Message, Monitor, Request, Response, Stage};
use crate::case::failure::{Awaited, CauseKind, Failure};
use crate::case::outcome::{Outcome, Stop};
use crate::json::{self, weight};
use crate::server::GRACE;
use crate::wire::channel::{Channel, End, MAX_BACKLOG_BYTES, check_deadline};
use crate::wire::traffic::Side;

/// Messages that come early wait in a backlog, so the order in which a case asks for them does not matter.
#[derive(Debug)]
pub struct Peer {
    pub link: Link,
    pub channel: Channel,
    pub stage: Stage,
    pub monitor: Monitor,
    /// As `initialize` and later events have given them.
    pub capabilities: Value,
    /// The thread of the last stop.
    pub thread: Value,
    pub next_seq: i64,
    /// What a request with no arguments has in their place.
    pub no_arguments: Option<Value>,
    /// The requests that have succeeded and the events that have come.
    pub seen: BTreeSet<String>,
    responses: HashMap<i64, Response>,
    events: VecDeque<Event>,
    backlog_bytes: usize,
    has_heard: bool,
}

impl Peer {
    pub(crate) fn new(link: Link, channel: Channel, stage: Stage) -> Self {
        let monitor = Monitor::new(link.model.clone());
        let (thread, no_arguments, seen, responses, events, backlog_bytes, has_heard) = Default::default();
        let (capabilities, next_seq) = (json!({}), 1);
        Self {
            link,
            channel,
            stage,
            monitor,
            capabilities,
            thread,
            next_seq,
            no_arguments,
            seen,
            responses,
            events,
            backlog_bytes,
            has_heard,
        }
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
        self.next_seq += 1;
        Request { seq: self.next_seq - 1, command: command.into(), arguments }
    }

    pub async fn submit(&mut self, request: &Request) -> Outcome {
        let bytes = self.announce(request);
        self.write(&bytes).await
    }

    /// Tells the monitor and the log of a request that the case sends in a way of its own, and gives its usual bytes.
    pub fn announce(&mut self, request: &Request) -> Vec<u8> {
        let text = request.text();
        self.monitor.sent(request);
        self.channel.log(Side::Client, &text);
        codec::encode(text)
    }

    pub async fn write(&mut self, bytes: &[u8]) -> Outcome {
        match self.channel.write(bytes, self.link.deadline()).await {
            Ok(()) => Ok(()),
            Err(end) => Err(self.failure("its message to be read", &end).await),
        }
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
        self.responses.remove(&request.seq).inspect(|response| self.backlog_bytes -= weight(&response.json))
    }

    /// Whether a refusal of this request has come, and nothing has taken it yet.
    pub fn is_refused(&self, request: &Request) -> bool {
        self.responses.get(&request.seq).is_some_and(|response| !response.success)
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
        match self.try_wait(self.link.deadline(), take).await {
            Ok(found) => Ok(found),
            Err(end) => Err(self.failure(awaited, &end).await),
        }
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
        self.channel.reset();
        self.stage
    }

    pub(crate) fn has_heard_something(&self) -> bool {
        self.has_heard || !self.channel.buffer.is_empty()
    }

    async fn failure(&mut self, awaited: impl Into<Awaited>, end: &End) -> Stop {
        let stop = self.link.watch.failure(awaited, end, self.link.target.timeout);
        let exit = match (end, &mut self.stage.adapter) {
            (End::Dropped, Some(adapter)) => adapter.ended(Instant::now() + GRACE).await,
            _ => None,
        };
        match (exit, &self.channel.buffer[..]) {
            (Some(status), _) => stop.after_death(&format!("the adapter died ({status})")),
            (None, unread @ [_, ..]) if *end == End::Deadline => {
                stop.adding(format!(", but only bytes that are no whole message: {}", codec::quote(unread)))
            }
            _ => stop,
        }
    }

    async fn read(&mut self, deadline: Instant) -> Result<(), End> {
        let packet = self.packet(deadline).await?;
        self.has_heard = true;
        self.channel.log(Side::Server, &String::from_utf8_lossy(&packet.body));
        let message = self.monitor.received(&packet);
        self.monitor.take_findings().into_iter().for_each(|finding| self.link.watch.note(finding));
        match message.map_err(End::Violation)? {
            Some(Message::Response(response)) => {
                self.seen.extend(response.success.then(|| response.command.clone()));
                if response.command == "initialize" {
                    self.learn(&response.json["body"]);
                }
                self.backlog_bytes += weight(&response.json);
                self.responses.insert(response.request_seq, response);
            }
            Some(Message::Event(event)) => {
                self.seen.extend(self.link.model.events.contains_key(&event.name).then(|| event.name.clone()));
                if event.name == "capabilities" {
                    self.learn(&event.body["capabilities"]);
                }
                self.backlog_bytes += event_weight(&event);
                self.events.push_back(event);
            }
            Some(Message::Reverse(request)) => self.answer(&request, deadline).await?,
            None => {}
        }
        if self.backlog_bytes > MAX_BACKLOG_BYTES { Err(End::Flood(MAX_BACKLOG_BYTES >> 20)) } else { Ok(()) }
    }

    async fn packet(&mut self, deadline: Instant) -> Result<Packet, End> {
        loop {
            check_deadline(deadline)?;
            match codec::decode(&mut self.channel.buffer).map_err(End::Violation)? {
                Some(packet) => return Ok(packet),
                None => self.channel.fill(deadline).await?,
            }
        }
    }

    fn learn(&mut self, capabilities: &Value) {
        for (name, value) in capabilities.as_object().into_iter().flatten() {
            self.capabilities[name] = value.clone();
        }
    }

    /// Only an adapter that debugspec started may have it run a command.
    async fn answer(&mut self, request: &Request, deadline: Instant) -> Result<(), End> {
        let Request { seq, command, arguments } = request;
        let done = match arguments {
            Some(arguments) if command == "runInTerminal" && self.link.target.is_launched() => {
                self.stage.run_in_terminal(arguments).map_err(|cause| cause.to_string())
            }
            _ => Err(format!("debugspec does not carry out {command}")),
        };
        let mut response = json!({
            "seq": self.next_seq, "type": "response", "request_seq": seq, "command": command, "success": done.is_ok(), "body": {},
        });
        self.next_seq += 1;
        match done {
            Ok(id) => response["body"]["processId"] = id.into(),
            Err(cause) => response["message"] = cause.into(),
        }
        let text = json::render(&response);
        self.channel.log(Side::Client, &text);
        self.channel.write(&codec::encode(text), deadline).await
    }
}

fn event_weight(event: &Event) -> usize {
    // The queue doubles as it grows, and each small allocation has an overhead.
    4 * size_of::<Event>() + event.name.len() + weight(&event.body)
}
