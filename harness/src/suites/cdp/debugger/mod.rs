//! `cdp::debugger`: scripts, breakpoints, pauses and what can be seen and done in one.
//!
//! Engines differ in where on a line they stop and how often, so the cases compare lines and seldom columns.

mod breakpoints;
mod clients;
mod debuggee;
mod exceptions;
mod frames;
mod pausing;
mod positions;
mod refusals;
mod scopes;
mod scripts;
mod stepping;

use super::steps::{Case, suite};

pub fn cases() -> Vec<Case> {
    let topics = [
        scripts::cases(),
        breakpoints::cases(),
        positions::cases(),
        pausing::cases(),
        stepping::cases(),
        frames::cases(),
        scopes::cases(),
        exceptions::cases(),
        clients::cases(),
        refusals::cases(),
    ];
    suite("cdp::debugger", topics.concat())
}
