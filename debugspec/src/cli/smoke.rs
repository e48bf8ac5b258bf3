//! `debugspec smoke`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use debugspec_harness::case::outcome::Stop;
use debugspec_harness::case::verdict::Verdict;
use debugspec_harness::report::{Report, terminal};
use debugspec_harness::run::known::KnownFailures;
use debugspec_harness::run::{DEAD_PATTERNS_CASE, Run, Settings, schedule, select_with_gates};
use debugspec_harness::{Error, Result, text};

use super::files;
use super::running::{self, ReportFiles};
use super::target::TargetArgs;
use crate::{FAILED, elsewhere};

const EXAMPLES: &str = "Examples:
  debugspec smoke --server node --html smoke.html
  debugspec smoke --filter smoke::puppeteer::page --url http://127.0.0.1:9222";

/// Run the real DevTools frontend and real clients against a server
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Smoke {
    /// Only the cases that match, such as smoke::devtools
    #[arg(long, value_name = "GLOB")]
    filter: Vec<String>,

    /// Failures that are accepted, each with its reason
    #[arg(long, value_name = "FILE")]
    known_failures: Option<PathBuf>,

    /// Where a failed step leaves its screenshot and its traffic
    #[arg(long, value_name = "FOLDER", default_value = "debugspec-smoke")]
    evidence: PathBuf,

    #[command(flatten)]
    files: ReportFiles,

    #[command(flatten)]
    target: TargetArgs,
}

impl Smoke {
    pub fn run(self) -> Result<ExitCode> {
        let smoke = debugspec_smoke::Smoke::new(&self.evidence)?;
        let server = self.target.resolve()?;
        let inputs: Vec<_> = files::of_server(&server).into_iter().chain(self.known_failures.clone()).collect();
        text::refuse_clashes(&self.files.paths().chain([&*self.evidence]).collect::<Vec<_>>(), &inputs)?;
        let mut known = self.known_failures.as_deref().map(KnownFailures::load).transpose()?.unwrap_or_default();
        elsewhere::set_aside(&mut known, &smoke.cases());
        let settings = Settings { known_failures: known, ..Settings::new(server.target) };
        settings.target.must_speak(debugspec_smoke::PROTOCOL)?;
        let run = Arc::new(Run::new(settings, smoke.cases()));
        if let Err(Stop::Error(cause)) = schedule::with_context(&run, debugspec_smoke::spare_pages_in_use) {
            return Err(Error::new(cause));
        }
        let mut results = running::with_progress(&run, &select_with_gates(&run.cases, &self.filter)?, 1)?;
        smoke.illustrate(&mut results);
        let clients = smoke.clients(&results);
        results.iter_mut().for_each(|result| run.settings.known_failures.apply(result));
        let report = Report { clients, ..Report::new(&run, results) }.with_reruns(|name| self.rerun(name));

        let frontend = report.cases.iter().find(|case| case.name == FIRST_CASE && case.verdict == Verdict::Pass);
        let frontend = frontend.map(|case| format!("Frontend: {}\n", text::printable(&case.message)));
        let cases = terminal::render(&report);
        super::print(&format!("{cases}\n{}{}\n", frontend.unwrap_or_default(), terminal::summary(&report)));
        self.files.write(&report)?;
        match report.failures().map(|case| case.verdict).min() {
            Some(Verdict::Error) => Err(Error::new("some clients could not be run")),
            Some(_) => Ok(ExitCode::from(FAILED)),
            None if report
                .cases
                .iter()
                .all(|it| it.verdict == Verdict::Unsupported || it.name == DEAD_PATTERNS_CASE) =>
            {
                Err(Error::new("none of the selected steps applies to this server"))
            }
            None => Ok(ExitCode::SUCCESS),
        }
    }

    fn rerun(&self, case: &str) -> String {
        self.target.command_line(["debugspec", "smoke", "--filter", case].map(String::from).into())
    }
}

const FIRST_CASE: &str = "smoke::devtools::walk::connect";
