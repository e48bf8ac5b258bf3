//! The cases as libtest-mimic trials, for `cargo nextest run` and `cargo test`.

use std::sync::{Arc, Mutex, PoisonError};

use libtest_mimic::{Failed, Trial};

use crate::Result;
use crate::case::Case;
use crate::report::{single, terminal};
use crate::run::Run;
use crate::run::schedule::run_case;
use crate::run::shared::Shared;

/// One trial for each case that is `wanted`, with `prefix` before its name. Making them starts no server.
///
/// A case that cannot apply is ignored here, because nextest shows a test that is skipped later as passed.
pub fn trials(mut run: Run, prefix: &str, wanted: impl Fn(&Case) -> bool) -> Result<Vec<Trial>> {
    let executable = std::env::current_exe().unwrap_or_default();
    let shared = Shared::across_processes(format!("{executable:?} {prefix} {:?}", run.settings.target))?;
    Arc::get_mut(&mut run.environment).expect("no case has begun").shared = shared;
    let run = Arc::new(run);
    // Under `cargo test` the trials are threads, which must take turns on a server that they all share.
    let turn = Arc::new(Mutex::new(()));
    let trial = |case: &Case| {
        let disclaimed =
            case.needs.zip(run.settings.manifest.as_ref()).is_some_and(|(kind, manifest)| !manifest.claims(kind, None));
        let ignored =
            disclaimed || case.wire.is_some_and(|wire| wire != run.settings.target.wire()) || !run.permits(case);
        let (name, run, turn, case) =
            (format!("{prefix}{}", case.name), Arc::clone(&run), Arc::clone(&turn), case.clone());
        let rerun = format!("cargo nextest run -E 'test(={name})'");
        let test = move || {
            let _turn =
                (!run.settings.target.is_launched()).then(|| turn.lock().unwrap_or_else(PoisonError::into_inner));
            run_one(&run, &case, &rerun)
        };
        Trial::test(name, test).with_ignored_flag(ignored)
    };
    Ok(run.cases.iter().filter(|case| wanted(case)).map(trial).collect())
}

fn run_one(run: &Arc<Run>, case: &Case, rerun: &str) -> Result<(), Failed> {
    if !run.permits(case) {
        return Err("this case can take a server down, and debugspec did not start this one".into());
    }
    let mut result = run_case(run, case);
    run.settings.known_failures.apply(&mut result);
    single::keep(run, &result, rerun)?;
    let described = anstream::adapter::strip_str(&terminal::describe(&result, rerun)).to_string();
    if result.verdict.fails_run(run.settings.strict) {
        return Err(described.into());
    }
    if std::env::var_os("NEXTEST").is_some() {
        print!("{described}");
    }
    Ok(())
}
