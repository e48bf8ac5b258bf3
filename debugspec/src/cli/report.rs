//! `debugspec report`.

use std::path::PathBuf;
use std::process::ExitCode;

use debugspec_harness::report::changes::{Changes, compare};
use debugspec_harness::report::merge::{Merged, merge};
use debugspec_harness::report::{self, html, markdown, terminal};
use debugspec_harness::{Error, Result, text};

use crate::FAILED;

const EXAMPLES: &str = "Examples:
  debugspec report check.json smoke.json --html report.html
  debugspec report shard-*.json --markdown \"$GITHUB_STEP_SUMMARY\"
  debugspec report new.json --against old.json

Exit status: 1 if a case failed, or with --against if a case failed that did not before.";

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

    /// Write Markdown, for a CI summary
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
        let (runs, old_runs) = (load(&self.runs)?, load(&self.against)?);
        let servers = merge(&runs);
        let changes = if old_runs.is_empty() { Vec::new() } else { compare(&merge(&old_runs), &servers)? };
        super::print(&terminal::overview(&servers, &changes));
        if let Some(file) = &self.html {
            text::write(file, html::render(&servers, &changes)?)?;
        }
        if let Some(file) = &self.markdown {
            text::write(file, markdown::render(&servers, &changes))?;
        }
        let failed = if changes.is_empty() {
            servers.iter().any(Merged::failed)
        } else {
            changes.iter().any(Changes::newly_failed)
        };
        Ok(if failed { ExitCode::from(FAILED) } else { ExitCode::SUCCESS })
    }
}

fn load(paths: &[PathBuf]) -> Result<Vec<report::Report>> {
    let reports: Result<Vec<_>> = paths.iter().map(|path| report::Report::load_all(path)).collect();
    Ok(reports?.into_iter().flatten().collect())
}
