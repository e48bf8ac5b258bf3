//! What the debuggee's markers say of each turn of a session. It has no socket and no clock.

use debugspec_harness::json::items;
use debugspec_harness::protocols::dap::shows;
use debugspec_harness::server::{Debuggee, Mark, Marker};
use serde_json::Value;

use super::player::{START, mark_at};
use crate::dap::session::ESSENTIAL;
use crate::explore::dialogue::{Answer, Dialogue, Turn};
use crate::explore::difference::{Difference, Sort};

/// What is wrong with a turn: its sort, the request to mend, and words.
type Wrong = (Sort, String, String);

/// Where a session has come to.
struct Session<'a> {
    debuggee: &'a Debuggee,
    /// The lines that were asked for, and those that the adapter moved them to.
    breakpoints: Vec<i64>,
    line: Option<i64>,
    /// Whether the call on the line `stop` has begun.
    has_called: bool,
    /// What the first variable of `stop` has been set to.
    set: Option<String>,
    top_frame: Value,
    /// That of the top frame.
    first_scope: Value,
}

/// A session is judged up to the first turn that goes wrong, since the markers say nothing of where it is after that.
pub fn differences(debuggee: &Debuggee, live: &Dialogue) -> Vec<Difference> {
    let (breakpoints, line, has_called, set, top_frame, first_scope) = Default::default();
    let mut session = Session { debuggee, breakpoints, line, has_called, set, top_frame, first_scope };
    let mut found = Vec::new();
    for (index, turn) in live.turns.iter().enumerate() {
        let request = turn.method.as_str();
        found.extend(match &turn.answer {
            Answer::Refused { message, .. } => {
                let hurts = ESSENTIAL.contains(&request) || matches!(request, "evaluate" | "setVariable");
                Some(
                    Difference::new(Sort::Refused, request, index, format!("{request} was refused: {message}"))
                        .hurting_if(hurts),
                )
            }
            Answer::Result(body) => {
                session.take(turn, body).map(|(sort, subject, words)| Difference::new(sort, &subject, index, words))
            }
            Answer::Unsent | Answer::Pending => None,
        });
        if found.last().is_some_and(|it| it.hurts) {
            break;
        }
    }
    found
}

impl Session<'_> {
    fn take(&mut self, turn: &Turn, body: &Value) -> Option<Wrong> {
        let (request, arguments) = (turn.method.as_str(), &turn.params);
        let words = match request {
            START | "continue" | "next" | "stepIn" | "stepOut" if !turn.events.is_empty() => return self.go(turn),
            "setBreakpoints" => {
                let (asked, given) = (items(&arguments["breakpoints"]), items(&body["breakpoints"]));
                self.breakpoints = asked.iter().chain(given).filter_map(|it| it["line"].as_i64()).collect();
                (asked.len() != given.len()).then(|| format!("has {} breakpoints for {}", given.len(), asked.len()))
            }
            "threads" => items(&body["threads"]).is_empty().then(|| "has no thread".into()),
            "stackTrace" => self.stack(arguments, items(&body["stackFrames"])),
            "scopes" => {
                let first = items(&body["scopes"]).first();
                if arguments["frameId"] == self.top_frame {
                    self.first_scope = first.map(|scope| scope["variablesReference"].clone()).unwrap_or_default();
                }
                (first.is_none() && self.marker().is_some_and(|it| !it.values.is_empty()))
                    .then(|| "has no scope".into())
            }
            "variables" if arguments["variablesReference"] == self.first_scope => {
                let variables = items(&body["variables"]);
                if variables.is_empty() && self.mark() == Some(Mark::Stop) {
                    Some("has no variable in the first scope".into())
                } else {
                    return variables.iter().find_map(|it| self.value(request, it["name"].as_str()?, &it["value"]));
                }
            }
            "evaluate" => return self.value(request, arguments["expression"].as_str()?, &body["result"]),
            "setVariable" => {
                let value = self.set.insert(arguments["value"].as_str()?.into());
                (!shows(&body["value"], value)).then(|| format!("shows {} for {value}", body["value"]))
            }
            _ => None,
        };
        Some((Sort::Result, request.into(), format!("the response to {request} {}", words?)))
    }

    fn stack(&mut self, arguments: &Value, frames: &[Value]) -> Option<String> {
        if let Some(levels) = arguments["levels"].as_u64().filter(|levels| frames.len() as u64 > *levels) {
            return Some(format!("has {} frames for {levels} levels", frames.len()));
        }
        let function = self.marker().and_then(|marker| marker.function.clone());
        let is_in = |frame: &Value| {
            function.as_ref().map(|function| frame["name"].as_str().is_some_and(|it| it.contains(function)))
        };
        match frames.first() {
            // The function of `deep` calls itself.
            Some(first) if arguments["startFrame"] == 1 => {
                (first["line"].as_i64() == self.line && self.mark() != Some(Mark::Deep) && is_in(first) == Some(true))
                    .then(|| "begins with the top frame, though startFrame is 1".into())
            }
            Some(first) => {
                self.top_frame = first["id"].clone();
                let is_right = first["line"].as_i64() == self.line && is_in(first) != Some(false);
                (!is_right).then(|| {
                    format!(
                        "begins with {} at line {}, which is not where the program stands",
                        first["name"], first["line"]
                    )
                })
            }
            None => function.map(|_| "has no frame".into()),
        }
    }

    /// Of the markers' variables, only those of the first three have one value whenever the program is there.
    fn value(&self, request: &str, name: &str, shown: &Value) -> Option<Wrong> {
        let values =
            &self.marker().filter(|_| matches!(self.mark(), Some(Mark::Stop | Mark::Inside | Mark::Next)))?.values;
        let place = values.iter().position(|(variable, _)| variable == name)?;
        match &self.set {
            None => (!shows(shown, &values[place].1)).then(|| {
                (
                    Sort::Result,
                    request.into(),
                    format!("{request} shows {name} as {shown}, and it is {}", values[place].1),
                )
            }),
            Some(set) if self.mark() == Some(Mark::Stop) && place == 0 && !shows(shown, set) => {
                let culprit =
                    if shows(shown, &values[0].1) { (Sort::Effect, "setVariable") } else { (Sort::Result, request) };
                Some((
                    culprit.0,
                    culprit.1.into(),
                    format!("after setVariable to {set}, {request} shows {name} as {shown}"),
                ))
            }
            Some(_) => None,
        }
    }

    fn go(&mut self, turn: &Turn) -> Option<Wrong> {
        let (request, from) =
            (turn.method.as_str(), self.mark().filter(|mark| *mark != Mark::Stop || !self.has_called));
        self.line = turn.seen.get("line").and_then(Value::as_i64);
        (self.top_frame, self.first_scope) = Default::default();
        self.has_called |= request != START;
        let has_breakpoint =
            |mark: &Mark| self.debuggee.marker(*mark).is_some_and(|it| self.breakpoints.contains(&it.line));
        let place = self.line.map_or("ended".into(), |line| format!("stopped at line {line}"));
        let is_at_breakpoint = self.line.is_some_and(|line| self.breakpoints.contains(&line));
        let (subject, due): (_, &[Mark]) = match (request, from) {
            (START | "continue", _) if self.line.is_some() && !is_at_breakpoint => {
                return Some((
                    Sort::Effect,
                    "setBreakpoints".into(),
                    format!("after {request} the program {place}, which has no breakpoint"),
                ));
            }
            (START, _) if has_breakpoint(&Mark::Stop) && self.line.is_none() => ("setBreakpoints", &[Mark::Stop]),
            // An adapter may stop more than once in the line of a call.
            ("continue", Some(Mark::Stop)) if has_breakpoint(&Mark::Inside) => {
                ("setBreakpoints", &[Mark::Inside, Mark::Stop])
            }
            ("continue", Some(Mark::Stop | Mark::Inside)) if has_breakpoint(&Mark::Next) && self.line.is_none() => {
                ("setBreakpoints", &[Mark::Next])
            }
            ("next", Some(Mark::Stop)) if !is_at_breakpoint => (request, &[Mark::Next]),
            ("stepIn", Some(Mark::Stop)) => (request, &[Mark::Inside]),
            ("stepOut", Some(Mark::Inside)) => (request, &[Mark::Stop, Mark::Next]),
            _ => return None,
        };
        let line = self.debuggee.marker(due[0])?.line;
        // A step into a function may stop at its heading, and a step out at its end.
        let below_inside = self.line.zip(self.debuggee.marker(Mark::Inside)).map(|(at, inside)| at - inside.line);
        if matches!((request, below_inside), ("stepIn", Some(-2..0)) | ("stepOut", Some(2..=3))) {
            return None;
        }
        let words =
            format!("after {request} the program {place}, and should have stopped at line {line}, `{}`", due[0]);
        self.mark().is_none_or(|mark| !due.contains(&mark)).then(|| (Sort::Effect, subject.into(), words))
    }

    fn mark(&self) -> Option<Mark> {
        mark_at(self.debuggee, self.line?)
    }

    fn marker(&self) -> Option<&Marker> {
        self.debuggee.marker(self.mark()?)
    }
}
