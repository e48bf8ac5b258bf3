//! `cdp::storage`: cookies, by each command that reads or changes them, and what else a page stores.

mod cookies;
mod web_storage;

use super::steps::{Case, suite};

pub fn cases() -> Vec<Case> {
    suite("cdp::storage", [cookies::cases(), web_storage::cases()].concat())
}
