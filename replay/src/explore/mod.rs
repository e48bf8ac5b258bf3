//! Generated conversations, had with a server and with a reference, and the differences between the two.
//!
//! `campaign` has the conversations, `inquiry` confirms and shrinks each difference, and `findings` names its cause.
//! What they need of a protocol is an `Explorer`.

mod campaign;
pub(crate) mod dialogue;
pub(crate) mod difference;
pub(crate) mod explorer;
mod findings;
mod inquiry;
pub(crate) mod kept;
mod tally;
mod trial;

pub use campaign::{Campaign, Progress};
pub use explorer::ROUND;
pub use findings::{Finding, PREFIX};
pub use tally::Tally;
