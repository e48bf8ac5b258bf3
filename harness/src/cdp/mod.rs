//! The Chrome DevTools Protocol: finding a server's sockets, talking to them, and watching what comes back.

mod discovery;
mod health;
mod link;
mod message;
mod monitor;
mod peer;
mod raw;
mod sessions;
pub mod suites;

pub use discovery::{Surface, discover};
pub(crate) use health::{greet, tidy};
pub use link::{Link, Program, Watch};
pub use message::{Command, Event, INVENTED_METHOD, METHOD_NOT_FOUND, Message, Refusal, Reply};
pub use monitor::{Monitor, rule};
pub use peer::Peer;
pub use sessions::{Browser, Connection, Page, Script};
