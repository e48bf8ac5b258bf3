//! `debugspec check`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use debugspec_harness::case::verdict::{CaseResult, Standing, Verdict};
use debugspec_harness::report::{Report, terminal};
use debugspec_harness::run::known::KnownFailures;
use debugspec_harness::run::vitals::ANSWERS_SOMETHING;
use debugspec_harness::run::{DEAD_PATTERNS_CASE, Run, schedule, select, select_with_gates, vitals};
use debugspec_harness::server::ServerFile;
use debugspec_harness::{Error, Result, text};

use super::files;
use super::running::{self, ReportFiles};
use super::target::TargetArgs;
use crate::{FAILED, Suite, elsewhere};

const EXAMPLES: &str = "Examples:
  debugspec check --server chromium --filter 'replay::*'
  debugspec check --url http://127.0.0.1:9222 --html report.html
  debugspec check --known-failures known.toml --bless -- ./my-server --port {port}
  debugspec check --dap -- ./my-adapter";

/// Run the cases against a server
#[derive(Clone, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// Only the cases that match, such as 'replay::puppeteer::*'
    #[arg(long, value_name = "GLOB")]
    filter: Vec<String>,

    /// Also replay a recording of your own, or a folder of them
    #[arg(long, value_name = "FILE")]
    recording: Vec<PathBuf>,

    /// The methods that the server claims: each must be answered, and every other must be -32601
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,

    /// Judge by another revision: a file or folder of official JSON, an npm version, or a server's URL
    #[arg(long, value_name = "REVISION")]
    protocol: Option<PathBuf>,

    /// Failures that are accepted, each with its reason
    #[arg(long, value_name = "FILE")]
    known_failures: Option<PathBuf>,

    /// Rewrite the known failures to agree with this run
    #[arg(long)]
    bless: bool,

    /// Fail unless this client is compatible: puppeteer, or one feature as in puppeteer::cookies
    #[arg(long, value_name = "NAME")]
    require_client: Vec<String>,

    /// Fail on advisory cases too
    #[arg(long)]
    strict: bool,

    /// How many servers to run side by side [default: one for each core, up to 8, and more while cases only wait]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Print the evidence of every failure, and a line for every feature
    #[arg(long, short)]
    verbose: bool,

    #[command(flatten)]
    files: ReportFiles,

    /// With --url, also run the cases that can take a server down
    #[arg(long)]
    allow_crash: bool,

    /// Let a recording send the browser to pages other than the fixtures
    #[arg(long)]
    allow_navigation: bool,

    #[command(flatten)]
    target: TargetArgs,
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let (run, blessed_file) = self.prepare()?;
        let asked_for = select(&run.cases, &self.filter)?;
        let (cases, left_out): (Vec<_>, Vec<_>) =
            select_with_gates(&run.cases, &self.filter)?.into_iter().partition(|case| run.permits(case));
        if asked_for.iter().all(|case| !run.permits(case)) {
            return Err(Error::new(
                "all the selected cases can take a server down: with --url they need --allow-crash",
            ));
        }
        let is_dead = self.bless && schedule::with_context(&run, async |cx| vitals::is_dead(cx).await);
        let (this, shared) = (self.clone(), Arc::clone(&run));
        let so_far = move |results| this.report(&shared, &shared.settings.known_failures, results);
        let mut results = running::with_reports_so_far(&run, &cases, running::jobs(self.jobs), &self.files, so_far)?;
        let is_asked_for = asked_for.iter().any(|case| case.name == ANSWERS_SOMETHING);
        results.retain(|result| result.name != ANSWERS_SOMETHING || is_asked_for || result.verdict == Verdict::Fail);
        let mut known = run.settings.known_failures.clone();
        let is_dead = is_dead || results.iter().any(shows_a_dead_server);
        if let Some(file) = blessed_file.as_ref().filter(|_| !is_dead) {
            known = bless(&run, file, &mut results)?;
        }
        let report = self.report(&run, &known, results);

        let mut text = terminal::render(&report, self.verbose) + "\n";
        if !left_out.is_empty() {
            text += &format!(
                "Cases left out because they can take a server down: {}. --allow-crash runs them.\n",
                left_out.len()
            );
        }
        let target = &run.settings.target;
        if target.lacks_debuggee() {
            text += "Most cases need a program to debug. `debugspec init --dap` writes a server file that names one.\n";
        } else if run.settings.manifest.is_none() && report.counts().contains_key(&Verdict::Unsupported) {
            let lost = super::tooling::of(target.protocol).claim();
            text += &format!(
                "With no manifest, a {lost} that the server loses only turns `unsupported`. `debugspec manifest` writes one.\n"
            );
        }
        text.extend(blessed_file.map(|file| match is_dead {
            true => format!("Refused to bless a server that answers nothing: {} was not written.\n", file.display()),
            false => format!("Wrote {}.\n", file.display()),
        }));
        super::print(&format!("{text}{}\n", terminal::summary(&report)));
        self.files.write(&report)?;
        Ok(if is_dead || report.failures().next().is_some() { ExitCode::from(FAILED) } else { ExitCode::SUCCESS })
    }

    /// The run, and with `--bless` the file to rewrite.
    fn prepare(&self) -> Result<(Arc<Run>, Option<PathBuf>)> {
        let mut server = self.target.resolve()?;
        self.refuse_clashes(&server)?;
        server.manifest = self.manifest.clone().or(server.manifest);
        server.known_failures = self.known_failures.clone().or(server.known_failures);
        server.recordings.extend(self.recording.iter().cloned());
        let blessed_file = server.known_failures.clone().filter(|_| self.bless);
        if self.bless && blessed_file.is_none() {
            return Err(Error::new("--bless needs a file to write: give --known-failures FILE"));
        }
        server.known_failures.take_if(|file| self.bless && !file.exists());
        server.known_failures.as_deref().filter(|_| self.bless).map(text::check_encoding).transpose()?;
        let model = super::protocol::model(self.protocol.as_deref(), server.target.protocol)?;
        let suite = Suite::new(Ok(server))
            .model(model)
            .strict(self.strict)
            .allow_crash(self.allow_crash)
            .allow_navigation(self.allow_navigation);
        let suite = self.require_client.iter().fold(suite, Suite::require_client);
        Ok((Arc::new(suite.prepare()?), blessed_file))
    }

    fn refuse_clashes(&self, server: &ServerFile) -> Result<()> {
        let list = self.known_failures.as_ref().or(server.known_failures.as_ref());
        // The list is the one file that a run may both read and write.
        let mut inputs = files::of_server(&ServerFile { known_failures: None, ..server.clone() });
        inputs.extend(files::of_recordings(&self.recording));
        inputs.extend(self.protocol.iter().flat_map(files::of_revision).chain(self.manifest.clone()));
        text::refuse_clashes(list.filter(|_| self.bless).map(PathBuf::as_path).as_slice(), &inputs)?;
        inputs.extend(self.known_failures.iter().chain(&server.known_failures).cloned());
        text::refuse_clashes(&self.files.paths().collect::<Vec<_>>(), &inputs)
    }

    fn report(&self, run: &Run, known: &KnownFailures, mut results: Vec<CaseResult>) -> Report {
        results.iter_mut().for_each(|result| known.apply(result));
        Report::new(run, results).with_reruns(|name| self.rerun(name))
    }

    fn rerun(&self, case: &str) -> String {
        let mut words: Vec<String> = ["debugspec", "check", "--filter", case].map(Into::into).into();
        let files = [
            ("--manifest", &self.manifest),
            ("--protocol", &self.protocol),
            ("--known-failures", &self.known_failures),
        ];
        let files = files.into_iter().filter_map(|(flag, file)| Some((flag, file.as_ref()?)));
        for (flag, file) in files.chain(self.recording.iter().map(|file| ("--recording", file))) {
            words.extend([flag.into(), file.display().to_string()]);
        }
        words.extend(
            self.require_client
                .iter()
                .filter(|_| case.starts_with("client::"))
                .flat_map(|name| ["--require-client".into(), name.clone()]),
        );
        let switches = [
            ("--strict", self.strict),
            ("--allow-crash", self.allow_crash),
            ("--allow-navigation", self.allow_navigation),
        ];
        words.extend(switches.into_iter().filter(|(_, given)| *given).map(|(flag, _)| flag.into()));
        self.target.command_line(words)
    }
}

fn shows_a_dead_server(result: &CaseResult) -> bool {
    result.standing == Standing::BeyondExcuse && result.verdict == Verdict::Fail
}

fn bless(run: &Run, file: &Path, results: &mut Vec<CaseResult>) -> Result<KnownFailures> {
    let cases = [run.cases.clone(), elsewhere::smoke_cases()].concat();
    let list = run.settings.known_failures.blessed(&cases, results, run.settings.strict);
    text::write(file, &list)?;
    // The new list has no dead pattern, whatever the old one had.
    results.retain(|result| result.name != DEAD_PATTERNS_CASE);
    KnownFailures::parse(file, list)
}
