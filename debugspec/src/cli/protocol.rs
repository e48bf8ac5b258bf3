//! `debugspec protocol`.

use std::process::ExitCode;

use debugspec_harness::{Error, Result};

#[derive(clap::Args)]
pub struct Protocol {}

impl Protocol {
    pub fn run(self) -> Result<ExitCode> {
        Err(Error::new("`debugspec protocol` is not built yet"))
    }
}
