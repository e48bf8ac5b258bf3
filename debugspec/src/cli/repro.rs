//! `debugspec repro`.

use std::process::ExitCode;

use debugspec_harness::{Error, Result};

#[derive(clap::Args)]
pub struct Repro {}

impl Repro {
    pub fn run(self) -> Result<ExitCode> {
        Err(Error::new("`debugspec repro` is not built yet"))
    }
}
