//! `cdp::ws`: the frames of RFC 6455, on a raw socket.

mod closing;
mod frames;
mod invalid;
mod pings;

use crate::case::{Case, suite};

pub fn cases() -> Vec<Case> {
    suite("cdp::ws", [frames::cases(), pings::cases(), closing::cases(), invalid::cases()].concat())
}
