//! Each planted fault is caught by the cases that it names, and each required case catches something.

use std::collections::HashSet;
use std::path::Path;

use debugspec_faults::{Fault, Good, dap, faults, plant};
use debugspec_harness::case::verdict::{Level, Verdict};
use debugspec_harness::run::known::KnownFailures;
use debugspec_harness::server::Target;
use libtest_mimic::{Failed, Trial};

use crate::bench::{self, Bench, Planted, SHORT_TIMEOUT};
use crate::waiting;

pub fn trials() -> Vec<Trial> {
    let caught = |prefix, fault: Fault| {
        bench::trial(&format!("{prefix}::{}", fault.name), fault.good, move |bench| is_caught(bench, &fault))
    };
    let others = [
        waiting::trial(),
        Trial::test("every_required_case_can_fail", every_required_case_can_fail),
        bench::trial("a_wedged_server_is_not_waited_for_again", Good::Engine, a_wedged_server_is_not_waited_for_again),
    ];
    let cdp = faults().into_iter().map(|fault| caught("fault", fault));
    cdp.chain(dap::faults().into_iter().map(|fault| caught("fault::dap", fault))).chain(others).collect()
}

/// Each case runs without the plant too, or one that always failed would seem to catch it.
fn is_caught(bench: &Bench, fault: &Fault) -> Result<(), Failed> {
    assert!(!fault.caught_by.is_empty(), "the fault names no case");
    let planted = || Planted(fault.plant.clone(), vec![fault.name]);
    for name in fault.caught_by {
        let control = bench.run_case(name, Planted::default(), Target::DEFAULT_TIMEOUT)?;
        if control.verdict != if fault.is_addition { Verdict::Unsupported } else { Verdict::Pass } {
            return Err(format!("with nothing planted:\n{}", bench::describe(&control)).into());
        }
        let mut result = bench.run_case(name, planted(), SHORT_TIMEOUT)?;
        // On a busy machine, the short deadline can pass before the case has begun.
        if result.verdict == Verdict::Error || result.message.starts_with("the server answers nothing") {
            result = bench.run_case(name, planted(), Target::DEFAULT_TIMEOUT)?;
        }
        if result.verdict != if result.level == Level::Required { Verdict::Fail } else { Verdict::Warn } {
            return Err(format!("{}\nThat was missed:\n{}", fault.bug, bench::describe(&result)).into());
        }
        println!("{name}: {}", result.message);
    }
    Ok(())
}

fn every_required_case_can_fail() -> Result<(), Failed> {
    let faults = [faults(), dap::faults()].concat();
    let planted: HashSet<_> = faults.iter().flat_map(|fault| fault.caught_by).chain(&waiting::CAUGHT_BY).collect();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/servers/known");
    let lists =
        folder.read_dir()?.map(|entry| Ok(KnownFailures::load(&entry?.path())?)).collect::<Result<Vec<_>, Failed>>()?;
    let mut unproved = [debugspec_harness::suites::cdp::cases(), debugspec_harness::suites::dap::cases()].concat();
    unproved.retain(|case| case.level == Level::Required && !planted.contains(&case.name.as_str()));
    unproved.retain(|case| !lists.iter().any(|list| list.lists(&case.name)));
    let general: HashSet<_> = crate::general::cases().into_iter().map(|case| case.name).collect();
    unproved.retain(|case| !general.contains(&case.name));
    let names: Vec<_> = unproved.iter().map(|case| &case.name).collect();
    assert!(names.is_empty(), "no fault and no real server is known to fail {names:#?}");
    Ok(())
}

fn a_wedged_server_is_not_waited_for_again(bench: &mut Bench) -> Result<(), Failed> {
    let wedges = plant().command("Runtime.getIsolateId", |command| command.wedge());
    let results = bench.run_all(Planted(wedges, Vec::new()), Target::DEFAULT_TIMEOUT)?;
    let mut from_wedge = results.iter().skip_while(|result| result.verdict < Verdict::Fail);
    let wedged = from_wedge.next().ok_or("no case failed")?;
    assert!(wedged.message.starts_with("the server stopped answering"), "{}", bench::describe(wedged));
    let not_run = format!("not run: in {}, the server stopped answering", wedged.name);
    // Some cases can tell without the server that they do not apply.
    let later: Vec<_> = from_wedge.filter(|result| result.verdict != Verdict::Unsupported).collect();
    assert!(later.len() > 100);
    for result in later {
        assert!(result.verdict == Verdict::Error && result.message.contains(&not_run), "{}", bench::describe(result));
    }
    Ok(())
}
