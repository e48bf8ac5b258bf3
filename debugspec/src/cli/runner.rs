//! The built-in runner. `cargo run` builds only one binary, so each starts the runner by running itself.

use std::process::ExitCode;

use debugspec_harness::server::{Reach, ServerFile};
use debugspec_harness::{Error, Result};

use super::target::DEFAULT_FILE;

pub const PRESET: &str = "runner";
const SUBCOMMAND: &str = "built-in-runner";

/// Acts as `debugspec-runner` if the command line starts with the hidden subcommand.
pub fn run_if_asked() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1).peekable();
    arguments.peek().is_some_and(|first| first == SUBCOMMAND).then(|| debugspec_runner::cli::main(arguments))
}

/// The preset for a command line that names no server. In CI that would be a green run of the wrong server.
pub fn by_default(preset: &str) -> Result<ServerFile> {
    if std::env::var_os("CI").is_some_and(|value| !["", "0", "false"].iter().any(|off| value.eq_ignore_ascii_case(off)))
    {
        return Err(Error::new(format!(
            "no server is named, and this folder has no {DEFAULT_FILE}. In CI the built-in runner is not the default: \
             give --server, --url or a command, or `--server {preset}` for the runner"
        )));
    }
    named(preset)
}

/// As [`ServerFile::named`], but the runner is started from this executable and held to its manifest.
pub fn named(name: &str) -> Result<ServerFile> {
    let mut server = ServerFile::named(name)?;
    if let (PRESET | "runner-dap", Reach::Launch(launch)) = (name, &mut server.target.reach) {
        let this =
            std::env::current_exe().map_err(|cause| Error::new(format!("cannot find this executable: {cause}")))?;
        launch.programs = vec![this.to_string_lossy().into()];
        launch.arguments.insert(0, SUBCOMMAND.into());
        server.own_manifest = (name == PRESET).then_some(debugspec_runner::cli::MANIFEST);
    }
    Ok(server)
}
