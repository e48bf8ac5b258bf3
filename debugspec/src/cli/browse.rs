//! `debugspec list` and `debugspec explain`, which start no server.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use debugspec_handshakes::Reader;
use debugspec_harness::case::Case;
use debugspec_harness::case::verdict::Level;
use debugspec_harness::run::{dead_patterns_case, select};
use debugspec_harness::server::ServerFile;
use debugspec_harness::text::printable;
use debugspec_harness::{Error, Protocol, Result};

use super::target::DEFAULT_FILE;
use crate::catalogue;

const LIST_EXAMPLES: &str = "Examples:
  debugspec list --filter 'dap::*'
  debugspec list --recording mine.jsonl --filter replay::mine";

const EXPLAIN_EXAMPLES: &str = "Examples:
  debugspec explain cdp::ws::fragmented_text
  debugspec explain 'dap::framing::*'";

/// Print the name of each case
#[derive(clap::Args)]
#[command(after_help = LIST_EXAMPLES)]
pub struct List {
    /// Only the cases that match, such as 'replay::puppeteer::*'
    #[arg(long, value_name = "GLOB")]
    filter: Vec<String>,

    #[command(flatten)]
    recordings: Recordings,
}

/// Say what a case requires, and who says so
#[derive(clap::Args)]
#[command(after_help = EXPLAIN_EXAMPLES)]
pub struct Explain {
    /// Its name, or a glob
    case: String,

    #[command(flatten)]
    recordings: Recordings,
}

#[derive(clap::Args)]
struct Recordings {
    /// Add the cases of a recording of your own, or of a folder of them
    #[arg(long, value_name = "FILE")]
    recording: Vec<PathBuf>,
}

impl List {
    pub fn run(self) -> Result<ExitCode> {
        let cases = self.recordings.cases()?;
        super::print(
            &select(&cases, &self.filter)?.iter().map(|case| printable(&case.name) + "\n").collect::<String>(),
        );
        Ok(ExitCode::SUCCESS)
    }
}

impl Explain {
    pub fn run(self) -> Result<ExitCode> {
        let mut cases = self.recordings.cases()?;
        cases.push(dead_patterns_case());
        let selected = select(&cases, std::slice::from_ref(&self.case))
            .or_else(|_| select(&cases, &[format!("*::{}", self.case)]))
            .map_err(|_| Error::new(format!("there is no case {:?}; `debugspec list` names them all", self.case)))?;
        super::print(&printable(&selected.into_iter().map(explain).collect::<Vec<_>>().join("\n")));
        Ok(ExitCode::SUCCESS)
    }
}

impl Recordings {
    /// The cases that `debugspec check` would have here, or with no server file those of both protocols.
    fn cases(mut self) -> Result<Vec<Case>> {
        if Path::new(DEFAULT_FILE).exists() {
            let server = ServerFile::load(Path::new(DEFAULT_FILE))?;
            self.recording.extend(server.recordings);
            return catalogue::cases(server.target.protocol, &self.recording, &[]);
        }
        let files = catalogue::files(&self.recording)?;
        let protocol_of = |file: &PathBuf| Reader::open(file).map(|reader| reader.header.protocol).unwrap_or_default();
        let of_one = |protocol| {
            let own: Vec<_> = files.iter().filter(|file| protocol_of(file) == protocol).cloned().collect();
            catalogue::cases(protocol, &own, &[])
        };
        Ok(Protocol::ALL.into_iter().map(of_one).collect::<Result<Vec<_>>>()?.concat())
    }
}

fn explain(case: &Case) -> String {
    let level = match case.level {
        Level::Required => "required: a failure fails the run",
        Level::Advisory => "advisory: a failure is a warning, and fails the run only with --strict",
    };
    let mut text =
        format!("{}\n  requirement: {}\n  source: {}\n  level: {level}\n", case.name, case.requirement, case.source);
    text.extend(case.needs.map(|kind| format!("  applies to: a server that offers {kind} sessions\n")));
    if case.may_crash {
        text += "  It can take a server down, so with --url it runs only with --allow-crash.\n";
    }
    text
}
