//! Starting a program and moving it along, in the order that editors do.

use serde_json::{Value, json};

use tokio::time::Instant;

use super::{Event, Peer, Request, is_claimed};
use crate::case::failure::Awaited;
use crate::case::outcome::{Outcome, Stop, ensure};
use crate::json::merged;
use crate::server::{self, GRACE, Mark, Marker};
use crate::wire::channel::End;

impl Peer {
    /// An `initialize` request, not yet sent.
    pub fn greeting(&mut self) -> Request {
        let arguments = json!({
            "clientID": "debugspec", "clientName": "debugspec", "adapterID": self.link.target.name, "locale": "en",
            "pathFormat": "path", "linesStartAt1": true, "columnsStartAt1": true, "supportsVariableType": true,
            "supportsVariablePaging": true, "supportsMemoryReferences": true, "supportsStartDebuggingRequest": true,
            "supportsRunInTerminalRequest": self.link.target.is_launched(),
        });
        self.request("initialize", arguments)
    }

    pub async fn initialize(&mut self) -> Outcome {
        self.initialize_with(json!({})).await
    }

    /// `changes` go over the usual arguments.
    pub async fn initialize_with(&mut self, changes: Value) -> Outcome {
        let mut request = self.greeting();
        request.arguments = request.arguments.map(|arguments| merged(arguments, changes));
        self.submit(&request).await?;
        self.body(&request).await.map(drop)
    }

    pub fn claims(&self, capability: &str) -> bool {
        is_claimed(&self.capabilities[capability])
    }

    /// Makes the case unsupported unless the adapter claims this.
    pub fn need(&self, capability: &str) -> Outcome {
        match (self.claims(capability), self.link.claims.contains(capability)) {
            (true, _) => Ok(()),
            (false, true) => {
                Err(Stop::failed(format!("the adapter does not claim {capability}, but the manifest does")))
            }
            (false, false) => Err(Stop::unsupported(format!("the adapter does not claim {capability}"))),
        }
    }

    pub fn marker(&self, mark: Mark) -> Outcome<Marker> {
        self.link.marker(mark).cloned()
    }

    /// The debuggee, as a request names it.
    pub fn source(&self) -> Value {
        let path = &self.stage.place.script;
        json!({"name": path.rsplit('/').next(), "path": path})
    }

    /// Sends `launch` or `attach`, whose response may not come before the configuration is done.
    pub async fn begin(&mut self) -> Outcome<Request> {
        let setup = self.link.setup()?;
        let begun = self.start(setup.request, self.stage.arguments(setup)).await?;
        self.await_initialized(&begun).await?;
        Ok(begun)
    }

    pub async fn await_initialized(&mut self, begun: &Request) -> Outcome {
        let is_ready = |peer: &mut Self| {
            if peer.is_refused(begun) { Some(false) } else { peer.seen.contains("initialized").then_some(true) }
        };
        if self.wait(Awaited::event("initialized"), is_ready).await? {
            Ok(())
        } else {
            self.body(begun).await.map(drop)
        }
    }

    /// Lets the program start, with the exception filters given.
    pub async fn finish_configuration(&mut self, begun: &Request, filters: Value) -> Outcome {
        let has_done = self.claims("supportsConfigurationDoneRequest");
        if !has_done || self.claims("exceptionBreakpointFilters") {
            self.call("setExceptionBreakpoints", json!({"filters": filters})).await?;
        }
        let done = if has_done { Some(self.start("configurationDone", Value::Null).await?) } else { None };
        // If the program cannot start, this is the response that says why.
        self.body(begun).await?;
        match done {
            Some(done) => self.body(&done).await.map(drop),
            None => Ok(()),
        }
    }

    /// Starts the program of an initialized session with these breakpoints.
    pub async fn run(&mut self, breakpoints: Value) -> Outcome {
        let begun = self.begin().await?;
        self.set_breakpoints(breakpoints).await?;
        self.finish_configuration(&begun, json!([])).await
    }

    /// Starts the program of an initialized session, and stops it at the first of these lines.
    pub async fn run_to(&mut self, marks: &[Mark]) -> Outcome<Event> {
        let stopped = async {
            self.run(self.breakpoints_at(marks)?).await?;
            self.stop_at(marks[0]).await
        };
        match stopped.await {
            Err(stop @ Stop::Failed(_)) if !self.seen.contains("stopped") && self.has_host_printed() => {
                Err(stop.adding("\nThe program ran on to its `print` marker. It has to wait for its debugger."))
            }
            stopped => stopped,
        }
    }

    pub fn breakpoints_at(&self, marks: &[Mark]) -> Outcome<Value> {
        marks.iter().map(|&mark| Ok(json!({"line": self.marker(mark)?.line}))).collect()
    }

    pub async fn set_breakpoints(&mut self, breakpoints: Value) -> Outcome<Vec<Value>> {
        self.list("setBreakpoints", json!({"source": self.source(), "breakpoints": breakpoints}), "breakpoints").await
    }

    /// The next stop, or nothing if the program ends first.
    pub async fn stop_or_end(&mut self) -> Outcome<Option<Event>> {
        self.stop_unless(Awaited::event("stopped").in_words("a stopped or terminated event"), &["terminated"]).await
    }

    /// The next stop, or nothing if one of `ends` comes first. A stop that only marks the start is resumed.
    pub async fn stop_unless(&mut self, awaited: Awaited, ends: &[&str]) -> Outcome<Option<Event>> {
        let names = [&["stopped"], ends].concat();
        loop {
            let event = match self.try_wait_for(&awaited, |peer| peer.take_event(&names)).await {
                Ok(event) if event.name == "stopped" => event,
                Ok(_) => return Ok(None),
                Err(End::Dropped) if self.has_host_run_on().await => return Ok(None),
                Err(end) => return Err(self.failure(awaited, &end).await),
            };
            let is_first = self.thread.is_null();
            self.focus = event.session;
            self.thread = self.thread_of(&event).await?;
            if !is_first || !self.is_at_entry(&event).await? {
                return Ok(Some(event));
            }
            self.resume("continue").await?;
        }
    }

    pub async fn stop(&mut self) -> Outcome<Event> {
        self.stop_or_end().await?.ok_or_else(|| Stop::failed("the program ended, and should have stopped"))
    }

    pub async fn stop_at(&mut self, mark: Mark) -> Outcome<Event> {
        let line = self.marker(mark)?.line;
        let stopped = self.stop().await.map_err(|stop| stop.at(format!("on the way to line {line}, `{mark}`")))?;
        let at = self.top_frame().await?["line"].take();
        ensure(at == line, format!("the program stopped at line {at}, not at line {line}, `{mark}`"))?;
        Ok(stopped)
    }

    /// Requires the program to end with no further stop.
    pub async fn end(&mut self) -> Outcome {
        let awaited = Awaited::event("terminated").in_words("the end of the program");
        let Some(stopped) = self.stop_unless(awaited, &["exited", "terminated"]).await? else { return Ok(()) };
        let line = self.top_frame().await?["line"].take();
        Err(Stop::failed(format!(
            "the program stopped at line {line} ({}), and should have ended",
            stopped.body["reason"]
        )))
    }

    /// Lets the program go, and requires it to end. An adapter inside it may be gone before it has answered.
    pub async fn run_to_end(&mut self) -> Outcome {
        let request = self.start("continue", json!({"threadId": self.thread})).await?;
        match self.end().await {
            Err(_) if self.is_refused(&request) => self.body(&request).await.map(drop),
            ended => ended,
        }
    }

    /// Whether a program that was attached to has printed what its `print` marker says.
    pub fn has_host_printed(&self) -> bool {
        let is_attached = self.link.setup().is_ok_and(|setup| setup.request == "attach");
        is_attached && self.link.marker(Mark::Print).is_ok_and(|marker| self.stage.has_printed(marker))
    }

    /// Sends `continue`, a step or `pause` for the thread of the last stop.
    pub async fn resume(&mut self, command: &str) -> Outcome {
        self.call(command, json!({"threadId": self.thread})).await.map(drop)
    }

    pub async fn step_to(&mut self, command: &str, mark: Mark) -> Outcome<Event> {
        self.marker(mark)?;
        self.resume(command).await?;
        self.stop_at(mark).await.map_err(|stop| stop.at(format!("after {command}")))
    }

    /// An adapter that is part of its program hangs up when that ends.
    async fn has_host_run_on(&self) -> bool {
        let is_attached = self.link.setup().is_ok_and(|setup| setup.request == "attach");
        is_attached && server::poll(Instant::now() + GRACE, || self.has_host_printed().then_some(())).await.is_some()
    }

    /// A program that has waited for its debugger may be reported as paused, though nobody asked for that.
    async fn is_at_entry(&mut self, stopped: &Event) -> Outcome<bool> {
        let reason = stopped.body["reason"].as_str().unwrap_or_default();
        if reason != "pause" || self.link.setup()?.request != "attach" || self.connection().breakpoints.is_empty() {
            return Ok(matches!(reason, "entry" | "attach"));
        }
        let line = self.top_frame().await?["line"].take();
        Ok(self.link.setup()?.debuggee.markers().values().all(|marker| line != marker.line))
    }

    /// A stop need not name a thread if all have stopped.
    async fn thread_of(&mut self, stopped: &Event) -> Outcome<Value> {
        if let Some(thread) = stopped.body.get("threadId") {
            return Ok(thread.clone());
        }
        ensure(
            stopped.body["allThreadsStopped"] == true,
            "the stopped event has neither threadId nor allThreadsStopped",
        )?;
        let threads = self.list("threads", Value::Null, "threads").await?;
        threads.first().map(|thread| thread["id"].clone()).ok_or_else(|| Stop::failed("the program has no thread"))
    }
}
