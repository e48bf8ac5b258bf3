//! Runs a scenario of an npm client under Node. `scenarios/run.js` describes the other half.

use std::process::{Command, Stdio};
use std::time::Duration;

use debugspec_handshakes::Software;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::{Error, Result, json, platform};
use futures_util::future::LocalBoxFuture;
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::time::Instant;

use crate::capture::{Capture, Driver};
use crate::child::Logged;
use crate::npm::Installed;

/// The scenarios, laid out beside one release of a client so that they import it.
pub struct Script {
    client: &'static str,
    version: String,
    folder: TempDir,
}

impl Script {
    pub fn new(client: &'static str, installed: Installed) -> Result<Self> {
        let lay_out = || {
            let folder = platform::scratch()?;
            SCENARIOS.extract(&folder)?;
            platform::symlink(&installed.modules, folder.path().join("node_modules"))?;
            Ok(folder)
        };
        let folder =
            lay_out().map_err(|cause: std::io::Error| Error::new(format!("cannot write a script: {cause}")))?;
        Ok(Self { client, version: installed.version, folder })
    }

    async fn drive(&self, scenario: &str, capture: &Capture, patience: Duration) -> Outcome {
        let mut command = Command::new("node");
        command.arg(self.folder.path().join("run.js"));
        command.args([self.client, scenario, &capture.endpoint, &capture.origin, &capture.program]);
        // Runs after the first start sooner with it.
        command.env("NODE_COMPILE_CACHE", self.folder.path().join("compiled"));
        let mut node = Logged::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let leader = &mut node.group.leader;
        let mut input = ChildStdin::from_std(leader.stdin.take().expect("it is piped")).map_err(Error::new)?;
        let output = ChildStdout::from_std(leader.stdout.take().expect("it is piped")).map_err(Error::new)?;
        let mut lines = BufReader::new(output).lines();

        let (mut started, mut since) = (false, Instant::now());
        loop {
            // Until the first step the client has not touched the server, so the server cannot be to blame.
            let (deadline, stop): (_, fn(String) -> Stop) =
                if started { (patience, Stop::failed) } else { (LOAD_DEADLINE, Stop::Error) };
            let line = tokio::time::timeout_at(since + deadline, lines.next_line()).await;
            let line = line.map_err(|_| stop(format!("{} hangs\nIt was given {deadline:.0?}.", self.client)))?;
            let Ok(Some(line)) = line else { return Err(stop(format!("{} exited: {}", self.client, node.stderr()))) };
            match json::parse_as(&line) {
                Ok(Report::Step(name)) => {
                    started = true;
                    capture.step(&name).await;
                    // If Node has gone, the next read says why.
                    let _ = input.write_all(b"\n").await;
                    since = Instant::now();
                }
                Ok(Report::Failed(message)) => return Err(stop(format!("{} threw: {message}", self.client))),
                Ok(Report::Done {}) => return Ok(()),
                // A client may print what it likes, but that buys it no time.
                Err(_) => {}
            }
        }
    }
}

impl Driver for Script {
    fn client(&self) -> Software {
        Software { name: self.client.into(), version: self.version.clone() }
    }

    fn run<'a>(&'a self, scenario: &'a str, capture: &'a Capture, patience: Duration) -> LocalBoxFuture<'a, Outcome> {
        Box::pin(self.drive(scenario, capture, patience))
    }
}

static SCENARIOS: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");
const LOAD_DEADLINE: Duration = Duration::from_secs(120);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Report {
    Step(String),
    Failed(String),
    Done {},
}
