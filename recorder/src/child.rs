//! The programs that the recorder runs: installers, drivers and the user's own client.

use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use debugspec_harness::platform::Group;
use debugspec_harness::server::Output;
use debugspec_harness::{Error, Result, installed};

/// A child whose standard error is kept, to be shown if it fails.
pub(crate) struct Logged {
    pub group: Group,
    pub errors: Output,
}

impl Logged {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let (errors, pipe) = Output::pipe(None).map_err(Error::new)?;
        let group = spawn(command.stderr(pipe));
        // The command holds the pipe open otherwise.
        command.stderr(Stdio::null());
        Ok(Self { group: group?, errors })
    }
}

/// Runs a program to its end, with no input or output. `failure` starts the error if it fails or takes too long.
pub async fn run(command: &mut Command, deadline: Duration, failure: &str) -> Result<()> {
    let mut child = Logged::spawn(command.stdin(Stdio::null()).stdout(Stdio::null()))?;
    match tokio::time::timeout(deadline, wait(&mut child.group)).await {
        Ok(status) if status.success() => Ok(()),
        Ok(_) => {
            child.errors.wait_for_end();
            Err(Error::new(format!("{failure}:\n{}", child.errors.tail().join("\n"))))
        }
        Err(_) => Err(Error::new(format!("{failure}: it did not finish within {deadline:?}"))),
    }
}

pub fn spawn(command: &mut Command) -> Result<Group> {
    if command.get_envs().all(|(name, _)| name != "PATH") {
        command.env("PATH", installed::search_path());
    }
    Group::spawn(command)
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
