//! Steps, pause, and the order of their responses and events.

use serde_json::{Value, json};

use super::super::fixtures::{Paused, Ready};
use super::stack::expect_function;
use crate::case::Source::{Client, Schema};
use crate::case::outcome::{Outcome, Stop, ensure, expect};
use crate::case::{Case, advisory, required};
use crate::protocols::dap::{Event, Link, Peer};
use crate::server::Mark;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "step_over",
            Schema("NextRequest"),
            "next runs a call and stops at the line after it.",
            async |Paused(peer): &mut Paused| peer.step_to("next", Mark::Next).await.map(drop),
        ),
        required(
            "step_in",
            Schema("StepInRequest"),
            "stepIn stops in the function that is called.",
            async |Paused(peer): &mut Paused| {
                let name = peer.function_at(Mark::Inside)?;
                peer.resume("stepIn").await?;
                peer.stop().await?;
                expect_function(&peer.top_frame().await?, &name)
            },
        ),
        required(
            "step_out",
            Schema("StepOutRequest"),
            "stepOut stops in the caller, just after the call.",
            async |Ready(peer): &mut Ready| {
                let lines = [peer.marker(Mark::Stop)?.line, peer.marker(Mark::Next)?.line];
                peer.run_to(&[Mark::Inside]).await?;
                peer.resume("stepOut").await?;
                peer.stop().await?;
                let line = peer.top_frame().await?["line"].take();
                ensure(
                    lines.iter().any(|wanted| line == *wanted),
                    format!("it stopped at line {line}, not at one of {lines:?}"),
                )
            },
        ),
        required(
            "step_stops_at_breakpoint",
            Client("editors, whose users expect a breakpoint to hold during a step"),
            "A step over a call stops at a breakpoint in the function that is called.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Stop, Mark::Inside]).await?;
                peer.step_to("next", Mark::Inside).await.map(drop)
            },
        ),
        required(
            "step_is_answered_before_its_stop",
            Schema("NextRequest, StepInRequest and StepOutRequest"),
            "The response to a step comes before the stopped event that ends it.",
            async |Paused(peer): &mut Paused| {
                for command in ["stepIn", "stepOut", "next"] {
                    answered_first(peer, command).await?;
                }
                Ok(())
            },
        ),
        advisory(
            "continue_is_answered_before_its_stop",
            Client("editors, which take the response to continue as the news that the program runs"),
            "The response to continue comes before the next stopped event.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Stop, Mark::Inside]).await?;
                answered_first(peer, "continue").await.map(drop)
            },
        ),
        required(
            "pause",
            Schema("PauseRequest"),
            "pause stops a program that runs without end, and is answered before the stopped event.",
            async |link: &mut Link| {
                let mut peer = link.spinning().await?;
                answered_first(&mut peer, "pause").await?;
                peer.frames().await.map(drop)
            },
        ),
        advisory(
            "stop_reasons",
            Schema("SetBreakpointsRequest and NextRequest"),
            "The reason of a stop is `breakpoint` at a breakpoint, and `step` after a step.",
            async |Ready(peer): &mut Ready| {
                expect_reason(&peer.run_to(&[Mark::Stop]).await?, "breakpoint")?;
                expect_reason(&peer.step_to("next", Mark::Next).await?, "step")
            },
        ),
        advisory(
            "pause_reason",
            Schema("PauseRequest"),
            "The reason of a stop after pause is `pause`.",
            async |link: &mut Link| {
                let mut peer = link.spinning().await?;
                peer.resume("pause").await?;
                expect_reason(&peer.stop().await?, "pause")
            },
        ),
        required(
            "step_by_line",
            Schema("SteppingGranularity"),
            "next with the granularity `line` stops at the next line.",
            async |Paused(peer): &mut Paused| {
                peer.need("supportsSteppingGranularity")?;
                peer.call("next", json!({"threadId": peer.thread, "granularity": "line"})).await?;
                peer.stop_at(Mark::Next).await.map(drop)
            },
        ),
        required(
            "step_in_targets",
            Schema("StepInTargetsRequest"),
            "A line with a call has a target to step into, and a step into it stops in that function.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsStepInTargetsRequest", Mark::Stop).await?;
                let name = peer.function_at(Mark::Inside)?;
                let targets = peer.list("stepInTargets", json!({"frameId": frame["id"]}), "targets").await?;
                let named =
                    targets.iter().find(|target| target["label"].as_str().is_some_and(|label| label.contains(&name)));
                let target = named.or(targets.first()).ok_or_else(|| Stop::failed("the line has no target"))?;
                peer.call("stepIn", json!({"threadId": peer.thread, "targetId": target["id"]})).await?;
                peer.stop().await?;
                expect_function(&peer.top_frame().await?, &name)
            },
        ),
        required(
            "goto",
            Schema("GotoRequest"),
            "goto moves the program to a line, and it stops there.",
            async |Ready(peer): &mut Ready| {
                peer.frame_for("supportsGotoTargetsRequest", Mark::Next).await?;
                peer.set_breakpoints(json!([])).await?;
                let arguments = json!({"source": peer.source(), "line": peer.marker(Mark::Stop)?.line});
                let targets = peer.list("gotoTargets", arguments, "targets").await?;
                let target = targets.first().ok_or_else(|| Stop::failed("the line before is no target"))?;
                peer.call("goto", json!({"threadId": peer.thread, "targetId": target["id"]})).await?;
                peer.stop_at(Mark::Stop).await.map(drop)
            },
        ),
        required(
            "step_back",
            Schema("StepBackRequest"),
            "stepBack undoes a step.",
            async |Paused(peer): &mut Paused| {
                peer.need("supportsStepBack")?;
                peer.step_to("next", Mark::Next).await?;
                peer.resume("stepBack").await?;
                peer.stop().await?;
                let (line, left) = (peer.top_frame().await?["line"].take(), peer.marker(Mark::Next)?.line);
                ensure(line != left, format!("the program is still at line {left}"))
            },
        ),
        required(
            "restart_frame",
            Schema("RestartFrameRequest"),
            "restartFrame takes the program back in its function.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsRestartFrame", Mark::Next).await?;
                if frame["canRestart"] == false {
                    return Err(Stop::unsupported("the frame says that it cannot be restarted"));
                }
                peer.call("restartFrame", json!({"frameId": frame["id"]})).await?;
                peer.stop().await?;
                let line = peer.top_frame().await?["line"].take();
                ensure(line != frame["line"], format!("the program is still at line {line}"))
            },
        ),
        required(
            "cancel",
            Schema("CancelRequest"),
            "cancel is answered, and so is the request that it is about.",
            async |Paused(peer): &mut Paused| {
                peer.need("supportsCancelRequest")?;
                let request = peer.start("threads", Value::Null).await?;
                peer.try_call("cancel", json!({"requestId": request.seq})).await?;
                peer.response(&request).await.map(drop)
            },
        ),
    ]
}

async fn answered_first(peer: &mut Peer, command: &str) -> Outcome<Event> {
    let response = peer.try_call(command, json!({"threadId": peer.thread})).await?;
    ensure(response.success, format!("{command} was refused: {}", response.reason()))?;
    let stopped = peer.stop().await?;
    ensure(response.order < stopped.order, format!("the stopped event came before the response to {command}"))?;
    Ok(stopped)
}

fn expect_reason(stopped: &Event, reason: &str) -> Outcome {
    expect("the event stopped", &stopped.body, json!({"reason": reason}))
}
