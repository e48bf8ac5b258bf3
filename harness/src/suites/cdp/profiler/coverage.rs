//! Coverage, read as clients read it: the count of a place is that of the narrowest range around it.

use crate::suites::cdp::program::Snippet;
use crate::suites::cdp::steps::*;

/// The comment makes offsets in bytes differ from those in UTF-16 units by more than a line.
const BRANCHES: &str = "
    // 😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀
    function used() { return 'used'; }
    function unused() { return 'unused'; }
    if (input < 0) {
        unused('not taken');
    }
    for (let n = 0; n < input; n++) used();";

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "coverage_counts_calls",
            Client("Puppeteer and Playwright cut the source at the offsets of the ranges, in UTF-16 units"),
            "Precise coverage counts the calls of each function, and has one that never ran at 0.",
            async |peer: &mut Script| {
                let program = cover(peer, json!({"callCount": true})).await?;
                let script = take(peer, &program).await?;
                expect_count(&script, &program, "return 'used'", 3)?;
                expect_count(&script, &program, "return 'unused'", 0)?;
                expect_count(&script, &program, "if (input", 1)
            },
        ),
        required(
            "block_coverage",
            Schema("Profiler.FunctionCoverage"),
            "Where coverage claims to be by block, a branch that was not taken is at 0.",
            async |peer: &mut Script| {
                let program = cover(peer, json!({"callCount": true, "detailed": true})).await?;
                let script = take(peer, &program).await?;
                if !items(&script["functions"]).iter().any(|function| function["isBlockCoverage"] == true) {
                    return Err(Stop::unsupported("no function claims isBlockCoverage"));
                }
                expect_count(&script, &program, "unused('not taken')", 0)?;
                expect_count(&script, &program, "if (input", 1)
            },
        ),
        required(
            "taking_coverage_resets_it",
            Schema("Profiler.takePreciseCoverage"),
            "takePreciseCoverage counts only what ran since it was last taken.",
            async |peer: &mut Script| {
                let program = cover(peer, json!({"callCount": true})).await?;
                take(peer, &program).await?;
                peer.remote(&format!("{}(2)", program.name)).await?;
                expect_count(&take(peer, &program).await?, &program, "return 'used'", 2)
            },
        ),
        required(
            "coverage_names_announced_script",
            Client("Puppeteer and Playwright drop coverage whose scriptId no Debugger.scriptParsed had"),
            "Coverage has a script under the id with which it was announced.",
            async |peer: &mut Script| {
                peer.enable("Debugger").await?;
                let program = cover(peer, json!({"detailed": true})).await?;
                let parsed = peer.event_where("Debugger.scriptParsed", |script| script["url"] == program.url).await?;
                expect("the coverage", &take(peer, &program).await?, json!({"scriptId": parsed.params["scriptId"]}))
            },
        ),
        advisory(
            "best_effort_coverage",
            Schema("Profiler.getBestEffortCoverage"),
            "Best-effort coverage has a script whose function has just run many times.",
            async |peer: &mut Script| {
                peer.enable("Profiler").await?;
                let program = Snippet::new(BRANCHES);
                peer.remote(&program.text).await?;
                peer.remote(&format!("for (let n = 0; n < 100; n++) {}(3)", program.name)).await?;
                script_in(&peer.call("Profiler.getBestEffortCoverage", json!({})).await?, &program).map(drop)
            },
        ),
    ]
}

/// Starts precise coverage, and then runs a new program with an input of 3.
async fn cover(peer: &mut Peer, options: Value) -> Outcome<Snippet> {
    peer.enable("Profiler").await?;
    peer.call("Profiler.startPreciseCoverage", options).await?;
    let program = Snippet::new(BRANCHES);
    peer.remote(&program.text).await?;
    peer.remote(&format!("{}(3)", program.name)).await?;
    Ok(program)
}

async fn take(peer: &mut Peer, program: &Snippet) -> Outcome<Value> {
    script_in(&peer.call("Profiler.takePreciseCoverage", json!({})).await?, program)
}

fn script_in(coverage: &Value, program: &Snippet) -> Outcome<Value> {
    let script = items(&coverage["result"]).iter().find(|script| script["url"] == program.url);
    script.cloned().ok_or(Stop::failed("the coverage has no script with the URL of the one that ran"))
}

fn expect_count(script: &Value, program: &Snippet, fragment: &str, count: u32) -> Outcome {
    let extent = |range: &Value| range["startOffset"].as_u64().unwrap_or(0)..range["endOffset"].as_u64().unwrap_or(0);
    let ranges = items(&script["functions"]).iter().flat_map(|function| items(&function["ranges"]));
    let around = ranges.filter(|range| extent(range).contains(&(program.offset(fragment) as u64)));
    let narrowest = around.min_by_key(|range| extent(range).end - extent(range).start).unwrap_or(&Value::Null);
    expect(format!("the range around `{fragment}`"), narrowest, json!({"count": count}))
}
