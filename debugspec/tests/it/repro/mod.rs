//! `debugspec repro`.

mod flows;
mod logs;
mod recordings;

use debugspec_handshakes::{Content, Part, Recording};
use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::Folder;

const PEERS: [&str; 4] = ["chromium", "node", "puppeteer-core", "playwright-core"];

pub fn trials() -> Vec<Trial> {
    logs::trials().into_iter().chain(flows::trials()).chain(recordings::trials()).collect()
}

/// The name and the parameters of each command in the reproducer.
fn commands(folder: &Folder) -> Vec<(String, Value)> {
    let recording = Recording::load(&folder.path("bugs/bug.jsonl")).unwrap();
    let command = |content: &Content| match (content, content.part()) {
        (Content::Send { .. }, Part::Command { name, params, .. }) => Some((name.into(), params.clone())),
        _ => None,
    };
    recording.entries.iter().filter_map(|entry| command(&entry.content)).collect()
}

/// Requires the case of the reproducer to fail on one target, with these words, and to pass on the other.
#[track_caller]
fn tells_apart(folder: &Folder, faulty: &str, words: &str, good: &str) {
    let check = "debugspec check --recording bugs --filter replay::bug";
    folder.run(&format!("{check} {good}")).says(0, ": 1 pass");
    folder.run(&format!("{check} {faulty}")).says(1, "FAIL replay::bug::transcript").says(1, words);
}
