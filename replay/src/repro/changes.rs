//! Editing the entries of a recording.

use std::collections::HashMap;

use debugspec_handshakes::{Content, Entry, Message};
use serde_json::Value;

/// Changes to a list of entries, each by the index that an entry has before any of them.
#[derive(Default)]
pub struct Changes {
    added: Vec<(usize, Content)>,
    replaced: HashMap<usize, Option<Content>>,
}

impl Changes {
    pub fn add(&mut self, before: usize, content: Content) {
        self.added.push((before, content));
    }

    pub fn additions(&self) -> usize {
        self.added.len()
    }

    pub fn replace(&mut self, entry: usize, content: Content) {
        self.replaced.insert(entry, Some(content));
    }

    pub fn discard(&mut self, entry: usize) {
        self.replaced.insert(entry, None);
    }

    /// Removes an event, or a command with its reply.
    pub fn remove(&mut self, message: &Message) {
        [message.entry].into_iter().chain(message.answered_at()).for_each(|entry| self.discard(entry));
    }

    /// An entry that is added has the time of the one that it comes before.
    pub fn apply(mut self, entries: &mut Vec<Entry>) {
        self.added.sort_by_key(|(before, _)| *before);
        let (mut added, mut millis) = (self.added.into_iter().peekable(), 0);
        for (index, old) in std::mem::take(entries).into_iter().enumerate() {
            millis = old.millis;
            let entry = |content| Entry { millis, content };
            entries
                .extend(std::iter::from_fn(|| added.next_if(|(before, _)| *before <= index)).map(|new| entry(new.1)));
            entries.extend(self.replaced.remove(&index).map_or(Some(old), |new| new.map(entry)));
        }
        entries.extend(added.map(|(_, content)| Entry { millis, content }));
    }
}

pub fn message_mut(entry: &mut Entry) -> Option<&mut Value> {
    if let Content::Send { message, .. } | Content::Receive { message, .. } = &mut entry.content {
        Some(message)
    } else {
        None
    }
}
