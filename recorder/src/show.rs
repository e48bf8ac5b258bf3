//! A recording as a conversation to read, and as counts.

use std::collections::{BTreeMap, HashMap};

use debugspec_handshakes::{Entry, Header, Software, What};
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
    /// The method of each command that has no reply yet, by connection, session and id.
    outstanding: HashMap<(u32, String, String), String>,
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
        match &entry.what {
            What::Step(name) => self.steps.push(name.clone()),
            What::Open { .. } => self.connections += 1,
            What::Send { message, .. } => {
                if let Some(method) = message["method"].as_str() {
                    self.commands += 1;
                    *self.methods.entry(method.into()).or_default() += 1;
                }
            }
            What::Receive { message, .. } if is_reply(message) => {
                self.replies += 1;
                self.errors += usize::from(message.get("error").is_some());
            }
            What::Receive { message, .. } => {
                if let Some(event) = message["method"].as_str() {
                    self.events += 1;
                    *self.event_names.entry(event.into()).or_default() += 1;
                }
            }
            What::Http(_) | What::Close { .. } => {}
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
            What::Send { connection, message } => self.command(*connection, message),
            What::Receive { connection, message } => self.answer(*connection, message),
        };
        format!("{millis:>6} {place:<6} {}", one_line(said.trim_end()))
    }

    fn command(&mut self, connection: u32, message: &Value) -> (String, String) {
        let said = match message["method"].as_str() {
            Some(method) => {
                self.outstanding.insert(key(connection, message), method.into());
                format!("→ {} {method} {}", message["id"], self.brief(&message["params"]))
            }
            None => format!("→ not a command: {}", self.brief(message)),
        };
        (self.place(connection, message), said)
    }

    fn answer(&mut self, connection: u32, message: &Value) -> (String, String) {
        let said = if is_reply(message) {
            let method = self.outstanding.remove(&key(connection, message)).unwrap_or("(no such command)".into());
            match message.get("error") {
                Some(error) => format!("← {} {method} error {}", message["id"], self.brief(error)),
                None => format!("← {} {method} {}", message["id"], self.brief(&message["result"])),
            }
        } else if let Some(event) = message["method"].as_str() {
            format!("• {event} {}", self.brief(&message["params"]))
        } else {
            format!("← neither a reply nor an event: {}", self.brief(message))
        };
        (self.place(connection, message), said)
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

fn is_reply(message: &Value) -> bool {
    ["id", "result", "error"].iter().any(|key| message.get(key).is_some())
}

fn key(connection: u32, message: &Value) -> (u32, String, String) {
    (connection, message["sessionId"].as_str().unwrap_or_default().into(), message["id"].to_string())
}
