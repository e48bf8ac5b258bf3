//! HTTP, as a client of the server under test and as a server on loopback.

mod address;
mod client;
mod guard;

pub use address::{Address, header, path_of};
pub use client::{Error, Response, turned_away};
pub use guard::{is_local, is_loopback};
