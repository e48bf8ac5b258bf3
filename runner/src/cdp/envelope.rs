//! Commands in, replies and events out, with Chromium's error codes.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::wire::{Deserialize, Event, Json, Serialize};
use crate::outbox::Outbox;
use crate::surrogates;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const SERVER_ERROR: i32 = -32000;
const SESSION_NOT_FOUND: i32 = -32001;

pub type Answer<T = ()> = Result<T, Refusal>;

#[derive(Debug, Serialize)]
pub struct Refusal {
    code: i32,
    message: Cow<'static, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<String>,
}

/// A well-formed command that has not been routed yet.
pub struct Request {
    pub id: i64,
    pub method: String,
    pub session: Option<String>,
    pub params: Option<Json>,
}

/// The way out for one session's messages.
#[derive(Clone)]
pub struct Channel {
    outbox: Arc<Outbox>,
    session: Option<Arc<str>>,
    is_open: Arc<AtomicBool>,
}

/// A command that the manifest lists.
pub struct Call {
    pub method: &'static str,
    params: Option<Json>,
    reply: Reply<()>,
}

/// The one reply to a command. If it is dropped unsent, the client gets an error.
pub struct Reply<T> {
    to: Option<(Channel, i64)>,
    result: PhantomData<fn(T)>,
}

#[derive(Serialize)]
struct Outgoing<'a, T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    params: Option<&'a T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<&'a T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Refusal>,
    #[serde(rename = "sessionId", skip_serializing_if = "Option::is_none")]
    session: Option<&'a str>,
}

impl Refusal {
    pub fn invalid_params(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(INVALID_PARAMS, message)
    }

    pub fn no_such_session() -> Self {
        Self::new(SESSION_NOT_FOUND, "Session with given id not found.")
    }

    pub fn no_such_method(method: &str) -> Self {
        Self::new(METHOD_NOT_FOUND, format!("'{method}' wasn't found"))
    }

    fn new(code: i32, message: impl Into<Cow<'static, str>>) -> Self {
        Self { code, message: message.into(), data: None }
    }
}

impl From<&'static str> for Refusal {
    fn from(message: &'static str) -> Self {
        Self::new(SERVER_ERROR, message)
    }
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self::new(SERVER_ERROR, message)
    }
}

impl Request {
    /// The error comes with the command's id, if it has one.
    pub fn parse(text: &str) -> Result<Self, (Option<i64>, Refusal)> {
        #[derive(Deserialize)]
        struct Fields<'a> {
            #[serde(borrow)]
            id: Option<&'a RawValue>,
            method: Option<&'a RawValue>,
            #[serde(rename = "sessionId")]
            session: Option<&'a RawValue>,
            params: Option<&'a RawValue>,
        }
        fn read<T: DeserializeOwned>(field: &RawValue) -> Option<T> {
            serde_json::from_str(field.get()).ok()
        }
        let invalid = |id, message| (id, Refusal::new(INVALID_REQUEST, message));
        let text = surrogates::from_json(text);
        let fields = serde_json::from_str::<Fields>(&text).ok().filter(|_| text.trim_start().starts_with('{'));
        let fields = fields.ok_or_else(|| match serde_json::from_str::<&RawValue>(&text) {
            Ok(_) => invalid(None, "Message must be an object"),
            Err(error) => (None, Refusal::new(PARSE_ERROR, format!("JSON: {error}"))),
        })?;
        let id = fields.id.and_then(read).ok_or_else(|| invalid(None, "Message must have integer 'id' property"))?;
        let invalid = |message| invalid(Some(id), message);
        let method =
            fields.method.and_then(read).ok_or_else(|| invalid("Message must have string 'method' property"))?;
        let session = fields
            .session
            .map(|session| read(session).ok_or_else(|| invalid("Message may have string 'sessionId' property")));
        if fields.params.is_some_and(|params| !params.get().starts_with('{')) {
            return Err(invalid("Message may have object 'params' property"));
        }
        let session = session.transpose()?.filter(|session: &String| !session.is_empty());
        Ok(Self { id, method, session, params: fields.params.map(ToOwned::to_owned) })
    }

    /// Refuses a method that is not among `methods`, without looking at its parameters.
    pub fn into_call(self, channel: &Channel, methods: &[&'static str]) -> Option<Call> {
        let Some(method) = methods.iter().find(|&&method| method == self.method) else {
            channel.refuse(Some(self.id), Refusal::no_such_method(&self.method));
            return None;
        };
        Some(Call {
            method,
            params: self.params,
            reply: Reply { to: Some((channel.clone(), self.id)), result: PhantomData },
        })
    }
}

impl Channel {
    pub fn new(outbox: Arc<Outbox>, session: Option<&str>) -> Self {
        Self { outbox, session: session.map(Into::into), is_open: Arc::new(AtomicBool::new(true)) }
    }

    pub fn outbox(&self) -> &Arc<Outbox> {
        &self.outbox
    }

    pub fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.is_open, &other.is_open)
    }

    pub fn emit<E: Event>(&self, event: E) {
        let message = self.encode(Outgoing { method: Some(E::METHOD), params: Some(&event), ..self.envelope(None) });
        self.outbox.push(message, || self.is_open.load(Ordering::Relaxed));
    }

    pub fn refuse(&self, id: Option<i64>, refusal: Refusal) {
        self.outbox.push(self.encode::<()>(Outgoing { error: Some(refusal), ..self.envelope(id) }), || true);
    }

    /// No event goes out after this. Commands that are under way still get their replies.
    pub fn close(&self) {
        self.is_open.store(false, Ordering::Relaxed);
    }

    fn envelope<T>(&self, id: Option<i64>) -> Outgoing<'_, T> {
        Outgoing { id, method: None, params: None, result: None, error: None, session: self.session() }
    }

    fn encode<T: Serialize>(&self, message: Outgoing<T>) -> String {
        surrogates::to_json(serde_json::to_string(&message).expect("protocol types have only string keys"))
    }
}

impl Call {
    pub fn answer<P: DeserializeOwned, R: Serialize>(self, handler: impl FnOnce(P) -> Answer<R>) {
        self.defer(|params, reply| reply.send(handler(params)));
    }

    pub fn defer<P: DeserializeOwned, R>(mut self, handler: impl FnOnce(P, Reply<R>)) {
        match serde_json::from_str(self.params.as_deref().map_or("{}", RawValue::get)) {
            Ok(params) => handler(params, Reply { to: self.reply.to.take(), result: PhantomData }),
            Err(error) => {
                self.refuse(Refusal { data: Some(error.to_string()), ..Refusal::invalid_params("Invalid parameters") })
            }
        }
    }

    pub fn refuse(self, refusal: Refusal) {
        self.reply.send(Err(refusal));
    }

    pub fn not_found(self) {
        let refusal = Refusal::no_such_method(self.method);
        self.refuse(refusal);
    }
}

impl<T: Serialize> Reply<T> {
    pub fn send(mut self, answer: Answer<T>) {
        let Some((channel, id)) = self.to.take() else { return };
        let message = match answer {
            // A command that returns nothing still has an object for its result.
            Ok(_) if size_of::<T>() == 0 => {
                channel.encode(Outgoing { result: Some(&serde_json::Map::new()), ..channel.envelope(Some(id)) })
            }
            Ok(result) => channel.encode(Outgoing { result: Some(&result), ..channel.envelope(Some(id)) }),
            Err(refusal) => return channel.refuse(Some(id), refusal),
        };
        channel.outbox.push(message, || true);
    }
}

impl<T> Drop for Reply<T> {
    fn drop(&mut self) {
        if let Some((channel, id)) = self.to.take() {
            channel.refuse(Some(id), "Session closed".into());
        }
    }
}
