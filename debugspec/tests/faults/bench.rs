//! A good server, and runs of cases against a proxy in front of it.

use std::sync::Arc;
use std::time::Duration;

use debugspec_faults::{Good, Plant, Proxy};
use debugspec_harness::case::Case;
use debugspec_harness::report::terminal;
use debugspec_harness::run::{Run, Settings};
use debugspec_harness::server::{Server, ServerFile, Target};
use debugspec_harness::verdict::CaseResult;
use debugspec_harness::{cdp, installed, schedule, text};
use libtest_mimic::{Failed, Trial};

/// Many faults show only as silence, and each of those costs a deadline.
pub const SHORT_TIMEOUT: Duration = Duration::from_secs(2);

const RUNNER: [&str; 3] = [env!("CARGO_BIN_EXE_debugspec-runner"), "--inspect-brk=127.0.0.1:{port}", "{script}"];

pub struct Bench {
    good: Server,
    /// At first, those of the suites.
    pub cases: Vec<Case>,
}

pub fn trial(name: &str, good: Good, test: impl FnOnce(&mut Bench) -> Result<(), Failed> + Send + 'static) -> Trial {
    let preset = match good {
        Good::Engine => None,
        Good::V8 => Some("node"),
        Good::Browser => Some("chromium"),
    };
    installed::live_test(name, preset.as_slice(), move || {
        let target = match preset {
            Some(preset) => ServerFile::named(preset)?.target,
            None => Target::command(RUNNER.map(Into::into).into())?,
        };
        let good = schedule::runtime().block_on(Server::start(&target));
        test(&mut Bench { good: good.map_err(|stop| stop.message().to_owned())?, cases: cdp::suites::cases() })
    })
}

pub fn describe(result: &CaseResult) -> String {
    text::clip(&anstream::adapter::strip_str(&terminal::describe(result, "")).to_string(), 10_000)
}

impl Bench {
    pub fn run_case(&self, name: &str, plant: Plant, timeout: Duration) -> Result<CaseResult, Failed> {
        let (_proxy, run) = self.prepare(plant, timeout)?;
        let case = run.cases.iter().find(|case| case.name == name).ok_or(format!("there is no case {name}"))?;
        Ok(schedule::run_case(&run, case))
    }

    pub fn run_all(&self, plant: Plant, timeout: Duration) -> Result<Vec<CaseResult>, Failed> {
        let (_proxy, run) = self.prepare(plant, timeout)?;
        Ok(schedule::run_cases(&run, &run.cases.iter().collect::<Vec<_>>(), 1, |_| {})?)
    }

    fn prepare(&self, plant: Plant, timeout: Duration) -> Result<(Proxy, Arc<Run>), Failed> {
        let proxy = Proxy::start(&self.good.address, plant)?;
        let mut settings = Settings { allow_crash: true, ..Settings::new(proxy.target()) };
        settings.target.timeout = timeout;
        Ok((proxy, Arc::new(Run::new(settings, self.cases.clone()))))
    }
}
