//! Lines and columns.

use super::debuggee::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "breakpoint_moves_to_code",
            Client("DevTools moves the marker of a breakpoint to the location in the reply"),
            "A breakpoint on a line without code goes to the next statement, and says so.",
            async |peer: &mut Debuggee| {
                let set = peer.break_at("// The fee", json!({})).await?;
                expect("the breakpoint", &set, json!({"locations": [peer.program.location("let total")]}))?;
                peer.run().await?;
                peer.pause_at("let total").await?;
                peer.finish(7).await
            },
        ),
        required(
            "breakpoint_in_a_line",
            Client("DevTools sets breakpoints by column in minified and source-mapped code"),
            "A breakpoint with a column stops at that statement, and not at the first of its line.",
            async |peer: &mut Debuggee| {
                peer.load("\nlet n = 0; n += 1; n += 10; n += 100;\nreturn n;").await?;
                let column = peer.program.column("n += 10;");
                peer.break_at("n += 10;", json!({"columnNumber": column})).await?;
                peer.run().await?;
                let pause = peer.pause_at("n += 10;").await?;
                peer.expect_on(top(&pause), "n", json!(1)).await?;
                peer.finish(111).await
            },
        ),
        required(
            "positions_count_utf16",
            Client("DevTools and source maps count columns in UTF-16 units, and CRLF as one line break"),
            "A position is right after CRLF line ends and after characters that take several bytes.",
            async |peer: &mut Debuggee| {
                let pause = peer
                    .run_to_statement("\r\nlet n = 1;\r\n\r\nconst text = 'é€😀😀'; debugger;\r\nreturn n;")
                    .await?;
                expect(
                    "the pause",
                    &top(&pause)["location"],
                    json!({"columnNumber": peer.program.column("debugger")}),
                )?;
                peer.finish(1).await
            },
        ),
        required(
            "possible_breakpoints",
            Schema("Debugger.getPossibleBreakpoints"),
            "The possible breakpoints of a range are on its lines with statements, and one set there stays there.",
            async |peer: &mut Debuggee| {
                let [start, end] = ["let subtotal", "return total"]
                    .map(|at| merged(peer.program.location(at), json!({"columnNumber": 0})));
                let found = peer.call("Debugger.getPossibleBreakpoints", json!({"start": start, "end": end})).await?;
                let mut lines: Vec<_> =
                    items(&found["locations"]).iter().map(|place| place["lineNumber"].as_u64()).collect();
                lines.sort_unstable();
                lines.dedup();
                expect(
                    "the lines",
                    &json!(lines),
                    json!(["let subtotal", "let total"].map(|at| peer.program.line(at))),
                )?;
                let Some(column) = found["locations"][0].get("columnNumber") else { return Ok(()) };
                let line = &found["locations"][0]["lineNumber"];
                let place = json!({"lineNumber": line, "columnNumber": column});
                let set = peer.break_at("let subtotal", place.clone()).await?;
                expect("a breakpoint at the first of them", &set, json!({"locations": [place]}))
            },
        ),
    ]
}
