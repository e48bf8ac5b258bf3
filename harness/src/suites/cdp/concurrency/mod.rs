//! `cdp::concurrency`: many commands at once, many clients at once, and clients that go away at a bad time.

mod clients;
mod commands;
mod departures;
mod shared;

use crate::case::{Case, suite};

pub fn cases() -> Vec<Case> {
    suite("cdp::concurrency", [commands::cases(), clients::cases(), departures::cases()].concat())
}
