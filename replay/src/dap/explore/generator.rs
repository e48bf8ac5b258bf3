//! Making an editor's session up: any order of requests that the specification allows.

use debugspec_harness::json::{items, merged};
use debugspec_harness::server::Mark;
use fastrand::Rng;
use serde_json::{Value, json};

use super::player::{MARKS, Player, SOURCE, START, STEPS};
use crate::explore::explorer::Brief;

const MOVES: usize = 24;

struct Generator<'a, 'p> {
    player: &'a mut Player<'p>,
    brief: Brief<'a>,
    dice: Rng,
}

pub async fn generate(player: &mut Player<'_>, brief: Brief<'_>) {
    let mut generator = Generator { player, brief, dice: brief.dice() };
    if generator.start().await.is_none() {
        return;
    }
    // Looking at a stop and changing breakpoints are drawn more often than what ends the stop.
    let often = ["setBreakpoints", "variables", "variables", "evaluate", "stackTrace"].map(String::from);
    let requests: Vec<_> = brief.survey.methods.iter().chain(&often).filter(|it| *it != START).collect();
    for _ in 0..MOVES {
        let request = requests[generator.dice.usize(..requests.len())];
        if generator.player.line.is_some() && !brief.avoided.contains(request) {
            generator.ask(request).await;
        }
    }
}

impl Generator<'_, '_> {
    async fn start(&mut self) -> Option<()> {
        self.send("initialize", json!({})).await?;
        self.send("launch", json!({})).await?;
        for _ in 0..self.dice.usize(..3) {
            let request = self.dice.choice(["setBreakpoints", "setExceptionBreakpoints", "setFunctionBreakpoints"])?;
            self.ask(request).await;
        }
        let breakpoints = self.breakpoints(Some(Mark::Stop));
        self.send("setBreakpoints", breakpoints).await?;
        self.send(START, json!({})).await.map(drop)
    }

    async fn ask(&mut self, request: &str) -> Option<Value> {
        self.brief.survey.methods.contains(request).then_some(())?;
        let thread = json!({"threadId": self.player.peer.thread});
        let marker = self.player.mark().and_then(|mark| self.player.debuggee.marker(mark)).cloned().unwrap_or_default();
        let variables: Vec<_> = marker.values.iter().map(|(name, _)| name).filter(|name| *name != "text").collect();
        let variable = self.dice.choice(variables);
        let arguments = match request {
            "continue" => thread,
            step if STEPS.contains(&step) => {
                self.with(thread, "supportsSteppingGranularity", json!({"granularity": "line"}))
            }
            "setBreakpoints" => self.breakpoints(None),
            "setExceptionBreakpoints" => {
                Some(json!({"filters": []})).filter(|_| self.player.peer.claims("exceptionBreakpointFilters"))?
            }
            "setFunctionBreakpoints" => json!({"breakpoints": []}),
            "stackTrace" => {
                let page = json!({"startFrame": self.dice.u8(..2), "levels": self.dice.u8(1..4)});
                self.with(thread, "supportsDelayedStackTraceLoading", page)
            }
            "scopes" | "stepInTargets" => json!({"frameId": self.frame().await?}),
            "variables" => {
                let scope = self.scope().await?;
                let listed = self.send(request, json!({"variablesReference": scope})).await?;
                let parents =
                    items(&listed["variables"]).iter().filter(|it| it["variablesReference"].as_i64() > Some(0));
                // Adapters also list what is of the language's own, without end.
                let is_marked =
                    |it: &&Value| variable.is_some_and(|name| name.split('.').next() == it["name"].as_str());
                json!({"variablesReference": parents.into_iter().find(is_marked)?["variablesReference"]})
            }
            "evaluate" => {
                let context = self.dice.choice(["watch", "watch", "hover"])?;
                let context = if self.player.peer.claims("supportsEvaluateForHovers") { context } else { "watch" };
                json!({"expression": variable?, "frameId": self.frame().await?, "context": context})
            }
            "setVariable" => {
                let (name, _) = marker.values.first().filter(|_| self.player.mark() == Some(Mark::Stop))?;
                let scope = self.scope().await?;
                let listed = self.send("variables", json!({"variablesReference": scope})).await?;
                items(&listed["variables"]).iter().find(|it| it["name"] == **name)?;
                json!({"variablesReference": scope, "name": name, "value": self.dice.u16(500..600).to_string()})
            }
            "breakpointLocations" => json!({"source": SOURCE, "line": Some(marker.line).filter(|line| *line > 0)?}),
            "completions" => json!({"text": variable?, "column": variable?.len() + 1, "frameId": self.frame().await?}),
            _ => json!({}),
        };
        self.send(request, arguments).await
    }

    /// `arguments`, at times with more that the adapter claims to take.
    fn with(&mut self, arguments: Value, capability: &str, more: Value) -> Value {
        if self.dice.bool() && self.player.peer.claims(capability) { merged(arguments, more) } else { arguments }
    }

    fn breakpoints(&mut self, sure: Option<Mark>) -> Value {
        let marks = MARKS.into_iter().filter(|mark| self.dice.bool() || Some(*mark) == sure);
        let mut lines: Vec<_> = marks.filter_map(|mark| Some(self.player.debuggee.marker(mark)?.line)).collect();
        self.dice.shuffle(&mut lines);
        let arguments =
            json!({"source": SOURCE, "breakpoints": lines.iter().map(|line| json!({"line": line})).collect::<Value>()});
        if self.dice.bool() { merged(arguments, json!({"lines": lines, "sourceModified": false})) } else { arguments }
    }

    async fn frame(&mut self) -> Option<Value> {
        let stack = self.send("stackTrace", json!({"threadId": self.player.peer.thread})).await?;
        stack.pointer("/stackFrames/0/id").cloned()
    }

    async fn scope(&mut self) -> Option<Value> {
        let frame = self.frame().await?;
        self.send("scopes", json!({"frameId": frame}))
            .await?
            .pointer("/scopes/0/variablesReference")
            .filter(|it| **it != 0)
            .cloned()
    }

    async fn send(&mut self, request: &str, arguments: Value) -> Option<Value> {
        self.player.take(request, Some(arguments)).await?.result().cloned()
    }
}
