//! The live events that a replay may still need, filed so that finding one does not mean reading them all.

use std::collections::{HashMap, HashSet};

use debugspec_harness::json;
use debugspec_harness::protocols::cdp::Event;
use serde_json::{Value, json};

use crate::cdp::events::{self, CONTEXT_CREATED, LIFECYCLE, RESPONSE};
use crate::cdp::plan::{Expected, Pick, Plan};

const MAX_BYTES: usize = 256 << 20;
const OF_A_LOAD: [&str; 3] = [RESPONSE, LIFECYCLE, "Page.loadEventFired"];
/// Marks a `Page.frameStoppedLoading` that is filed as a load.
pub const IS_STOP: &str = "isStop";

pub struct Inbox {
    wanted: HashSet<&'static str>,
    /// By drawer, and then by key.
    files: HashMap<Drawer, HashMap<String, Vec<Filed>>>,
    /// When a document last came out of the back-forward cache, for each event that it then does without.
    restored: HashMap<Drawer, u64>,
    stop_is_load: bool,
    arrivals: u64,
    bytes: usize,
}

/// A connection, a session and a method.
type Drawer = (usize, Option<String>, &'static str);

struct Filed {
    arrival: u64,
    params: Value,
    claimed: bool,
}

impl Inbox {
    pub fn new(plan: &Plan) -> Self {
        let wanted = plan.events.iter().map(|expected| expected.rule.method).collect();
        let (files, restored) = Default::default();
        Self { wanted, files, restored, stop_is_load: plan.stop_is_load, arrivals: 0, bytes: 0 }
    }

    /// A moment to look for events after.
    pub fn now(&self) -> u64 {
        self.arrivals
    }

    pub fn is_flooded(&self) -> bool {
        self.bytes > MAX_BYTES
    }

    pub fn add(&mut self, connection: usize, mut event: Event) {
        self.forget_ended_contexts(connection, &event);
        if event.method == "Page.frameNavigated" && event.params["type"] == "BackForwardCacheRestore" {
            self.arrivals += 1;
            let drawers = OF_A_LOAD.map(|method| (connection, event.session.clone(), method));
            self.restored.extend(drawers.map(|drawer| (drawer, self.arrivals)));
        }
        if self.stop_is_load && event.method == "Page.frameStoppedLoading" {
            (event.method, event.params["name"], event.params[IS_STOP]) =
                (LIFECYCLE.into(), json!("load"), json!(true));
        }
        let Some(rule) = events::rule_or_plain(&event.method).filter(|rule| self.wanted.contains(rule.method)) else {
            return;
        };
        let (key, session) = (rule.key(&event.params), event.session.filter(|_| !rule.is_on_any_session()));
        self.arrivals += 1;
        self.bytes += 256 + key.len() + json::weight(&event.params);
        let filed = Filed { arrival: self.arrivals, params: event.params, claimed: false };
        self.files.entry((connection, session, rule.method)).or_default().entry(key).or_default().push(filed);
    }

    /// The parameters of the live event that `expected` stands for, among those after `since` that pass `fits`.
    pub fn find(
        &mut self,
        expected: &Expected,
        session: Option<String>,
        since: u64,
        fits: impl Fn(&Value) -> bool,
    ) -> Option<&Value> {
        let drawer = self.files.get_mut(&(expected.session.0, session, expected.rule.method))?;
        let key = std::iter::once(&expected.key).chain(&expected.lesser_keys).find(|key| drawer.contains_key(*key))?;
        let file = drawer.get_mut(key)?;
        let start = file.partition_point(|filed| filed.arrival <= since);
        let found = match expected.pick {
            Pick::Nth(nth) if expected.same_ids.is_empty() => file.get_mut(nth),
            pick => {
                let mut fitting = file[start..].iter_mut().filter(|filed| fits(&filed.params));
                match pick {
                    Pick::Nth(nth) => fitting.nth(nth),
                    Pick::FirstAfter(_) | Pick::Unclaimed => fitting.find(|filed| !filed.claimed),
                    Pick::Latest => fitting.next_back(),
                }
            }
        }?;
        found.claimed = true;
        Some(&found.params)
    }

    /// Whether `expected` is a part of a load that the server has spared itself since then. It says so once.
    pub fn was_restored(&mut self, expected: &Expected, session: Option<String>, since: u64) -> bool {
        let drawer = (expected.session.0, session, expected.rule.method);
        matches!(expected.pick, Pick::FirstAfter(_)) && self.restored.remove(&drawer) > Some(since)
    }

    /// The context that a client uses is the newest that is alive.
    fn forget_ended_contexts(&mut self, connection: usize, event: &Event) {
        let ended: &dyn Fn(&Value) -> bool = match event.method.as_str() {
            "Runtime.executionContextsCleared" => &|_| true,
            "Runtime.executionContextDestroyed" => &|id| *id == event.params["executionContextId"],
            _ => return,
        };
        let worlds = self.files.get_mut(&(connection, event.session.clone(), CONTEXT_CREATED));
        for contexts in worlds.into_iter().flat_map(HashMap::values_mut) {
            contexts.retain(|filed| !ended(&filed.params["context"]["id"]));
        }
    }
}
