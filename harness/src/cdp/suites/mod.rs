//! The cases that no recording can give: one file for each topic.

mod envelope;

use crate::case::{Case, suite};

pub fn cases() -> Vec<Case> {
    [
        suite("cdp::envelope", envelope::cases()),
        // One line for each suite.
    ]
    .concat()
}
