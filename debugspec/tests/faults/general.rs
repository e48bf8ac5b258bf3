//! Each required behaviour case without a fault of its own catches a general plant, and names the right cause.

use std::collections::{BTreeMap, HashSet};

use debugspec_faults::{General, Good, faults, general};
use debugspec_harness::case::Case;
use debugspec_harness::case::failure::CauseKind;
use debugspec_harness::case::verdict::{CaseResult, Level, Verdict};
use debugspec_harness::server::Target;
use libtest_mimic::{Failed, Trial};

use crate::bench::{self, Bench, Planted, SHORT_TIMEOUT};
use crate::front;

/// One for each suite, so that its cases share a server.
pub fn trials() -> Vec<Trial> {
    let mut suites = BTreeMap::<_, Vec<_>>::new();
    for case in cases() {
        suites.entry(case.name.split("::").nth(1).unwrap_or_default().to_owned()).or_default().push(case);
    }
    let trial = |(suite, cases): (String, Vec<Case>)| {
        let good = if suite == "engine" { Good::V8 } else { Good::Browser };
        bench::trial(&format!("general::{suite}"), good, move |bench| {
            let missed: String = cases
                .iter()
                .filter_map(|case| is_caught(bench, good, case).err())
                .map(|miss| format!("{}\n", miss.message().unwrap_or_default()))
                .collect();
            if missed.is_empty() { Ok(()) } else { Err(missed.into()) }
        })
    };
    suites.into_iter().map(trial).collect()
}

/// The cases that these trials show to fail.
pub fn cases() -> Vec<Case> {
    let planted: HashSet<_> = faults().iter().flat_map(|fault| fault.caught_by).copied().collect();
    let mut cases = debugspec_harness::suites::cdp::cases();
    cases.retain(|case| case.level == Level::Required && !planted.contains(case.name.as_str()));
    cases.retain(|case| case.subject.is_some() || case.name.starts_with("cdp::varied::"));
    cases.retain(|case| !crate::waiting::CAUGHT_BY.contains(&case.name.as_str()));
    cases
}

/// That the case passes with nothing planted is for the runs on real servers to show.
fn is_caught(bench: &Bench, good: Good, case: &Case) -> Result<(), Failed> {
    let General { plant, cause } = general(case).ok_or(format!("{} has no general plant", case.name))?;
    let run = |timeout| match bench.run_case(&case.name, Planted(plant.clone(), Vec::new()), timeout)? {
        // Some cases run only on a server that they see start.
        result if result.verdict == Verdict::Unsupported => front::run_case(good, case, timeout),
        result => Ok(result),
    };
    let is_right = |result: &CaseResult| {
        let named = result.cause.as_ref().filter(|it| result.verdict == Verdict::Fail && it.kind != CauseKind::Died);
        named.is_some_and(|it| cause.is_none_or(|cause| it.subject.as_deref() == Some(cause)))
    };
    let mut result = run(SHORT_TIMEOUT)?;
    // On a busy machine, the short deadline can pass at an earlier step.
    if !is_right(&result) && result.verdict != Verdict::Pass {
        result = run(Target::DEFAULT_TIMEOUT)?;
    }
    println!("{}: {}", case.name, result.message);
    match is_right(&result) {
        true => Ok(()),
        false => {
            Err(format!("MISSED {}, whose cause is {cause:?}: {:?} {:?}", case.name, result.verdict, result.cause)
                .into())
        }
    }
}
