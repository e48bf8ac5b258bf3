//! Drives the real DevTools frontend against a live server, for debugspec.
//!
//! This crate is internal: depend on `debugspec` instead.

mod cases;
mod chrome;
mod devtools;
mod frontend;
mod live;
mod typed;
mod walk;

pub use cases::Smoke;
pub use devtools::Devtools;
pub use live::spare_pages_in_use;

/// The only one that the live clients speak.
pub const PROTOCOL: debugspec_harness::Protocol = debugspec_harness::Protocol::Cdp;
