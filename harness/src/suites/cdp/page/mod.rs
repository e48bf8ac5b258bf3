//! `cdp::page`: navigation, with the frames, contexts and requests that come of it, and acting on a page.

mod capture;
mod contexts;
mod documents;
mod effects;
mod failures;
mod frames;
mod interception;
mod lifecycle;
mod navigation;
mod network;
mod subframes;
mod worlds;

use super::steps::{Case, suite};

pub fn cases() -> Vec<Case> {
    let topics = [
        navigation::cases(),
        lifecycle::cases(),
        failures::cases(),
        contexts::cases(),
        worlds::cases(),
        frames::cases(),
        network::cases(),
        interception::cases(),
        effects::cases(),
        subframes::cases(),
        documents::cases(),
        capture::cases(),
    ];
    suite("cdp::page", topics.concat())
}
