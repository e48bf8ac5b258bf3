//! Announcing scripts and handing out their text.

use super::debuggee::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "script_is_announced",
            Schema("Debugger.scriptParsed"),
            "A new script is announced once, under its sourceURL, with an id of its own, its extent and its context.",
            async |link: &mut Link| {
                let mut peer = Debuggee::on(link.script().await?).await?;
                let (context, earlier) = (peer.default_context().await?, peer.program.id.clone());
                let script = peer.load("\nreturn 1;").await?;
                let expected = json!({"startLine": 0, "startColumn": 0, "endLine": 3, "executionContextId": context});
                expect(PARSED, &script, expected)?;
                ensure(script["scriptId"] != earlier, format!("two scripts have the id {earlier}"))?;
                peer.expect_no_event(PARSED, "twice for one script", |other| other["url"] == script["url"]).await
            },
        ),
        required(
            "enable_announces_earlier_scripts",
            Schema("Debugger.scriptParsed"),
            "Debugger.enable announces the scripts that were there before, each time it is turned on, with one id.",
            async |peer: &mut Script| {
                let program = Snippet::new(CHECKOUT);
                peer.remote(&program.text).await?;
                peer.enable("Debugger").await?;
                let first = peer.script_parsed(&program.url).await?.params;
                peer.call("Debugger.disable", json!({})).await?;
                peer.enable("Debugger").await?;
                let second = peer.script_parsed(&program.url).await.map_err(|stop| stop.at("enabled again"))?.params;
                expect("the second announcement", &second, json!({"scriptId": first["scriptId"]}))
            },
        ),
        required(
            "script_comes_before_its_pause",
            Client("DevTools leaves out a call frame whose script it has not been told of"),
            "A script is announced before any pause in it.",
            async |peer: &mut Debuggee| {
                let url = unique_url();
                let code = format!("debugger;\n//# sourceURL={url}");
                let running = peer.start("Runtime.evaluate", json!({"expression": code})).await?;
                let pause = peer.event(PAUSED).await?;
                let _ = peer.try_call("Debugger.resume", json!({})).await?;
                peer.result(&running).await?;
                expect_order(&[&peer.script_parsed(&url).await?, &pause])
            },
        ),
        required(
            "script_source",
            Schema("Debugger.getScriptSource"),
            "getScriptSource gives the text of that script exactly as it was written.",
            async |link: &mut Link| {
                let mut peer = Debuggee::on(link.script().await?).await?;
                let first = peer.program.clone();
                peer.load("\r\n\t// é 😀 \\n \"\r\nreturn 1;  ").await?;
                for program in [first, peer.program.clone()] {
                    let source = peer.call("Debugger.getScriptSource", json!({"scriptId": program.id})).await?;
                    expect("Debugger.getScriptSource", &source, json!({"scriptSource": program.text}))?;
                }
                Ok(())
            },
        ),
        required(
            "source_map_url",
            Client("DevTools loads the source map that scriptParsed names"),
            "A sourceMappingURL comment is reported with the script.",
            async |link: &mut Link| {
                let mut peer = Debuggee::on(link.script().await?).await?;
                let map = "data:application/json;base64,e30=";
                peer.program = Snippet::new("");
                peer.program.text += &format!("\n//# sourceMappingURL={map}");
                expect(PARSED, &peer.bring().await?, json!({"sourceMapURL": map}))
            },
        ),
        required(
            "search_in_content",
            Schema("Debugger.searchInContent"),
            "A search gives the lines that match, as text or as a pattern, with or without regard to case.",
            async |link: &mut Link| {
                let mut peer = Debuggee::on(link.script().await?).await?;
                let found =
                    json!([{"lineNumber": peer.program.line("The fee"), "lineContent": "    // The fee is fixed."}]);
                for (query, expected) in [
                    (json!({"query": "the FEE", "caseSensitive": false}), &found),
                    (json!({"query": "the FEE", "caseSensitive": true}), &json!([])),
                    (json!({"query": "fee.*fixed", "isRegex": true}), &found),
                    (json!({"query": "fee.*fixed"}), &json!([])),
                ] {
                    let params = merged(json!({"scriptId": peer.program.id}), query.clone());
                    expect(query, &peer.call("Debugger.searchInContent", params).await?["result"], expected.clone())?;
                }
                Ok(())
            },
        ),
        advisory(
            "script_that_fails_to_parse",
            Schema("Debugger.scriptFailedToParse"),
            "A script with a syntax error is announced as one that failed to parse.",
            async |link: &mut Link| {
                let mut peer = Debuggee::on(link.script().await?).await?;
                peer.evaluate(&format!("let = = 1;\n//# sourceURL={}", unique_url()), json!({})).await?;
                peer.fence().await?;
                ensure(
                    peer.has_seen("Debugger.scriptFailedToParse", |_| true),
                    "Debugger.scriptFailedToParse did not come",
                )
            },
        ),
    ]
}
