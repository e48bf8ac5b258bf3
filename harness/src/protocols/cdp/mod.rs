//! The Chrome DevTools Protocol: finding a server's sockets, talking to them, and watching what comes back.

mod clearing;
mod clients;
mod confinement;
mod connect;
mod dialect;
mod discovery;
mod domains;
mod fixtures;
pub mod guest;
mod health;
mod link;
mod message;
pub mod methods;
mod monitor;
pub mod nesting;
mod peer;
mod raw;
mod server;
mod sessions;

mod surface;
mod variation;

pub use confinement::{Contexts, NO_SUCH_ID, NO_SUCH_NUMBER};
pub(crate) use link::CaseState;

pub(super) use dialect::Cdp;
pub use fixtures::{Browser, Connection, Page, Script};
pub use link::{Link, Program};
pub use message::{Command, Event, INVENTED_METHOD, METHOD_NOT_FOUND, Message, Refusal, Reply};
pub use monitor::{Monitor, rule};
pub use peer::{Peer, Submitted};
pub use server::Server;
pub use surface::Surface;
pub use variation::{Variation, client_options};

pub use crate::case::watch::Watch;
