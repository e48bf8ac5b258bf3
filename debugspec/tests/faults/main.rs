//! Tests the tester, with a proxy that changes one thing in front of a good server.

mod adapter;
mod bench;
mod editors;
mod exploring;
mod front;
mod general;
mod harmless;
mod piped;
mod planted;
mod unanswered;
mod waiting;

use std::process::ExitCode;

use debugspec_harness::platform;
use libtest_mimic::Arguments;

fn main() -> ExitCode {
    if let Some(status) = adapter::serve().or_else(piped::serve).or_else(front::serve) {
        return status;
    }
    let trials = planted::trials()
        .into_iter()
        .chain(general::trials())
        .chain(harmless::trials())
        .chain(editors::trials())
        .chain(exploring::trials())
        .chain(unanswered::trials())
        .collect();
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials);
    platform::clean_up();
    conclusion.exit_code()
}
