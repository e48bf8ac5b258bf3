//! `cdp::network`: what is reported of a page's requests, and the settings that change them.

mod bodies;
mod reports;
mod settings;

use super::steps::{Case, suite};

pub fn cases() -> Vec<Case> {
    suite("cdp::network", [bodies::cases(), reports::cases(), settings::cases()].concat())
}
