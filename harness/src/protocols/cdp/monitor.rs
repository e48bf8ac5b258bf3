//! The rules that every message of every case is held to. Messages go in and findings come out: no socket, no clock.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::clearing::Clearing;
use super::{Command, Event, Message, Refusal, Reply};
use crate::case::breach::Breach;
use crate::case::failure::{Diff, Failure};
use crate::schema::{Model, Shape};
use crate::{json, text};

/// The names of the rules, for the cases that own them.
pub mod rule {
    pub const BINARY_FRAME: &str = "binary_frame";
    pub const FRAME_LAYOUT: &str = "frame_layout";
    pub const RESULT_SHAPE: &str = "result_shape";
    pub const ERROR_SHAPE: &str = "error_shape";
    pub const EVENT_SHAPE: &str = "event_shape";
    pub const SECOND_REPLY: &str = "second_reply";
    pub const WRONG_SESSION: &str = "wrong_session";
    pub const SESSION_LIFE: &str = "session_life";
    pub const CONTEXT_LIFE: &str = "context_life";
    pub const CLEARED_FOR_CHILD: &str = "cleared_for_child";
}

/// Chromium's code for a session that it does not know. That reply cannot be on the session.
const SESSION_NOT_FOUND: i64 = -32001;
const MAX_TRACKED_IDS: usize = 100_000;

/// Watches one connection.
#[derive(Debug)]
pub struct Monitor {
    model: Arc<Model>,
    outstanding: HashMap<i64, Vec<Sent>>,
    answered: HashMap<i64, String>,
    /// Whether each announced session is still attached.
    sessions: HashMap<String, bool>,
    /// The `uniqueId` of each live execution context, by session and id.
    contexts: HashMap<(Option<String>, i64), Value>,
    clearing: Clearing,
    received: u64,
    findings: Vec<Breach>,
}

#[derive(Debug)]
struct Sent {
    method: String,
    session: Option<String>,
}

impl Monitor {
    pub fn new(model: Arc<Model>) -> Self {
        let (outstanding, answered, sessions, contexts, clearing) = Default::default();
        Self { model, outstanding, answered, sessions, contexts, clearing, received: 0, findings: Vec::new() }
    }

    pub fn sent(&mut self, command: &Command) {
        let sent = Sent { method: command.method.clone(), session: command.session.clone() };
        self.outstanding.entry(command.id).or_default().push(sent);
    }

    /// Reads one message. It gives nothing for a second reply, and an error for what no client could make sense of.
    pub fn received(&mut self, text: &str) -> Result<Option<Message>, String> {
        let quoted = || format!("{:?}", text::clip(text, 80));
        let message = json::parse(text).map_err(|cause| match cause {
            json::Error::Syntax(cause) => format!("a message that is not one JSON value ({cause}): {}", quoted()),
            limit => format!("a message that {limit}"),
        })?;
        self.received += 1;
        match (message.get("id"), message["method"].as_str()) {
            (Some(id), _) => match id.as_i64() {
                Some(id) => Ok(self.reply(id, message)?.map(Message::Reply)),
                None => Err(format!("a message whose id is not an integer: {}", quoted())),
            },
            (None, Some(method)) => Ok(Some(Message::Event(self.event(method.to_owned(), message)))),
            (None, None) => Err(format!("a message that is neither a reply nor an event: {}", quoted())),
        }
    }

    pub fn take_findings(&mut self) -> Vec<Breach> {
        std::mem::take(&mut self.findings)
    }

    fn reply(&mut self, id: i64, mut message: Value) -> Result<Option<Reply>, String> {
        let session = session_of(&message);
        let Some(Sent { method, session: asked_on }) = self.take_outstanding(id, &session) else {
            let method =
                self.answered.get(&id).ok_or(format!("a reply with the id {id}, which no command had"))?.clone();
            self.find(rule::SECOND_REPLY, &method, format!("{method} was answered a second time"));
            return Ok(None);
        };
        self.answered.insert(id, method.clone());
        let result = self.result(&method, &mut message);
        let session_is_gone = result.as_ref().is_err_and(|refusal| refusal.code == SESSION_NOT_FOUND);
        if session != asked_on && !(session_is_gone && session.is_none()) {
            let diff = Diff::new(
                "sessionId",
                asked_on.as_ref().map_or("nothing".into(), json::to_string),
                message.get("sessionId"),
            );
            let failure = Failure::new(format!("{method} was answered on the wrong session")).with_diff(diff);
            self.findings.push(Breach::new(rule::WRONG_SESSION, Some(&method), failure));
        }
        if let (Ok(result), "Target.attachToTarget" | "Target.attachToBrowserTarget") = (&result, &*method)
            && let Some(session) = result["sessionId"].as_str()
        {
            self.sessions.entry(session.into()).or_insert(true);
        }
        Ok(Some(Reply { id, session: asked_on, result, order: self.received }))
    }

    /// Clients may use one id on two sessions at once.
    fn take_outstanding(&mut self, id: i64, session: &Option<String>) -> Option<Sent> {
        let mut all = self.outstanding.remove(&id)?;
        let sent = all.remove(all.iter().position(|sent| sent.session == *session).unwrap_or(0));
        if !all.is_empty() {
            self.outstanding.insert(id, all);
        }
        Some(sent)
    }

    fn result(&mut self, method: &str, message: &mut Value) -> Result<Value, Refusal> {
        if let Some(error) = message.get("error").filter(|error| !error.is_null()) {
            if !error["code"].is_i64() || !error["message"].is_string() {
                self.find(
                    rule::ERROR_SHAPE,
                    method,
                    format!("the error of {method} lacks an integer code or a string message"),
                );
            } else if message.get("result").is_some() {
                self.find(rule::ERROR_SHAPE, method, format!("the reply to {method} has both a result and an error"));
            }
            return Err(Refusal::from_error(error));
        }
        let result = message["result"].take();
        if !result.is_object() {
            self.find(
                rule::RESULT_SHAPE,
                method,
                format!("the reply to {method} has neither a result object nor an error"),
            );
            return Ok(json!({}));
        }
        if let Some(command) = Arc::clone(&self.model).commands.get(method) {
            self.check_schema(method, "the result of", &command.returns, &result);
        }
        Ok(result)
    }

    fn event(&mut self, method: String, mut message: Value) -> Event {
        let session = session_of(&message);
        let mut params = message.get_mut("params").map_or(json!({}), Value::take);
        if !params.is_object() {
            self.find(rule::EVENT_SHAPE, &method, format!("the params of the event {method} are not an object"));
            params = json!({});
        } else if let Some(event) = Arc::clone(&self.model).events.get(&method) {
            self.check_schema(&method, "the event", &event.parameters, &params);
        }
        let event = Event { method, params, session, order: self.received };
        if self.sessions.len() + self.contexts.len() < MAX_TRACKED_IDS {
            self.follow_sessions(&event);
            self.follow_contexts(&event);
        }
        if self.clearing.is_shown_wrong_by(&event) {
            let message = "Runtime.executionContextsCleared came when only a child frame navigated, so a client drops the contexts of the whole page";
            self.findings.push(Breach::unwanted(rule::CLEARED_FOR_CHILD, "Runtime.executionContextsCleared", message));
        }
        event
    }

    fn follow_sessions(&mut self, Event { method, params, session, .. }: &Event) {
        match session.as_ref().map(|session| self.sessions.get(session)) {
            Some(None) => {
                self.find(rule::SESSION_LIFE, method, format!("{method} came on a session that was never announced"))
            }
            Some(Some(false)) => {
                self.find(rule::SESSION_LIFE, method, format!("{method} came on a session after its detach"))
            }
            _ => {}
        }
        let attached = match method.as_str() {
            "Target.attachedToTarget" => true,
            "Target.detachedFromTarget" => false,
            _ => return,
        };
        let Some(subject) = params["sessionId"].as_str() else { return };
        if self.sessions.insert(subject.into(), attached).is_none() && !attached {
            self.find(rule::SESSION_LIFE, method, format!("{method} names a session that was never announced"));
        }
    }

    fn follow_contexts(&mut self, Event { method, params, session, .. }: &Event) {
        match (method.as_str(), params["context"]["id"].as_i64(), params["executionContextId"].as_i64()) {
            ("Runtime.executionContextCreated", Some(id), _) => {
                // Enabling the domain again announces the same context again, under the same unique id.
                let unique = &params["context"]["uniqueId"];
                if self.contexts.insert((session.clone(), id), unique.clone()).is_some_and(|old| old != *unique) {
                    self.find(
                        rule::CONTEXT_LIFE,
                        method,
                        "a new execution context has the id of one that still lives".into(),
                    );
                }
            }
            ("Runtime.executionContextDestroyed", _, Some(id)) => drop(self.contexts.remove(&(session.clone(), id))),
            ("Runtime.executionContextsCleared", ..) => self.contexts.retain(|(owner, _), _| owner != session),
            _ => {}
        }
    }

    fn check_schema(&mut self, name: &str, what: &str, fields: &[Shape], object: &Value) {
        self.findings.extend(Breach::of_schema(&self.model, name, what, fields, object));
    }

    fn find(&mut self, rule: &str, subject: &str, message: String) {
        self.findings.push(Breach::new(rule, Some(subject), Failure::new(message)));
    }
}

/// Clients read an empty id as no id.
fn session_of(message: &Value) -> Option<String> {
    message["sessionId"].as_str().filter(|session| !session.is_empty()).map(Into::into)
}
