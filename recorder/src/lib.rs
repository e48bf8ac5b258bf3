//! The recording proxy of debugspec, and what drives real clients through it.
//!
//! This crate is internal: depend on `debugspec` instead.

pub mod cache;
pub mod capture;
pub mod cdp;
pub mod child;
pub mod dap;
pub mod diff;
pub mod driver;
pub mod import;
mod install;
mod journal;
pub mod live;
pub mod needs;
pub mod port;
pub mod protocols;
pub mod show;
pub mod stage;

pub use install::{missing_toolchain, npm};
