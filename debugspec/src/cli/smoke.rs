//! `debugspec smoke`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use debugspec_handshakes::client::Client;
use debugspec_harness::case::outcome::Stop;
use debugspec_harness::case::verdict::{CaseResult, Verdict};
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
  debugspec smoke --filter smoke::puppeteer::page --url http://127.0.0.1:9222
  debugspec smoke --client mine/client.toml --server lightpanda";

/// Run the real DevTools frontend and real clients against a server
#[derive(Clone, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Smoke {
    /// A client file, or a bundled client. Without --filter, only these run; may be repeated
    #[arg(long, value_name = "FILE|NAME[@VERSION]")]
    client: Vec<String>,

    /// Only the cases that match, such as smoke::devtools
    #[arg(long, value_name = "GLOB")]
    filter: Vec<String>,

    /// Failures that are accepted, each with its reason
    #[arg(long, value_name = "FILE")]
    known_failures: Option<PathBuf>,

    /// Where a failed step leaves its screenshot and its traffic
    #[arg(long, value_name = "FOLDER", default_value = "debugspec-smoke")]
    evidence: PathBuf,

    /// How many servers to run side by side [default: one for each core, up to 8, and more while clients only wait]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Print the evidence of every failure, and a line for every feature
    #[arg(long, short)]
    verbose: bool,

    #[command(flatten)]
    files: ReportFiles,

    #[command(flatten)]
    target: TargetArgs,
}

impl Smoke {
    pub fn run(self) -> Result<ExitCode> {
        let clients = self.client.iter().map(|name| Client::named(name)).collect::<Result<Vec<_>>>()?;
        let of_clients = clients.iter().map(|client| format!("smoke::{}", client.name));
        let filters = if self.filter.is_empty() { of_clients.collect() } else { self.filter.clone() };
        let (smoke, server) = (debugspec_smoke::Smoke::with(&self.evidence, clients.clone())?, self.target.resolve()?);
        let smoke = Arc::new(smoke.suited_to(&server.target)?);
        let mut inputs = files::of_server(&server);
        inputs.extend(clients.iter().flat_map(files::of_client).chain(self.known_failures.clone()));
        text::refuse_clashes(&self.files.paths().chain([&*self.evidence]).collect::<Vec<_>>(), &inputs)?;
        let mut known = self.known_failures.as_deref().map(KnownFailures::load).transpose()?.unwrap_or_default();
        elsewhere::set_aside(&mut known, &smoke.cases());
        let settings = Settings { known_failures: known, ..Settings::new(server.target) };
        let run = Arc::new(Run::new(settings, smoke.cases()));
        if let Err(Stop::Error(cause)) = schedule::with_context(&run, debugspec_smoke::spare_pages_in_use) {
            return Err(Error::new(cause));
        }
        let (cases, shared) =
            (select_with_gates(&run.cases, &filters)?, (self.clone(), Arc::clone(&smoke), Arc::clone(&run)));
        let so_far = move |results| shared.0.report(&shared.1, &shared.2, results);
        let results = running::with_reports_so_far(&run, &cases, running::jobs(self.jobs), &self.files, so_far)?;
        let report = self.report(&smoke, &run, results);

        let frontend = smoke.found_elsewhere().map(|client| format!("Frontend: {}\n", text::printable(&client)));
        let cases = terminal::render(&report, self.verbose);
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
                Err(Error::new(
                    "none of the selected steps could be run. The rows above say what the server or this machine lacks",
                ))
            }
            None => Ok(ExitCode::SUCCESS),
        }
    }

    fn report(&self, smoke: &debugspec_smoke::Smoke, run: &Run, mut results: Vec<CaseResult>) -> Report {
        smoke.illustrate(&mut results);
        let clients = smoke.clients(&results);
        results.iter_mut().for_each(|result| run.settings.known_failures.apply(result));
        Report { clients, ..Report::new(run, results) }.with_reruns(|name| self.rerun(name))
    }

    fn rerun(&self, case: &str) -> String {
        let clients = self.client.iter().flat_map(|client| ["--client", client]);
        let words = ["debugspec", "smoke"].into_iter().chain(clients).chain(["--filter", case]);
        self.target.command_line(words.map(String::from).collect())
    }
}
