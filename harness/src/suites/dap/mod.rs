//! The cases that no recording can give: one file for each topic.

mod debugging;
mod envelope;
mod events;
mod fixtures;
mod framing;
mod lifecycle;
mod schema;
mod sources;
mod threads;
mod tour;

use crate::case::Case;

pub fn cases() -> Vec<Case> {
    [lifecycle::cases(), framing::cases(), envelope::cases(), debugging::cases(), threads::cases(), events::cases()]
        .concat()
}
