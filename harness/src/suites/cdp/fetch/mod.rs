//! `cdp::fetch`: requests and responses that the client holds, changes or answers.

mod holding;
mod requests;
mod responses;

use super::steps::{Case, suite};

pub fn cases() -> Vec<Case> {
    suite("cdp::fetch", [requests::cases(), responses::cases()].concat())
}
