//! Breakpoints by source, and the exception filters.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::envelope::{Answer, with};
use super::hits::{HitCondition, interpolate};
use super::session::Agent;
use super::sources::{Source, SourceKey};
use crate::controller::{Anchor, ExceptionMode, display};
use crate::engine::{Location, Script, Thrown};

pub const CAUGHT: &str = "caught";
pub const UNCAUGHT: &str = "uncaught";
const NO_STATEMENT: &str = "There is no statement on or after this line";

#[derive(Deserialize)]
pub struct SetBreakpoints {
    source: Source,
    breakpoints: Option<Vec<Wish>>,
    /// The older way to ask.
    lines: Option<Vec<i64>>,
}

#[derive(Deserialize)]
pub struct SetFilters {
    filters: Vec<String>,
}

#[derive(Default)]
pub struct Breakpoints {
    last_id: u32,
    all: BTreeMap<u32, Breakpoint>,
}

/// A breakpoint as the client asks for it.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wish {
    line: i64,
    column: Option<i64>,
    condition: Option<String>,
    hit_condition: Option<String>,
    log_message: Option<String>,
}

struct Breakpoint {
    source: SourceKey,
    wish: Wish,
    hit_condition: Option<HitCondition>,
    hits: u64,
    /// What the client was last told about it.
    state: Json,
}

impl Agent<'_> {
    /// A breakpoint that is asked for again keeps its id and its count of hits.
    pub fn set_breakpoints(&self, arguments: SetBreakpoints) -> Answer {
        let source = self.source_key(&arguments.source)?;
        let by_line = || arguments.lines.into_iter().flatten().map(|line| Wish { line, ..Wish::default() }).collect();
        let wishes = arguments.breakpoints.unwrap_or_else(by_line);
        let breakpoints = &mut *self.session.breakpoints.borrow_mut();
        let mut earlier: HashMap<Wish, Vec<_>> = HashMap::new();
        for (id, breakpoint) in breakpoints.all.extract_if(.., |_, breakpoint| breakpoint.source == source) {
            earlier.entry(breakpoint.wish.clone()).or_default().insert(0, (id, breakpoint));
        }
        let mut states = Vec::new();
        for wish in wishes {
            let (id, breakpoint) = earlier.get_mut(&wish).and_then(Vec::pop).unwrap_or_else(|| {
                breakpoints.last_id += 1;
                (breakpoints.last_id, self.add(breakpoints.last_id, &source, wish))
            });
            states.push(breakpoint.state.clone());
            breakpoints.all.insert(id, breakpoint);
        }
        for (id, _) in earlier.into_values().flatten() {
            self.controller.remove_breakpoint(&self.client, &id.to_string());
        }
        Ok(json!({ "breakpoints": states }))
    }

    pub fn set_filters(&self, SetFilters { filters }: SetFilters) -> Answer {
        let has = |wanted| filters.iter().any(|filter| filter == wanted);
        let mode = ExceptionMode { caught: has(CAUGHT), uncaught: has(UNCAUGHT) };
        self.controller.configure(&self.client, |debugging| debugging.exceptions = mode);
        let state = |filter: &String| match filter.as_str() {
            CAUGHT | UNCAUGHT => json!({ "verified": true }),
            _ => json!({ "verified": false, "reason": "failed", "message": format!("Unknown filter '{filter}'") }),
        };
        Ok(json!({ "breakpoints": filters.iter().map(state).collect::<Json>() }))
    }

    /// Tells the client what a new script has changed about its breakpoints.
    pub fn verify_breakpoints(&self, script: &Script, bound: &[(String, Location)]) {
        let (source, breakpoints) = (SourceKey::of(script), &mut self.session.breakpoints.borrow_mut().all);
        for (&id, breakpoint) in breakpoints.iter_mut().filter(|(_, breakpoint)| breakpoint.source == source) {
            let name = id.to_string();
            let state = match bound.iter().find(|(bound, _)| *bound == name) {
                Some((_, location)) => self.verified(id, location),
                None if breakpoint.state["reason"] == "pending" => unverified(id, "failed", NO_STATEMENT),
                None => continue,
            };
            if state != breakpoint.state {
                self.session.channel.emit("breakpoint", json!({ "reason": "changed", "breakpoint": state }));
                breakpoint.state = state;
            }
        }
    }

    /// Counts a hit, prints a log point's message, and says whether to stop.
    pub fn confirm_hit(&self, id: &str) -> bool {
        let mut breakpoints = self.session.breakpoints.borrow_mut();
        let Some(breakpoint) = id.parse().ok().and_then(|id| breakpoints.all.get_mut(&id)) else { return false };
        breakpoint.hits += 1;
        let counts = breakpoint.hit_condition.is_none_or(|condition| condition.holds(breakpoint.hits));
        let message = breakpoint.wish.log_message.clone().filter(|message| !message.is_empty());
        drop(breakpoints);
        let Some(message) = message.filter(|_| counts) else { return counts };
        let value_of = |expression: &str| {
            let evaluate = |frame: &crate::engine::Frame| self.controller.quietly(|| frame.evaluate(expression, 0));
            match self.controller.engine().with_frames(1, |frames| frames.first().map(evaluate)) {
                Some(Ok(value)) => display(&value),
                Some(Err(Thrown::Value(thrown))) => format!("<{}>", super::evaluation::headline(&thrown)),
                Some(Err(Thrown::Terminated)) | None => String::new(),
            }
        };
        self.print("console", &interpolate(&message, value_of));
        false
    }

    fn add(&self, id: u32, source: &SourceKey, wish: Wish) -> Breakpoint {
        let text = wish.hit_condition.as_deref().filter(|text| !text.trim().is_empty());
        let hit_condition = text.map(HitCondition::parse).transpose();
        let state = match (hit_condition, self.position(wish.line, wish.column)) {
            _ if !self.client.is_debugging() => unverified(id, "failed", "The program runs without debugging"),
            (Err(problem), _) => unverified(id, "failed", problem),
            (_, None) => unverified(id, "failed", "There is no such line"),
            (_, Some(position)) => {
                let wanted = source.clone();
                let anchor = Anchor::Matching(Box::new(move |script| SourceKey::of(script) == wanted), position);
                let places =
                    self.controller.set_breakpoint(&self.client, &id.to_string(), anchor, wish.condition.as_deref());
                let is_loaded = || self.controller.engine().scripts().iter().any(|it| SourceKey::of(it) == *source);
                match places.last() {
                    Some(location) => self.verified(id, location),
                    None if is_loaded() => unverified(id, "failed", NO_STATEMENT),
                    None => {
                        with(unverified(id, "pending", "The script is not loaded yet"), json!({ "line": wish.line }))
                    }
                }
            }
        };
        Breakpoint { source: source.clone(), wish, hit_condition: hit_condition.ok().flatten(), hits: 0, state }
    }

    fn verified(&self, id: u32, location: &Location) -> Json {
        with(json!({ "id": id, "verified": true }), self.place(location))
    }
}

fn unverified(id: u32, reason: &str, message: &str) -> Json {
    json!({ "id": id, "verified": false, "reason": reason, "message": message })
}
