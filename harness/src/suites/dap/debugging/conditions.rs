//! Breakpoints that do not always stop.

use serde_json::{Value, json};

use super::super::fixtures::{Paused, Ready};
use crate::case::Source::Schema;
use crate::case::outcome::{Outcome, Stop, ensure};
use crate::case::{Case, required};
use crate::protocols::dap::{Link, Peer};
use crate::server::Mark;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "condition",
            Schema("SourceBreakpoint.condition"),
            "A breakpoint with a condition stops the program only where that holds.",
            async |Ready(peer): &mut Ready| {
                peer.need("supportsConditionalBreakpoints")?;
                peer.run(json!([conditional(peer)?])).await?;
                stop_in_the_round(peer).await?;
                peer.run_to_end().await
            },
        ),
        required(
            "condition_is_replaced",
            Schema("SetBreakpointsRequest"),
            "A breakpoint that is set again has the condition of the later request, or none.",
            async |Ready(peer): &mut Ready| {
                peer.need("supportsConditionalBreakpoints")?;
                peer.run_to(&[Mark::Stop, Mark::Loop]).await?;
                peer.set_breakpoints(json!([conditional(peer)?])).await?;
                peer.resume("continue").await?;
                stop_in_the_round(peer).await?;
                peer.set_breakpoints(peer.breakpoints_at(&[Mark::Loop])?).await?;
                peer.step_to("continue", Mark::Loop).await.map(drop)
            },
        ),
        required(
            "broken_condition",
            Schema("SetBreakpointsResponse"),
            "A condition that cannot be evaluated does not keep the other breakpoints from working.",
            async |Paused(peer): &mut Paused| {
                peer.need("supportsConditionalBreakpoints")?;
                let (next, print) = (peer.marker(Mark::Next)?.line, peer.marker(Mark::Print)?.line);
                let set = peer.set_breakpoints(json!([{"line": next, "condition": "1 +* ("}, {"line": print}])).await?;
                ensure(set.len() == 2, format!("the response has {} breakpoints for 2", set.len()))?;
                // Whether that one stops the program is the adapter's choice.
                if peer.line_after("continue").await? == print {
                    return Ok(());
                }
                peer.step_to("continue", Mark::Print).await.map(drop)
            },
        ),
        required(
            "hit_condition",
            Schema("SourceBreakpoint.hitCondition"),
            "A hit condition in one of the usual spellings, such as `3` or `>= 3`, lets the first hit pass.",
            async |link: &mut Link| {
                link.setup()?;
                link.initialized().await?.need("supportsHitConditionalBreakpoints")?;
                let (first, mut is_any_verified) = (counter_at_stop(link, json!({})).await?.0, false);
                for spelling in ["3", ">= 3", "== 3", "% 3"] {
                    let (counter, is_verified) = counter_at_stop(link, json!({"hitCondition": spelling})).await?;
                    if counter.is_some() && counter != first {
                        return Ok(());
                    }
                    is_any_verified |= is_verified;
                }
                Err(match is_any_verified {
                    true => Stop::failed("with each spelling, the program stopped at the first hit or at none"),
                    false => Stop::unsupported("the adapter verifies none of the usual spellings"),
                })
            },
        ),
        required(
            "log_point",
            Schema("SourceBreakpoint.logMessage"),
            "A breakpoint with a message logs it, with its expressions filled in, and does not stop.",
            async |Ready(peer): &mut Ready| {
                peer.need("supportsLogPoints")?;
                log_rounds(peer, json!({"line": peer.marker(Mark::Loop)?.line})).await.map(drop)
            },
        ),
        required(
            "log_point_with_condition",
            Schema("SourceBreakpoint.logMessage"),
            "A breakpoint with a message and a condition logs only where that holds, and does not stop.",
            async |Ready(peer): &mut Ready| {
                peer.need("supportsLogPoints")?;
                peer.need("supportsConditionalBreakpoints")?;
                let count = log_rounds(peer, conditional(peer)?).await?;
                ensure(count == 1, format!("the message was logged {count} times, and the condition holds once"))
            },
        ),
        required(
            "log_point_becomes_breakpoint",
            Schema("SetBreakpointsRequest"),
            "A log point that is set again with no message stops the program.",
            async |Paused(peer): &mut Paused| {
                peer.need("supportsLogPoints")?;
                let line = peer.marker(Mark::Loop)?.line;
                peer.set_breakpoints(json!([{"line": line, "logMessage": "passing"}])).await?;
                peer.set_breakpoints(json!([{"line": line}])).await?;
                peer.step_to("continue", Mark::Loop).await.map(drop)
            },
        ),
    ]
}

fn conditional(peer: &Peer) -> Outcome<Value> {
    let marker = peer.marker(Mark::Loop)?;
    Ok(json!({"line": marker.line, "condition": marker.condition()}))
}

/// In the round of the loop that its marker names.
async fn stop_in_the_round(peer: &mut Peer) -> Outcome {
    peer.stop_at(Mark::Loop).await?;
    let (frame, (name, value)) = (peer.top_frame().await?, peer.first_value(Mark::Loop)?);
    peer.expect_variable(&frame, (&name, &value)).await
}

/// The loop's counter at the first stop, if that is in the loop, and whether the breakpoint is verified.
async fn counter_at_stop(link: &Link, mut breakpoint: Value) -> Outcome<(Option<Value>, bool)> {
    let (mut peer, line) = (link.initialized().await?, link.marker(Mark::Loop)?.line);
    breakpoint["line"] = line.into();
    peer.run_to(&[Mark::Stop]).await?;
    let set = peer.set_breakpoints(json!([breakpoint, {"line": peer.marker(Mark::Print)?.line}])).await?;
    let is_verified = set.first().is_some_and(|set| set["verified"] == true);
    if peer.line_after("continue").await? != line {
        return Ok((None, is_verified));
    }
    let (frame, (name, _)) = (peer.top_frame().await?, peer.first_value(Mark::Loop)?);
    Ok((Some(peer.variable(&frame, &name).await?.0["value"].take()), is_verified))
}

/// Has a breakpoint in the loop log its counter, and counts the messages.
async fn log_rounds(peer: &mut Peer, mut breakpoint: Value) -> Outcome<usize> {
    breakpoint["logMessage"] = peer.marker(Mark::Loop)?.log_message().into();
    // The later stop keeps the program alive, as an adapter inside it may not have sent the output yet.
    peer.run(json!([breakpoint, {"line": peer.marker(Mark::Print)?.line}])).await?;
    peer.stop_at(Mark::Print).await?;
    peer.await_logged_round().await?;
    Ok(peer.output().matches("round<").count())
}
