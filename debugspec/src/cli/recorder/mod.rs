//! The command line of `recorder`.

mod capture;
pub mod cdp;
pub mod dap;
mod diff;
pub mod ending;
mod import;
mod needs;
pub mod own;
mod show;

use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, Subcommand};
use debugspec_handshakes::client::{Client, Scenario};
use debugspec_harness::run::schedule;
use debugspec_harness::server::ServerFile;
use debugspec_harness::{Error, Result};
use debugspec_recorder::protocols;

use super::runner;
use super::target::TargetArgs;

const AFTER_HELP: &str = "Exit status: 0 on success, 1 if the client failed, 2 if the recorder could not do its job.

Examples:
  recorder capture --client puppeteer@latest -o latest.jsonl
  recorder show latest.jsonl";

/// Records what real clients say to a debug server.
#[derive(Parser)]
#[command(name = "recorder", version, after_help = AFTER_HELP)]
pub struct Recorder {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Capture(capture::Capture),
    Import(import::Import),
    Show(show::Show),
    Diff(diff::Diff),
    Needs(needs::Needs),
}

pub fn recorder() -> ExitCode {
    if let Some(status) = runner::run_if_asked() {
        return status;
    }
    super::output::main(|Recorder { command }| match command {
        Command::Capture(capture) => {
            let runtime = schedule::runtime();
            let ended = runtime.block_on(capture.run());
            // A read of standard input cannot be called off.
            runtime.shutdown_background();
            ended
        }
        Command::Import(import) => import.run(),
        Command::Show(show) => show.run(),
        Command::Diff(diff) => diff.run(),
        Command::Needs(needs) => schedule::runtime().block_on(needs.run()),
    })
}

/// A real client does many things in one step.
const STEP_TIMEOUT: Duration = Duration::from_secs(60);
const TARGET_HEADING: &str = "Target (default: debugspec.toml in this folder, or else the scenario's own server)";

fn under_target_heading(argument: clap::Arg) -> clap::Arg {
    match argument.get_help_heading() {
        None => argument,
        Some(_) if argument.get_id() == "timeout" => {
            argument.help("The deadline of each step [default: 60]").help_heading(TARGET_HEADING)
        }
        Some(_) => argument.help_heading(TARGET_HEADING),
    }
}

/// The server for a client that the recorder drives.
fn server(arguments: &TargetArgs, client: &Client, scenario: &Scenario) -> Result<ServerFile> {
    if !arguments.command.is_empty() && (arguments.url.is_some() || arguments.server.is_some()) {
        return Err(Error::new("with --client, `-- COMMAND` starts the server, so --url or --server is one too many"));
    }
    let usual = protocols::live(client.protocol)?.usual_server(scenario.subject);
    let mut server = arguments.resolve_or(|| runner::named(scenario.server.as_deref().unwrap_or(usual)))?;
    server.target.must_speak(client.protocol)?;
    if arguments.timeout.is_none() {
        server.target.timeout = server.target.timeout.max(STEP_TIMEOUT);
    }
    Ok(server)
}

fn no_server() -> Result<ServerFile> {
    Err(Error::new("name a client with --client, or the server of your own client with --url"))
}
