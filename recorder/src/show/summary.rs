//! A recording as counts.

use std::collections::BTreeMap;

use debugspec_handshakes::{Content, Entry, Header, Part, Software};
use serde::Serialize;

const FORMAT: u32 = 1;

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

impl Summary {
    pub fn new(header: &Header) -> Self {
        let Header { client, scenario, server, .. } = header.clone();
        let (steps, connections, commands, replies, errors, events, methods, event_names) = Default::default();
        Self {
            format: FORMAT,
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
        match (&entry.content, entry.content.part()) {
            (Content::Step(name), _) => self.steps.push(name.clone()),
            (Content::Open { .. }, _) => self.connections += 1,
            (Content::Send { .. }, Part::Command { name, .. }) => {
                self.commands += 1;
                *self.methods.entry(name.into()).or_default() += 1;
            }
            (Content::Receive { .. }, Part::Reply { is_error, .. }) => {
                self.replies += 1;
                self.errors += usize::from(is_error);
            }
            (Content::Receive { .. }, Part::Event { name, .. }) => {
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
