//! Tests the tester: each planted fault has to be caught by the cases that it names.

mod bench;

use std::process::ExitCode;
use std::time::Duration;

use debugspec_faults::{Fault, plant};
use debugspec_harness::case::Level;
use debugspec_harness::platform;
use debugspec_harness::server::Target;
use debugspec_harness::verdict::Verdict;
use libtest_mimic::{Arguments, Failed};

use bench::Bench;

/// Many faults show only as silence, and each of those costs a deadline.
const SHORT_TIMEOUT: Duration = Duration::from_secs(2);

fn main() -> ExitCode {
    let planted = |fault: Fault| {
        bench::trial(&format!("fault::{}", fault.name), fault.good, move |bench| is_caught(bench, &fault))
    };
    let trials = debugspec_faults::faults().into_iter().map(planted).collect();
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials);
    platform::clean_up();
    conclusion.exit_code()
}

/// Each case runs without the plant too, or one that always failed would seem to catch it.
fn is_caught(bench: &Bench, fault: &Fault) -> Result<(), Failed> {
    assert!(!fault.caught_by.is_empty(), "the fault names no case");
    for name in fault.caught_by {
        let control = bench.run_case(name, plant(), Target::DEFAULT_TIMEOUT)?;
        if control.verdict != Verdict::Pass {
            return Err(format!("with nothing planted:\n{}", bench::describe(&control)).into());
        }
        let mut result = bench.run_case(name, fault.plant.clone(), SHORT_TIMEOUT)?;
        // On a busy machine, the short deadline can pass before the case has begun.
        if result.verdict == Verdict::Error {
            result = bench.run_case(name, fault.plant.clone(), Target::DEFAULT_TIMEOUT)?;
        }
        if result.verdict != if result.level == Level::Required { Verdict::Fail } else { Verdict::Warn } {
            return Err(format!("{}\nThat was missed:\n{}", fault.bug, bench::describe(&result)).into());
        }
        println!("{name}: {}", result.message);
    }
    Ok(())
}
