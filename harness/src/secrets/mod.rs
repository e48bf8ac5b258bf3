//! Keeping secrets, and other people's tabs, out of recordings, reports and messages.
//!
//! A secret is told by structure: by the name that it goes under, or by the field that it is typed into. From then on
//! its value is hidden wherever else it stands, in any encoding. A [`Redactor`] does this for one conversation, and the
//! functions here do it for the process as a whole.

mod conversation;
mod escapes;
mod inlined;
mod known;
mod line;
mod names;
mod patterns;
mod registry;
mod structure;
mod tabs;
mod text;
mod typing;

pub use conversation::{Origin, Redactor};
pub use inlined::InlinedCall;
pub(crate) use registry::redact_values;
pub use registry::{redact, redact_command, redact_lines, redact_url, register, register_launch, sweep};
pub use structure::SCRIPT_KEYS;

/// Valid as a cookie value, a header value and in a URL, so that a redacted command still replays.
pub const REDACTED: &str = "REDACTED";
