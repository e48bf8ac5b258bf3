//! Sessions that are not flat: each message travels as text inside one of the connection's own.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::message::Command;
use crate::{json, text};

pub const SEND_NESTED: &str = "Target.sendMessageToTarget";
pub const RECEIVED_NESTED: &str = "Target.receivedMessageFromTarget";

/// Far from the ids of all other commands.
const FIRST_WRAPPER_ID: i64 = 500_000_000;

#[derive(Debug, Default)]
pub struct Nesting {
    sessions: HashSet<String>,
    wrappers: i64,
}

impl Nesting {
    pub fn add_session(&mut self, session: &str) {
        self.sessions.insert(session.into());
    }

    pub fn is_wrapper(&self, id: i64) -> bool {
        (FIRST_WRAPPER_ID..FIRST_WRAPPER_ID + self.wrappers).contains(&id)
    }

    /// The command that carries this one, if its session is nested.
    pub(super) fn wrapper(&mut self, command: &Command) -> Option<Command> {
        let session = command.session.as_ref().filter(|session| self.sessions.contains(*session))?;
        let params = json!({"sessionId": session, "message": command.clone().on(None).text()});
        self.wrappers += 1;
        Some(Command { id: FIRST_WRAPPER_ID + self.wrappers - 1, method: SEND_NESTED.into(), params, session: None })
    }

    /// A message as it would have come on a flat session.
    pub(super) fn flattened(&self, text: String) -> Result<String, String> {
        let outer = if self.sessions.is_empty() { Value::Null } else { json::parse(&text).unwrap_or_default() };
        let params = &outer["params"];
        if outer["method"] != RECEIVED_NESTED
            || !params["sessionId"].as_str().is_some_and(|it| self.sessions.contains(it))
        {
            return Ok(text);
        }
        let quoted = || text::clip(&json::render(&params["message"]), 80);
        let inner = unwrapped(params).ok_or_else(|| format!("{RECEIVED_NESTED} with {} for its message", quoted()))?;
        Ok(json::render(&inner))
    }
}

/// The message in the parameters of a wrapper, with its session.
pub fn unwrapped(params: &Value) -> Option<Value> {
    let mut inner = json::parse(params["message"].as_str()?).ok().filter(Value::is_object)?;
    inner["sessionId"] = params["sessionId"].as_str()?.into();
    Some(inner)
}
