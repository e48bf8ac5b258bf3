//! Profiles and coverage.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{Client, URL, each, session};

pub fn trials() -> Vec<Trial> {
    trials![
        a_profile_finds_the_hot_function_and_adds_up,
        the_sampling_interval_is_kept,
        precise_coverage_counts_calls_and_blocks,
        best_effort_coverage_needs_no_start,
    ]
}

const HOT: &str = "function hot() { for (let i = 0; i < 1e6; i++); } (function outer() { hot() })()";
const PARTLY_USED: &str =
    "function used(n) { if (n) { 'é'; } return n } function unused() {} used(0); used(0); used(1)";

fn profile(client: &mut Client) -> Value {
    client.ask("Profiler.start");
    client.run_through(HOT);
    client.ask("Profiler.stop")["profile"].take()
}

fn functions(coverage: &Value) -> &Value {
    &coverage["result"].as_array().unwrap().iter().find(|script| script["url"] == URL).unwrap()["functions"]
}

fn a_profile_finds_the_hot_function_and_adds_up() {
    let mut client = session();
    assert_eq!(client.refusal("Profiler.start", json!({})), "-32000 Profiler is not enabled");
    client.ask("Profiler.enable");
    let profile = profile(&mut client);
    let nodes = profile["nodes"].as_array().unwrap();
    let hottest = nodes.iter().max_by_key(|node| (node["callFrame"]["url"] == URL, node["hitCount"].as_u64())).unwrap();
    let caller = nodes.iter().find(|node| node["children"] == json!([hottest["id"]])).unwrap();
    assert_eq!([hottest, caller].map(|node| &node["callFrame"]["functionName"]), ["hot", "outer"]);
    let deltas: i64 = profile["timeDeltas"].as_array().unwrap().iter().map(|delta| delta.as_i64().unwrap()).sum();
    assert_eq!(deltas, profile["endTime"].as_i64().unwrap() - profile["startTime"].as_i64().unwrap());

    for method in ["Profiler.start", "Profiler.disable"] {
        client.ask(method);
    }
    assert_eq!(client.refusal("Profiler.stop", json!({})), "-32000 No recording profiles found");
}

fn the_sampling_interval_is_kept() {
    let mut client = session();
    client.ask("Profiler.enable");
    let [often, hardly] = [1, 1_000_000_000].map(|interval| {
        client.call("Profiler.setSamplingInterval", json!({ "interval": interval }));
        profile(&mut client)["samples"].as_array().unwrap().len()
    });
    assert!(often > 50 && hardly == 1, "{often} and {hardly}");
}

fn precise_coverage_counts_calls_and_blocks() {
    let mut client = session();
    client.ask("Profiler.enable");
    client.call("Profiler.startPreciseCoverage", json!({ "callCount": true, "detailed": true }));
    client.run_through(PARTLY_USED);
    let coverage = client.ask("Profiler.takePreciseCoverage");
    assert_eq!(each(functions(&coverage), "/functionName"), json!(["", "used", "unused"]));
    assert_eq!(each(functions(&coverage), "/ranges/0/count"), json!([1, 3, 0]));
    let ranges =
        json!([{ "startOffset": 0, "endOffset": 45, "count": 3 }, { "startOffset": 28, "endOffset": 32, "count": 1 }]);
    assert_eq!(functions(&coverage)[1]["ranges"], ranges);
    client.value("used(1)");
    assert_eq!(each(functions(&client.ask("Profiler.takePreciseCoverage")), "/ranges/0/count"), json!([0, 1, 0]));
    client.ask("Profiler.stopPreciseCoverage");
    assert_eq!(
        client.refusal("Profiler.takePreciseCoverage", json!({})),
        "-32000 Precise coverage has not been started."
    );
}

fn best_effort_coverage_needs_no_start() {
    let mut client = session();
    client.run_through(PARTLY_USED);
    assert_eq!(each(functions(&client.ask("Profiler.getBestEffortCoverage")), "/ranges/0/count"), json!([1, 1, 0]));
}
