//! Breakpoints on functions.

use serde_json::{Value, json};

use super::super::fixtures::Paused;
use super::stack::expect_function;
use super::stepping::expect_reason;
use crate::case::Source::Schema;
use crate::case::outcome::{Outcome, Stop, ensure};
use crate::case::{Case, advisory, required};
use crate::protocols::dap::{Event, Peer};
use crate::server::Mark;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "function_breakpoint",
            Schema("SetFunctionBreakpointsRequest"),
            "A verified breakpoint on a function stops the program in it.",
            async |Paused(peer): &mut Paused| stop_in_function(peer).await.map(drop),
        ),
        advisory(
            "function_breakpoint_reason",
            Schema("SetFunctionBreakpointsRequest"),
            "The reason of that stop is `function breakpoint`.",
            async |Paused(peer): &mut Paused| expect_reason(&stop_in_function(peer).await?, "function breakpoint"),
        ),
        required(
            "function_breakpoints_are_cleared",
            Schema("SetFunctionBreakpointsRequest"),
            "An empty list clears the breakpoints on functions, and leaves those on lines.",
            async |Paused(peer): &mut Paused| {
                peer.set_breakpoints(peer.breakpoints_at(&[Mark::Next])?).await?;
                break_on_callee(peer).await?;
                peer.call("setFunctionBreakpoints", json!({"breakpoints": []})).await?;
                peer.step_to("continue", Mark::Next).await.map(drop)
            },
        ),
        required(
            "unknown_function",
            Schema("SetFunctionBreakpointsResponse"),
            "A function that does not exist has its place in the response.",
            async |Paused(peer): &mut Paused| {
                peer.need("supportsFunctionBreakpoints")?;
                set_on(peer, &["no_such_function", &peer.function_at(Mark::Inside)?]).await.map(drop)
            },
        ),
    ]
}

async fn set_on(peer: &mut Peer, names: &[&str]) -> Outcome<Vec<Value>> {
    let breakpoints: Value = names.iter().map(|name| json!({"name": name})).collect();
    let set = peer.list("setFunctionBreakpoints", json!({"breakpoints": breakpoints}), "breakpoints").await?;
    ensure(set.len() == names.len(), format!("the response has {} breakpoints for {}", set.len(), names.len()))?;
    Ok(set)
}

/// Sets a breakpoint on the function that `stop` calls, and says whether it is verified.
///
/// How a function is named is the adapter's to say, so the second try has the prefix of the frame, as in `main.add`.
async fn break_on_callee(peer: &mut Peer) -> Outcome<bool> {
    peer.need("supportsFunctionBreakpoints")?;
    let (name, frame) = (peer.function_at(Mark::Inside)?, peer.top_frame().await?);
    if set_on(peer, &[&name]).await?[0]["verified"] == true {
        return Ok(true);
    }
    let prefix =
        frame["name"].as_str().zip(peer.function_at(Mark::Stop).ok()).and_then(|(it, own)| it.split(&own).next());
    Ok(set_on(peer, &[&format!("{}{name}", prefix.unwrap_or_default())]).await?[0]["verified"] == true)
}

async fn stop_in_function(peer: &mut Peer) -> Outcome<Event> {
    let is_verified = break_on_callee(peer).await?;
    // This must leave the breakpoint on the function alone.
    peer.set_breakpoints(peer.breakpoints_at(&[Mark::Next])?).await?;
    peer.resume("continue").await?;
    let stopped = peer.stop().await?;
    match expect_function(&peer.top_frame().await?, &peer.function_at(Mark::Inside)?) {
        Err(_) if !is_verified => Err(Stop::unsupported("the adapter does not verify a breakpoint on that function")),
        is_inside => is_inside.map(|()| stopped),
    }
}
