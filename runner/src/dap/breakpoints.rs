//! Breakpoints by source and by function, and the exception filters.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::envelope::{Answer, with};
use super::hits::{HitCondition, interpolate};
use super::session::Agent;
use super::sources::{Source, SourceKey};
use crate::controller::{Anchor, ExceptionMode, display};
use crate::engine::{Location, Script, Thrown};
use crate::text::Position;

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
pub struct SetFunctionBreakpoints {
    breakpoints: Vec<Wish>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BreakpointLocations {
    source: Source,
    line: i64,
    column: Option<i64>,
    end_line: Option<i64>,
    end_column: Option<i64>,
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
    /// Of a function.
    name: Option<String>,
    line: Option<i64>,
    column: Option<i64>,
    condition: Option<String>,
    hit_condition: Option<String>,
    log_message: Option<String>,
}

struct Breakpoint {
    /// `None` for one on a function.
    source: Option<SourceKey>,
    wish: Wish,
    hit_condition: Option<HitCondition>,
    hits: u64,
    /// What the client was last told about it.
    state: Json,
}

impl Breakpoints {
    pub fn reset_hits(&mut self) {
        self.all.values_mut().for_each(|breakpoint| breakpoint.hits = 0);
    }

    pub fn are_on_functions(&self, ids: &[String]) -> bool {
        let find = |id: &String| self.all.get(&id.parse().ok()?);
        !ids.is_empty() && ids.iter().all(|id| find(id).is_some_and(|breakpoint| breakpoint.source.is_none()))
    }
}

impl Agent<'_> {
    pub fn set_breakpoints(&self, arguments: SetBreakpoints) -> Answer {
        let source = self.source_key(&arguments.source)?;
        let by_line =
            || arguments.lines.into_iter().flatten().map(|line| Wish { line: Some(line), ..Wish::default() }).collect();
        self.replace(Some(source), arguments.breakpoints.unwrap_or_else(by_line))
    }

    pub fn set_function_breakpoints(&self, arguments: SetFunctionBreakpoints) -> Answer {
        self.replace(None, arguments.breakpoints)
    }

    /// There are none in a source that is not loaded yet.
    pub fn breakpoint_locations(&self, arguments: BreakpointLocations) -> Answer {
        let BreakpointLocations { source, line, column, end_line, end_column } = arguments;
        let source = self.source_key(&source)?;
        let end = self.position(end_line.unwrap_or(line), end_column.or(Some(i64::MAX)));
        let (start, end) = self.position(line, column).zip(end).ok_or("There is no such line")?;
        let scripts = self.controller.engine().scripts();
        let sites = scripts.iter().flat_map(|script| source.sites_in(script, &self.session.source_maps));
        let places: BTreeSet<Position> = sites.map(|(at, _)| at).filter(|at| (start..=end).contains(at)).collect();
        Ok(json!({ "breakpoints": places.into_iter().map(|at| self.line_and_column(at)).collect::<Json>() }))
    }

    /// A breakpoint that is asked for again keeps its id and its count of hits.
    fn replace(&self, source: Option<SourceKey>, wishes: Vec<Wish>) -> Answer {
        let breakpoints = &mut *self.session.breakpoints.borrow_mut();
        let mut earlier: HashMap<Wish, Vec<_>> = HashMap::new();
        for (id, breakpoint) in breakpoints.all.extract_if(.., |_, breakpoint| breakpoint.source == source) {
            earlier.entry(breakpoint.wish.clone()).or_default().insert(0, (id, breakpoint));
        }
        let mut states = Vec::new();
        for wish in wishes {
            let (id, breakpoint) = earlier.get_mut(&wish).and_then(Vec::pop).unwrap_or_else(|| {
                breakpoints.last_id += 1;
                (breakpoints.last_id, self.add(breakpoints.last_id, source.clone(), wish))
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
    pub fn verify_breakpoints(&self, script: &Rc<Script>, bound: &[(String, Location)]) {
        let (sources, breakpoints) = (self.sources_of(script), &mut self.session.breakpoints.borrow_mut().all);
        for (&id, breakpoint) in breakpoints {
            let name = id.to_string();
            let is_here = || sources.iter().any(|(key, _)| Some(key) == breakpoint.source.as_ref());
            let state = match bound.iter().find(|(bound, _)| *bound == name) {
                Some((_, location)) => self.verified(id, breakpoint.source.as_ref(), location),
                None if breakpoint.state["reason"] == "pending" && is_here() => unverified(id, "failed", NO_STATEMENT),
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

    fn add(&self, id: u32, source: Option<SourceKey>, wish: Wish) -> Breakpoint {
        let text = wish.hit_condition.as_deref().filter(|text| !text.trim().is_empty());
        let hit_condition = text.map(HitCondition::parse).transpose();
        let state = match (hit_condition, self.anchor(source.clone(), &wish)) {
            _ if !self.client.is_debugging() => unverified(id, "failed", "The program runs without debugging"),
            (Err(problem), _) | (_, Err(problem)) => unverified(id, "failed", problem),
            (_, Ok(anchor)) => {
                let places =
                    self.controller.set_breakpoint(&self.client, &id.to_string(), anchor, wish.condition.as_deref());
                let is_loaded = |source: &SourceKey| {
                    let scripts = self.controller.engine().scripts();
                    scripts.iter().flat_map(|script| self.sources_of(script)).any(|(key, _)| key == *source)
                };
                match (places.last(), &source) {
                    (Some(location), _) => self.verified(id, source.as_ref(), location),
                    (None, None) => unverified(id, "pending", "No function of this name is loaded yet"),
                    (None, Some(source)) if is_loaded(source) => unverified(id, "failed", NO_STATEMENT),
                    (None, _) => {
                        with(unverified(id, "pending", "The script is not loaded yet"), json!({ "line": wish.line }))
                    }
                }
            }
        };
        Breakpoint { source, wish, hit_condition: hit_condition.ok().flatten(), hits: 0, state }
    }

    fn anchor(&self, source: Option<SourceKey>, wish: &Wish) -> Result<Anchor, &'static str> {
        let Some(source) = source else {
            let name = wish.name.as_deref().ok_or("A function breakpoint needs a name")?.trim().to_owned();
            return Ok(Anchor::Found(Box::new(move |script| script.entries_of(&name))));
        };
        let position = wish.line.and_then(|line| self.position(line, wish.column)).ok_or("There is no such line")?;
        let maps = self.session.source_maps.clone();
        Ok(Anchor::Found(Box::new(move |script| {
            Vec::from_iter(if SourceKey::of(script) == source {
                script.break_site_from(position)
            } else {
                source.sites_in(script, &maps).into_iter().find(|(at, _)| *at >= position).map(|(_, site)| site)
            })
        })))
    }

    /// One that was set in compiled code stays there.
    fn verified(&self, id: u32, source: Option<&SourceKey>, location: &Location) -> Json {
        let is_in_script = source == Some(&SourceKey::of(&location.script));
        with(
            json!({ "id": id, "verified": true }),
            if is_in_script { self.place_in_script(location) } else { self.place(location) },
        )
    }
}

fn unverified(id: u32, reason: &str, message: &str) -> Json {
    json!({ "id": id, "verified": false, "reason": reason, "message": message })
}
