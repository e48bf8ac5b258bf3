//! HTTP, as a client of the server under test and as a server on loopback.

mod client;
mod guard;

pub use client::{Address, Error, Response, path_of};
pub use guard::{is_local, is_loopback};
