//! `cdp::http`: the documents by which a client finds a socket, and the HTTP that serves them.

mod addresses;
mod discovery;
mod documents;
mod pages;
mod protocol;
mod sources;
mod transport;

use crate::case::{Case, suite};

pub fn cases() -> Vec<Case> {
    let topics = [documents::cases(), addresses::cases(), protocol::cases(), pages::cases(), transport::cases()];
    suite("cdp::http", topics.concat())
}
