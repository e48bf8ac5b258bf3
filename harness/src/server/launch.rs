//! Running a server's command and waiting until it listens.

use std::fmt::Display;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use tempfile::TempDir;
use tokio::time::Instant;

use super::output::Output;
use super::{Launch, POLL};
use crate::cdp::Program;
use crate::http::Address;
use crate::platform::{self, Group};
use crate::{Error, Result};

#[derive(Debug)]
pub struct Process {
    pub program: Option<Program>,
    name: String,
    // The group comes before the folder, so that nothing writes to the folder while it is removed.
    group: Group,
    output: Output,
    _scratch: TempDir,
}

impl Process {
    pub async fn start(launch: &Launch) -> Result<(Self, Address)> {
        let program = launch.locate()?;
        let (mut process, port) = Self::spawn(&program, launch)
            .map_err(|cause| Error::new(format!("cannot start {}: {cause}", program.display())))?;
        let deadline = Instant::now() + launch.start_timeout;
        loop {
            if let Some(address) = port.or_else(|| process.output.advertised_port()).map(Address::loopback)
                && address.connect(launch.start_timeout).await.is_ok()
            {
                return Ok((process, address));
            }
            if let Some(status) = process.exit() {
                return Err(process.error(format!("exited before it listened ({status})")));
            }
            if Instant::now() > deadline {
                let limit = launch.start_timeout;
                return Err(process.error(match port {
                    Some(port) => format!("did not listen on 127.0.0.1:{port} within {limit:?}"),
                    None => format!("printed no ws:// address within {limit:?}, and its command has no {{port}}"),
                }));
            }
            tokio::time::sleep(POLL).await;
        }
    }

    pub fn exit(&mut self) -> Option<ExitStatus> {
        self.group.exit_status().inspect(|_| self.output.wait_for_end())
    }

    pub fn tail(&self) -> Vec<String> {
        self.output.tail()
    }

    /// Says what the server did, with what it printed.
    pub fn error(&self, what: impl Display) -> Error {
        let printed: String = self.tail().iter().map(|line| format!("\n  | {line}")).collect();
        Error::new(format!("the server `{}` {what}{printed}", self.name))
    }

    fn spawn(executable: &Path, launch: &Launch) -> io::Result<(Self, Option<u16>)> {
        let scratch = platform::scratch()?;
        let folder = scratch.path().to_string_lossy().into_owned();
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        let program = Program { folder: folder.clone() };
        std::fs::write(program.path(), Program::source())?;
        let fill = |word: &String| {
            word.replace("{port}", &port.to_string()).replace("{script}", &program.path()).replace("{tmp}", &folder)
        };
        let (output, pipe) = Output::pipe()?;
        let group = Group::spawn(
            Command::new(executable)
                .args(launch.arguments.iter().map(fill))
                // A server that is killed cannot remove its own temporary files.
                .env("TMPDIR", &folder)
                .envs(launch.env.iter().map(|(name, value)| (name, fill(value))))
                .current_dir(&launch.folder)
                .stdin(Stdio::null())
                .stdout(pipe.try_clone()?)
                .stderr(pipe),
        )?;
        let name = executable.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let program = launch.mentions("{script}").then_some(program);
        Ok((Self { program, name, group, output, _scratch: scratch }, launch.mentions("{port}").then_some(port)))
    }
}
