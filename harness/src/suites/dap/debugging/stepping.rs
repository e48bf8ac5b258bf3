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
            "stepOut runs the rest of the function, and stops in the caller or where the function returns.",
            async |Ready(peer): &mut Ready| {
                let [inside, stop, next] = [Mark::Inside, Mark::Stop, Mark::Next].map(|mark| peer.marker(mark));
                let (inside, lines) = (inside?.line, [stop?.line, next?.line]);
                peer.run_to(&[Mark::Inside]).await?;
                let depth = peer.frames().await?.len();
                let line = peer.line_after("stepOut").await?;
                let is_at_return = line > inside + 1 && peer.frames().await?.len() == depth;
                ensure(
                    lines.contains(&line) || is_at_return,
                    format!("it stopped at line {line}, not at one of {lines:?}"),
                )
            },
        ),
        required(
            "step_in_without_call",
            Schema("StepInRequest"),
            "On a line with no call, stepIn goes on as next does.",
            async |Ready(peer): &mut Ready| {
                let name = peer.function_at(Mark::Stop)?;
                peer.run_to(&[Mark::Loop]).await?;
                peer.set_breakpoints(json!([])).await?;
                let (line, left) = (peer.line_after("stepIn").await?, peer.marker(Mark::Loop)?.line);
                // In some languages even an addition is a call.
                let is_in_place = line == left && expect_function(&peer.top_frame().await?, &name).is_ok();
                ensure(!is_in_place || peer.line_after("stepIn").await? != left, format!("it stays at line {left}"))
            },
        ),
        required(
            "step_over_return",
            Schema("NextRequest"),
            "Steps past the end of a function stop in its caller.",
            async |Ready(peer): &mut Ready| {
                let lines = [peer.marker(Mark::Stop)?.line, peer.marker(Mark::Next)?.line];
                peer.run_to(&[Mark::Inside]).await?;
                for _ in 0..20 {
                    if lines.contains(&peer.line_after("next").await?) {
                        return Ok(());
                    }
                }
                Err(Stop::failed("20 steps did not come to the caller"))
            },
        ),
        advisory(
            "continue_after_steps",
            Schema("ContinueRequest"),
            "continue after a step runs on to the next breakpoint, and does not take another step.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Stop, Mark::Inside, Mark::Print]).await?;
                // The breakpoint cuts this step short, and its goal has to be forgotten.
                peer.line_after("next").await?;
                peer.line_after("next").await?;
                peer.step_to("continue", Mark::Print).await.map(drop)
            },
        ),
        advisory(
            "steps_to_the_end",
            Schema("NextRequest and TerminatedEvent"),
            "Stepping out of one function after another ends the program, or comes to code that cannot be left so.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Print]).await?;
                for _ in 0..30 {
                    let step = peer.start("stepOut", json!({"threadId": peer.thread})).await?;
                    let has_news = |peer: &mut Peer| peer.is_refused(&step) || peer.seen.contains("terminated");
                    let waited = peer.try_wait(peer.link.deadline(), |peer| {
                        (has_news(peer) || peer.backlog("stopped").next().is_some()).then_some(())
                    });
                    if (waited.await.is_ok() && has_news(peer)) || peer.stop_or_end().await?.is_none() {
                        break;
                    }
                }
                Ok(())
            },
        ),
        required(
            "step_stops_at_breakpoint",
            Schema("SetBreakpointsRequest"),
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
        required(
            "pause_again",
            Schema("PauseRequest and ContinueRequest"),
            "A program can be paused, by a thread that it lists while it runs, and let go again and again.",
            async |link: &mut Link| {
                let mut peer = link.spinning().await?;
                for _ in 0..3 {
                    let threads = peer.threads().await?;
                    let thread = threads.iter().find(|id| **id == peer.thread).or(threads.first());
                    peer.call("pause", json!({"threadId": thread})).await?;
                    peer.stop().await?;
                    peer.frames().await?;
                    peer.resume("continue").await?;
                    peer.linger().await;
                    ensure(peer.take_event(&["stopped"]).is_none(), "after continue, the program stopped by itself")?;
                }
                Ok(())
            },
        ),
        advisory(
            "pause_while_paused",
            Schema("PauseRequest"),
            "pause is answered or refused if the program is stopped already, and continue still lets it go.",
            async |Ready(peer): &mut Ready| {
                peer.run_to(&[Mark::Stop, Mark::Print]).await?;
                peer.try_call("pause", json!({"threadId": peer.thread})).await?;
                peer.linger().await;
                peer.take_event(&["stopped"]);
                peer.step_to("continue", Mark::Print).await.map(drop)
            },
        ),
        advisory(
            "requests_while_running",
            Schema("Response.message"),
            "A request that needs a stop is answered or refused while the program runs, and pause still works.",
            async |link: &mut Link| {
                let mut peer = link.spinning().await?;
                peer.try_call("stackTrace", json!({"threadId": peer.thread})).await?;
                peer.try_call("evaluate", json!({"expression": "1", "context": "watch"})).await?;
                peer.resume("pause").await?;
                peer.stop().await.map(drop)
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
            "A step into the target of a line with a call stops in that function.",
            async |Ready(peer): &mut Ready| {
                let frame = peer.frame_for("supportsStepInTargetsRequest", Mark::Stop).await?;
                let name = peer.function_at(Mark::Inside)?;
                let targets = peer.list("stepInTargets", json!({"frameId": frame["id"]}), "targets").await?;
                let named =
                    targets.iter().find(|target| target["label"].as_str().is_some_and(|label| label.contains(&name)));
                let target = named
                    .or(targets.first())
                    .ok_or_else(|| Stop::unsupported("the adapter offers no target for a line with one call"))?;
                peer.call("stepIn", json!({"threadId": peer.thread, "targetId": target["id"]})).await?;
                peer.stop().await?;
                expect_function(&peer.top_frame().await?, &name)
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
                peer.response(&request).await?;
                // By now there is nothing to cancel.
                peer.try_call("cancel", json!({"requestId": request.seq})).await?;
                peer.frames().await.map(drop)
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

pub fn expect_reason(stopped: &Event, reason: &str) -> Outcome {
    expect("the event stopped", &stopped.body, json!({"reason": reason}))
}
