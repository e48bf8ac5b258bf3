//! Setting, moving and clearing breakpoints.

use serde_json::{Value, json};

use super::super::fixtures::{Paused, Ready};
use crate::case::Source::{Client, Schema};
use crate::case::outcome::{Outcome, Stop, ensure, expect};
use crate::case::{Case, advisory, required};
use crate::json::merged;
use crate::protocols::dap::{Link, Peer};
use crate::server::Mark;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "breakpoints_stop_in_turn",
            Schema("SetBreakpointsRequest and ContinueRequest"),
            "The program stops at each breakpoint that it comes to, and continue takes it to the next.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Stop, Mark::Inside, Mark::Next]).await?;
                peer.step_to("continue", Mark::Inside).await?;
                peer.step_to("continue", Mark::Next).await.map(drop)
            },
        ),
        required(
            "breakpoint_stops_each_time",
            Schema("SetBreakpointsRequest"),
            "A breakpoint in a loop stops the program in each round.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Loop]).await?;
                peer.step_to("continue", Mark::Loop).await?;
                peer.step_to("continue", Mark::Loop).await.map(drop)
            },
        ),
        required(
            "breakpoints_answered_in_order",
            Client("VS Code and Helix, which pair the breakpoints of the response with their own by position"),
            "The response has one breakpoint for each in the request, in the same order, with different ids.",
            async |Paused(peer): &mut Paused| {
                let asked = peer.breakpoints_at(&[Mark::Next, Mark::Inside, Mark::Stop])?;
                let set = peer.set_breakpoints(asked.clone()).await?;
                ensure(set.len() == 3, format!("the response has {} breakpoints for 3", set.len()))?;
                for (index, breakpoint) in set.iter().enumerate() {
                    if breakpoint.get("line").is_some() {
                        expect(format!("breakpoints[{index}]"), breakpoint, asked[index].clone())?;
                    }
                    let is_repeat = |id| set[..index].iter().any(|other| other.get("id") == Some(id));
                    ensure(!breakpoint.get("id").is_some_and(is_repeat), "two breakpoints have one id")?;
                }
                Ok(())
            },
        ),
        required(
            "breakpoint_is_verified",
            Client("editors, which grey out a breakpoint until the response or an event verifies it"),
            "A breakpoint that stops the program has been verified, at once or by a breakpoint event with its id.",
            async |Ready(peer): &mut Ready| {
                let breakpoints = peer.breakpoints_at(&[Mark::Stop])?;
                let set = peer.run(breakpoints).await?.into_iter().next().unwrap_or_default();
                peer.stop_at(Mark::Stop).await?;
                let is_verified = |peer: &mut Peer| (latest(peer, &set)["verified"] == true).then_some(());
                peer.wait("a breakpoint event that verifies the breakpoint", is_verified).await
            },
        ),
        required(
            "hit_breakpoint_ids",
            Schema("StoppedEvent"),
            "Where a stop names the breakpoints that were hit, they are the right ones.",
            async |Ready(peer): &mut Ready| {
                let breakpoints = peer.breakpoints_at(&[Mark::Next, Mark::Stop])?;
                let set = peer.run(breakpoints).await?.pop().unwrap_or_default();
                match peer.stop_at(Mark::Stop).await?.body.get("hitBreakpointIds") {
                    Some(hit) if set.get("id").is_some() => expect("hitBreakpointIds", hit, json!([set["id"]])),
                    _ => Err(Stop::unsupported("the adapter does not say which breakpoint was hit")),
                }
            },
        ),
        required(
            "breakpoints_are_replaced",
            Schema("SetBreakpointsRequest"),
            "setBreakpoints replaces all the breakpoints of its source.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Stop, Mark::Inside]).await?;
                let breakpoints = peer.breakpoints_at(&[Mark::Next])?;
                peer.set_breakpoints(breakpoints).await?;
                peer.step_to("continue", Mark::Next).await.map(drop)
            },
        ),
        required(
            "breakpoints_are_cleared",
            Schema("SetBreakpointsRequest"),
            "An empty list clears the breakpoints of a source.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Loop]).await?;
                peer.set_breakpoints(json!([])).await?;
                peer.resume("continue").await?;
                peer.end().await
            },
        ),
        required(
            "breakpoints_of_other_sources",
            Client("VS Code, which sends the breakpoints of every file in the workspace, whatever the program loads"),
            "Breakpoints in a file that the program never loads neither stop it nor clear those of another file.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Stop, Mark::Next]).await?;
                let path = std::path::Path::new(&peer.stage.place.script);
                let other = path.with_file_name("other").with_extension(path.extension().unwrap_or_default());
                let arguments =
                    json!({"source": {"path": other}, "breakpoints": peer.breakpoints_at(&[Mark::Inside])?});
                peer.try_call("setBreakpoints", arguments).await?;
                peer.step_to("continue", Mark::Next).await.map(drop)
            },
        ),
        required(
            "breakpoint_without_code",
            Client("editors, which move a breakpoint to the line that the adapter gives"),
            "A breakpoint on a line with no code is not verified, or stops the program where the adapter says it is.",
            async |Paused(peer): &mut Paused| {
                let breakpoints = peer.breakpoints_at(&[Mark::Blank, Mark::Print])?;
                let set = peer.set_breakpoints(breakpoints).await?.into_iter().next().unwrap_or_default();
                peer.resume("continue").await?;
                peer.stop().await?;
                let (line, breakpoint) = (peer.top_frame().await?["line"].take(), latest(peer, &set));
                let said = breakpoint.get("line").cloned().unwrap_or(peer.marker(Mark::Blank)?.line.into());
                let message =
                    format!("the breakpoint is verified at line {said}, and the program stopped at line {line}");
                ensure(breakpoint["verified"] != true || line == said, message)
            },
        ),
        required(
            "breakpoint_while_running",
            Client("editors, in which a breakpoint can be set at any time"),
            "A breakpoint that is set while the program runs takes effect.",
            async |link: &mut Link| {
                link.marker(Mark::Tick)?;
                let mut peer = link.spinning().await?;
                peer.set_breakpoints(peer.breakpoints_at(&[Mark::Tick])?).await?;
                peer.stop_at(Mark::Tick).await.map(drop)
            },
        ),
        advisory(
            "lines_from_zero",
            Schema("InitializeRequestArguments"),
            "A client that counts lines from 0 is understood, and answered in the same way.",
            async |link: &mut Link| {
                let line = link.marker(Mark::Next)?.line - 1;
                let mut peer = link.connect().await?;
                peer.initialize_with(json!({"linesStartAt1": false})).await?;
                peer.run(json!([{"line": line}])).await?;
                peer.stop().await?;
                let frame = peer.top_frame().await?;
                expect("the top frame", &frame, json!({"line": line}))?;
                peer.expect_values(&frame, &peer.marker(Mark::Next)?, |_, _| true).await
            },
        ),
        required(
            "function_breakpoint",
            Schema("SetFunctionBreakpointsRequest"),
            "A breakpoint on a function stops the program in it.",
            async |Paused(peer): &mut Paused| {
                peer.need("supportsFunctionBreakpoints")?;
                let name = peer.function_at(Mark::Inside)?;
                peer.call("setFunctionBreakpoints", json!({"breakpoints": [{"name": name}]})).await?;
                peer.resume("continue").await?;
                peer.stop().await?;
                super::stack::expect_function(&peer.top_frame().await?, &name)
            },
        ),
        required(
            "breakpoint_locations",
            Schema("BreakpointLocationsRequest"),
            "The places for a breakpoint on a line with code are on that line, and there is one at least.",
            async |Paused(peer): &mut Paused| {
                peer.need("supportsBreakpointLocationsRequest")?;
                let line = peer.marker(Mark::Next)?.line;
                let arguments = json!({"source": peer.source(), "line": line});
                let places = peer.list("breakpointLocations", arguments, "breakpoints").await?;
                ensure(!places.is_empty(), format!("line {line} has no place for a breakpoint"))?;
                places.iter().try_for_each(|place| expect("a location", place, json!({"line": line})))
            },
        ),
    ]
}

/// A breakpoint as the events since its response have left it.
fn latest(peer: &Peer, set: &Value) -> Value {
    let updates = peer.backlog("breakpoint").map(|event| &event.body["breakpoint"]);
    let updates = updates.filter(|update| set.get("id").is_some() && update["id"] == set["id"]);
    updates.fold(set.clone(), |breakpoint, update| merged(breakpoint, update.clone()))
}

impl Peer {
    pub(super) fn function_at(&self, mark: Mark) -> Outcome<String> {
        self.marker(mark)?.function.ok_or_else(|| Stop::unsupported(format!("the `{mark}` marker names no function")))
    }
}
