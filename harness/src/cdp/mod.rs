//! The Chrome DevTools Protocol: finding a server's sockets, talking to them, and watching what comes back.

mod discovery;
mod health;
mod link;
mod message;
mod monitor;
mod peer;
mod raw;
mod server;
mod sessions;
pub mod suites;

pub use discovery::{Surface, discover};
pub use link::{Link, Program};
pub use message::{Command, Event, INVENTED_METHOD, METHOD_NOT_FOUND, Message, Refusal, Reply};
pub use monitor::{Monitor, rule};
pub use peer::Peer;
pub use server::Server;
pub use sessions::{Browser, Connection, Page, Script};

pub use crate::watch::Watch;
