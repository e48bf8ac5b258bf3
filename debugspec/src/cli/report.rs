//! `debugspec report`.

use std::process::ExitCode;

use debugspec_harness::{Error, Result};

#[derive(clap::Args)]
pub struct Report {}

impl Report {
    pub fn run(self) -> Result<ExitCode> {
        Err(Error::new("`debugspec report` is not built yet"))
    }
}
