//! Folding the child sessions of a recording into their parent.
//!
//! The live adapter decides whether there is a child, and the peer starts and ends it. So of a recorded child, only what
//! the editor did with the program is kept.

use std::collections::{HashMap, HashSet};

use debugspec_handshakes::{Content, Entry};
use serde_json::Value;

use super::session::BEGINNING;

#[derive(Default)]
struct Child {
    parent: u32,
    is_configured: bool,
    /// The `seq` of each request that is left out.
    dropped: HashSet<Value>,
}

pub fn fold(entries: &mut Vec<Entry>) {
    // The sessions that have asked for a child which has not come yet.
    let (mut expecting, mut children, mut known) = (Vec::new(), HashMap::<u32, Child>::new(), HashSet::new());
    entries.retain_mut(|Entry { content, .. }| {
        let is_sent = matches!(content, Content::Send { .. });
        let (Content::Send { connection, message } | Content::Receive { connection, message }) = content else {
            return true;
        };
        let own = *connection;
        if known.insert(own) && !expecting.is_empty() {
            children.insert(own, Child { parent: expecting.remove(0), ..Child::default() });
        }
        if message["command"] == "startDebugging" {
            expecting.extend((!is_sent).then(|| children.get(&own).map_or(own, |child| child.parent)));
            return false;
        }
        let Some(child) = children.get_mut(&own) else { return true };
        *connection = child.parent;
        child.keeps(message, is_sent, own)
    });
    entries.retain(|entry| match entry.content {
        Content::Open { connection, .. } | Content::Close { connection, .. } => !children.contains_key(&connection),
        _ => true,
    });
}

impl Child {
    fn keeps(&mut self, message: &mut Value, is_sent: bool, connection: u32) -> bool {
        let (command, key) =
            (message["command"].as_str().unwrap_or_default(), if is_sent { "seq" } else { "request_seq" });
        if let Some(event) = message["event"].as_str() {
            self.is_configured |= event == "stopped";
            return !matches!(event, "initialized" | "terminated");
        }
        let is_start = command == "initialize" || BEGINNING.contains(&command) || !self.is_configured;
        if is_sent && (is_start || command == "disconnect") {
            self.is_configured |= command == "configurationDone";
            self.dropped.insert(message[key].clone());
        }
        let Some(seq) = message[key].as_i64().filter(|_| !self.dropped.contains(&message[key])) else { return false };
        // Each session counts from 1.
        message[key] = seq.saturating_add(i64::from(connection) << 24).into();
        true
    }
}
