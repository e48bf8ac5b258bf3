//! The cases that no recording can give: one file for each topic.

mod debugging;
mod envelope;
mod fixtures;
mod framing;
mod lifecycle;
mod schema;
mod sources;
mod tour;

use crate::case::Case;

pub fn cases() -> Vec<Case> {
    [lifecycle::cases(), framing::cases(), envelope::cases(), debugging::cases()].concat()
}
