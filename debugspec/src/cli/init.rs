//! `debugspec init`.

use std::path::Path;
use std::process::ExitCode;

use debugspec_harness::{Error, Result, text};

use super::target::DEFAULT_FILE;
use super::tooling;

const EXAMPLES: &str = "Examples:
  debugspec init
  debugspec init --dap";

/// Write a commented debugspec.toml in this folder
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Init {
    /// For a debug adapter
    #[arg(long)]
    dap: bool,
}

impl Init {
    pub fn run(self) -> Result<ExitCode> {
        let (path, template) = (Path::new(DEFAULT_FILE), tooling::of(tooling::chosen(self.dap)).template());
        if path.symlink_metadata().is_ok() {
            return Err(Error::in_file(path, "exists already, and is left as it is"));
        }
        text::write(path, template)?;
        super::print(&format!("Wrote {DEFAULT_FILE}. Put your server's command in it, then run `debugspec check`.\n"));
        Ok(ExitCode::SUCCESS)
    }
}
