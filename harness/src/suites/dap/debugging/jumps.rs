//! Moving a program otherwise than forwards.

use serde_json::json;

use super::super::fixtures::{Paused, Ready};
use crate::case::Source::Schema;
use crate::case::outcome::{Stop, ensure};
use crate::case::{Case, required};
use crate::server::Mark;

pub fn cases() -> Vec<Case> {
    vec![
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
            "reverse_continue",
            Schema("ReverseContinueRequest"),
            "reverseContinue takes the program back to the breakpoint that it has passed.",
            async |Ready(peer): &mut Ready| {
                peer.frame_for("supportsStepBack", Mark::Stop).await?;
                peer.step_to("next", Mark::Next).await?;
                peer.step_to("reverseContinue", Mark::Stop).await.map(drop)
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
    ]
}
