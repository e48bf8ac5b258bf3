//! Replays recordings of real clients as debugspec cases.
//!
//! A recording is compiled into a plan, in which each id is a variable. The player steps through the plan with no
//! socket and no clock, and the driver connects it to a server. What the conversation never reached is probed.
//!
//! This crate is internal: depend on `debugspec` instead.

mod adopt;
mod cases;
mod clients;
mod compile;
pub mod dap;
mod driver;
mod events;
mod habits;
mod ids;
mod inbox;
mod invented;
mod judge;
mod measure;
mod plan;
mod player;
mod probe;
mod replayed;
pub mod repro;
mod safety;
mod stand_in;
mod verdict;

pub use cases::cases;
pub use debugspec_harness::run::vitals::ANSWERS_SOMETHING;
pub use measure::{Measured, measure};

/// The cases of the bundled recordings of a protocol, and of the user's own.
pub fn cases_of(
    protocol: debugspec_harness::Protocol,
    files: &[std::path::PathBuf],
    required_clients: &[String],
) -> debugspec_harness::Result<Vec<debugspec_harness::case::Case>> {
    match protocol {
        debugspec_harness::Protocol::Cdp => cases(files, required_clients),
        debugspec_harness::Protocol::Dap => dap::cases(files, required_clients),
    }
}
