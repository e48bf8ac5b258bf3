//! The cases that watch a server start. A proxy stands before a server that runs already, so it cannot fail them.

use std::sync::Arc;

use debugspec_harness::case::verdict::Verdict;
use debugspec_harness::installed;
use debugspec_harness::run::{Run, Settings, schedule};
use debugspec_harness::server::Target;
use libtest_mimic::{Failed, Trial};

use crate::bench::{self, SHORT_TIMEOUT};

pub const CAUGHT_BY: [&str; 2] =
    ["cdp::runtime::run_if_waiting_starts_program", "cdp::debugger::breakpoint_before_start"];

pub fn trial() -> Trial {
    installed::live_test("fault::never_starts_its_program", &["node"], never_starts_its_program)
}

/// With `-e`, Node takes the program for a mere argument, and still answers `Runtime.runIfWaitingForDebugger`.
fn never_starts_its_program() -> Result<(), Failed> {
    let command = ["node", "--inspect=127.0.0.1:{port}", "-e", "setInterval(() => {}, 1000)", "{script}"];
    let mut settings = Settings::new(Target::command(command.map(Into::into).into())?);
    settings.target.timeout = SHORT_TIMEOUT;
    let run = Arc::new(Run::new(settings, debugspec_harness::suites::cdp::cases()));
    for name in CAUGHT_BY {
        let case = run.cases.iter().find(|case| case.name == name).ok_or(format!("there is no case {name}"))?;
        let result = schedule::run_case(&run, case);
        assert!(result.verdict == Verdict::Fail, "{}", bench::describe(&result));
        println!("{name}: {}", result.message);
    }
    Ok(())
}
