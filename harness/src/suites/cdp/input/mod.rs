//! `cdp::input`: the events that input gives a page, and what a browser does by default after them.

mod gestures;
mod keys;
mod mouse;
mod pad;

use super::steps::{Case, suite};

pub fn cases() -> Vec<Case> {
    suite("cdp::input", [mouse::cases(), keys::cases(), gestures::cases()].concat())
}
