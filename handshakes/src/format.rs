//! A recording: a header line, then one line of JSON for each thing that happened.

use std::collections::{BTreeMap, BTreeSet};

use debugspec_harness::Protocol;
use debugspec_harness::server::{Mark, Marker};
use debugspec_harness::wire::traffic::Side;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Part;

pub const FORMAT: u32 = 1;

/// The key that marks a message which the recorded server should have sent, and did not.
pub const EXPECTED: &str = "expected";

/// The key that marks a reply which a reference server gave, and which any other has to match.
pub const REQUIRED: &str = "required";

/// The key under which a command of a generated conversation has what was seen of its page or program afterwards.
pub const SEEN: &str = "seen";

#[derive(Clone, Debug, PartialEq)]
pub struct Recording {
    pub header: Header,
    pub entries: Vec<Entry>,
    /// The number of a last line that was left out because the capture was killed while writing it.
    pub cut_line: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    pub protocol: Protocol,
    pub client: Software,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    pub server: Software,
    #[serde(default)]
    pub fixtures: Fixtures,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub debuggee: Option<Debuggee>,
    /// Whether the client's own scripts were left out.
    #[serde(default)]
    pub elided: bool,
    /// Set in a recording that exists to show one bug.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<Finding>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The method or event at fault, if it is any one's fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    /// What the faulty server did.
    pub message: String,
    /// Set by `explore`: the difference that the conversation showed, such as `refused::DOM.focus`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub difference: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Software {
    pub name: String,
    pub version: String,
}

/// The program that an editor's scenario debugged, so that a replay can go to the same places in another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Debuggee {
    pub markers: BTreeMap<Mark, Marker>,
    /// As the scenario's `requires` has them.
    pub requires: Vec<String>,
}

impl Debuggee {
    pub fn mark_at(&self, line: &Value) -> Option<Mark> {
        self.markers.iter().find(|(_, marker)| *line == marker.line).map(|(mark, _)| *mark)
    }
}

/// Where the fixtures were when the recording was made, so that a replay can put its own in their place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fixtures {
    /// That of the fixture site.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// The one that holds the fixture program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredEntry", into = "StoredEntry")]
pub struct Entry {
    /// Since the capture began.
    pub millis: u64,
    pub content: Content,
}

/// Connections are counted from 1. A message that was not JSON is held as a string.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// The scenario begins this step.
    Step(String),
    Http(Http),
    Open {
        connection: u32,
        path: String,
        /// The WebSocket extensions that the client offered.
        offer: Option<String>,
    },
    Send {
        connection: u32,
        message: Value,
    },
    Receive {
        connection: u32,
        message: Value,
    },
    Close {
        connection: u32,
        by: Side,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Http {
    pub method: String,
    pub path: String,
    pub status: u16,
    /// The response's JSON, or its text.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub body: Value,
}

/// The different methods and events of a recording.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Names {
    pub methods: BTreeSet<String>,
    pub events: BTreeSet<String>,
}

impl Recording {
    pub fn names(&self) -> Names {
        let mut names = Names::default();
        for entry in &self.entries {
            match (&entry.content, entry.content.part()) {
                (Content::Send { .. }, Part::Command { name, .. }) => names.add(true, name),
                (_, Part::Event { name, .. }) => names.add(false, name),
                _ => {}
            }
        }
        names
    }
}

impl Content {
    pub fn part(&self) -> Part<'_> {
        match self {
            Self::Send { message, .. } => Part::of(message, true),
            Self::Receive { message, .. } => Part::of(message, false),
            _ => Part::Other,
        }
    }
}

impl Names {
    pub(crate) fn add(&mut self, is_command: bool, name: &str) {
        let names = if is_command { &mut self.methods } else { &mut self.events };
        if !names.contains(name) {
            names.insert(name.into());
        }
    }
}

impl Header {
    pub fn new(client: Software, scenario: Option<String>, server: Software, fixtures: Fixtures) -> Self {
        let (format, protocol) = (FORMAT, Protocol::default());
        Self { format, protocol, client, scenario, server, fixtures, debuggee: None, elided: false, finding: None }
    }
}

impl Software {
    /// Splits a product such as `Chrome/156.0.8078.73`.
    pub fn from_product(product: Option<&str>) -> Self {
        let product = product.unwrap_or("unknown");
        let (name, version) = product.split_once('/').unwrap_or((product, "unknown"));
        Self { name: name.into(), version: version.into() }
    }
}

/// An entry as it is written: `{"ms":3,"conn":1,"send":{...}}`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredEntry {
    ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    conn: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    http: Option<Http>,
    #[serde(skip_serializing_if = "Option::is_none")]
    open: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    send: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recv: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    close: Option<Side>,
}

impl TryFrom<StoredEntry> for Entry {
    type Error = &'static str;

    fn try_from(
        StoredEntry { ms, conn, step, http, open, offer, send, recv, close }: StoredEntry,
    ) -> Result<Self, Self::Error> {
        let connection = conn.unwrap_or(1);
        let found = [
            step.map(Content::Step),
            http.map(Content::Http),
            open.map(|path| Content::Open { connection, path, offer }),
            send.map(|message| Content::Send { connection, message }),
            recv.map(|message| Content::Receive { connection, message }),
            close.map(|by| Content::Close { connection, by }),
        ];
        let mut found = found.into_iter().flatten();
        match (found.next(), found.next()) {
            (Some(content), None) => Ok(Self { millis: ms, content }),
            _ => Err("an entry has exactly one of the keys step, http, open, send, recv and close"),
        }
    }
}

impl From<Entry> for StoredEntry {
    fn from(Entry { millis, content }: Entry) -> Self {
        let line = Self { ms: millis, ..Self::default() };
        // A null would read back as no key at all.
        let held = |message: Value| Some(if message.is_null() { "null".into() } else { message });
        match content {
            Content::Step(step) => Self { step: Some(step), ..line },
            Content::Http(http) => Self { http: Some(http), ..line },
            Content::Open { connection, path, offer } => {
                Self { conn: Some(connection), open: Some(path), offer, ..line }
            }
            Content::Send { connection, message } => Self { conn: Some(connection), send: held(message), ..line },
            Content::Receive { connection, message } => Self { conn: Some(connection), recv: held(message), ..line },
            Content::Close { connection, by } => Self { conn: Some(connection), close: Some(by), ..line },
        }
    }
}
