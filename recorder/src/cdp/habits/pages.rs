//! Telling the sessions of pages from the others: a client may insist on a method in one place and not in the other.

use std::collections::{BTreeSet, HashSet};

use debugspec_handshakes::needs::Habit;
use debugspec_handshakes::{Content, Entry};
use serde_json::Value;

/// The ids of the sessions that have been announced as those of pages.
#[derive(Default)]
pub struct Pages(HashSet<String>);

impl Pages {
    pub fn hear(&mut self, message: &Value) {
        if message["method"] == "Target.attachedToTarget" && message["params"]["targetInfo"]["type"] == "page" {
            self.0.extend(message["params"]["sessionId"].as_str().map(Into::into));
        }
    }

    pub fn carry(&self, message: &Value) -> bool {
        message["sessionId"].as_str().is_some_and(|session| self.0.contains(session))
    }
}

/// For the methods that are sent both to pages and elsewhere.
pub fn habits(entries: &[Entry]) -> Vec<Habit> {
    let (mut pages, mut on_pages, mut elsewhere) = (Pages::default(), BTreeSet::new(), BTreeSet::new());
    for entry in entries {
        match &entry.content {
            Content::Send { message, .. } if pages.carry(message) => on_pages.extend(message["method"].as_str()),
            Content::Send { message, .. } => elsewhere.extend(message["method"].as_str()),
            Content::Receive { message, .. } => pages.hear(message),
            _ => {}
        }
    }
    let both = |&method: &&str| {
        [Habit::MethodOnPages { method: method.into() }, Habit::ReplyOnPages { method: method.into() }]
    };
    on_pages.intersection(&elsewhere).flat_map(both).collect()
}
