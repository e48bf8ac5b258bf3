//! The command lines. This module is public only for the binaries, and is no part of the library's API.

mod browse;
mod check;
mod completions;
mod explore;
mod files;
mod init;
mod interrupt;
mod manifest;
mod output;
mod progress;
mod protocol;
mod recorder;
mod report;
mod repro;
mod runner;
mod running;
mod smoke;
mod target;
mod tooling;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use interrupt::clean_up_on_interrupt;
use output::print;
pub use recorder::recorder;

const AFTER_HELP: &str =
    "Exit status: 0 if nothing failed, 1 if the server failed, 2 if debugspec could not do its job.

Examples:
  debugspec check --server runner                 # the built-in server
  debugspec check -- ./my-server --port {port}
  debugspec explain cdp::ws::fragmented_text";

/// Tells the author of a debug server whether real clients will work with it.
#[derive(Parser)]
#[command(name = "debugspec", version, after_help = AFTER_HELP)]
struct Debugspec {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(Box<check::Check>),
    Smoke(smoke::Smoke),
    Init(init::Init),
    List(browse::List),
    Explain(browse::Explain),
    Manifest(manifest::Manifest),
    Repro(repro::Repro),
    Explore(Box<explore::Explore>),
    Protocol(protocol::Protocol),
    Report(report::Report),
    Completions(completions::Completions),
}

pub fn debugspec() -> ExitCode {
    if let Some(status) = runner::run_if_asked() {
        return status;
    }
    output::main(|Debugspec { command }| {
        // An exploration has findings to write first.
        if !matches!(command, Command::Explore(_)) {
            clean_up_on_interrupt();
        }
        run(command)
    })
}

fn run(command: Command) -> debugspec_harness::Result<ExitCode> {
    match command {
        Command::Check(check) => check.run(),
        Command::Smoke(smoke) => smoke.run(),
        Command::Init(init) => init.run(),
        Command::List(list) => list.run(),
        Command::Explain(explain) => explain.run(),
        Command::Manifest(manifest) => manifest.run(),
        Command::Repro(repro) => repro.run(),
        Command::Explore(explore) => explore.run(),
        Command::Protocol(protocol) => protocol.run(),
        Command::Report(report) => report.run(),
        Command::Completions(completions) => completions.run(),
    }
}
