//! Memory over a long run, and the unsafe module under valgrind.

use std::process::Command;

use debugspec_harness::installed;
use libtest_mimic::{Failed, Trial};
use serde_json::json;

use crate::support::process::{Process, runner};
use crate::support::{Client, in_crate, poll_until};

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![a_thousand_vanishing_clients_leave_memory_flat];
    trials = trials.into_iter().map(|trial| trial.with_ignored_flag(!cfg!(target_os = "linux"))).collect();
    trials.push(installed::live_test("memory::valgrind_finds_nothing", &["valgrind"], valgrind_finds_nothing));
    trials
}

fn a_thousand_vanishing_clients_leave_memory_flat() {
    let process = Process::inspect(runner(), &in_crate("tests/support/busy.js"));
    let mut last_count = -1;
    let mut rounds = |count| {
        for _ in 0..count {
            let mut client = Client::at(&process.url);
            client.start("Runtime.enable", json!({}));
            client.start("Debugger.enable", json!({}));
            client.start("Debugger.setPauseOnExceptions", json!({ "state": "all" }));
            client.start("Debugger.setBreakpointByUrl", json!({ "urlRegex": "busy", "lineNumber": 3 }));
            let stop = client.go("Debugger.pause");
            let count = client.in_frame(&stop, 0, "globalThis.count ?? 0")["value"].as_i64().unwrap();
            assert!(count >= std::mem::replace(&mut last_count, count));
            client.in_frame(&stop, 0, "new Array(1000).fill(0)");
        }
        process.memory("RssAnon")
    };

    let warm = rounds(100);
    let end = rounds(1000);
    assert!(end < warm + 512, "grew from {warm} KiB to {end} KiB");
    let mut client = Client::at(&process.url);
    let before = client.value("count");
    poll_until(|| client.value("count") != before);
}

/// These reach every function of `engine::raw`.
fn valgrind_finds_nothing() -> Result<(), Failed> {
    // On Debian it is a script that looks beside itself, so it cannot be run through a link.
    let mut valgrind = Command::new(installed::program("valgrind").ok_or("valgrind is not installed")?.canonicalize()?);
    valgrind.args([
        "--quiet",
        "--error-exitcode=99",
        "--leak-check=full",
        "--errors-for-leak-kinds=definite",
        "--show-leak-kinds=definite",
    ]);
    let output = valgrind.arg(std::env::current_exe()?).args(["--test-threads=1"]).env(UNDER_VALGRIND, "1").output()?;
    let report = [output.stdout, output.stderr].concat();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&report).into()) }
}

/// With this variable set, the test binary runs only [`is_for_valgrind`].
pub const UNDER_VALGRIND: &str = "DEBUGSPEC_UNDER_VALGRIND";

pub fn is_for_valgrind(trial: &Trial) -> bool {
    let chosen = [
        "frames::",
        "objects::",
        "corpus::",
        "rejections",
        "exception_modes",
        "too_large",
        "replacing",
        "imports",
        "console_input",
        "awaited",
        "evaluated_code",
    ];
    let slow = ["stack_limit", "previews_are_short", "corpus::npm"];
    chosen.iter().any(|part| trial.name().contains(part)) && !slow.iter().any(|part| trial.name().contains(part))
}
