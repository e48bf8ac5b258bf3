//! A correct server that differs from the good one raises nothing.

use std::time::Duration;

use debugspec_faults::{Good, Plant, compressions, dap, plant, variations};
use debugspec_harness::case::verdict::Verdict;
use libtest_mimic::{Failed, Trial};

use crate::bench::{self, Bench, Planted};

type Variation = (&'static str, Plant);

/// No case should reach it, and all the variations together make a busy machine very slow.
const TIMEOUT: Duration = Duration::from_secs(60);

/// These take longer than all other cases together, so they run only on the browser.
const BULK: [&str; 6] = [
    "cdp::ws::commands_to_16_mib",
    "cdp::ws::replies_to_16_mib",
    "cdp::concurrency::deep_pipeline",
    "cdp::concurrency::slow_reader",
    "cdp::concurrency::slow_reader_blocks_nobody",
    "cdp::concurrency::reset_mid_reply",
];

pub fn trials() -> Vec<Trial> {
    let together = bench::trial("harmless::all_on_a_browser", Good::Browser, |bench| on_cdp(bench, &variations()));
    let on_an_engine = |name, variations: Vec<Variation>| {
        bench::trial(&format!("harmless::{name}"), Good::Engine, move |bench| {
            bench.cases.retain(|case| !BULK.contains(&case.name.as_str()));
            on_cdp(bench, &variations)
        })
    };
    let on_dap = |name, variations: Vec<Variation>| {
        bench::trial(&format!("harmless::dap::{name}"), Good::Adapter("runner-dap"), move |bench| {
            raises_nothing(bench, &variations, 100)
        })
    };
    let mut trials = vec![together, on_an_engine("all_on_an_engine", variations()), on_dap("all", dap::variations())];
    trials.extend(variations().into_iter().map(|variation| on_an_engine(variation.0, vec![variation])));
    trials.extend(dap::variations().into_iter().map(|variation| on_dap(variation.0, vec![variation])));
    trials.push(bench::trial("harmless::compression::all", Good::Engine, every_way_of_compressing_passes));
    trials
}

/// No case may be unsupported here, since a fault in compression is proved against a server that has none.
fn every_way_of_compressing_passes(bench: &mut Bench) -> Result<(), Failed> {
    bench.cases.retain(|case| case.name.contains("::compression"));
    assert!(bench.cases.len() > 10);
    for (name, plant) in compressions() {
        for result in bench.run_all(Planted(plant, Vec::new()), TIMEOUT)? {
            assert!(result.verdict == Verdict::Pass, "{name}: {}", bench::describe(&result));
        }
    }
    Ok(())
}

fn on_cdp(bench: &mut Bench, variations: &[Variation]) -> Result<(), Failed> {
    bench.cases.extend(debugspec_replay::cases(debugspec_harness::Protocol::Cdp, &[], &[])?);
    raises_nothing(bench, variations, 200)
}

/// What the good server gets wrong by itself is not held against the variations.
fn raises_nothing(bench: &Bench, variations: &[Variation], least_passed: usize) -> Result<(), Failed> {
    let (names, plants): (_, Vec<_>) = variations.iter().cloned().unzip();
    let variation = Planted(plants.into_iter().fold(plant(), Plant::and), names);
    let results = bench.run_all(variation, TIMEOUT)?;
    let passed = results.iter().filter(|result| result.verdict == Verdict::Pass).count();
    let mut raised = String::new();
    for result in results.iter().filter(|result| result.verdict >= Verdict::Warn) {
        if bench.run_case(&result.name, Planted::default(), TIMEOUT)?.verdict != result.verdict
            || result.verdict == Verdict::Error
        {
            raised += &bench::describe(result);
        }
    }
    assert!(raised.is_empty(), "{raised}");
    assert!(passed > least_passed, "only {passed} of {} cases passed", results.len());
    Ok(())
}
