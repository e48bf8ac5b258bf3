//! Taking one turn with a live adapter: a request, its response, and the stop that it leads to.

use std::sync::Arc;

use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::Failure;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::json::{self, items};
use debugspec_harness::protocols::dap::{Peer, Request, capability_for};
use debugspec_harness::server::{Debuggee, Mark};
use serde_json::{Value, json};

use crate::dap::bindings::{Bindings, Ids};
use crate::explore::dialogue::{Answer, Dialogue, Turn};
use crate::explore::explorer::Pace;

pub const START: &str = "configurationDone";
pub const STEPS: [&str; 3] = ["next", "stepIn", "stepOut"];
/// All that is ever sent after the opening, whatever a recording holds.
#[rustfmt::skip]
pub const REQUESTS: [&str; 18] = [
    START, "continue", "next", "stepIn", "stepOut", "setBreakpoints", "setExceptionBreakpoints", "setFunctionBreakpoints",
    "threads", "stackTrace", "scopes", "variables", "evaluate", "setVariable", "breakpointLocations", "completions",
    "loadedSources", "stepInTargets",
];
/// The lines that get breakpoints. Each is sure to run.
pub const MARKS: [Mark; 7] = [Mark::Stop, Mark::Inside, Mark::Next, Mark::Deep, Mark::List, Mark::Loop, Mark::Print];
/// Stands for the debuggee's source, whose path is new in each session.
pub const SOURCE: &str = "the debuggee";

pub struct Player<'a> {
    pub dialogue: Dialogue,
    pub peer: Peer,
    pub debuggee: Debuggee,
    /// Where the program stands, if it does.
    pub line: Option<i64>,
    pace: Pace<'a>,
    begun: Option<Request>,
    has_started: bool,
}

impl<'a> Player<'a> {
    pub async fn connect(cx: &Cx, pace: Pace<'a>) -> Outcome<Self> {
        let link = cx.adapter_link().await?;
        let (debuggee, dialogue) = (link.setup()?.debuggee.clone(), Dialogue { opening: 2, ..Dialogue::default() });
        Ok(Self { dialogue, peer: link.connect().await?, debuggee, line: None, pace, begun: None, has_started: false })
    }

    pub fn mark(&self) -> Option<Mark> {
        mark_at(&self.debuggee, self.line?)
    }

    /// A script's arguments for this adapter and its debuggee. A recording is untrusted, so it gets no expression of its own.
    pub fn adapted(&self, script: &Dialogue, turn: &Turn, bindings: &Bindings) -> Option<Value> {
        let mut arguments = turn.params.clone();
        let line = |recorded: &Value| {
            let mark = MARKS.into_iter().find(|mark| script.turns[0].seen.get(&mark.to_string()) == Some(recorded))?;
            Some(json!(self.debuggee.marker(mark)?.line))
        };
        let is_variable = |name: &Value| {
            let mut values = MARKS.into_iter().filter_map(|mark| self.debuggee.marker(mark)).flat_map(|it| &it.values);
            values.any(|(variable, _)| name == variable)
        };
        let thread = arguments.as_object_mut()?.shift_remove("threadId");
        for (key, value) in arguments.as_object_mut()? {
            *value = match key.as_str() {
                "line" => line(value)?,
                "lines" => items(value).iter().map(line).collect::<Option<_>>()?,
                "breakpoints" => {
                    items(value).iter().map(|it| Some(json!({"line": line(&it["line"])?}))).collect::<Option<_>>()?
                }
                "expression" | "name" | "text" if !is_variable(value) => return None,
                "value" => value.as_str()?.parse::<i64>().ok()?.to_string().into(),
                "filterOptions" | "exceptionOptions" => return None,
                _ => continue,
            };
        }
        (bindings.apply(&mut arguments) == Ids::Live).then_some(())?;
        thread.into_iter().for_each(|_| arguments["threadId"] = self.peer.thread.clone());
        Some(arguments)
    }

    /// With no arguments the turn is only counted. It gives the turn as it went, or nothing once the session is over.
    pub async fn take(&mut self, request: &str, arguments: Option<Value>) -> Option<&Turn> {
        if self.dialogue.end.is_some() || (self.has_started && self.line.is_none()) {
            return None;
        }
        let mut turn = Turn::new(None, request, arguments.clone().unwrap_or_default());
        let outcome = if arguments.is_some() && self.is_legal(request) { self.play(&mut turn).await } else { Ok(()) };
        turn.breaches = self.peer.link.watch.findings.take();
        // No editor reads the seq of what it is sent.
        turn.breaches
            .iter_mut()
            .for_each(|breach| breach.is_slight |= breach.rule == debugspec_harness::protocols::dap::rule::SEQ);
        self.dialogue.turns.push(turn);
        self.dialogue.end = outcome.err().map(|stop| match stop {
            Stop::Failed(failure) => *failure,
            other => Failure::new(other.message()),
        });
        self.dialogue.turns.last().filter(|_| self.dialogue.end.is_none())
    }

    fn is_legal(&self, request: &str) -> bool {
        let is_claimed = capability_for(request).is_none_or(|capability| self.peer.claims(capability));
        match (self.dialogue.turns.len(), request) {
            (0, request) => request == "initialize",
            (1, request) => request == "launch",
            (_, START) => !self.has_started,
            // A step from any other line may lead out of the program.
            (_, step) if STEPS.contains(&step) => self.mark().is_some(),
            _ => {
                REQUESTS.contains(&request)
                    && is_claimed
                    && (self.has_started || request.starts_with("set") && request.ends_with("Breakpoints"))
            }
        }
    }

    async fn play(&mut self, turn: &mut Turn) -> Outcome {
        turn.answer = Answer::Pending;
        match (turn.method.as_str(), &self.begun) {
            ("initialize", _) => {
                let markers = MARKS
                    .into_iter()
                    .filter_map(|mark| Some((mark.to_string(), self.debuggee.marker(mark)?.line.into())));
                turn.seen = markers.collect();
                self.peer.initialize().await?;
            }
            ("launch", _) => self.begun = Some(self.peer.begin().await?),
            (START, Some(begun)) => {
                self.has_started = true;
                self.peer.finish_configuration(begun, json!([])).await?;
                turn.answer = Answer::Result(json!({}));
                self.await_stop(turn).await?;
                // The program has started, which is the slow part.
                let mut target = (*self.peer.link.target).clone();
                target.timeout = target.timeout.min(self.pace.reply);
                self.peer.link.target = Arc::new(target);
            }
            _ => return self.request(turn).await,
        }
        turn.answer = Answer::Result(json!({}));
        Ok(())
    }

    async fn request(&mut self, turn: &mut Turn) -> Outcome {
        let mut arguments = turn.params.clone();
        arguments.get_mut("source").into_iter().for_each(|source| *source = self.peer.source());
        let mut response = self.peer.try_call(&turn.method, arguments).await?;
        if !response.success {
            turn.answer = Answer::Refused { code: 0, message: response.reason().into() };
            return Ok(());
        }
        let (mut body, script) = (response.json["body"].take(), &self.peer.stage.place.script);
        json::for_each_string(&mut body, &mut |text| *text = text.replace(script, SOURCE));
        turn.answer = Answer::Result(body);
        if turn.method == "continue" || STEPS.contains(&turn.method.as_str()) {
            self.await_stop(turn).await?;
        }
        Ok(())
    }

    async fn await_stop(&mut self, turn: &mut Turn) -> Outcome {
        self.line = None;
        let Some(stopped) = self.peer.stop_or_end().await? else {
            turn.events.push(("terminated".into(), json!({})));
            return Ok(());
        };
        turn.events.push((stopped.name, stopped.body));
        self.line = self.peer.top_frame().await.map_err(|stop| stop.blaming("stackTrace"))?["line"].as_i64();
        turn.seen.insert("line".into(), self.line.into());
        Ok(())
    }
}

pub fn mark_at(debuggee: &Debuggee, line: i64) -> Option<Mark> {
    MARKS.into_iter().find(|mark| debuggee.marker(*mark).is_some_and(|marker| marker.line == line))
}
