//! Standard output, whose failure is remembered until the command ends.

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use debugspec_harness::{Error, Result};

static FAILURE: OnceLock<io::Error> = OnceLock::new();

/// A failure does not stop the command, which may still have files to write.
pub fn print(text: &str) {
    if is_open() {
        let mut output = anstream::stdout().lock();
        remember(output.write_all(text.as_bytes()).and_then(|()| output.flush()));
    }
}

pub fn is_open() -> bool {
    FAILURE.get().is_none()
}

/// Parses the command line and runs it. A reader that has gone, as `head` does, is no error.
pub fn main<Arguments: clap::Parser>(run: impl FnOnce(Arguments) -> Result<ExitCode>) -> ExitCode {
    let outcome = match Arguments::try_parse() {
        Ok(arguments) => run(arguments),
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        Err(help) => {
            remember(help.print());
            Ok(ExitCode::SUCCESS)
        }
    };
    crate::exit(outcome.and_then(|status| match FAILURE.get() {
        Some(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::new(format!("standard output cannot be written: {cause}")))
        }
        _ => Ok(status),
    }))
}

fn remember(written: io::Result<()>) {
    if let Err(cause) = written {
        FAILURE.get_or_init(|| cause);
    }
}
