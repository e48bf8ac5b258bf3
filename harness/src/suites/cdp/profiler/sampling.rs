//! CPU profiles.

use std::collections::HashSet;

use tokio::time::Instant;

use crate::suites::cdp::program::Snippet;
use crate::suites::cdp::steps::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "profile_is_a_tree",
            Client("DevTools builds a tree from the nodes of a profile, and looks each sample up in it"),
            "The first node is the root, each other node is the child of exactly one, and each sample names a node.",
            async |peer: &mut Script| {
                let profile = record(peer, &Snippet::new(BUSY), 30).await?;
                let nodes = items(&profile["nodes"]);
                let ids: HashSet<_> = nodes.iter().map(|node| &node["id"]).collect();
                ensure(!nodes.is_empty() && ids.len() == nodes.len(), "there is no node, or two have the same id")?;
                let mut orphans = ids.clone();
                for child in nodes.iter().flat_map(|node| items(&node["children"])) {
                    ensure(orphans.remove(child), format!("the child {child} is no node, or has two parents"))?;
                }
                expect("the nodes without a parent", &json!(orphans), json!([nodes[0]["id"]]))?;
                ensure(items(&profile["samples"]).iter().all(|id| ids.contains(id)), "a sample names no node")
            },
        ),
        required(
            "profile_times",
            Schema("Profiler.Profile"),
            "Times are in microseconds, and each sample has a delta from the one before it.",
            async |peer: &mut Script| {
                let began = Instant::now();
                let profile = record(peer, &Snippet::new(BUSY), 30).await?;
                let micros = |value: &Value| value.as_f64().unwrap_or_default();
                let span = micros(&profile["endTime"]) - micros(&profile["startTime"]);
                let is_plausible = (20_000.0..2.0 * began.elapsed().as_micros() as f64).contains(&span);
                ensure(is_plausible, format!("endTime is {span} after startTime, around 30 ms of work"))?;
                let deltas = items(&profile["timeDeltas"]);
                expect("the number of deltas", &json!(deltas.len()), json!(items(&profile["samples"]).len()))?;
                let sum: f64 = deltas.iter().map(micros).sum();
                ensure((0.0..=1.5 * span).contains(&sum), format!("the deltas add up to {sum} in a profile of {span}"))
            },
        ),
        required(
            "profile_finds_busy_function",
            Schema("Profiler.stop"),
            "The function that ran all the time is in the profile, with its line, and in the next profile it is not.",
            async |peer: &mut Script| {
                let program = Snippet::new(BUSY);
                let busy = |profile: &Value| {
                    let mut frames = items(&profile["nodes"]).iter().map(|node| node["callFrame"].clone());
                    frames.find(|frame| frame["functionName"] == "busyForDebugspec")
                };
                // On a busy machine, the thread that samples may not get a turn in a short run.
                let mut found = None;
                for millis in [30, 300, 1500] {
                    if found.is_none() {
                        found = busy(&record(peer, &program, millis).await?);
                    }
                }
                let frame = found.ok_or(Stop::failed("the function that was busy is not in the profile"))?;
                expect("the busy function", &frame, json!({"lineNumber": program.line("function busy")}))?;
                peer.call("Profiler.start", json!({})).await?;
                let idle = peer.call("Profiler.stop", json!({})).await?;
                ensure(busy(&idle["profile"]).is_none(), "a new profile has the samples of the one before")
            },
        ),
        required(
            "stop_without_start_is_answered",
            Schema("Profiler.stop"),
            "Asking for a profile or for coverage that was never started gets a reply.",
            async |peer: &mut Script| {
                peer.enable("Profiler").await?;
                let commands = ["Profiler.stop", "Profiler.takePreciseCoverage"].map(|method| (method, json!({})));
                peer.attempt_all(commands.into()).await.map(drop)
            },
        ),
    ]
}

const BUSY: &str = "
    function busyForDebugspec() {
        for (const end = Date.now() + input; Date.now() < end; ) for (let n = 0; n < 1000; n++);
    }
    busyForDebugspec();";

async fn record(peer: &mut Peer, program: &Snippet, millis: u32) -> Outcome<Value> {
    peer.enable("Profiler").await?;
    peer.remote(&program.text).await?;
    peer.call("Profiler.start", json!({})).await?;
    peer.remote(&format!("{}({millis})", program.name)).await?;
    Ok(peer.call("Profiler.stop", json!({})).await?["profile"].take())
}
