//! A recording as a conversation to read.

use std::collections::HashMap;

use debugspec_handshakes::{Content, Entry, Part};
use debugspec_harness::wire::traffic::Side;
use debugspec_harness::{json, text};
use serde_json::Value;

use super::one_line;

/// Turns entries into lines, one at a time, so that a recording of any size can be shown.
#[derive(Default)]
pub struct Narrator {
    /// Whether long messages are left whole.
    full: bool,
    sessions: HashMap<(u32, String), usize>,
    /// The method of each command that has no reply yet, by connection, session, id, and whether the client sent it.
    outstanding: HashMap<(u32, String, String, bool), String>,
}

impl Narrator {
    pub fn new(full: bool) -> Self {
        Self { full, ..Self::default() }
    }

    pub fn line(&mut self, Entry { millis, content }: &Entry) -> String {
        let (place, said) = match content {
            Content::Step(name) => return format!("\n== {}", one_line(name)),
            Content::Http(http) => {
                ("http".into(), format!("{} {} {} {}", http.method, http.path, http.status, self.brief(&http.body)))
            }
            Content::Open { connection, path, .. } => (format!("c{connection}"), format!("opened {path}")),
            Content::Close { connection, by: Side::Client } => {
                (format!("c{connection}"), "closed by the client".into())
            }
            Content::Close { connection, by: Side::Server } => {
                (format!("c{connection}"), "closed by the server".into())
            }
            Content::Send { connection, message } => {
                (self.place(*connection, message), self.say(*connection, message, true))
            }
            Content::Receive { connection, message } => {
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

const BRIEF_BYTES: usize = 100;
