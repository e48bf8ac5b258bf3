//! The verdicts on editors, and `repro` of their logs, on adapters with one fault.
//!
//! `cargo bench --bench editors` sets such verdicts against what the real editors do.

use std::path::Path;

use assert_cmd::Command;
use debugspec_harness::{json, platform, text};
use libtest_mimic::{Failed, Trial};

use crate::adapter;

/// A fault, the editors whose scenario `debug` it breaks, and what the reason names.
const VERDICTS: [(&str, &[&str], &str); 5] = [
    ("no_thread_event", &["helix"], "the event thread never came"),
    ("step_answered_at_its_end", &["emacs"], "stopped came before the reply to next"),
    ("all_numbers_are_floats", &["emacs", "helix"], "`request_seq` is written"),
    ("bad_response_stackTrace", &["helix", "neovim"], "column is missing"),
    ("next_steps_in", &["emacs", "helix", "neovim", "vscode"], "after next"),
];

pub fn trials() -> Vec<Trial> {
    let verdicts = VERDICTS.map(|(fault, broken, words)| {
        Trial::test(format!("editors::verdicts::{fault}"), move || breaks_only(fault, broken, words))
    });
    let repros = [("never_terminated", "terminated"), ("no_thread_event", "thread")]
        .map(|(fault, event)| Trial::test(format!("editors::repro::{fault}"), move || names_the_event(fault, event)));
    verdicts.into_iter().chain(repros).collect()
}

fn run(folder: &Path, arguments: &str) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_debugspec"));
    let output = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

fn breaks_only(fault: &str, broken: &[&str], words: &str) -> Result<(), Failed> {
    let folder = platform::scratch()?;
    text::write(&folder.path().join("debugspec.toml"), adapter::server_file(fault).ok_or("there is no such fault")?)?;
    let (_, printed) = run(folder.path(), "check --filter client::*::debug --json r.json");
    let report = json::parse(&text::read(&folder.path().join("r.json"))?)?;
    assert_eq!(json::items(&report["clients"]).len(), 4, "{printed}");
    for result in json::items(&report["clients"]) {
        let breaks = broken.iter().any(|editor| result["client"] == *editor);
        assert_eq!(result["verdict"], if breaks { "breaks" } else { "compatible" }, "{result}");
        assert!(!breaks || result["because"].as_str().is_some_and(|because| because.contains(words)), "{result}");
    }
    Ok(())
}

/// The log is of Helix with an adapter that never sent `terminated`. Here it loses its `thread` events too.
fn names_the_event(fault: &str, event: &str) -> Result<(), Failed> {
    let (folder, log) = (platform::scratch()?, include_str!("../../../recorder/tests/logs/helix-never-terminated.log"));
    let kept = log.lines().filter(|line| event != "thread" || !line.contains(r#""event": "thread""#));
    text::write(&folder.path().join("helix.log"), kept.collect::<Vec<_>>().join("\n"))?;
    text::write(&folder.path().join("faulty.toml"), adapter::server_file(fault).ok_or("there is no such fault")?)?;
    let (status, printed) = run(folder.path(), "repro helix.log --server faulty.toml --timeout 3 -o bug.jsonl");
    assert!(status == Some(1) && printed.contains(&format!("the event {event}")), "{printed}");
    for (server, wanted) in [("faulty.toml --timeout 3", 1), ("runner-dap", 0)] {
        let (status, printed) =
            run(folder.path(), &format!("check --recording bug.jsonl --filter replay::bug --server {server}"));
        assert_eq!(status, Some(wanted), "{printed}");
    }
    Ok(())
}
