//! How often the verdict of `check` for an editor's scenario agrees with what `smoke` then sees the real editor do.
//!
//! Each argument is a preset, the name of a planted fault, or `+PATTERN` for scenarios such as `+helix::*`.

#[path = "../tests/faults/adapter.rs"]
mod adapter;

use std::collections::BTreeMap;
use std::process::{Command, ExitCode};

use debugspec_harness::{json, platform, text};
use serde_json::Value;

/// Many faults show only as an editor that waits.
const FAULTY_TIMEOUT: &str = "timeout = 6";

fn main() -> ExitCode {
    if let Some(status) = adapter::serve() {
        return status;
    }
    let arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with('-'));
    let (mut patterns, servers): (Vec<_>, Vec<_>) = arguments.partition(|argument| argument.starts_with('+'));
    patterns.extend(patterns.is_empty().then(|| "+*::debug".into()));
    let (scratch, mut counts) = (platform::scratch().unwrap(), BTreeMap::<_, usize>::new());
    for name in servers {
        let server = adapter::server_file(&name).map_or(name.clone(), |text| {
            let file = scratch.path().join("server.toml");
            text::write(&file, text + FAULTY_TIMEOUT).unwrap();
            file.display().to_string()
        });
        let [predicted, live] = [("check", "client"), ("smoke", "smoke")].map(|(command, prefix)| {
            let mut run = Command::new(env!("CARGO_BIN_EXE_debugspec"));
            run.current_dir(scratch.path()).args([
                command,
                "--server",
                &server,
                "--jobs",
                "4",
                "--json",
                "report.json",
            ]);
            run.args(patterns.iter().map(|pattern| format!("--filter={prefix}::{}", &pattern[1..]))).output().unwrap();
            let report = text::read(&scratch.path().join("report.json")).unwrap_or_default();
            let _ = std::fs::remove_file(scratch.path().join("report.json"));
            json::parse(&report).unwrap_or_default()["clients"].take()
        });
        for truth in json::items(&live).iter().filter(|it| it["verdict"] != "unknown") {
            let is_same = |it: &&Value| it["client"] == truth["client"] && it["scenario"] == truth["scenario"];
            let verdict = json::items(&predicted).iter().find(is_same).unwrap_or(&Value::Null);
            let mark = if verdict["verdict"] == truth["verdict"] { "agree" } else { "MISS " };
            println!("{mark} {name} {}::{}: {}", truth["client"], truth["scenario"], verdict["verdict"]);
            if verdict["verdict"] != truth["verdict"] {
                println!("      check: {}\n      smoke: {} at {}", verdict["because"], truth["because"], truth["step"]);
            }
            *counts.entry([verdict, truth].map(|it| it["verdict"].to_string())).or_default() += 1;
        }
    }
    println!("\nThe verdict, the real editor: pairs");
    counts.iter().for_each(|(pair, count)| println!("{}: {count}", pair.join(", ")));
    drop(scratch);
    platform::clean_up();
    ExitCode::SUCCESS
}
