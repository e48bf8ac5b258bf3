//! Replays recordings of real clients as debugspec cases, and finds and shrinks the bug in a log.
//!
//! `cases`, `verdicts`, `repro` and `shrink` are the same for every protocol. What they need of one is a `Replayer`.
//! `explore` generates conversations, and needs an `Explorer`.
//!
//! This crate is internal: depend on `debugspec` instead.

mod cases;
mod cdp;
mod dap;
pub mod explore;
mod measured;
mod playback;
mod registry;
mod replayer;
pub mod repro;
pub mod shrink;
mod verdicts;

pub use cases::all::cases;
pub use measured::Measured;
pub use registry::measure;
