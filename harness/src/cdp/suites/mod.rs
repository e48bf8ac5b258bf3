//! The cases that no recording can give: one file for each topic.

mod debugger;
mod envelope;
mod page;
mod profiler;
mod program;
mod runtime;
mod steps;
mod target;

use crate::case::{Case, suite};

pub fn cases() -> Vec<Case> {
    [
        suite("cdp::envelope", envelope::cases()),
        // One line for each suite.
        target::cases(),
        runtime::cases(),
        debugger::cases(),
        profiler::cases(),
        page::cases(),
    ]
    .concat()
}
