//! From the log of a bug report to a failing case.
//!
//! The log is first repaired into the conversation that a correct server would have had, which the ordinary replay judges.

pub(crate) mod case;
pub(crate) mod changes;
pub(crate) mod conversation;
pub(crate) mod finding;
pub(crate) mod repairs;
pub(crate) mod suspects;

pub use conversation::{Conversation, Outcomes, Reference};
pub use finding::Finding;
pub use repairs::{Mapped, Repairs};
