//! The cases that no recording can give: one file for each topic.

mod debugging;
mod envelope;
mod fixtures;
mod framing;
mod lifecycle;
mod schema;
mod tour;

use crate::case::{Case, Source};

const BASE_PROTOCOL: Source = Source::Other("the overview of the Debug Adapter Protocol, Base Protocol");
const SEQUENCING: Source = Source::Other("the overview of the Debug Adapter Protocol, Launch Sequencing");

pub fn cases() -> Vec<Case> {
    [lifecycle::cases(), framing::cases(), envelope::cases(), debugging::cases()].concat()
}
