//! `cdp::dom`: reading and changing the nodes of a page.

mod changes;
mod geometry;
mod identity;
mod queries;
mod trees;

use super::steps::{Case, suite};

pub fn cases() -> Vec<Case> {
    suite(
        "cdp::dom",
        [trees::cases(), queries::cases(), identity::cases(), changes::cases(), geometry::cases()].concat(),
    )
}
