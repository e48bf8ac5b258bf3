//! What the editor has to be shown, in a recording that says what its own debuggee's lines were.
//!
//! These are the checks of `handshakes/clients/shared/editor.mjs`, so a replay fails where the live scenario would.

use debugspec_handshakes::Debuggee;
use debugspec_harness::case::outcome::{Outcome, ensure};
use debugspec_harness::json;
use debugspec_harness::protocols::dap::inspection::{expect_shown, shows};
use debugspec_harness::protocols::dap::{Peer, Request};
use debugspec_harness::server::Mark;
use serde_json::Value;

pub struct Expectations<'a> {
    debuggee: &'a Debuggee,
    /// The request that last set the program going.
    pub resumed_by: String,
    /// The live frames of this stop whose variables are still to be seen, by their ids.
    unseen: Vec<(Value, Mark)>,
    last_line: Value,
}

impl<'a> Expectations<'a> {
    pub fn new(debuggee: &'a Debuggee) -> Self {
        Self { debuggee, resumed_by: "configurationDone".into(), unseen: Vec::new(), last_line: Value::Null }
    }

    /// Holds the live body of a response, within the stop that its request was about, to the recorded one.
    pub async fn check(&mut self, peer: &mut Peer, request: &Request, recorded: &Value, live: &Value) -> Outcome {
        let arguments = request.arguments.as_ref().unwrap_or(&Value::Null);
        match request.command.as_str() {
            "stackTrace" if arguments["threadId"] == peer.thread => self.frames(peer, recorded, live),
            "scopes" => {
                let frame = self.unseen.iter().position(|(id, _)| *id == arguments["frameId"]);
                let Some((_, mark)) = frame.map(|frame| self.unseen.swap_remove(frame)) else { return Ok(()) };
                let (name, value) = peer.marker(mark)?.values.swap_remove(0);
                let found = peer.find(json::items(&live["scopes"]).into(), &name).await;
                found
                    .and_then(|(variable, _)| expect_shown(&name, &variable["value"], &value))
                    .map_err(|it| it.blaming("variables"))
            }
            // The console of some adapters takes their own commands.
            "evaluate" if arguments["context"] != "repl" => {
                let recorded_value = self.debuggee.markers.get(&Mark::Stop).and_then(|stop| stop.values.first());
                if !recorded_value.is_some_and(|(_, value)| shows(&recorded["result"], value)) {
                    return Ok(());
                }
                let (name, value) = peer.marker(Mark::Stop)?.values.swap_remove(0);
                expect_shown(&name, &live["result"], &value).map_err(|stop| stop.blaming("evaluate"))
            }
            _ => Ok(()),
        }
    }

    /// The program has stopped anew.
    pub fn forget_frames(&mut self) {
        self.unseen.clear();
    }

    fn frames(&mut self, peer: &Peer, recorded: &Value, live: &Value) -> Outcome {
        // Where these stop depends on the language and on the adapter.
        if matches!(self.resumed_by.as_str(), "stepIn" | "stepOut" | "pause") {
            return Ok(());
        }
        for (place, frame) in json::items(&recorded["stackFrames"]).iter().enumerate().take(2) {
            let is_checked = |mark: &Mark| !matches!(mark, Mark::Throw | Mark::Spin | Mark::Tick);
            let Some(mark) = self.debuggee.mark_at(&frame["line"]).filter(is_checked) else { continue };
            let (line, shown) = (peer.marker(mark)?.line, &live["stackFrames"][place]);
            let message =
                format!("after {}, the frame at `{mark}` has the line {}, not {line}", self.resumed_by, shown["line"]);
            let at_fault = if self.last_line.is_null() { "setBreakpoints" } else { &self.resumed_by };
            ensure(shown["line"] == line, message).map_err(|stop| stop.blaming(at_fault))?;
            let source = &shown["source"];
            let has_file = source["path"] == peer.stage.place.script || source["sourceReference"].as_i64() > Some(0);
            let message = format!("the frame at `{mark}` has the path {}, which is not the program's", source["path"]);
            ensure(has_file, message).map_err(|stop| stop.blaming("stackTrace"))?;
            self.last_line = line.into();
            let has_local =
                matches!(mark, Mark::Stop | Mark::Next | Mark::Loop) && !peer.marker(mark)?.values.is_empty();
            self.unseen.extend(has_local.then(|| (shown["id"].clone(), mark)));
        }
        Ok(())
    }
}
