//! The recording format of debugspec, and its recordings of real clients.
//!
//! This crate is internal: depend on `debugspec` instead.

mod assertions;
mod bundled;
pub mod client;
pub mod dap;
pub mod elide;
mod format;
pub mod needs;
mod part;
mod read;
mod rebase;
mod redact;
mod transcript;
mod write;

pub use assertions::asserted_in;
pub use bundled::{Bundled, bundled, bundled_features};
pub use format::{
    Content, Debuggee, EXPECTED, Entry, FORMAT, Finding, Fixtures, Header, Http, Names, REQUIRED, Recording, SEEN,
    Software,
};
pub use part::Part;
pub use read::Reader;
pub use rebase::Rebase;
pub use transcript::{Message, SessionKey, Transcript};
pub use write::Writer;
