//! A driver that is a program of its own, in any language.

use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use debugspec_handshakes::Software;
use debugspec_handshakes::client::{Client, DriverCommand};
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::server::quoted;
use debugspec_harness::{Error, Result, platform, secrets};
use futures_util::future::LocalBoxFuture;
use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStdin, ChildStdout};

use super::Driver;
use super::reports::{Report, Reports};
use super::workspace::Workspace;
use crate::capture::Capture;
use crate::child::{self, Logged};

const BUILD_DEADLINE: Duration = Duration::from_secs(900);
const LEAST_START: Duration = Duration::from_secs(10);
/// How often it is seen whether the driver has exited or run out of time.
const TICK: Duration = Duration::from_millis(50);
/// Fewer than the lines that a pipe holds, so a driver that never reads its acknowledgements cannot block the recorder.
const MAX_STEPS: usize = 2000;

pub struct CommandDriver {
    client: Software,
    command: DriverCommand,
    workspace: Workspace,
    start_timeout: Duration,
}

/// One run of the program.
struct Running<'a> {
    name: &'a str,
    child: Logged,
    reports: Reports<ChildStdout>,
    steps: usize,
}

impl CommandDriver {
    /// Installs and builds what the client needs. `patience` is the usual time for a step.
    pub async fn prepare(client: &Client, command: &DriverCommand, patience: Duration) -> Result<Self> {
        secrets::register_launch(&command.words, &command.env);
        let workspace = Workspace::prepare(client, command).await?;
        let version = client.version.clone().or(workspace.version.clone());
        let this = Self {
            client: Software { name: client.name.clone(), version: version.unwrap_or("unknown".into()) },
            start_timeout: command.start_timeout.unwrap_or((2 * patience).max(LEAST_START)),
            command: command.clone(),
            workspace,
        };
        if let Some(build) = &command.build {
            let failure = format!("the build of {} failed", client.name);
            child::run(&mut this.command(build, Vec::new()), BUILD_DEADLINE, &failure).await?;
        }
        Ok(this)
    }

    fn command(&self, words: &[String], mut values: Vec<(&str, String)>) -> Command {
        values.push(("folder", self.workspace.home.to_string_lossy().into()));
        let mut command = Command::new(fill(&words[0], &values));
        command.args(words[1..].iter().map(|word| fill(word, &values))).current_dir(&self.workspace.folder);
        command.envs(self.workspace.env.clone());
        command.envs(values.iter().map(|(name, value)| (format!("DEBUGSPEC_{}", name.to_uppercase()), value)));
        // A driver that is killed cannot remove its own temporary files.
        command.envs(values.iter().filter(|(name, _)| *name == "tmp").map(|(_, folder)| ("TMPDIR", folder)));
        command.envs(self.command.env.iter().map(|(name, value)| (name, fill(value, &values))));
        command
    }

    async fn converse(&self, scenario: &str, capture: &Capture, patience: Duration) -> Outcome {
        let (scratch, mut values) = (platform::scratch().map_err(Error::new)?, capture.endpoint.values());
        values.extend([("scenario", scenario.into()), ("tmp", scratch.path().to_string_lossy().into())]);
        let mut command = self.command(&self.command.words, values);
        let mut child = Logged::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let leader = &mut child.group.leader;
        let mut input = ChildStdin::from_std(leader.stdin.take().expect("it is piped")).map_err(Error::new)?;
        let output = ChildStdout::from_std(leader.stdout.take().expect("it is piped")).map_err(Error::new)?;
        let mut running = Running { name: &self.client.name, child, reports: Reports::new(output), steps: 0 };

        let (started, patience) = (Instant::now(), patience.max(self.command.step_timeout.unwrap_or_default()));
        loop {
            // What a client prints buys it no time.
            match capture.step_began() {
                Some(began) if began.elapsed() > patience => return Err(running.hangs(patience)),
                None if started.elapsed() > self.start_timeout => return Err(running.never_starts(self.start_timeout)),
                _ => {}
            }
            // Asked first, so that all that it printed before its end is read.
            let exit = running.child.group.exit_status();
            let report = match running.reports.is_at_end {
                true => tokio::time::timeout(TICK, std::future::pending()).await,
                false => tokio::time::timeout(TICK, running.reports.advance()).await,
            };
            match (report, exit) {
                (Ok(Some(Report::Step(name))), _) if running.steps < MAX_STEPS => {
                    running.steps += 1;
                    capture.step(&name).await;
                    // If it has gone, the next turn says why.
                    let _ = input.write_all(b"\n").await;
                }
                (Ok(Some(last)), _) => return running.ends_with(last, capture),
                (Err(_), Some(status)) => return running.exited(status, capture),
                _ => {}
            }
        }
    }
}

impl Driver for CommandDriver {
    fn client(&self) -> Software {
        self.client.clone()
    }

    fn origin(&self) -> Option<String> {
        self.command.origin.clone()
    }

    fn run<'a>(&'a self, scenario: &'a str, capture: &'a Capture, patience: Duration) -> LocalBoxFuture<'a, Outcome> {
        Box::pin(self.converse(scenario, capture, patience))
    }
}

impl Running<'_> {
    fn ends_with(&self, report: Report, capture: &Capture) -> Outcome {
        let name = self.name;
        Err(match report {
            Report::Done => return self.finished(capture),
            Report::Failed(message) => Stop::failed(format!("{name} threw: {message}")),
            Report::Unsupported(reason) => Stop::unsupported(format!("{name} says: {reason}")),
            Report::Malformed(why) => Stop::Error(format!("the driver of {name} printed {why}")),
            Report::Step(_) => Stop::Error(format!("the driver of {name} reports more than {MAX_STEPS} steps")),
        })
    }

    fn exited(&self, status: ExitStatus, capture: &Capture) -> Outcome {
        self.child.errors.wait_for_end();
        let (name, printed) = (self.name, self.printed());
        match (status.success(), self.steps) {
            (true, 0) => self.finished(capture),
            // Node exits so when what it awaits can no longer come.
            (true, _) => Err(Stop::failed(format!("{name} exited before it reported that it was done{printed}"))),
            (false, _) => Err(Stop::failed(format!("{name} exited ({status}){printed}"))),
        }
    }

    fn finished(&self, capture: &Capture) -> Outcome {
        match capture.was_visited() {
            true => Ok(()),
            false => Err(Stop::Error(format!(
                "{} ended with no command recorded: {}{}",
                self.name,
                capture.how_to_come(),
                self.printed()
            ))),
        }
    }

    fn hangs(&self, patience: Duration) -> Stop {
        Stop::failed(format!("{} hangs\nIt was given {patience:.0?}.{}", self.name, self.printed()))
    }

    fn never_starts(&self, limit: Duration) -> Stop {
        Stop::Error(format!(
            "the driver of {} neither reported a step nor connected within {limit:.0?}. It has to flush each report; \
             `start-timeout` gives it longer{}",
            self.name,
            self.printed()
        ))
    }

    fn printed(&self) -> String {
        quoted(&[self.reports.others(), self.child.errors.tail()].concat())
    }
}

/// Replaces the placeholders in a word of a command.
pub fn fill(word: &str, values: &[(&str, String)]) -> String {
    values.iter().fold(word.into(), |word, (name, value)| word.replace(&format!("{{{name}}}"), value))
}
