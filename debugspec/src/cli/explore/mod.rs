//! `debugspec explore`.

mod outcome;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Stop;
use debugspec_harness::case::verdict::CaseResult;
use debugspec_harness::manifest::Kind;
use debugspec_harness::report::{Report, terminal};
use debugspec_harness::run::known::KnownFailures;
use debugspec_harness::run::{Run, Settings, schedule};
use debugspec_harness::server::{Reach, ServerFile, Target};
use debugspec_harness::{Error, Result, platform, text};
use debugspec_replay::explore::{Campaign, Finding, PREFIX, Progress, ROUND};

use super::running::ReportFiles;
use super::target::TargetArgs;
use super::{files, print, runner};
use crate::FAILED;

const EXAMPLES: &str = "Examples:
  debugspec explore -o tests/bugs -- ./my-server --port {port}
  debugspec explore --against last-release.toml --seed 7
  debugspec explore --known-failures known.toml --bless --server lightpanda";

/// Have generated conversations with a server and a reference, and show where they differ
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Explore {
    /// The reference: a preset, a server file or a URL [default: Chromium for a browser, Node for an engine]
    #[arg(long, value_name = "SERVER")]
    against: Option<String>,

    /// Compare with nothing, and look only for crashes, silence and breaches of the schema
    #[arg(long, conflicts_with = "against")]
    no_reference: bool,

    /// The same seed gives the same conversations [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// How many conversations to have. The default is enough to try every method
    #[arg(long, value_name = "N", default_value_t = NonZeroUsize::new(ROUND).expect("it is not 0"))]
    conversations: NonZeroUsize,

    /// Findings that are accepted, each with its reason
    #[arg(long, value_name = "FILE")]
    known_failures: Option<PathBuf>,

    /// Add this run's findings to the known failures
    #[arg(long)]
    bless: bool,

    /// Write each finding there, as a recording that is one case
    #[arg(long, short, value_name = "FOLDER")]
    output: Option<PathBuf>,

    #[command(flatten)]
    files: ReportFiles,

    #[command(flatten)]
    target: TargetArgs,
}

/// How an exploration came to its end.
enum Ending {
    Done,
    /// With the exit status for the signal.
    Interrupted(u8),
    Stopped(Stop),
}

impl Explore {
    pub fn run(self) -> Result<ExitCode> {
        let server = self.target.resolve()?;
        let named = self.against.as_deref().map(|name| self.target.other(name)).transpose()?;
        if let Some(other) = named.as_ref().map(|it| it.target.protocol).filter(|it| *it != server.target.protocol) {
            return Err(Error::new(format!("the server speaks {}, and the reference {other}", server.target.protocol)));
        }
        let list = self.known_failures.clone().or(server.known_failures.clone());
        self.check_files(&server, named.as_ref(), list.as_ref())?;
        let known = list.as_deref().filter(|file| !self.bless || file.exists()).map(KnownFailures::load).transpose()?;
        let run = new_run(server.target);
        schedule::with_context(&run, async |cx| {
            match cx.warm_up().await {
                Err(Stop::Failed(failure)) => {
                    print(&terminal::describe_failure("before the first conversation", &failure));
                    return Ok(ExitCode::from(FAILED));
                }
                started => started.map_err(|stop| Error::new(stop.message()))?,
            }
            let reference = self.reference(cx, named.map(|file| file.target)).await?.map(|run| run.context());
            let seed = self.seed.unwrap_or_else(new_seed);
            print(&format!("Seed {seed}.\n"));
            let mut campaign = Campaign::new(cx, reference.as_ref(), seed);
            let ending = self.explore(&mut campaign).await;
            let findings = campaign.findings();
            let mut results = outcome::results(&findings, &campaign.tally);
            let mut notes = self.apply_known(known.unwrap_or_default(), list, &mut results)?;
            notes += &self.keep(findings, &results)?;
            let report = Report::new(&run, results).with_reruns(|_| self.rerun(seed));
            print(&outcome::describe(&report, &campaign.tally, &notes));
            self.files.write(&report)?;
            match (ending, report.failures().next()) {
                (Ending::Interrupted(status), _) => {
                    print("Interrupted. This is what had been found by then.\n");
                    Ok(ExitCode::from(status))
                }
                (Ending::Stopped(stop), None) => Err(Error::new(format!("cannot explore: {}", stop.message()))),
                (Ending::Stopped(stop), Some(_)) => {
                    print(&format!("Stopped early: {}.\n", text::printable(stop.message())));
                    Ok(ExitCode::from(FAILED))
                }
                (Ending::Done, failure) => Ok(failure.map_or(ExitCode::SUCCESS, |_| ExitCode::from(FAILED))),
            }
        })
    }

    fn check_files(&self, server: &ServerFile, reference: Option<&ServerFile>, list: Option<&PathBuf>) -> Result<()> {
        if self.bless && list.is_none() {
            return Err(Error::new("--bless needs a file to write: give --known-failures FILE"));
        }
        if let Some(folder) = self.output.as_deref().filter(|folder| folder.exists() && !folder.is_dir()) {
            return Err(Error::in_file(folder, "is not a folder"));
        }
        list.filter(|file| self.bless && file.exists()).map(|file| text::check_encoding(file)).transpose()?;
        let without_list = |it: &ServerFile| files::of_server(&ServerFile { known_failures: None, ..it.clone() });
        let mut inputs: Vec<_> = [server].into_iter().chain(reference).flat_map(without_list).collect();
        text::refuse_clashes(list.filter(|_| self.bless).map(PathBuf::as_path).as_slice(), &inputs)?;
        inputs.extend(list.cloned());
        text::refuse_clashes(&self.files.paths().collect::<Vec<_>>(), &inputs)
    }

    /// The one that is named, or else the one for the kind of server that is up.
    async fn reference(&self, cx: &Cx, named: Option<Target>) -> Result<Option<Arc<Run>>> {
        const ALONE: &str =
            "Only crashes, silence and breaches of the schema are found: results, events and effects are not compared";
        let name = text::printable(&cx.run().settings.target.name);
        if !Campaign::takes_reference(cx) {
            let unused = if named.is_some() { " --against is not used." } else { "" };
            print(&format!("Exploring {name}, which is judged by the markers of its debuggee.{unused}\n"));
            return Ok(None);
        }
        let has_pages = |cx: &Cx| cx.run().description().is_some_and(|it| it.sessions.contains(&Kind::Page));
        let target = match named {
            _ if self.no_reference => Err(Error::new("--no-reference is given")),
            Some(target) => Ok(target),
            None if has_pages(cx) => debugspec_smoke::find_browser().await,
            None => engine(),
        };
        match target {
            Ok(target) => {
                print(&format!("Exploring {name} beside {}.\n", text::printable(&target.name)));
                Ok(Some(new_run(Target { timeout: target.timeout.max(cx.run().settings.target.timeout), ..target })))
            }
            Err(cause) => {
                print(&format!(
                    "Exploring {name} with no reference: {}.\n{ALONE}.\n",
                    text::printable(&cause.to_string())
                ));
                Ok(None)
            }
        }
    }

    async fn explore(&self, campaign: &mut Campaign<'_>) -> Ending {
        let bar = terminal::progress_bar(self.conversations.get());
        let show = |Progress { conversations, inquiry }: Progress| {
            bar.set_position(conversations as u64);
            bar.set_message(inquiry.map(|name| format!("shrinking {}", text::printable(name))).unwrap_or_default());
        };
        let ending = tokio::select! {
            biased;
            status = platform::interrupted() => Ending::Interrupted(status),
            outcome = campaign.run(self.conversations.get(), &show) => outcome.map_or_else(Ending::Stopped, |()| Ending::Done),
        };
        bar.finish_and_clear();
        ending
    }

    /// Another seed may find what this one did not, so no entry is taken to be mended.
    fn apply_known(
        &self,
        mut known: KnownFailures,
        list: Option<PathBuf>,
        results: &mut [CaseResult],
    ) -> Result<String> {
        let problems: Vec<_> = results.iter().filter(|result| result.verdict.is_problem()).cloned().collect();
        let names: Vec<_> = problems.iter().map(|result| &result.name).collect();
        let unmet = known.dead_patterns(&names).into_iter().filter(|pattern| pattern.starts_with(PREFIX));
        let mut notes: String =
            unmet.map(|pattern| format!("Known, and not met in this run: {}\n", text::printable(pattern))).collect();
        if let Some(file) = list.filter(|_| self.bless) {
            known.set_aside(&names, |_| true);
            let blessed = known.blessed(&names, &problems, false);
            text::write(&file, &blessed)?;
            known = KnownFailures::parse(&file, blessed)?;
            notes += &format!("Wrote {}.\n", file.display());
        }
        results.iter_mut().filter(|result| result.verdict.fails_run(false)).for_each(|result| known.apply(result));
        Ok(notes)
    }

    /// A known finding is left out, since its case would fail. A file that is there may have been edited, and stays.
    fn keep(&self, findings: Vec<Finding>, results: &[CaseResult]) -> Result<String> {
        let Some(folder) = &self.output else { return Ok(String::new()) };
        let fails = |finding: &Finding| results.iter().any(|it| it.name == finding.name && it.verdict.fails_run(false));
        let mut notes = String::new();
        for Finding { name, recording, .. } in findings.into_iter().filter(fails) {
            let stem = name[PREFIX.len()..]
                .replace("::", "-")
                .replace(|it: char| !it.is_ascii_alphanumeric() && !"-_.".contains(it), "_");
            let file = folder.join(format!("{stem}.jsonl"));
            if file.exists() {
                notes += &format!("Left {} as it was.\n", file.display());
            } else {
                std::fs::create_dir_all(folder).map_err(|cause| Error::in_file(folder, cause))?;
                recording.save(&file)?;
                notes += &format!("Wrote {}.\n", file.display());
            }
        }
        Ok(notes)
    }

    fn rerun(&self, seed: u64) -> String {
        let mut words = ["debugspec", "explore", "--seed", &seed.to_string()].map(String::from).to_vec();
        if self.conversations.get() != ROUND {
            words.extend(["--conversations".into(), self.conversations.to_string()]);
        }
        words.extend(
            self.against.iter().flat_map(|name| ["--against".into(), debugspec_harness::secrets::redact_url(name)]),
        );
        words.extend(self.no_reference.then(|| "--no-reference".into()));
        self.target.command_line(words)
    }
}

fn new_run(target: Target) -> Arc<Run> {
    Arc::new(Run::new(Settings::new(target), Vec::new()))
}

/// Node, or else the runner.
fn engine() -> Result<Target> {
    let node = ServerFile::named("node")?.target;
    match &node.reach {
        Reach::Launch(launch) if launch.locate(str::to_owned).is_ok() => Ok(node),
        _ => Ok(runner::named(runner::PRESET)?.target),
    }
}

/// Short enough to type.
fn new_seed() -> u64 {
    u64::from(std::time::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_micros())
}
