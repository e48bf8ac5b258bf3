//! The cases that no recording can give: one file for each topic.

mod compression;
mod concurrency;
mod debugger;
mod envelope;
mod http;
mod letters;
mod page;
mod pipe;
mod profiler;
mod program;
mod runtime;
mod steps;
mod target;
mod upgrade;
mod ws;

use crate::case::Case;
use crate::server::Wire;

/// A server that was running already is lost to its first crash, so the likeliest causes come early.
pub fn cases() -> Vec<Case> {
    let of_sockets = [http::cases(), upgrade::cases(), ws::cases(), compression::cases()].concat();
    [
        of_sockets.into_iter().map(|case| case.on(Wire::Socket)).collect(),
        pipe::cases().into_iter().map(|case| case.on(Wire::Pipe)).collect(),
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
