//! `debugspec report`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use debugspec_harness::report::changes::{Changes, compare};
use debugspec_harness::report::merge::{Merged, merge};
use debugspec_harness::report::{self, html, markdown, terminal};
use debugspec_harness::{Error, Result, text};

use super::files;
use crate::FAILED;

const EXAMPLES: &str = "Examples:
  debugspec report check.json smoke.json --html report.html
  debugspec report shard-*.json --markdown \"$GITHUB_STEP_SUMMARY\"
  debugspec report new.json --against old.json

Exit status: 1 if a case failed, or with --against if a case failed that did not before. Otherwise 2 if a run was
interrupted.";

/// Merge stored reports into a matrix of servers by clients and suites
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Report {
    /// What `check --json` or `smoke --json` wrote, or a folder of such files; those of one server are merged
    #[arg(required = true, value_name = "RUN.json")]
    runs: Vec<PathBuf>,

    /// Write one self-contained web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Write Markdown, or add it to the file that GITHUB_STEP_SUMMARY names
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,

    /// Show what broke and what was fixed since this report or folder; may be repeated
    #[arg(long, value_name = "OLD.json")]
    against: Vec<PathBuf>,
}

impl Report {
    pub fn run(self) -> Result<ExitCode> {
        // `--html *.json` would otherwise overwrite the first report.
        if let Some(file) = self.html.iter().chain(&self.markdown).find(|it| it.extension() == Some("json".as_ref())) {
            return Err(Error::in_file(file, "is named like a report to read: give --html or --markdown its own file"));
        }
        let outputs: Vec<_> = self.html.iter().chain(&self.markdown).map(PathBuf::as_path).collect();
        let inputs: Vec<_> = self.runs.iter().chain(&self.against).flat_map(|path| files::at(path, "json")).collect();
        text::refuse_clashes(&outputs, &inputs)?;
        let (runs, old_runs) = (load(&self.runs)?, load(&self.against)?);
        let servers = merge(&runs);
        let changes = if old_runs.is_empty() { Vec::new() } else { compare(&merge(&old_runs), &servers)? };
        super::print(&terminal::overview(&servers, &changes));
        if let Some(file) = &self.html {
            text::write(file, html::render(&servers, &changes)?)?;
        }
        if let Some(file) = &self.markdown {
            write_markdown(file, &markdown::render(&servers, &changes))?;
        }
        let failed = if changes.is_empty() {
            servers.iter().any(Merged::failed)
        } else {
            changes.iter().any(Changes::newly_failed)
        };
        if !failed && servers.iter().any(|merged| merged.partial) {
            return Err(Error::new(
                "a report is of a run that was interrupted, so nothing shows that the rest would pass",
            ));
        }
        Ok(if failed { ExitCode::from(FAILED) } else { ExitCode::SUCCESS })
    }
}

/// Other commands of a step write to GitHub's summary too.
fn write_markdown(file: &Path, markdown: &str) -> Result<()> {
    let is_summary = std::env::var_os("GITHUB_STEP_SUMMARY").is_some_and(|it| text::is_same_file(file, it.as_ref()));
    if is_summary && file.metadata().is_ok_and(|metadata| metadata.len() > 0) {
        return text::append(file, format!("\n\n{markdown}"));
    }
    text::write(file, markdown)
}

fn load(paths: &[PathBuf]) -> Result<Vec<report::Report>> {
    let reports: Result<Vec<_>> = paths.iter().map(|path| report::Report::load_all(path)).collect();
    Ok(reports?.into_iter().flatten().collect())
}
