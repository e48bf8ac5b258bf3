//! A server that goes on answering for a moment after the case that kills it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use debugspec_faults::{Fate, Proxy, plant};
use libtest_mimic::Trial;
use serde_json::json;

use crate::support::{ENGINE, Folder, start, test, verdicts};

pub fn trials() -> Vec<Trial> {
    vec![
        test("deaths::the_killer_is_blamed_and_not_the_witness", &["node"], the_killer_is_blamed_and_not_the_witness),
        test("deaths::a_running_server_gets_time_to_die", &[], a_running_server_gets_time_to_die),
    ]
}

/// It dies a moment after `poison`, or sooner if a later case calls `work`, which is harmless by itself.
const SERVER: &str = "
    const { execSync } = require('child_process');
    let isDying = false;
    const die = () => execSync('kill -9 ' + process.pid);
    globalThis.poison = () => { isDying = true; setTimeout(die, 300); };
    globalThis.work = () => { if (isDying) die(); };
    setInterval(() => {}, 1000);";

fn the_killer_is_blamed_and_not_the_witness(folder: &Folder) {
    folder.write("server.cjs", SERVER);
    folder.write("debugspec.toml", "command = ['node', '--inspect={port}', 'server.cjs']\nreuse = true\ntimeout = 60");
    let software = json!({"name": "c", "version": "1"});
    let header = json!({"format": 1, "protocol": "cdp", "client": software, "server": software});
    for (name, expression) in [("a", "1"), ("b", "poison()"), ("c", "2"), ("d", "work()"), ("e", "3")] {
        let send = json!({"send": {"id": 1, "method": "Runtime.evaluate", "params": {"expression": expression}}});
        let recv = json!({"recv": {"id": 1, "result": {}}});
        folder.write(&format!("kept/{name}.jsonl"), format!("{header}\n{send}\n{recv}\n"));
    }
    let check = "debugspec check --jobs 1 --recording kept --filter 'replay::?::transcript' --json report.json";
    folder.run(check).says(1, "the server died (signal: 9");
    let verdicts = verdicts(&folder.json("report.json"));
    assert_eq!(verdicts.values().collect::<Vec<_>>(), ["pass", "fail", "pass", "pass", "pass"], "{verdicts:?}");
}

/// After a message that is no JSON, it answers the visit that follows the case, and dies at the next connection.
fn a_running_server_gets_time_to_die(folder: &Folder) {
    let (server, lives) = (start(ENGINE), Arc::new(AtomicUsize::new(usize::MAX)));
    let left = Arc::clone(&lives);
    let dying = plant()
        .frame_in(move |frame, _| {
            if serde_json::from_slice::<serde_json::Value>(&frame.payload).is_err() {
                lives.store(1, Ordering::Relaxed);
            }
        })
        .response(move |_, response| {
            if left.fetch_sub(1, Ordering::Relaxed) == 0 {
                response.fate = Fate::Fatal;
            }
        });
    let proxy = Proxy::start(&server.address, dying).unwrap();
    let check = format!(
        "debugspec check --url {} --allow-crash --timeout 60 --json report.json --filter cdp::envelope::invalid_json",
        proxy.url()
    );
    folder.run(&check).says(1, "a moment after the last message");
    assert_eq!(verdicts(&folder.json("report.json"))["cdp::envelope::invalid_json"], "fail");
}
