//! The programs that the recorder runs: npm, Node and the user's own client.

use std::fs::File;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use debugspec_harness::platform::{self, Group};
use debugspec_harness::{Error, Result, installed, text};
use tempfile::TempDir;

/// A child whose standard error is kept, to be shown if it fails.
pub(crate) struct Logged {
    pub group: Group,
    folder: TempDir,
}

impl Logged {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let folder = platform::scratch().map_err(Error::new)?;
        let log = File::create(folder.path().join(LOG)).map_err(Error::new)?;
        Ok(Self { group: spawn(command.stderr(log))?, folder })
    }

    pub fn stderr(&self) -> String {
        text::clip(text::read(&self.folder.path().join(LOG)).unwrap_or_default().trim(), 2000)
    }
}

/// Runs a program to its end, with no input or output. `failure` starts the error if it fails or takes too long.
pub async fn run(command: &mut Command, deadline: Duration, failure: &str) -> Result<()> {
    let mut child = Logged::spawn(command.stdin(Stdio::null()).stdout(Stdio::null()))?;
    match tokio::time::timeout(deadline, wait(&mut child.group)).await {
        Ok(status) if status.success() => Ok(()),
        Ok(_) => Err(Error::new(format!("{failure}:\n{}", child.stderr()))),
        Err(_) => Err(Error::new(format!("{failure}: it did not finish within {deadline:?}"))),
    }
}

pub fn spawn(command: &mut Command) -> Result<Group> {
    Group::spawn(command.env("PATH", installed::search_path()))
        .map_err(|cause| Error::new(format!("cannot start `{}`: {cause}", command.get_program().display())))
}

pub async fn wait(group: &mut Group) -> ExitStatus {
    loop {
        match group.exit_status() {
            Some(status) => return status,
            None => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    }
}

const LOG: &str = "stderr";
