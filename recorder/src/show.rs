//! A recording as a conversation to read, and as counts.

use std::collections::{BTreeMap, HashMap};

use debugspec_handshakes::{Entry, Header, Part, Software, What};
use debugspec_harness::traffic::Side;
use debugspec_harness::{json, text};
use serde::Serialize;
use serde_json::Value;

/// What `recorder show --json` prints.
#[derive(Debug, Serialize)]
pub struct Summary {
    format: u32,
    client: Software,
    scenario: Option<String>,
    server: Software,
    steps: Vec<String>,
    connections: usize,
    commands: usize,
    replies: usize,
    /// The replies that are errors.
    errors: usize,
    events: usize,
    methods: BTreeMap<String, usize>,
    event_names: BTreeMap<String, usize>,
}

/// Turns entries into lines, one at a time, so that a recording of any size can be shown.
#[derive(Default)]
pub struct Narrator {
    /// Whether long messages are left whole.
    full: bool,
    sessions: HashMap<(u32, String), usize>,
    /// The method of each command that has no reply yet, by connection, session, id, and whether the client sent it.
    outstanding: HashMap<(u32, String, String, bool), String>,
}

impl Summary {
    pub fn new(header: &Header) -> Self {
        let Header { client, scenario, server, .. } = header.clone();
        let (steps, connections, commands, replies, errors, events, methods, event_names) = Default::default();
        Self {
            format: 1,
            client,
            scenario,
            server,
            steps,
            connections,
            commands,
            replies,
            errors,
            events,
            methods,
            event_names,
        }
    }

    pub fn add(&mut self, entry: &Entry) {
        match (&entry.what, entry.what.part()) {
            (What::Step(name), _) => self.steps.push(name.clone()),
            (What::Open { .. }, _) => self.connections += 1,
            (What::Send { .. }, Part::Command { name, .. }) => {
                self.commands += 1;
                *self.methods.entry(name.into()).or_default() += 1;
            }
            (What::Receive { .. }, Part::Reply { is_error, .. }) => {
                self.replies += 1;
                self.errors += usize::from(is_error);
            }
            (What::Receive { .. }, Part::Event { name, .. }) => {
                self.events += 1;
                *self.event_names.entry(name.into()).or_default() += 1;
            }
            _ => {}
        }
    }

    pub fn counts(&self) -> String {
        let Self { commands, replies, errors, events, .. } = self;
        format!(
            "{commands} commands of {} methods, {replies} replies ({errors} errors), {events} events",
            self.methods.len()
        )
    }
}

impl Narrator {
    pub fn new(full: bool) -> Self {
        Self { full, ..Self::default() }
    }

    pub fn line(&mut self, Entry { millis, what }: &Entry) -> String {
        let (place, said) = match what {
            What::Step(name) => return format!("\n== {}", one_line(name)),
            What::Http(http) => {
                ("http".into(), format!("{} {} {} {}", http.method, http.path, http.status, self.brief(&http.body)))
            }
            What::Open { connection, path } => (format!("c{connection}"), format!("opened {path}")),
            What::Close { connection, by: Side::Client } => (format!("c{connection}"), "closed by the client".into()),
            What::Close { connection, by: Side::Server } => (format!("c{connection}"), "closed by the server".into()),
            What::Send { connection, message } => {
                (self.place(*connection, message), self.say(*connection, message, true))
            }
            What::Receive { connection, message } => {
                (self.place(*connection, message), self.say(*connection, message, false))
            }
        };
        format!("{millis:>6} {place:<6} {}", one_line(said.trim_end()))
    }

    fn say(&mut self, connection: u32, message: &Value, is_sent: bool) -> String {
        let arrow = if is_sent { '→' } else { '←' };
        let session = message["sessionId"].as_str().unwrap_or_default();
        let key = |id: &Value, by_client| (connection, session.to_owned(), id.to_string(), by_client);
        match Part::of(message, is_sent) {
            Part::Command { id, name, params } => {
                self.outstanding.insert(key(id, is_sent), name.into());
                format!("{arrow} {id} {name} {}", self.brief(params))
            }
            Part::Reply { id, is_error, body } => {
                let name = self.outstanding.remove(&key(id, !is_sent)).unwrap_or("(no such command)".into());
                format!("{arrow} {id} {name} {}{}", if is_error { "error " } else { "" }, self.brief(body))
            }
            Part::Event { name, body } => format!("• {name} {}", self.brief(body)),
            Part::Other if is_sent => format!("→ not a command: {}", self.brief(message)),
            Part::Other => format!("← neither a reply nor an event: {}", self.brief(message)),
        }
    }

    /// Such as `c1.s2`, for the second session that was seen.
    fn place(&mut self, connection: u32, message: &Value) -> String {
        let Some(session) = message["sessionId"].as_str() else { return format!("c{connection}") };
        let next = self.sessions.len() + 1;
        format!("c{connection}.s{}", self.sessions.entry((connection, session.into())).or_insert(next))
    }

    fn brief(&self, value: &Value) -> String {
        match value {
            Value::Null => String::new(),
            value if self.full => json::to_string(value),
            value => text::clip(&json::to_string(value), BRIEF_BYTES),
        }
    }
}

/// Such as `puppeteer 26.3.0, scenario page, against Chrome 156.0.8078.73`.
pub fn title(Header { client, scenario, server, .. }: &Header) -> String {
    let named = |software: &Software| format!("{} {}", software.name, software.version).replace(" unknown", "");
    let scenario = scenario.as_ref().map(|name| format!(", scenario {name},")).unwrap_or_default();
    one_line(&format!("{}{scenario} against {}", named(client), named(server)))
}

/// Text from a recording, unable to steer the terminal or to pass for another line.
pub fn one_line(text: &str) -> String {
    text::printable(text).replace('\n', "\\n")
}

const BRIEF_BYTES: usize = 100;
