//! Showing a recording.

mod narrator;
mod summary;

use debugspec_handshakes::{Header, Software};
use debugspec_harness::text;

pub use narrator::Narrator;
pub use summary::Summary;

/// Such as `puppeteer 26.3.0, scenario page, against Chrome 156.0.8078.73`.
pub fn title(Header { client, scenario, server, .. }: &Header) -> String {
    let named = |software: &Software| format!("{} {}", software.name, software.version).replace(" unknown", "");
    let scenario = scenario.as_ref().map(|name| format!(", scenario {name},")).unwrap_or_default();
    one_line(&format!("{}{scenario} against {}", named(client), named(server)))
}

/// Text from a recording, unable to steer the terminal or to pass for another line.
pub fn one_line(text: &str) -> String {
    text::printable(text).replace('\n', "\\n")
}
