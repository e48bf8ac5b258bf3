//! One session's connection, and what an editor would remember of it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Monitor, Request, Response, codec};
use crate::json::{self, merged};
use crate::wire::channel::Channel;
use crate::wire::traffic::Side;

/// The requests whose effect an editor gives to every session. Data and instructions are those of one.
pub(super) const CONFIGURING: [&str; 3] = ["setBreakpoints", "setFunctionBreakpoints", "setExceptionBreakpoints"];

/// What the case has told the adapter, for the sessions that begin later.
#[derive(Debug, Default)]
pub(super) struct Settings {
    pub greeting: Value,
    pub configuration: Vec<(String, Value)>,
}

impl Settings {
    pub(super) fn note(&mut self, Request { command, arguments, .. }: &Request) {
        let Some(arguments) = arguments.as_ref().filter(|arguments| arguments.is_object()) else { return };
        if command == "initialize" {
            self.greeting = arguments.clone();
        } else if CONFIGURING.contains(&command.as_str()) {
            let is_replaced = |(other, old): &(String, Value)| other == command && old["source"] == arguments["source"];
            self.configuration.retain(|earlier| !is_replaced(earlier));
            self.configuration.push((command.clone(), arguments.clone()));
        }
    }
}

#[derive(Debug)]
pub struct Connection {
    pub channel: Channel,
    pub monitor: Monitor,
    pub next_seq: i64,
    /// Those in the debuggee, as the last response and the events since then have left them.
    pub breakpoints: Vec<Value>,
    /// The requests for breakpoints in the debuggee that have not been answered.
    pub(super) awaited_breakpoints: BTreeSet<i64>,
    /// The unanswered requests that the peer has sent by itself, and no case waits for.
    pub(super) own_requests: BTreeSet<i64>,
    /// For a child: its `launch` or `attach`, until `initialize` has been answered.
    pub(super) beginning: Option<(&'static str, Value)>,
    pub(super) configuration: Configuration,
    pub(super) has_stopped: bool,
    /// Whether it is a child that has ended.
    pub(super) is_over: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Configuration {
    /// The adapter has not asked for it, or it is the case's to give.
    Open,
    /// The adapter has asked for it, and the peer is to give it.
    Due,
    /// The peer waits for so many responses, and will then send `configurationDone`.
    UnderWay(usize),
    Done,
    /// The program has been restarted, and the adapter may ask for it again.
    Lapsed,
}

impl Connection {
    pub(super) fn new(channel: Channel, monitor: Monitor) -> Self {
        let (breakpoints, awaited_breakpoints, own_requests, beginning, has_stopped, is_over) = Default::default();
        Self {
            channel,
            monitor,
            next_seq: 1,
            breakpoints,
            awaited_breakpoints,
            own_requests,
            beginning,
            configuration: Configuration::Open,
            has_stopped,
            is_over,
        }
    }

    pub(super) fn take_seq(&mut self) -> i64 {
        self.next_seq += 1;
        self.next_seq - 1
    }

    /// Notes a request, and gives its bytes. `script` is the path of the debuggee.
    pub(super) fn announce(&mut self, request: &Request, script: &str) -> Vec<u8> {
        let text = request.text();
        self.monitor.sent(request);
        self.channel.log(Side::Client, &text);
        match (request.command.as_str(), &request.arguments) {
            ("setBreakpoints", Some(arguments)) if arguments["source"]["path"] == script => {
                self.awaited_breakpoints.insert(request.seq);
            }
            ("configurationDone", _) => self.configuration = Configuration::Done,
            ("restart", _) => self.configuration = Configuration::Lapsed,
            _ => {}
        }
        codec::encode(text)
    }

    pub(super) fn note_response(&mut self, response: &Response) {
        if self.awaited_breakpoints.remove(&response.request_seq) && response.success {
            self.breakpoints = json::items(&response.json["body"]["breakpoints"]).into();
        }
    }

    /// An editor finds the breakpoint by its id, so it loses an event that comes before the response with that id.
    pub(super) fn note_breakpoint_event(&mut self, body: &Value) {
        let update = &body["breakpoint"];
        let is_meant = |known: &&mut Value| known.get("id").is_some_and(|id| *id == update["id"]);
        for known in self.breakpoints.iter_mut().filter(is_meant) {
            *known = merged(known.take(), update.clone());
            if body["reason"] == "removed" {
                known["verified"] = false.into();
            }
        }
    }
}
