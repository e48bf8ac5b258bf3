//! Setting, hitting and removing breakpoints.

use super::debuggee::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "breakpoint_by_url",
            Schema("Debugger.setBreakpointByUrl"),
            "A breakpoint says where it was set, and stops the program there on every run, before the line has run.",
            async |peer: &mut Debuggee| {
                peer.load(SUM).await?;
                let set = peer.break_at("sum += 100", json!({})).await?;
                expect("the breakpoint", &set, json!({"locations": [peer.program.location("sum += 100")]}))?;
                for _ in 0..2 {
                    peer.run().await?;
                    let pause = peer.pause_at("sum += 100").await?;
                    peer.expect_on(top(&pause), "sum", json!(10)).await?;
                    peer.finish(110).await?;
                }
                Ok(())
            },
        ),
        required(
            "pause_names_its_breakpoint",
            Client("DevTools tells a breakpoint from other stops by hitBreakpoints"),
            "Each breakpoint has an id of its own, and a pause lists that of the one it hit.",
            async |peer: &mut Debuggee| {
                let first = peer.break_at("let amount", json!({})).await?["breakpointId"].take();
                let second = peer.break_at("let total", json!({})).await?["breakpointId"].take();
                ensure(first != second, format!("two breakpoints have the id {first}"))?;
                peer.run().await?;
                expect(PAUSED, &peer.pause_at("let amount").await?, json!({"hitBreakpoints": [first]}))?;
                peer.resume().await?;
                expect(PAUSED, &peer.pause_at("let total").await?, json!({"hitBreakpoints": [second]}))?;
                peer.finish(7).await
            },
        ),
        required(
            "breakpoint_by_script_id",
            Schema("Debugger.setBreakpoint"),
            "A breakpoint can be set by the id of a script.",
            async |peer: &mut Debuggee| {
                let location = peer.program.location("let total");
                let set = peer.call("Debugger.setBreakpoint", json!({"location": location})).await?;
                expect("the breakpoint", &set, json!({"actualLocation": location}))?;
                peer.run().await?;
                peer.pause_at("let total").await?;
                peer.finish(7).await
            },
        ),
        required(
            "breakpoint_by_pattern",
            Client("VS Code's JavaScript debugger sets its breakpoints by urlRegex"),
            "A breakpoint by urlRegex is set in the script that matches, and in no other.",
            async |peer: &mut Debuggee| {
                let other = peer.program.clone();
                peer.load(CHECKOUT).await?;
                let pattern = format!("nothing|{}$", peer.program.url.replace(OWN_SCRIPTS, "").replace('.', r"\."));
                let place = json!({"urlRegex": pattern, "lineNumber": other.line("let total")});
                peer.call("Debugger.setBreakpointByUrl", place).await?;
                peer.run().await?;
                peer.pause_at("let total").await?;
                peer.finish(7).await?;
                peer.program = other;
                peer.run().await?;
                peer.expect_end(7).await.map_err(|stop| stop.at("in a script that does not match"))
            },
        ),
        required(
            "breakpoint_before_script",
            Schema("Debugger.setBreakpointByUrl"),
            "A breakpoint for a script that is yet to come is reported as resolved when it does, and is hit.",
            async |peer: &mut Debuggee| {
                peer.program = Snippet::new(CHECKOUT);
                let set = peer.break_at("let total", json!({})).await?;
                expect("the breakpoint", &set, json!({"locations": []}))?;
                let mut resolved = peer.bring().await?["resolvedBreakpoints"][0].clone();
                peer.run().await?;
                peer.pause_at("let total").await?;
                if resolved.is_null() {
                    resolved = peer.event("Debugger.breakpointResolved").await?.params;
                }
                let expected =
                    json!({"breakpointId": set["breakpointId"], "location": peer.program.location("let total")});
                expect("the resolved breakpoint", &resolved, expected)?;
                peer.finish(7).await
            },
        ),
        required(
            "breakpoint_condition",
            Schema("Debugger.setBreakpointByUrl"),
            "A condition is evaluated in the frame on each pass, and the program stops only when it is true.",
            async |peer: &mut Debuggee| {
                peer.load(SUM).await?;
                peer.break_at("sum += term", json!({"condition": "term % input === 0"})).await?;
                peer.run().await?;
                for term in [2, 4] {
                    let pause = peer.pause_at("sum += term").await?;
                    peer.expect_on(top(&pause), "term", json!(term)).await?;
                    peer.resume().await?;
                }
                peer.expect_end(110).await
            },
        ),
        advisory(
            "condition_that_throws",
            Schema("Debugger.setBreakpointByUrl"),
            "A condition that throws or does not parse is not true, and the program does not see the error.",
            async |peer: &mut Debuggee| {
                peer.break_at("let amount", json!({"condition": "missing.property"})).await?;
                peer.break_at("let total", json!({"condition": "= ="})).await?;
                peer.run().await?;
                peer.expect_end(7).await
            },
        ),
        required(
            "remove_breakpoint",
            Schema("Debugger.removeBreakpoint"),
            "A breakpoint that is removed, even during a pause, no longer stops the program, and the others still do.",
            async |peer: &mut Debuggee| {
                peer.load(SUM).await?;
                let id = peer.break_at("sum += term", json!({})).await?["breakpointId"].take();
                peer.break_at("sum += 100", json!({})).await?;
                peer.run().await?;
                peer.pause_at("sum += term").await?;
                peer.call("Debugger.removeBreakpoint", json!({"breakpointId": id})).await?;
                peer.resume().await?;
                peer.pause_at("sum += 100").await?;
                peer.finish(110).await
            },
        ),
        required(
            "inactive_breakpoints",
            Schema("Debugger.setBreakpointsActive"),
            "Breakpoints do not stop the program while they are inactive, and do again afterwards.",
            async |peer: &mut Debuggee| {
                peer.break_at("let total", json!({})).await?;
                peer.call("Debugger.setBreakpointsActive", json!({"active": false})).await?;
                peer.run().await?;
                peer.expect_end(7).await?;
                peer.call("Debugger.setBreakpointsActive", json!({"active": true})).await?;
                peer.run().await?;
                peer.pause_at("let total").await?;
                peer.finish(7).await
            },
        ),
    ]
}

const SUM: &str = "
    let sum = 0;
    for (let term = 1; term <= 4; term++) {
        sum += term;
    }
    sum += 100;
    return sum;";
