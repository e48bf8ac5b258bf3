//! `cdp::runtime`: evaluating code and looking at what it gives.

mod bindings;
mod calls;
mod console;
mod contexts;
mod exceptions;
mod execution;
mod handles;
mod promises;
mod properties;
mod refusals;
mod values;

use super::steps::{Case, suite};

pub fn cases() -> Vec<Case> {
    let topics = [
        values::cases(),
        exceptions::cases(),
        calls::cases(),
        handles::cases(),
        properties::cases(),
        promises::cases(),
        console::cases(),
        bindings::cases(),
        contexts::cases(),
        execution::cases(),
        refusals::cases(),
    ];
    suite("cdp::runtime", topics.concat())
}
