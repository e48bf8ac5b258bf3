//! Tells the author of a debug server whether real clients will work with it.
//!
//! Every case becomes a test of your own project with a test target that has `harness = false` and this `main`:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     debugspec::Suite::command(["target/debug/my-server", "--port", "{port}"])
//!         .manifest("tests/manifest.toml")
//!         .known_failures("tests/known-failures.toml")
//!         .main()
//! }
//! ```

#![warn(missing_docs)]

mod catalogue;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod elsewhere;
mod suite;

pub use suite::Suite;

use std::process::ExitCode;

use debugspec_harness::{Result, platform, text};

/// The exit status when the server failed.
#[cfg(feature = "cli")]
const FAILED: u8 = 1;
/// The exit status when the tool could not do its job.
const TROUBLE: u8 = 2;

/// The end of every `main`: nothing is left running, and an error is one message.
fn exit(outcome: Result<ExitCode>) -> ExitCode {
    platform::clean_up();
    outcome.unwrap_or_else(|error| {
        text::say(format!("error: {}", text::printable(&error.to_string())));
        ExitCode::from(TROUBLE)
    })
}
