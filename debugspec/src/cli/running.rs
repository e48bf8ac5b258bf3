//! What the commands that run cases share: the progress bar, and the files of the report.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use debugspec_harness::case::Case;
use debugspec_harness::case::verdict::CaseResult;
use debugspec_harness::report::merge::merge;
use debugspec_harness::report::{Report, html, junit, terminal};
use debugspec_harness::run::{Run, schedule};
use debugspec_harness::{Result, text};

#[derive(clap::Args)]
pub struct ReportFiles {
    /// Write the report as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

    /// Write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Write the report as one self-contained web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl ReportFiles {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.json, &self.junit, &self.html].into_iter().filter_map(Option::as_deref)
    }

    /// A file that cannot be written does not cost the others, since a run may have taken minutes.
    pub fn write(&self, report: &Report) -> Result<()> {
        let page = || html::render(&merge(std::slice::from_ref(report)), &[]);
        let written = [
            self.json.as_ref().map(|file| text::write(file, text::inert_json(&report.to_json()))),
            self.junit.as_ref().map(|file| text::write(file, junit::render(report)?)),
            self.html.as_ref().map(|file| text::write(file, page()?)),
        ];
        written.into_iter().flatten().collect()
    }
}

pub fn with_progress(run: &Arc<Run>, cases: &[&Case], jobs: usize) -> Result<Vec<CaseResult>> {
    let bar = terminal::progress_bar(cases.len());
    let results = schedule::run_cases(run, cases, jobs, |result| {
        bar.set_message(text::printable(&result.name));
        bar.inc(1);
    });
    bar.finish_and_clear();
    results
}
