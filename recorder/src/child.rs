//! The programs that the recorder runs: npm, Node and the user's own client.

use std::fs::File;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use debugspec_harness::platform::{self, Group};
use debugspec_harness::{Error, Result, installed, text};
use tempfile::TempDir;

/// A child whose standard error is kept, to be shown if it fails.
pub struct Logged {
    pub group: Group,
    folder: TempDir,
}

impl Logged {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let folder = platform::scratch().map_err(Error::new)?;
        let log = File::create(folder.path().join(LOG)).map_err(Error::new)?;
        Ok(Self { group: spawn(command.stderr(log))?, folder })
    }

    pub async fn wait(&mut self) -> ExitStatus {
        wait(&mut self.group).await
    }

    pub fn stderr(&self) -> String {
        text::clip(text::read(&self.folder.path().join(LOG)).unwrap_or_default().trim(), 2000)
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
