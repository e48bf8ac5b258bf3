//! The Debug Adapter Protocol: starting an adapter with a program to debug, talking to it, and watching what comes back.

mod adapters;
pub mod codec;
mod connect;
mod connection;
mod definitions;
mod dialect;
mod family;
mod fixtures;
pub mod inspection;
mod link;
mod message;
mod monitor;
mod peer;
mod session;
mod stage;

pub use connection::Connection;
pub(super) use dialect::Dap;
pub use inspection::shows;
pub use link::Link;
pub use message::{Event, Message, Request, Response, capability_for, is_claimed};
pub use monitor::{Monitor, rule};
pub use peer::Peer;
pub use stage::Stage;
