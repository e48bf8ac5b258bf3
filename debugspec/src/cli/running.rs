//! What the commands that run cases share: their jobs, and the files of the report.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use debugspec_harness::case::Case;
use debugspec_harness::case::verdict::CaseResult;
use debugspec_harness::report::merge::merge;
use debugspec_harness::report::{Report, html, junit, terminal};
use debugspec_harness::run::schedule::Jobs;
use debugspec_harness::run::{Run, schedule};
use debugspec_harness::{Result, text};

use super::interrupt;
use super::progress::Progress;

#[derive(Clone, clap::Args)]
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

/// A number that the user gives is kept to, since a server may not bear a second copy of itself.
pub fn jobs(given: Option<NonZeroUsize>) -> Jobs {
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
    // Each server takes memory, and a machine's memory goes with its cores.
    let spare = if cores > 1 { (5 * cores).min(24) } else { 0 };
    given.map_or(Jobs { usual: cores, spare }, |jobs| jobs.get().into())
}

pub fn with_progress(run: &Arc<Run>, cases: &[&Case], jobs: impl Into<Jobs>) -> Result<Vec<CaseResult>> {
    let mut progress = Progress::new(&run.settings, cases.len());
    schedule::run_cases(run, cases, jobs, |result| progress.add(result))
}

/// The same, but if the process is interrupted meanwhile, the results so far are shown and written.
pub fn with_reports_so_far(
    run: &Arc<Run>,
    cases: &[&Case],
    jobs: Jobs,
    files: &ReportFiles,
    report: impl FnOnce(Vec<CaseResult>) -> Report + Send + 'static,
) -> Result<Vec<CaseResult>> {
    let (so_far, files) = (Arc::new(Mutex::new(Vec::new())), files.clone());
    let kept = Arc::clone(&so_far);
    let _last_words = interrupt::before_exit(move || {
        let results = kept.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let report = Report { partial: true, ..report(results) };
        let written = files.write(&report);
        super::print(&format!("\n{}\n", terminal::summary(&report)));
        written.unwrap_or_else(|error| text::say(format!("error: {}", text::printable(&error.to_string()))));
    });
    let mut progress = Progress::new(&run.settings, cases.len());
    schedule::run_cases(run, cases, jobs, |result| {
        so_far.lock().unwrap_or_else(PoisonError::into_inner).push(result.clone());
        progress.add(result);
    })
}
