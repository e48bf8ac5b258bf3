//! The three steps, and other ways to move a paused program.

use super::debuggee::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "step_over",
            Schema("Debugger.stepOver"),
            "stepOver goes to the next statement, and through a call without stopping in it.",
            async |peer: &mut Debuggee| {
                let mut pause = peer.run_to("const order").await?;
                for next in ["let subtotal", "let total", "return total"] {
                    pause = peer.step("Debugger.stepOver", &pause).await?;
                    peer.expect_at(&pause, next)?;
                }
                peer.finish(7).await
            },
        ),
        required(
            "step_into",
            Schema("Debugger.stepInto"),
            "stepInto stops in the function that the line calls.",
            async |peer: &mut Debuggee| {
                let call = peer.run_to("let subtotal").await?;
                let inside = peer.step("Debugger.stepInto", &call).await?;
                expect("the frame after Debugger.stepInto", top(&inside), json!({"functionName": "price"}))?;
                peer.finish(7).await
            },
        ),
        required(
            "step_out",
            Schema("Debugger.stepOut"),
            "stepOut runs the rest of the function and stops in its caller.",
            async |peer: &mut Debuggee| {
                let inside = peer.run_to("let amount").await?;
                let outside = peer.step("Debugger.stepOut", &inside).await?;
                expect("the frame after Debugger.stepOut", top(&outside), json!({"functionName": "main"}))?;
                peer.expect_at(&outside, "let subtotal").or_else(|_| peer.expect_at(&outside, "let total"))?;
                peer.finish(7).await
            },
        ),
        required(
            "step_stops_at_breakpoint",
            Schema("Debugger.stepOver"),
            "A breakpoint in a call that is stepped over is hit, also one that was set during the pause.",
            async |peer: &mut Debuggee| {
                let call = peer.run_to("let subtotal").await?;
                peer.break_at("amount += 0", json!({})).await?;
                let inside = peer.step("Debugger.stepOver", &call).await?;
                peer.expect_at(&inside, "amount += 0")?;
                peer.finish(7).await
            },
        ),
        advisory(
            "step_over_await",
            Client("a user of DevTools steps through an async function as through any other"),
            "stepOver at an `await` stops at the next statement of that function.",
            async |peer: &mut Debuggee| {
                peer.load("\nreturn (async () => {\nconst n = await input;\nreturn n + 1;\n})();").await?;
                let waiting = peer.run_to("const n").await?;
                let next = peer.step("Debugger.stepOver", &waiting).await?;
                peer.expect_at(&next, "return n + 1")?;
                peer.finish(3).await
            },
        ),
        required(
            "continue_to_location",
            Schema("Debugger.continueToLocation"),
            "continueToLocation runs to that place, and leaves no breakpoint there.",
            async |peer: &mut Debuggee| {
                peer.run_to("const order").await?;
                let location = peer.program.location("let total");
                peer.call("Debugger.continueToLocation", json!({"location": location})).await?;
                peer.pause_at("let total").await?;
                peer.finish(7).await?;
                peer.run().await?;
                peer.pause_at("const order").await?;
                peer.finish(7).await
            },
        ),
        required(
            "ignored_script_is_stepped_through",
            Schema("Debugger.setBlackboxPatterns"),
            "stepInto does not stop in a script that matches an ignore pattern.",
            async |peer: &mut Debuggee| {
                let library = peer.program.clone();
                peer.call("Debugger.setBlackboxPatterns", json!({"patterns": [library.url]})).await?;
                peer.load(&format!("\nconst sum = {}(input);\nreturn sum;", library.name)).await?;
                let call = peer.run_to("const sum").await?;
                let next = peer.step("Debugger.stepInto", &call).await?;
                peer.expect_at(&next, "return sum")?;
                peer.finish(7).await
            },
        ),
        required(
            "restart_frame",
            Schema("Debugger.restartFrame"),
            "restartFrame stops at the start of that function again.",
            async |peer: &mut Debuggee| {
                let pause = peer
                    .run_to_statement("\nfunction work() {\nlet n = 1;\ndebugger;\nreturn n;\n}\nreturn work();")
                    .await?;
                if top(&pause)["canBeRestarted"] != true {
                    peer.finish(1).await?;
                    return Err(Stop::unsupported("the frame does not claim canBeRestarted"));
                }
                peer.call(
                    "Debugger.restartFrame",
                    json!({"callFrameId": top(&pause)["callFrameId"], "mode": "StepInto"}),
                )
                .await?;
                peer.pause_at("let n").await?;
                peer.resume().await?;
                peer.pause_at("debugger").await?;
                peer.finish(1).await
            },
        ),
    ]
}
