//! Requests in, responses and events out. A message gets its `seq` only as it leaves the connection.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

use crate::outbox::Outbox;
use crate::surrogates;

/// The body of a response, or null for none.
pub type Answer<T = Json> = Result<T, Refusal>;

pub enum Refusal {
    /// The protocol has a word for this one.
    NotStopped,
    Because(Cow<'static, str>),
}

pub struct Request {
    pub command: String,
    seq: i64,
    arguments: Option<Box<RawValue>>,
}

/// The way out for one client's messages.
pub struct Channel {
    pub outbox: Arc<Outbox>,
    /// No event goes out after `terminated`.
    has_terminated: AtomicBool,
}

impl From<&'static str> for Refusal {
    fn from(reason: &'static str) -> Self {
        Self::Because(reason.into())
    }
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self::Because(reason.into())
    }
}

impl Request {
    /// `None` for a response or an event, which nothing here asks for. The error is for what cannot be answered.
    pub fn parse(text: &str) -> Result<Option<Self>, String> {
        #[derive(Deserialize)]
        struct Fields {
            seq: i64,
            #[serde(default)]
            r#type: Json,
            #[serde(default)]
            command: Json,
            arguments: Option<Box<RawValue>>,
        }
        if !text.trim_start().starts_with('{') {
            return Err("it is not a JSON object".into());
        }
        let Fields { seq, r#type, command, arguments } =
            serde_json::from_str(&surrogates::from_json(text)).map_err(|error| error.to_string())?;
        match r#type.as_str() {
            Some("request") => Ok(Some(Self { command: command.as_str().unwrap_or_default().into(), seq, arguments })),
            Some("response" | "event") => Ok(None),
            _ => Err("its type is not `request`".into()),
        }
    }

    /// Arguments that are absent or null are taken as empty.
    pub fn arguments<T: DeserializeOwned>(&self) -> Answer<T> {
        let text = self.arguments.as_deref().map_or("{}", RawValue::get);
        if !text.starts_with('{') {
            return Err("Invalid arguments: expected an object".into());
        }
        serde_json::from_str(text).map_err(|error| format!("Invalid arguments: {error}").into())
    }
}

impl Channel {
    pub fn new(outbox: Arc<Outbox>) -> Arc<Self> {
        Arc::new(Self { outbox, has_terminated: AtomicBool::new(false) })
    }

    pub fn respond(&self, request: &Request, answer: Answer) {
        #[derive(Serialize)]
        struct Response<'a> {
            r#type: &'static str,
            request_seq: i64,
            success: bool,
            command: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            message: Option<Cow<'static, str>>,
            #[serde(skip_serializing_if = "Json::is_null")]
            body: Json,
        }
        let command = request.command.as_str();
        // An editor shows any other failure in the place that asked.
        let is_shown = matches!(command, "launch" | "attach");
        let error = |id, text: &str| json!({ "error": { "id": id, "format": text, "showUser": is_shown } });
        let (body, message) = match answer {
            Ok(body) => (body, None),
            Err(Refusal::NotStopped) => (error(1, "The program is not stopped"), Some("notStopped".into())),
            Err(Refusal::Because(reason)) => (error(2, &reason), Some(reason)),
        };
        let success = message.is_none();
        let response = Response { r#type: "response", request_seq: request.seq, success, command, message, body };
        self.outbox.push(encode(&response), || true);
    }

    pub fn emit(&self, event: &str, body: Json) {
        self.outbox.push(encode_event(event, body), || !self.has_terminated());
    }

    /// Says, once, that debugging is over.
    pub fn terminate(&self, exit_status: Option<u8>) {
        exit_status.into_iter().for_each(|status| self.emit("exited", json!({ "exitCode": status })));
        self.outbox.push(encode_event("terminated", json!({})), || !self.has_terminated.swap(true, Ordering::Relaxed));
    }

    pub fn has_terminated(&self) -> bool {
        self.has_terminated.load(Ordering::Relaxed)
    }
}

/// Adds to an object the fields of another that are not null. The protocol has optional fields, and no null ones.
pub fn with(mut object: Json, more: Json) -> Json {
    if let (Json::Object(object), Json::Object(more)) = (&mut object, more) {
        object.extend(more.into_iter().filter(|(_, value)| !value.is_null()));
    }
    object
}

fn encode_event(event: &str, body: Json) -> String {
    encode(&with(json!({ "type": "event", "event": event }), json!({ "body": body })))
}

/// Editors that are not written in JavaScript refuse the escape of a lone surrogate.
fn encode(message: &impl Serialize) -> String {
    surrogates::to_lossy(&serde_json::to_string(message).expect("messages have only string keys"))
}
