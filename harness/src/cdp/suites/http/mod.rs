//! `cdp::http`: the documents by which a client finds a socket, and the HTTP that serves them.

mod addresses;
mod discovery;
mod documents;
mod pages;
mod protocol;
mod transport;

use crate::case::{Case, Source, suite};

const ENDPOINTS: Source = Source::Other("the HTTP endpoints in the protocol's documentation");
const LISTS: Source =
    Source::Client("chrome-remote-interface, chrome://inspect and VS Code, which choose from this list");

pub fn cases() -> Vec<Case> {
    let topics = [documents::cases(), addresses::cases(), protocol::cases(), pages::cases(), transport::cases()];
    suite("cdp::http", topics.concat())
}
