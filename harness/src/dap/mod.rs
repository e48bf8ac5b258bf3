//! The Debug Adapter Protocol: starting an adapter with a program to debug, talking to it, and watching what comes back.

mod adapters;
pub mod codec;
mod debuggee;
mod inspection;
mod link;
mod message;
mod monitor;
mod peer;
mod session;
mod stage;
pub mod suites;

pub(crate) use adapters::Adapters;
pub use debuggee::{Debuggee, Mark, Marker};
pub use link::Link;
pub use message::{Event, Message, Request, Response, capability_for};
pub use monitor::{Monitor, rule};
pub use peer::Peer;
pub use stage::{Setup, Stage};
