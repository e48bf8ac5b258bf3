//! The fixture of this suite: a session with the debugger on, and a program to run in it.

use tokio::time::Instant;

use crate::case::context::Cx;
use crate::case::{Fixture, acts_as_peer};
use crate::protocols::cdp::Refusal;
pub(super) use crate::suites::cdp::program::Snippet;
pub(super) use crate::suites::cdp::steps::*;

pub(super) const PAUSED: &str = "Debugger.paused";
pub(super) const PARSED: &str = "Debugger.scriptParsed";

/// Gives 7 for an input of 2.
pub(super) const CHECKOUT: &str = "
    function price(item, quantity) {
        let amount = item.cost * quantity;
        amount += 0;
        return amount;
    }
    const order = {cost: 3};
    let subtotal = price(order, input);

    // The fee is fixed.
    let total = subtotal + 1;
    return total;";

/// How often an engine may stop on one line before a step has to leave it.
pub(super) const STOPS_PER_LINE: usize = 6;

/// Starts with [`CHECKOUT`] loaded.
pub(super) struct Debuggee {
    peer: Peer,
    pub program: Snippet,
    running: Option<Command>,
}
acts_as_peer!(Debuggee => peer);

impl Fixture for Debuggee {
    async fn open(cx: &Cx) -> Outcome<Self> {
        Self::on(cx.link().await?.script().await?).await?.able_to_pause().await
    }
}

impl Debuggee {
    pub async fn on(mut peer: Peer) -> Outcome<Self> {
        peer.enable("Debugger").await?;
        let mut debuggee = Self { peer, program: Snippet::new(CHECKOUT), running: None };
        debuggee.bring().await?;
        Ok(debuggee)
    }

    /// Why the server will not pause, if it has the methods for that and refuses them.
    pub async fn refusal_to_pause(&mut self) -> Outcome<Option<Refusal>> {
        let nowhere = json!({"url": unique_url(), "lineNumber": 987_654});
        let refusal = self.try_call("Debugger.setBreakpointByUrl", nowhere).await?.err();
        let Some(refusal) = refusal.filter(|refusal| !refusal.is_not_found()) else { return Ok(None) };
        if self.try_call("Debugger.setPauseOnExceptions", json!({"state": "uncaught"})).await?.is_err() {
            return Ok(Some(refusal));
        }
        self.call("Debugger.setPauseOnExceptions", json!({"state": "none"})).await.map(|_| None)
    }

    /// One case reports a server that refuses to pause, in place of all that need a pause.
    pub async fn able_to_pause(mut self) -> Outcome<Self> {
        match self.refusal_to_pause().await? {
            Some(_) => {
                Err(Stop::unsupported("the server refuses to pause, as cdp::debugger::pausing_is_not_refused reports"))
            }
            None => Ok(self),
        }
    }

    /// Replaces the program, and gives the parameters of its `scriptParsed`.
    pub async fn load(&mut self, body: &str) -> Outcome<Value> {
        self.program = Snippet::new(body);
        self.bring().await
    }

    /// Evaluates the text of the program.
    pub async fn bring(&mut self) -> Outcome<Value> {
        self.peer.remote(&self.program.text).await?;
        let parsed = self.peer.script_parsed(&self.program.url).await?.params;
        self.program.id = parsed["scriptId"].clone();
        Ok(parsed)
    }

    /// Sets a breakpoint by URL on the line of `fragment`, and gives the result.
    pub async fn break_at(&mut self, fragment: &str, options: Value) -> Outcome<Value> {
        let place = json!({"url": self.program.url, "lineNumber": self.program.line(fragment)});
        self.call("Debugger.setBreakpointByUrl", merged(place, options)).await
    }

    /// Calls the program with 2, without waiting for it.
    ///
    /// It runs from a timer where there are timers: pausing inside a command is a requirement of its own.
    pub async fn run(&mut self) -> Outcome {
        let call =
            format!("() => {{ try {{ resolve({}(2)); }} catch (error) {{ reject(error); }} }}", self.program.name);
        let expression = format!("new Promise((resolve, reject) => (globalThis.setTimeout ?? (now => now()))({call}))");
        self.run_in_command(json!({"expression": expression, "awaitPromise": true})).await
    }

    /// Like [`Self::run`], directly in `Runtime.evaluate`.
    pub async fn run_in_command(&mut self, options: Value) -> Outcome {
        let call = json!({"expression": format!("{}(2)", self.program.name)});
        self.running = Some(self.start("Runtime.evaluate", merged(call, options)).await?);
        Ok(())
    }

    /// Runs the program to a new breakpoint.
    pub async fn run_to(&mut self, fragment: &str) -> Outcome<Value> {
        self.break_at(fragment, json!({})).await?;
        self.run().await?;
        self.pause_at(fragment).await
    }

    /// Loads a program and runs it to its `debugger` statement.
    pub async fn run_to_statement(&mut self, body: &str) -> Outcome<Value> {
        self.load(body).await?;
        self.run().await?;
        self.pause_at("debugger").await
    }

    pub async fn pause(&mut self) -> Outcome<Event> {
        self.pause_or_end().await?.map_err(|_| Stop::failed("the program ran to its end without pausing"))
    }

    /// The parameters of the next pause, which has to be on the line of `fragment`.
    pub async fn pause_at(&mut self, fragment: &str) -> Outcome<Value> {
        let pause = self.pause().await.map_err(|stop| stop.at(format!("waiting at `{fragment}`")))?.params;
        self.expect_at(&pause, fragment)?;
        Ok(pause)
    }

    pub fn expect_at(&self, pause: &Value, fragment: &str) -> Outcome {
        expect(format!("the pause at `{fragment}`"), &top(pause)["location"], self.program.location(fragment))
    }

    /// Repeats a step until it has left the line of `from`, and gives that pause.
    pub async fn step(&mut self, method: &str, from: &Value) -> Outcome<Value> {
        let line = |pause: &Value| ["scriptId", "lineNumber"].map(|key| top(pause)["location"][key].clone());
        for _ in 0..STOPS_PER_LINE {
            self.call(method, json!({})).await?;
            let pause = self.pause().await.map_err(|stop| stop.at(format!("after {method}")))?.params;
            if line(&pause) != line(from) {
                return Ok(pause);
            }
        }
        Err(Stop::failed(format!("{method} was sent {STOPS_PER_LINE} times and did not leave the line")))
    }

    pub async fn resume(&mut self) -> Outcome {
        self.call("Debugger.resume", json!({})).await.map(drop)
    }

    /// Resumes, and requires the program to give `value` with no further pause.
    pub async fn finish(&mut self, value: impl Into<Value>) -> Outcome {
        self.resume().await?;
        self.expect_end(value).await
    }

    pub async fn expect_end(&mut self, value: impl Into<Value>) -> Outcome {
        let evaluation = self.end().await?;
        expect("the program's result", &completed("the program", evaluation)?["value"], value.into())
    }

    /// The result of the run, which has to come with no further pause.
    pub async fn end(&mut self) -> Outcome<Value> {
        match self.pause_or_end().await? {
            Ok(pause) => {
                let line = top(&pause.params)["location"]["lineNumber"].as_u64().unwrap_or_default();
                let code = self.program.text.lines().nth(line as usize).unwrap_or_default().trim();
                Err(Stop::failed(format!("the program paused at `{code}`, and should have run on")))
            }
            Err(reply) => reply.result.map_err(|refusal| Stop::failed(format!("the run was refused with {refusal}"))),
        }
    }

    /// The whole result of an evaluation on a frame.
    pub async fn evaluate_on(&mut self, frame: &Value, expression: &str) -> Outcome<Value> {
        let params = json!({"callFrameId": frame["callFrameId"], "expression": expression, "returnByValue": true});
        self.call("Debugger.evaluateOnCallFrame", params).await
    }

    pub async fn expect_on(&mut self, frame: &Value, expression: &str, expected: Value) -> Outcome {
        let result = completed(expression, self.evaluate_on(frame, expression).await?)?;
        expect(format!("`{expression}` in {}", frame["functionName"]), &result["value"], expected)
    }

    pub async fn pause_or_end(&mut self) -> Outcome<Result<Event, Reply>> {
        let running = self.running.clone().expect("a case runs its program before it waits for it");
        let deadline = self.link.deadline();
        loop {
            match self.event_or_reply(PAUSED, &running).await? {
                Ok(pause) if self.is_foreign(&pause.params) && Instant::now() < deadline => self.resume().await?,
                next => return Ok(next),
            }
        }
    }

    /// Whether the server's own program has paused, as it may on its first line or on an exception of its own.
    fn is_foreign(&self, pause: &Value) -> bool {
        let is_theirs = |url: &str| !url.is_empty() && !url.starts_with(OWN_SCRIPTS);
        let frames = items(&pause["callFrames"]);
        !frames.is_empty()
            && frames.iter().map(|frame| &frame["location"]["scriptId"]).all(|id| {
                self.has_seen(PARSED, |script| {
                    script["scriptId"] == *id && script["url"].as_str().is_some_and(is_theirs)
                })
            })
    }
}

impl Peer {
    pub(super) async fn script_parsed(&mut self, url: &str) -> Outcome<Event> {
        let parsed = self.event_where(PARSED, |script| script["url"] == url).await;
        parsed.map_err(|stop| stop.at("for a script with a sourceURL comment"))
    }
}

/// The innermost frame of a pause.
pub(super) fn top(pause: &Value) -> &Value {
    &pause["callFrames"][0]
}
