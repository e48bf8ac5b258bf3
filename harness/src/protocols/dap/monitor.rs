//! The rules that every message of every case is held to. Messages go in and findings come out: no socket, no clock.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::codec::{Packet, quote};
use super::{Event, Message, Request, Response};
use crate::case::breach::Breach;
use crate::case::failure::{Diff, Failure};
use crate::json;
use crate::schema::{Model, Shape};

/// The names of the rules, for the cases that own them.
pub mod rule {
    pub const STRAY_OUTPUT: &str = "stray_output";
    pub const HEADER: &str = "header";
    pub const UTF8: &str = "utf8";
    pub const SEQ: &str = "seq";
    pub const MESSAGE_SHAPE: &str = "message_shape";
    pub const SUCCESS: &str = "success";
    pub const SECOND_RESPONSE: &str = "second_response";
    pub const WRONG_COMMAND: &str = "wrong_command";
    pub const INTEGER_SPELLING: &str = "integer_spelling";
    pub const UNCLAIMED_REQUEST: &str = "unclaimed_request";
}

/// Watches one connection.
#[derive(Debug)]
pub struct Monitor {
    /// Set once the client has sent something broken, to which an adapter may respond under any `request_seq`.
    pub expects_strays: bool,
    /// The first `seq` that is not the number of its message, and that number.
    pub miscount: Option<(Value, u64)>,
    model: Arc<Model>,
    /// The command of each request, and whether it has been answered.
    requests: HashMap<i64, (String, bool)>,
    /// The arguments of `initialize`.
    client: Value,
    received: u64,
    findings: Vec<Breach>,
}

impl Monitor {
    pub fn new(model: Arc<Model>) -> Self {
        let (requests, client, findings) = Default::default();
        Self { expects_strays: false, miscount: None, model, requests, client, received: 0, findings }
    }

    pub fn sent(&mut self, request: &Request) {
        self.requests.insert(request.seq, (request.command.clone(), false));
        if request.command == "initialize" {
            self.client = request.arguments.clone().unwrap_or_default();
        }
    }

    /// Reads one message. It gives nothing for a second response, and an error for what no client could make sense of.
    pub fn received(&mut self, Packet { stray, odd_header, body }: &Packet) -> Result<Option<Message>, String> {
        if !stray.is_empty() {
            self.find(rule::STRAY_OUTPUT, format!("{} came between two messages", quote(stray)));
        }
        if let Some(header) = odd_header {
            self.find(rule::HEADER, format!("a message has the header {}", quote(header)));
        }
        if str::from_utf8(body).is_err() {
            self.find(rule::UTF8, format!("a message is not UTF-8: {}", quote(body)));
        }
        let mut message = json::parse(&String::from_utf8_lossy(body)).map_err(|cause| match cause {
            json::Error::Syntax(cause) => {
                format!("a body that is not one JSON value, as when its length is wrong ({cause}): {}", quote(body))
            }
            limit => format!("a message that {limit}"),
        })?;
        self.received += 1;
        self.respell_integers("", &mut message);
        self.check_seq(&message);
        let sorts = [("request_seq", "response"), ("event", "event"), ("command", "request")];
        let stated = sorts.into_iter().find(|(key, sort)| message["type"] == *sort && message.get(key).is_some());
        let implied = stated.or_else(|| sorts.into_iter().find(|(key, _)| message.get(key).is_some()));
        let (key, sort) = implied.ok_or(format!("a message that is no request, response or event: {}", quote(body)))?;
        if stated.is_none() {
            self.find(rule::MESSAGE_SHAPE, format!("a message has `{key}`, but its `type` is not {sort:?}"));
        }
        let (model, name) = (Arc::clone(&self.model), message[key].as_str().unwrap_or_default().to_owned());
        Ok(match sort {
            "response" => self.response(message)?.map(Message::Response),
            "event" => {
                model.events.get(&name).inspect(|it| self.check_schema(&name, "the event", &it.parameters, &message));
                Some(Message::Event(Event { name, body: message["body"].take(), order: self.received, session: 0 }))
            }
            _ => Some(Message::Reverse(self.reverse(name, message))),
        })
    }

    pub fn take_findings(&mut self) -> Vec<Breach> {
        std::mem::take(&mut self.findings)
    }

    /// `1.0` is an integer to JSON Schema, and not to a client with types. It is noted, and then read as 1.
    fn respell_integers(&mut self, key: &str, value: &mut Value) {
        const INTEGERS: [&str; 7] = ["seq", "request_seq", "id", "line", "column", "exitCode", "totalFrames"];
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.respell_integers(key, item)),
            Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| self.respell_integers(key, field)),
            Value::Number(number) if number.is_f64() => {
                let ends_so = |ending: &&str| key.ends_with(ending);
                let is_integer = INTEGERS.contains(&key) || ["Id", "Ids", "Reference", "Variables"].iter().any(ends_so);
                if let Some(whole) = number.as_f64().filter(|it| is_integer && it.fract() == 0.0) {
                    let message = format!("`{key}` is written {number}, with a fraction, and not as an integer");
                    self.find(rule::INTEGER_SPELLING, message);
                    *value = (whole as i64).into();
                }
            }
            _ => {}
        }
    }

    fn check_seq(&mut self, message: &Value) {
        if message["seq"] != self.received {
            self.miscount.get_or_insert((message["seq"].clone(), self.received));
        }
        if message["seq"].as_i64().is_none_or(|seq| seq < 1) {
            let diff = Diff::new("seq", "an integer of 1 or more", message.get("seq"));
            let failure = Failure::new(format!("the seq of a message is {}", diff.actual)).with_diff(diff);
            self.findings.push(Breach::new(rule::SEQ, None, failure));
        }
    }

    fn response(&mut self, json: Value) -> Result<Option<Response>, String> {
        let found = json["request_seq"].as_i64().and_then(|seq| Some((seq, self.requests.get_mut(&seq)?)));
        let (request_seq, command) = match found {
            Some((seq, (command, answered @ false))) => {
                *answered = true;
                (seq, command.clone())
            }
            _ if self.expects_strays => return Ok(None),
            Some((_, (command, true))) => {
                let message = format!("{command} was answered a second time");
                self.find(rule::SECOND_RESPONSE, message);
                return Ok(None);
            }
            None => {
                return Err(format!("a response with the request_seq {}, which no request had", json["request_seq"]));
            }
        };
        if json["command"] != command {
            self.find(rule::WRONG_COMMAND, format!("the response to {command} has the command {}", json["command"]));
        }
        if !json["success"].is_boolean() {
            self.find(rule::SUCCESS, format!("the response to {command} lacks a boolean `success`"));
        }
        if json.get("message").is_some_and(|message| !message.is_string() && !message.is_null()) {
            self.find(rule::MESSAGE_SHAPE, format!("the `message` of the response to {command} is no string"));
        }
        let (model, success) = (Arc::clone(&self.model), json["success"] != false);
        let error = &json["body"]["error"];
        match (model.commands.get(&command), model.types.get("Message")) {
            (Some(known), _) if success => self.check_schema(&command, "the response to", &known.returns, &json),
            (_, Some(shape)) if !success && error.is_object() => {
                self.check_schema(&command, "the body.error of the response to", &shape.properties, error);
            }
            _ => {}
        }
        Ok(Some(Response { request_seq, command, success, json, order: self.received }))
    }

    fn reverse(&mut self, command: String, mut message: Value) -> Request {
        if let Some(known) = Arc::clone(&self.model).commands.get(&command) {
            self.check_schema(&command, "the request", &known.parameters, &message);
            // An adapter that debugs only in child sessions has nothing to lose by asking for one.
            let is_taken = match command.as_str() {
                "runInTerminal" => self.client["supportsRunInTerminalRequest"] == true,
                other => other == "startDebugging",
            };
            if !is_taken {
                self.find(rule::UNCLAIMED_REQUEST, format!("{command} was sent to a client that does not take it"));
            }
        }
        let seq = message["seq"].as_i64().unwrap_or_default();
        Request { seq, command, arguments: message.get_mut("arguments").map(Value::take), session: 0 }
    }

    fn check_schema(&mut self, name: &str, what: &str, fields: &[Shape], object: &Value) {
        self.findings.extend(Breach::of_schema(&self.model, name, what, fields, object));
    }

    fn find(&mut self, rule: &str, message: String) {
        self.findings.push(Breach::new(rule, None, Failure::new(message)));
    }
}
