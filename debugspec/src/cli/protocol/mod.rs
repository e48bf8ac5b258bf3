//! `debugspec protocol`.

mod bump;
mod diff;
mod facts;
mod generator;
mod impact;
mod misfits;
mod release;
mod render;
mod revision;
mod usage;

use std::process::ExitCode;

use debugspec_harness::Result;
pub use revision::model;

const EXAMPLES: &str = "Examples:
  debugspec protocol diff pinned latest --manifest manifest.toml
  debugspec protocol bump latest";

/// Compare revisions of a protocol, or move debugspec's own pin
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Protocol {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Diff(diff::Diff),
    Bump(bump::Bump),
}

impl Protocol {
    pub fn run(self) -> Result<ExitCode> {
        match self.command {
            Command::Diff(diff) => diff.run(),
            Command::Bump(bump) => bump.run(),
        }
    }
}
