//! A correct server that differs from the good one raises nothing.

use std::time::Duration;

use debugspec_faults::{Good, Plant, plant, variations};
use debugspec_harness::verdict::Verdict;
use libtest_mimic::{Failed, Trial};

use crate::bench::{self, Bench};

/// No case should reach it, and all the variations together make a busy machine very slow.
const TIMEOUT: Duration = Duration::from_secs(60);

/// These take longer than all other cases together, so they run only with all the variations at once.
const BULK: [&str; 6] = [
    "cdp::ws::commands_to_16_mib",
    "cdp::ws::replies_to_16_mib",
    "cdp::concurrency::deep_pipeline",
    "cdp::concurrency::slow_reader",
    "cdp::concurrency::slow_reader_blocks_nobody",
    "cdp::concurrency::reset_mid_reply",
];

pub fn trials() -> Vec<Trial> {
    let all = variations().into_iter().fold(plant(), |all, (_, variation)| all.and(variation));
    let together = bench::trial("harmless::all_on_a_browser", Good::Browser, |bench| raises_nothing(bench, all));
    let alone = |(name, variation)| {
        bench::trial(&format!("harmless::{name}"), Good::Engine, |bench| {
            bench.cases.retain(|case| !BULK.contains(&case.name.as_str()));
            raises_nothing(bench, variation)
        })
    };
    std::iter::once(together).chain(variations().into_iter().map(alone)).collect()
}

/// What the good server gets wrong by itself is not held against the variation.
fn raises_nothing(bench: &mut Bench, variation: Plant) -> Result<(), Failed> {
    bench.cases.extend(debugspec_replay::cases(&[], &[])?);
    let results = bench.run_all(variation, TIMEOUT)?;
    let passed = results.iter().filter(|result| result.verdict == Verdict::Pass).count();
    let mut raised = String::new();
    for result in results.iter().filter(|result| result.verdict >= Verdict::Warn) {
        if bench.run_case(&result.name, plant(), TIMEOUT)?.verdict != result.verdict || result.verdict == Verdict::Error
        {
            raised += &bench::describe(result);
        }
    }
    assert!(raised.is_empty(), "{raised}");
    assert!(passed > 200, "only {passed} of {} cases passed", results.len());
    Ok(())
}
