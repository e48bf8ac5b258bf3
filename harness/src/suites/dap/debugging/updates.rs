//! What the responses and events of a session say of a breakpoint over time.

use serde_json::{Value, json};

use super::super::fixtures::{Paused, Ready};
use crate::case::Source::{Client, Schema};
use crate::case::failure::Awaited;
use crate::case::outcome::{Outcome, Stop, ensure, expect};
use crate::case::{Case, advisory, required};
use crate::protocols::dap::Peer;
use crate::server::Mark;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "breakpoint_is_verified",
            Schema("Breakpoint.verified and BreakpointEvent"),
            "A breakpoint that stops the program has been verified, by its response or by a later event with its id.",
            async |Paused(peer): &mut Paused| await_verified(peer, 0).await,
        ),
        required(
            "breakpoint_stays_as_it_is",
            Schema("BreakpointEvent"),
            "As breakpoints are hit and set again, no response or event takes away the line, file or verification of one that works.",
            async |Ready(peer): &mut Ready| {
                let marks = [Mark::Stop, Mark::Next, Mark::Print];
                peer.run_to(&marks[..2]).await?;
                expect_in_place(peer, &marks[..2]).await?;
                peer.set_breakpoints(peer.breakpoints_at(&marks)?).await?;
                peer.step_to("continue", Mark::Next).await?;
                peer.step_to("continue", Mark::Print).await?;
                expect_in_place(peer, &marks).await
            },
        ),
        advisory(
            "breakpoint_events_have_known_ids",
            Schema("BreakpointEvent"),
            "An event does not call a breakpoint that the client has set new, and one that changes it has its id.",
            async |Paused(peer): &mut Paused| {
                peer.linger().await;
                let (set, line) = (peer.breakpoint(0), peer.marker(Mark::Stop)?.line);
                let session = peer.backlog("breakpoint").map(|event| event.session).max();
                let events = peer.backlog("breakpoint").filter(|event| Some(event.session) == session);
                for event in events.map(|event| &event.body).filter(|body| body["breakpoint"]["line"] == line) {
                    let id = &event["breakpoint"]["id"];
                    let message =
                        format!("an event ({}) has the id {id}, and the response {}", event["reason"], set["id"]);
                    ensure(!id.is_null() && *id == set["id"], message)?;
                    ensure(event["reason"] != "new", "an event calls it new, so an editor shows it twice")?;
                }
                Ok(())
            },
        ),
        required(
            "hit_breakpoint_ids",
            Schema("StoppedEvent"),
            "Where a stop names the breakpoints that were hit, they are the right ones, by the ids of the last response.",
            async |Ready(peer): &mut Ready| {
                peer.run(peer.breakpoints_at(&[Mark::Next, Mark::Stop])?).await?;
                let stopped = peer.stop_at(Mark::Stop).await?;
                expect_hit(&stopped.body, &peer.breakpoint(1))?;
                peer.set_breakpoints(peer.breakpoints_at(&[Mark::Stop, Mark::Next])?).await?;
                let stopped = peer.step_to("continue", Mark::Next).await?;
                expect_hit(&stopped.body, &peer.breakpoint(1))
            },
        ),
        required(
            "breakpoint_without_code",
            Client("editors, which move a breakpoint to the line that the adapter gives"),
            "A breakpoint on a line with no code is not verified, or stops the program where the adapter says it is.",
            async |Paused(peer): &mut Paused| {
                peer.set_breakpoints(peer.breakpoints_at(&[Mark::Blank, Mark::Print])?).await?;
                let (line, breakpoint) = (peer.line_after("continue").await?, peer.breakpoint(0));
                let said = breakpoint.get("line").cloned().unwrap_or(peer.marker(Mark::Blank)?.line.into());
                let message =
                    format!("the breakpoint is verified at line {said}, and the program stopped at line {line}");
                ensure(breakpoint["verified"] != true || said == line, message)
            },
        ),
    ]
}

async fn await_verified(peer: &mut Peer, index: usize) -> Outcome {
    let awaited = Awaited::event("breakpoint").in_words("a breakpoint event that verifies the breakpoint");
    peer.wait(awaited, |peer| (peer.breakpoint(index)["verified"] == true).then_some(())).await
}

async fn expect_in_place(peer: &mut Peer, marks: &[Mark]) -> Outcome {
    peer.linger().await;
    for (index, &mark) in marks.iter().enumerate() {
        await_verified(peer, index).await?;
        let (known, what) = (peer.breakpoint(index), format!("the breakpoint at `{mark}`"));
        if !known["line"].is_null() {
            expect(&what, &known, json!({"line": peer.marker(mark)?.line}))?;
        }
        if known["source"]["path"].is_string() && known["source"]["sourceReference"].as_i64().unwrap_or(0) == 0 {
            expect(&what, &known, json!({"source": {"path": peer.stage.place.script}}))?;
        }
    }
    Ok(())
}

fn expect_hit(stopped: &Value, breakpoint: &Value) -> Outcome {
    match (stopped.get("hitBreakpointIds"), breakpoint.get("id")) {
        (Some(hit), Some(id)) => expect("hitBreakpointIds", hit, json!([id])),
        _ => Err(Stop::unsupported("the adapter does not say which breakpoint was hit")),
    }
}
