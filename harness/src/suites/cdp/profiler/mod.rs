//! `cdp::profiler`: sampled profiles and coverage.

mod coverage;
mod sampling;

use super::steps::{Case, suite};

pub fn cases() -> Vec<Case> {
    suite("cdp::profiler", [sampling::cases(), coverage::cases()].concat())
}
