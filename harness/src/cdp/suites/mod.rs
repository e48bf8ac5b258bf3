//! The cases that no recording can give: one file for each topic.

mod concurrency;
mod debugger;
mod envelope;
mod http;
mod page;
mod profiler;
mod program;
mod runtime;
mod steps;
mod target;
mod upgrade;
mod ws;

use crate::case::Case;

/// A server that was running already is lost to its first crash, so the likeliest causes come early.
pub fn cases() -> Vec<Case> {
    [
        http::cases(),
        upgrade::cases(),
        ws::cases(),
        envelope::cases(),
        concurrency::cases(),
        target::cases(),
        runtime::cases(),
        debugger::cases(),
        profiler::cases(),
        page::cases(),
    ]
    .concat()
}
