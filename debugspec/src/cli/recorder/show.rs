//! `recorder show`.

use std::path::PathBuf;
use std::process::ExitCode;

use debugspec_handshakes::Reader;
use debugspec_harness::{Result, json, text};
use debugspec_recorder::show::{Narrator, Summary, title};

use crate::cli::output;

const EXAMPLES: &str = "Examples:
  recorder show mine.jsonl
  recorder show mine.jsonl --json";

/// Print a recording as a conversation
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Show {
    file: PathBuf,

    /// Print counts of its commands, replies and events as JSON instead
    #[arg(long)]
    json: bool,

    /// Do not shorten long messages
    #[arg(long, conflicts_with = "json")]
    full: bool,
}

impl Show {
    pub fn run(self) -> Result<ExitCode> {
        let mut reader = Reader::open(&self.file)?;
        let (mut summary, mut narrator) = (Summary::new(&reader.header), Narrator::new(self.full));
        let print = |line: String| output::print(&(line + "\n"));
        if !self.json {
            print(title(&reader.header));
        }
        for entry in reader.by_ref() {
            let entry = entry?;
            summary.add(&entry);
            if !self.json {
                print(narrator.line(&entry));
            }
            if !output::is_open() {
                break;
            }
        }
        print(if self.json { text::inert_json(&json::to_pretty(&summary)) } else { format!("\n{}", summary.counts()) });
        if let Some(line) = reader.cut_line() {
            text::say(format!("note: line {line}, the last, was cut short and is left out"));
        }
        Ok(ExitCode::SUCCESS)
    }
}
