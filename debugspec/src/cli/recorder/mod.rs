//! The command line of `recorder`.

mod capture;
mod diff;
mod import;
mod needs;
mod show;
mod wiretap;

use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, Subcommand};
use debugspec_harness::run::schedule;
use debugspec_harness::server::{ServerFile, Target};
use debugspec_harness::{Protocol, Result};
use debugspec_recorder::capture::Driver;
use debugspec_recorder::clients::{Release, Scenario};
use debugspec_recorder::npm;
use debugspec_recorder::script::Script;
use debugspec_smoke::Devtools;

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

fn server(arguments: &TargetArgs, scenario: Scenario) -> Result<ServerFile> {
    arguments.resolve_or(|| runner::named(scenario.server))
}

fn resolve(arguments: &TargetArgs, scenario: Scenario) -> Result<Target> {
    let mut target = server(arguments, scenario)?.target;
    target.must_speak(Protocol::Cdp)?;
    if arguments.timeout.is_none() {
        target.timeout = target.timeout.max(STEP_TIMEOUT);
    }
    Ok(target)
}

async fn driver(Release { client, version }: &Release) -> Result<Box<dyn Driver>> {
    Ok(match client.package {
        Some(package) => {
            let installed = npm::install(package.name, version.as_deref().unwrap_or(package.pinned)).await?;
            Box::new(Script::new(client.name, installed)?)
        }
        None => Box::new(Devtools::start().await?),
    })
}
