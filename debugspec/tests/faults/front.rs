//! This program as a CDP server: a good one behind the faulty proxy, for the cases that have to see a server start.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use debugspec_faults::{Good, Proxy, faults, general};
use debugspec_harness::case::Case;
use debugspec_harness::case::verdict::CaseResult;
use debugspec_harness::protocols::cdp::Server;
use debugspec_harness::run::{Run, Settings, schedule};
use debugspec_harness::server::{ServerFile, Target};
use libtest_mimic::Failed;

const FLAG: &str = "--be-server";

/// Runs a case behind its general plant.
pub fn run_case(good: Good, case: &Case, timeout: Duration) -> Result<CaseResult, Failed> {
    let mut settings = Settings::new(Target::command(command(good, &case.name))?);
    settings.target.timeout = timeout;
    Ok(schedule::run_case(&Arc::new(Run::new(settings, vec![case.clone()])), case))
}

/// Hooks cannot be handed to another process, so the plant goes by the name of its case or its fault.
pub fn command(good: Good, plant: &str) -> Vec<String> {
    let this = std::env::current_exe().expect("this program has a path").display().to_string();
    let script = (good == Good::V8).then_some("{script}");
    [&this, FLAG, plant].into_iter().chain(script).map(Into::into).collect()
}

/// Gives nothing unless this process was started from a [`command`].
pub fn serve() -> Option<ExitCode> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let [flag, name, script @ ..] = &words[..] else { return None };
    if flag != FLAG {
        return None;
    }
    let good = match script {
        [script] => Target::command(["node", "--inspect-brk=127.0.0.1:{port}", script].map(Into::into).into()),
        _ => ServerFile::named("chromium").map(|file| file.target),
    };
    let cases = debugspec_harness::suites::cdp::cases();
    let of_case = cases.iter().find(|case| case.name == *name).and_then(general).map(|general| general.plant);
    let plant = of_case.or_else(|| faults().into_iter().find(|fault| fault.name == name).map(|fault| fault.plant));
    let server = schedule::runtime().block_on(Server::start_held(&good.unwrap())).unwrap();
    let proxy = Proxy::start(&server.address, plant.expect("a plant has this name")).unwrap();
    eprintln!("{}/", proxy.url().replace("http", "ws"));
    loop {
        std::thread::park();
    }
}
