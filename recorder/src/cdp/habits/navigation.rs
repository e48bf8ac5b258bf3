//! The order of the events between `Page.navigate` and the load: reading it off a conversation, and upsetting it.

use std::collections::{BTreeSet, HashMap};

use debugspec_handshakes::needs::{Habit, milestone};
use debugspec_handshakes::{Content, Entry};
use serde_json::Value;

/// The navigation that is under way on each session.
#[derive(Default)]
pub struct Navigations(HashMap<Option<String>, Navigation>);

#[derive(Default)]
struct Navigation {
    events: BTreeSet<String>,
    milestones: BTreeSet<String>,
}

impl Navigations {
    pub fn sent(&mut self, command: &Value) {
        if command["method"] == "Page.navigate" {
            self.0.insert(command["sessionId"].as_str().map(Into::into), Navigation::default());
        }
    }

    /// Whether the message is part of a navigation that has yet to come to this milestone.
    pub fn is_before(&self, message: &Value, later: &str) -> bool {
        let navigation = self.0.get(&message["sessionId"].as_str().map(Into::into));
        navigation.is_some_and(|navigation| !navigation.milestones.contains(later))
    }

    /// If the message brings its navigation to a new milestone, the orders that this shows.
    pub fn received(&mut self, message: &Value) -> Vec<Habit> {
        let session = message["sessionId"].as_str().map(Into::into);
        let (Some(navigation), Some(event)) = (self.0.get_mut(&session), message["method"].as_str()) else {
            return Vec::new();
        };
        let reached = milestone(event, &message["params"]).filter(|&later| navigation.milestones.insert(later.into()));
        let before = |later: &str| {
            let earlier = navigation.events.iter().filter(|earlier| *earlier != event);
            earlier.map(|event| Habit::EventBeforeEvent { event: event.clone(), later: later.into() }).collect()
        };
        let orders = reached.map(before).unwrap_or_default();
        navigation.events.insert(event.into());
        if reached == Some("load") {
            self.0.remove(&session);
        }
        orders
    }
}

pub fn orders(entries: &[Entry]) -> Vec<Habit> {
    let (mut navigations, mut orders) = (Navigations::default(), Vec::new());
    for entry in entries {
        match &entry.content {
            Content::Send { message, .. } => navigations.sent(message),
            Content::Receive { message, .. } => orders.extend(navigations.received(message)),
            _ => {}
        }
    }
    orders
}
