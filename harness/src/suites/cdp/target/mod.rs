//! `cdp::target`: finding targets, and the life of the sessions on them.

mod attaching;
mod auto_attach;
mod browser_contexts;
mod closing;
mod discovery;
mod first_page;
mod related;
mod sessions;
mod targets;

use super::steps::{Case, suite};

pub fn cases() -> Vec<Case> {
    let topics = [
        attaching::cases(),
        discovery::cases(),
        closing::cases(),
        auto_attach::cases(),
        browser_contexts::cases(),
        first_page::cases(),
        related::cases(),
        sessions::cases(),
    ];
    suite("cdp::target", topics.concat())
}
