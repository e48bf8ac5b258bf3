//! Console calls as events.

use crate::suites::cdp::steps::*;

const CALLED: &str = "Runtime.consoleAPICalled";

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "console_arguments",
            Client("Puppeteer and Playwright drop a console event whose executionContextId they do not know"),
            "A console call is reported once, from its context, with each argument as a remote object.",
            async |peer: &mut Script| {
                let (context, tag) = (peer.default_context().await?, unique_name());
                peer.remote(&format!("console.log('{tag}', 1, {{n: 2}})")).await?;
                let call = peer.event_where(CALLED, tagged(&tag)).await?.params;
                let args = json!([{"type": "string"}, {"type": "number", "value": 1}, {"type": "object"}]);
                expect(CALLED, &call, json!({"type": "log", "executionContextId": context, "args": args}))?;
                ensure(peer.holds(&call["args"][2]["objectId"]).await?, "the logged object has no handle that works")?;
                peer.expect_no_event(CALLED, "twice for one call", tagged(&tag)).await
            },
        ),
        required(
            "console_types",
            Schema("Runtime.consoleAPICalled"),
            "Each console method is reported under its own type, in the order of the calls.",
            async |peer: &mut Script| {
                peer.enable("Runtime").await?;
                let tag = unique_name();
                peer.remote(&format!(
                    "['error', 'warn', 'info', 'debug', 'log'].forEach(name => console[name]('{tag}'))"
                ))
                .await?;
                for kind in ["error", "warning", "info", "debug", "log"] {
                    expect(CALLED, &peer.event_where(CALLED, tagged(&tag)).await?.params, json!({"type": kind}))?;
                }
                Ok(())
            },
        ),
        advisory(
            "console_origin",
            Client("DevTools, Puppeteer and Playwright show where and when a message was logged"),
            "A console event has the stack of the call, and its time in milliseconds since the epoch.",
            async |peer: &mut Script| {
                peer.enable("Runtime").await?;
                let (tag, url) = (unique_name(), unique_url());
                let now = peer.value_of(&format!("\nconsole.log('{tag}'); Date.now()\n//# sourceURL={url}")).await?;
                let call = peer.event_where(CALLED, tagged(&tag)).await?.params;
                expect("the top frame", &call["stackTrace"]["callFrames"][0], json!({"url": url, "lineNumber": 1}))?;
                let lag = now.as_f64().zip(call["timestamp"].as_f64()).map(|(now, then)| (now - then).abs());
                ensure(lag.is_some_and(|lag| lag < 3.6e6), format!("the timestamp is {} at {now}", call["timestamp"]))
            },
        ),
        advisory(
            "console_is_replayed",
            Client("DevTools shows what was logged before it was opened"),
            "Runtime.enable reports earlier console calls, other than those that were discarded.",
            async |peer: &mut Script| {
                let (discarded, kept) = (unique_name(), unique_name());
                peer.remote(&format!("console.log('{discarded}')")).await?;
                peer.call("Runtime.discardConsoleEntries", json!({})).await?;
                peer.remote(&format!("console.log('{kept}')")).await?;
                peer.call("Runtime.disable", json!({})).await?;
                peer.clear_backlog();
                peer.enable("Runtime").await?;
                peer.expect_no_event(CALLED, "for a discarded call", tagged(&discarded)).await?;
                ensure(peer.has_seen(CALLED, tagged(&kept)), "an earlier console call was not reported")
            },
        )
        // What it discards is lost to other clients too.
        .may_crash(),
        required(
            "disable_stops_events",
            Schema("Runtime.disable"),
            "After Runtime.disable, console calls are not reported.",
            async |peer: &mut Script| {
                peer.enable("Runtime").await?;
                peer.call("Runtime.disable", json!({})).await?;
                let tag = unique_name();
                peer.remote(&format!("console.log('{tag}')")).await?;
                peer.expect_no_event(CALLED, "after Runtime.disable", tagged(&tag)).await
            },
        ),
    ]
}

/// Tells the case's own calls from those of the program.
fn tagged(tag: &str) -> impl Fn(&Value) -> bool {
    move |call| call["args"][0]["value"].as_str().is_some_and(|text| text.starts_with(tag))
}
