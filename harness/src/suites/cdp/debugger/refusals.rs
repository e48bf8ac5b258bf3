//! Commands that come at the wrong time, or name something which is not there.

use super::debuggee::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "pausing_is_not_refused",
            Schema("Debugger.setBreakpointByUrl"),
            "A server either takes breakpoints and exception states, or says with -32601 that it has no such method.",
            async |link: &mut Link| match Debuggee::on(link.script().await?).await?.refusal_to_pause().await? {
                Some(refusal) => Err(Stop::failed(format!("Debugger.setBreakpointByUrl was refused with {refusal}"))),
                None => Ok(()),
            },
        ),
        required(
            "failures_are_answered",
            Client("DevTools sends commands that race with a resume, and waits for each reply"),
            "A command that needs a pause which has ended, or an unknown script, gets a reply and changes nothing.",
            async |peer: &mut Debuggee| {
                let commands = hopeless(peer).await?;
                peer.attempt_all(commands).await?;
                peer.attempt_all(vec![("Debugger.removeBreakpoint", json!({"breakpointId": "unknown"}))]).await?;
                peer.load(CHECKOUT).await?;
                peer.run().await?;
                peer.expect_end(7).await
            },
        ),
        advisory(
            "hopeless_commands_are_refused",
            Schema("Debugger.CallFrame"),
            "A command that needs a pause which has ended, or an unknown script, is an error.",
            async |peer: &mut Debuggee| {
                let commands = hopeless(peer).await?;
                peer.expect_refusals(commands).await
            },
        ),
    ]
}

async fn hopeless(peer: &mut Debuggee) -> Outcome<Vec<(&'static str, Value)>> {
    let stale = top(&peer.run_to("let total").await?)["callFrameId"].clone();
    peer.finish(7).await?;
    let nowhere = json!({"scriptId": "987654321", "lineNumber": 0});
    Ok(vec![
        ("Debugger.resume", json!({})),
        ("Debugger.stepOver", json!({})),
        ("Debugger.stepInto", json!({})),
        ("Debugger.stepOut", json!({})),
        ("Debugger.evaluateOnCallFrame", json!({"callFrameId": stale, "expression": "1"})),
        ("Debugger.getScriptSource", json!({"scriptId": "987654321"})),
        ("Debugger.setBreakpoint", json!({"location": nowhere})),
        ("Debugger.getPossibleBreakpoints", json!({"start": nowhere})),
        ("Debugger.setBreakpointByUrl", json!({"lineNumber": 987_654})),
    ])
}
