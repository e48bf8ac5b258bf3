//! The cases that no recording can give: one file for each topic.

mod accessibility;
mod breaks;
mod browser;
mod checks;
mod compression;
mod concurrency;
mod css;
mod debugger;
mod dom;
mod emulation;
mod engine;
mod envelope;
mod fetch;
mod http;
mod input;
mod letters;
mod network;
mod nodes;
mod page;
mod pipe;
mod profile;
mod profiler;
mod program;
mod requests;
mod runtime;
mod snapshot;
mod steps;
mod storage;
mod tab;
mod target;
mod upgrade;
mod varied;
mod ws;

use crate::case::{Case, Source};
use crate::server::Wire;

/// A server that was running already is lost to its first crash, so the likeliest causes come early.
pub fn cases() -> Vec<Case> {
    let behaviour = behaviour();
    let varied = varied::cases(&behaviour);
    let of_sockets = [http::cases(), upgrade::cases(), ws::cases(), compression::cases()].concat();
    [
        of_sockets.into_iter().map(|case| case.on(Wire::Socket)).collect(),
        pipe::cases().into_iter().map(|case| case.on(Wire::Pipe)).collect(),
        envelope::cases(),
        concurrency::cases(),
        behaviour,
        varied,
    ]
    .concat()
}

fn behaviour() -> Vec<Case> {
    let suites = [
        target::cases(),
        runtime::cases(),
        debugger::cases(),
        profiler::cases(),
        engine::cases(),
        page::cases(),
        dom::cases(),
        snapshot::cases(),
        accessibility::cases(),
        css::cases(),
        input::cases(),
        network::cases(),
        fetch::cases(),
        storage::cases(),
        emulation::cases(),
        browser::cases(),
    ];
    suites.into_iter().flatten().map(with_subject).map(breaks::mark).collect()
}

/// A case whose source is the definition of a command or an event is about that. The names of types have capitals.
fn with_subject(case: Case) -> Case {
    let is_operation = |name: &str| name.split_once('.').is_some_and(|(_, it)| it.starts_with(char::is_lowercase));
    match case.source {
        Source::Schema(name) if case.subject.is_none() && is_operation(name) => case.about(name),
        _ => case,
    }
}
