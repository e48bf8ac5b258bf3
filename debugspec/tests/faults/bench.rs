//! A good server, and runs of cases against a proxy in front of it.

use std::sync::Arc;
use std::time::Duration;

use debugspec_faults::{Good, Plant, Proxy};
use debugspec_harness::case::Case;
use debugspec_harness::case::verdict::CaseResult;
use debugspec_harness::protocols::cdp::Server;
use debugspec_harness::report::terminal;
use debugspec_harness::run::{Run, Settings, schedule};
use debugspec_harness::server::{ServerFile, Target};
use debugspec_harness::{installed, text};
use libtest_mimic::{Failed, Trial};

use crate::{adapter, piped};

/// Many faults show only as silence, and each of those costs a deadline.
pub const SHORT_TIMEOUT: Duration = Duration::from_secs(2);

pub const RUNNER: [&str; 3] = [env!("CARGO_BIN_EXE_debugspec-runner"), "--inspect-brk=127.0.0.1:{port}", "{script}"];

pub struct Bench {
    good: Good,
    /// For CDP on a socket. An adapter or a server on a pipe is started for each session.
    server: Option<Server>,
    /// At first, those of the suites, and for DAP those of the replays too.
    pub cases: Vec<Case>,
}

/// A plant, and the names of the faults or variations that it is made of.
#[derive(Clone, Default)]
pub struct Planted(pub Plant, pub Vec<&'static str>);

pub fn trial(name: &str, good: Good, test: impl FnOnce(&mut Bench) -> Result<(), Failed> + Send + 'static) -> Trial {
    let need = match good {
        Good::Engine | Good::Piped | Good::Host | Good::Adapter("runner-dap") => None,
        Good::V8 => Some("node"),
        Good::Browser => Some("chromium"),
        Good::Adapter(preset) => Some(preset),
    };
    installed::live_test(name, need.as_slice(), move || {
        let target = match (good, need) {
            (Good::Adapter(_) | Good::Host, _) => {
                let cases = [
                    debugspec_harness::suites::dap::cases(),
                    debugspec_replay::cases(debugspec_harness::Protocol::Dap, &[], &[])?,
                ]
                .concat();
                return test(&mut Bench { good, server: None, cases });
            }
            (Good::Piped, _) => {
                return test(&mut Bench { good, server: None, cases: debugspec_harness::suites::cdp::cases() });
            }
            (_, Some(preset)) => ServerFile::named(preset)?.target,
            (_, None) => Target::command(RUNNER.map(Into::into).into())?,
        };
        let server = schedule::runtime().block_on(Server::start(&target)).map_err(|stop| stop.message().to_owned())?;
        test(&mut Bench { good, server: Some(server), cases: debugspec_harness::suites::cdp::cases() })
    })
}

pub fn describe(result: &CaseResult) -> String {
    text::clip(&anstream::adapter::strip_str(&terminal::describe(result, "")).to_string(), 10_000)
}

impl Bench {
    pub fn run_case(&self, name: &str, plant: Planted, timeout: Duration) -> Result<CaseResult, Failed> {
        let (_proxy, run) = self.prepare(plant, timeout)?;
        let case = run.cases.iter().find(|case| case.name == name).ok_or(format!("there is no case {name}"))?;
        Ok(schedule::run_case(&run, case))
    }

    pub fn run_all(&self, plant: Planted, timeout: Duration) -> Result<Vec<CaseResult>, Failed> {
        let (_proxy, run) = self.prepare(plant, timeout)?;
        Ok(schedule::run_cases(&run, &run.cases.iter().collect::<Vec<_>>(), 1, |_| {})?)
    }

    fn prepare(&self, Planted(plant, names): Planted, timeout: Duration) -> Result<(Option<Proxy>, Arc<Run>), Failed> {
        let (target, proxy) = match &self.server {
            Some(good) => Proxy::start(&good.address, plant).map(|proxy| (proxy.target(), Some(proxy)))?,
            None if self.good == Good::Piped => (piped::target(&names)?, None),
            None => (adapter::target(self.good, &names)?, None),
        };
        let mut settings = Settings { allow_crash: true, ..Settings::new(target) };
        settings.target.timeout = timeout;
        Ok((proxy, Arc::new(Run::new(settings, self.cases.clone()))))
    }
}
