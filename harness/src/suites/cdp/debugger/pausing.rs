//! Pausing and resuming.

use super::debuggee::*;

const RESUMED: &str = "Debugger.resumed";
const STOPS: &str = "\nlet n = 1;\ndebugger;\nreturn n;";

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "debugger_statement",
            Schema("Debugger.paused"),
            "A `debugger` statement pauses the program, which does nothing more until it is resumed.",
            async |peer: &mut Debuggee| {
                let flag = format!("globalThis.{}", unique_name());
                peer.run_to_statement(&format!("\n{flag} = 'before';\ndebugger;\n{flag} = 'after';\nreturn 1;"))
                    .await?;
                expect("during the pause, the flag", &peer.remote(&flag).await?["value"], json!("before"))?;
                peer.finish(1).await
            },
        ),
        required(
            "pause_inside_evaluation",
            Client("a function that is called from the DevTools console stops at its breakpoints"),
            "Code that Runtime.evaluate runs can be paused like any other, and the reply comes when it has ended.",
            async |peer: &mut Debuggee| {
                peer.load(STOPS).await?;
                peer.run_in_command(json!({})).await?;
                let pause = peer.pause_at("debugger").await?;
                peer.expect_on(top(&pause), "n", json!(1)).await?;
                peer.finish(1).await
            },
        ),
        required(
            "pause_holds_timers",
            Schema("Debugger.paused"),
            "While the program is paused, its timers and promise jobs do not run, even if the client evaluates code.",
            async |peer: &mut Debuggee| {
                peer.need_global("setTimeout").await?;
                let body = "
                    const ran = [];
                    setTimeout(() => ran.push('a timer'));
                    Promise.resolve().then(() => ran.push('a job'));
                    for (const end = Date.now() + 5; Date.now() < end; );
                    debugger;
                    return ran.length;";
                let pause = peer.run_to_statement(body).await?;
                for _ in 0..3 {
                    peer.expect_on(top(&pause), "ran", json!([])).await?;
                }
                peer.finish(0).await
            },
        ),
        required(
            "resumed_comes_between_pauses",
            Client("DevTools shows a pause until Debugger.resumed, and drops the one it shows on that event"),
            "Each resume and each step is followed by Debugger.resumed, before the next pause.",
            async |peer: &mut Debuggee| {
                peer.run_to_statement("\ndebugger;\ninput++;\ndebugger; // again\nreturn input;").await?;
                for method in ["Debugger.stepOver", "Debugger.resume"] {
                    peer.call(method, json!({})).await?;
                    let pause = peer.pause().await?;
                    expect_order(&[&peer.event(RESUMED).await?, &pause]).map_err(|stop| stop.at(method))?;
                }
                peer.finish(3).await?;
                peer.event(RESUMED).await.map(drop)
            },
        ),
        required(
            "pause_stops_next_statement",
            Schema("Debugger.pause"),
            "Debugger.pause stops the next code that runs by itself, such as a timer.",
            async |peer: &mut Debuggee| {
                peer.need_global("setInterval").await?;
                let timer = format!("globalThis.{}", unique_name());
                peer.remote(&format!("void ({timer} = setInterval(() => {{ Math.random(); }}, 10))")).await?;
                peer.call("Debugger.pause", json!({})).await?;
                let pause = peer.event(PAUSED).await?.params;
                ensure(!items(&pause["callFrames"]).is_empty(), "the pause has no call frame")?;
                peer.resume().await?;
                peer.remote(&format!("clearInterval({timer})")).await.map(drop)
            },
        ),
        required(
            "pause_breaks_into_a_loop",
            Client("the pause button of DevTools is how one finds an endless loop"),
            "Debugger.pause stops a program that is busy in a loop.",
            async |peer: &mut Debuggee| {
                // A server need not read commands while it runs one.
                peer.need_global("setTimeout").await?;
                let flag = format!("globalThis.{}", unique_name());
                let body = format!("\ndebugger;\n{}\nreturn {flag};", peer.long_loop(&flag));
                peer.run_to_statement(&body).await?;
                peer.resume().await?;
                peer.event(RESUMED).await?;
                peer.call("Debugger.pause", json!({})).await?;
                let pause = peer.pause_at("for (").await?;
                peer.evaluate_on(top(&pause), &format!("{flag} = true")).await?;
                peer.finish(true).await
            },
        )
        .may_crash(),
        required(
            "skip_all_pauses",
            Client("Puppeteer and Playwright skip all pauses while they collect coverage, and never resume"),
            "While pauses are skipped, neither a breakpoint nor a `debugger` statement stops the program.",
            async |peer: &mut Debuggee| {
                peer.load(STOPS).await?;
                peer.break_at("let n", json!({})).await?;
                peer.call("Debugger.setSkipAllPauses", json!({"skip": true})).await?;
                peer.run().await?;
                peer.expect_end(1).await?;
                peer.call("Debugger.setSkipAllPauses", json!({"skip": false})).await?;
                peer.run().await?;
                peer.pause_at("let n").await?;
                peer.resume().await?;
                peer.pause_at("debugger").await?;
                peer.finish(1).await
            },
        ),
        required(
            "no_pause_until_enabled",
            Client("Puppeteer and Playwright do not enable the debugger, and would never resume"),
            "A `debugger` statement does nothing while no client has enabled the debugger.",
            async |peer: &mut Script| {
                let running = peer.start("Runtime.evaluate", json!({"expression": "debugger; 1"})).await?;
                match peer.event_or_reply(PAUSED, &running).await? {
                    Ok(_) => Err(unwanted(PAUSED, "without Debugger.enable")),
                    Err(_) => Ok(()),
                }
            },
        ),
        required(
            "disable_resumes",
            Schema("Debugger.disable"),
            "Debugger.disable lets a paused program go on, and nothing stops it afterwards.",
            async |peer: &mut Debuggee| {
                peer.load(STOPS).await?;
                peer.run_to("let n").await?;
                peer.call("Debugger.disable", json!({})).await?;
                peer.expect_end(1).await
            },
        ),
    ]
}
