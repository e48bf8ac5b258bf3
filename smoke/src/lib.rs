//! Runs real clients against a live server, for debugspec.
//!
//! This crate is internal: depend on `debugspec` instead.

mod built_in;
mod cases;
mod cdp;
mod drivers;
mod evidence;
mod run;

pub use cases::Smoke;
pub use cdp::find_browser;
pub use drivers::prepare;
pub use run::spare_pages_in_use;
