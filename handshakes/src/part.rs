//! The part that a message plays, in either protocol.

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part<'a> {
    /// In DAP, a request. The adapter may send one too.
    Command {
        id: &'a Value,
        name: &'a str,
        params: &'a Value,
    },
    /// `body` is the result, or the error.
    Reply {
        id: &'a Value,
        is_error: bool,
        body: &'a Value,
    },
    Event {
        name: &'a str,
        body: &'a Value,
    },
    Other,
}

impl<'a> Part<'a> {
    pub fn of(message: &'a Value, is_from_client: bool) -> Self {
        let (name, has) = (|key| message[key].as_str(), |key| message.get(key).is_some());
        let part = match name("type") {
            Some("request") => {
                name("command").map(|name| Self::Command { id: &message["seq"], name, params: &message["arguments"] })
            }
            Some("event") => name("event").map(|name| Self::Event { name, body: &message["body"] }),
            Some("response") => {
                let is_error = message["success"] == false;
                let body = &message[if is_error && has("message") { "message" } else { "body" }];
                Some(Self::Reply { id: &message["request_seq"], is_error, body })
            }
            _ if is_from_client => {
                name("method").map(|name| Self::Command { id: &message["id"], name, params: &message["params"] })
            }
            _ if has("id") || has("result") || has("error") => {
                let body = &message[if has("error") { "error" } else { "result" }];
                Some(Self::Reply { id: &message["id"], is_error: has("error"), body })
            }
            _ => name("method").map(|name| Self::Event { name, body: &message["params"] }),
        };
        part.unwrap_or(Self::Other)
    }
}
