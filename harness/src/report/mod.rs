//! The report of a run, as `--json` writes it, and its other forms.

mod causes;
pub mod changes;
pub mod clients;
mod coverage;
mod features;
mod grouping;
pub mod html;
pub mod junit;
mod load;
pub mod markdown;
mod matrix;
pub mod merge;
mod priorities;
mod redact;
mod screenshot;
pub(crate) mod single;
mod stored;
pub mod terminal;
mod timeline;

pub use clients::{Blocker, ClientResult, ClientVerdict, MissingMethod};
pub use grouping::Counts;
pub(crate) use grouping::{count, group};
pub use screenshot::Screenshot;
pub use stored::{FORMAT, Report, ServerInfo};

/// What every form of a report says of a run that did not end.
pub const PARTIAL: &str = "The run was interrupted, so this report is partial.";
