//! Protocol models, server launcher, cases and reports for debugspec.
//!
//! This crate knows no recording and no particular server. It is internal: depend on `debugspec` instead.

pub mod case;
pub mod error;
pub mod installed;
pub mod json;
pub mod manifest;
pub mod platform;
pub mod protocols;
pub mod report;
pub mod run;
pub mod schema;
pub mod secrets;
pub mod server;
pub mod suites;
pub mod text;
pub mod wire;

pub use error::{Error, Result};
pub use protocols::Protocol;
