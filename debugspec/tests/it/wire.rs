//! What `check` finds in the WebSocket code of real engines, told no more than a command or a URL.

use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::{Folder, start, test};

const CHECK: &str = "debugspec check --json report.json --timeout 5 --filter cdp::ws::ping --filter cdp::ws::fragmented_text \
                     --filter cdp::ws::split_header --filter cdp::ws::reserved_bit";

pub fn trials() -> Vec<Trial> {
    vec![
        test("wire::launched_node_is_restarted", &["node"], |folder| {
            folder.run(&format!("{CHECK} --jobs 1 -- node --inspect=127.0.0.1:{{port}} {{script}}")).says(1, "FAIL");
            finds_what_node_gets_wrong(folder);
            assert_eq!(case(folder, "reserved_bit")["verdict"], "pass");
        }),
        test("wire::running_node_is_lost_last", &["node"], |folder| {
            let node = start("node");
            folder.run(&format!("{CHECK} --url http://{}", node.address)).says(1, "can take a server down: 2");
            let check = "debugspec check --json report.json --timeout 5 --filter cdp::ws --allow-crash";
            folder.run(&format!("{check} --url http://{}", node.address)).says(1, "FAIL");
            finds_what_node_gets_wrong(folder);
            has(folder, "reserved_bit", "error", "not run: in cdp::ws::split_header, the server ");
        }),
        test("wire::launched_deno", &["deno"], |folder| {
            folder.run(&format!("{CHECK} -- deno run --inspect=127.0.0.1:{{port}} {{script}}")).says(1, "FAIL");
            finds_what_deno_gets_wrong(folder);
        }),
        test("wire::running_deno", &["deno"], |folder| {
            let deno = start("deno");
            folder.run(&format!("{CHECK} --allow-crash --url http://{}", deno.address)).says(1, "FAIL");
            finds_what_deno_gets_wrong(folder);
        }),
    ]
}

fn finds_what_node_gets_wrong(folder: &Folder) {
    has(folder, "ping", "fail", "the server dropped the connection");
    has(folder, "fragmented_text", "fail", "the server dropped the connection");
    has(folder, "split_header", "fail", "cut after 2");
    // Node reads past its buffer, and what it finds there decides whether it dies or spins.
    let message = case(folder, "split_header")["message"].to_string();
    assert!(message.contains("the server died") || message.contains("the server stopped answering"), "{message}");
}

fn finds_what_deno_gets_wrong(folder: &Folder) {
    has(folder, "fragmented_text", "fail", "-32700");
    assert_eq!(case(folder, "ping")["verdict"], "pass");
}

#[track_caller]
fn has(folder: &Folder, name: &str, verdict: &str, words: &str) {
    let case = case(folder, name);
    assert!(case["verdict"] == verdict && case["message"].to_string().contains(words), "{case:#}");
}

fn case(folder: &Folder, name: &str) -> Value {
    let report = folder.json("report.json");
    report["cases"].as_array().unwrap().iter().find(|case| case["name"] == format!("cdp::ws::{name}")).unwrap().clone()
}
