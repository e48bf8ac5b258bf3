//! A correct server that differs from the good one raises nothing.

use debugspec_faults::{Good, Plant, plant, variations};
use debugspec_harness::server::Target;
use debugspec_harness::verdict::Verdict;
use libtest_mimic::{Failed, Trial};

use crate::bench::{self, Bench};

pub fn trials() -> Vec<Trial> {
    let trial = |name: &str, good, plant| {
        bench::trial(&format!("harmless::{name}"), good, |bench| raises_nothing(bench, plant))
    };
    let all = variations().into_iter().fold(plant(), |all, (_, variation)| all.and(variation));
    let each = variations().into_iter().map(|(name, variation)| trial(name, Good::Engine, variation));
    each.chain([trial("all_on_a_browser", Good::Browser, all)]).collect()
}

/// What the good server gets wrong by itself is not held against the variation.
fn raises_nothing(bench: &mut Bench, variation: Plant) -> Result<(), Failed> {
    bench.cases.extend(debugspec_replay::cases(&[], &[])?);
    let results = bench.run_all(variation, Target::DEFAULT_TIMEOUT)?;
    let passed = results.iter().filter(|result| result.verdict == Verdict::Pass).count();
    let mut raised = String::new();
    for result in results.iter().filter(|result| result.verdict >= Verdict::Warn) {
        if bench.run_case(&result.name, plant(), Target::DEFAULT_TIMEOUT)?.verdict != result.verdict
            || result.verdict == Verdict::Error
        {
            raised += &bench::describe(result);
        }
    }
    assert!(raised.is_empty(), "{raised}");
    assert!(passed > 200, "only {passed} of {} cases passed", results.len());
    Ok(())
}
