//! `cdp::input`: the events that input gives a page, and what a browser does by default after them.

mod gestures;
mod keys;
mod mouse;

use super::steps::{Case, suite};
use super::tab;

/// Its `seen(types, ...fields)` lists the events so far.
const PAGE: &str = "/cases/input.html";

pub fn cases() -> Vec<Case> {
    suite("cdp::input", [mouse::cases(), keys::cases(), gestures::cases()].concat())
}
