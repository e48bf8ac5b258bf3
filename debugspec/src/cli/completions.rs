//! `debugspec completions`.

use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;
use debugspec_harness::Result;

const EXAMPLES: &str = "Examples:
  debugspec completions bash > ~/.local/share/bash-completion/completions/debugspec
  debugspec completions fish recorder > ~/.config/fish/completions/recorder.fish";

/// Print the script with which a shell completes commands and flags
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    /// The shell that will read it
    shell: Shell,

    /// The program to complete
    #[arg(default_value = "debugspec")]
    program: Program,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Program {
    Debugspec,
    Recorder,
    DebugspecRunner,
}

impl Completions {
    pub fn run(self) -> Result<ExitCode> {
        let (mut command, mut script) = (self.program.command(), Vec::new());
        let name = command.get_name().to_owned();
        clap_complete::generate(self.shell, &mut command, name, &mut script);
        super::print(&String::from_utf8_lossy(&script));
        Ok(ExitCode::SUCCESS)
    }
}

impl Program {
    fn command(self) -> clap::Command {
        match self {
            Self::Debugspec => super::Debugspec::command(),
            Self::Recorder => super::recorder::Recorder::command(),
            Self::DebugspecRunner => debugspec_runner::cli::command(),
        }
    }
}
