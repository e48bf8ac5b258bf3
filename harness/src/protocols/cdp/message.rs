//! Commands, replies and events.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::case::failure::{CauseKind, Failure};

pub const METHOD_NOT_FOUND: i64 = -32601;

/// A method that no server has.
pub const INVENTED_METHOD: &str = "Debugspec.noSuchMethod";

#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub id: i64,
    pub method: String,
    /// Null leaves the key out.
    pub params: Value,
    pub session: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Reply(Reply),
    Event(Event),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub id: i64,
    /// That of the command which this answers.
    pub session: Option<String>,
    pub result: Result<Value, Refusal>,
    /// Its place among all the messages that came on the connection.
    pub order: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub code: i64,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub method: String,
    pub params: Value,
    pub session: Option<String>,
    /// Its place among all the messages that came on the connection.
    pub order: u64,
}

impl Command {
    /// The same command for another session, or with `None` for the connection's own.
    pub fn on(self, session: Option<&str>) -> Self {
        Self { session: session.map(Into::into), ..self }
    }

    pub fn text(&self) -> String {
        crate::json::render(&self.to_value())
    }

    pub fn to_value(&self) -> Value {
        let mut message = json!({"id": self.id, "method": self.method});
        if !self.params.is_null() {
            message["params"] = self.params.clone();
        }
        if let Some(session) = &self.session {
            message["sessionId"] = json!(session);
        }
        message
    }
}

impl Refusal {
    /// Reads the `error` of a reply, however malformed.
    pub fn from_error(error: &Value) -> Self {
        let message = error["message"].as_str().unwrap_or_default();
        Self { code: error["code"].as_i64().unwrap_or_default(), message: crate::text::clip(message, 1000) }
    }

    /// The failure of a command that had to succeed.
    pub fn failure(&self, method: &str) -> Failure {
        Failure::new(format!("{method} was refused with {self}"))
            .because(CauseKind::Refused, Some(method))
            .with_detail(self.code)
    }

    pub fn is_not_found(&self) -> bool {
        self.code == METHOD_NOT_FOUND
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {:?}", self.code, self.message)
    }
}
