//! Protocol models, server launcher, cases and reports for debugspec.
//!
//! This crate knows no recording and no particular server. It is internal: depend on `debugspec` instead.

pub mod case;
pub mod cdp;
pub mod channel;
mod comments;
pub mod context;
pub mod dap;
pub mod error;
mod filter;
pub mod finding;
pub mod http;
mod inquest;
pub mod installed;
pub mod json;
pub mod known;
pub mod manifest;
pub mod outcome;
pub mod pipe;
pub mod platform;
mod protocol;
pub mod report;
pub mod run;
pub mod schedule;
pub mod schema;
pub mod secrets;
pub mod server;
mod shared;
pub mod site;
pub mod stream;
pub mod text;
mod tls;
pub mod traffic;
pub mod transport;
pub mod trials;
pub mod verdict;
pub mod vitals;
pub mod watch;
pub mod ws;

pub use error::{Error, Result};
pub use protocol::Protocol;
