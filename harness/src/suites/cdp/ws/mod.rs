//! `cdp::ws`: the frames of RFC 6455, on a raw socket.

mod closing;
mod frames;

pub(super) use frames::{DEADLINES_FOR_MEBIBYTES, expect_letters};

use crate::case::{Case, suite};

pub fn cases() -> Vec<Case> {
    suite("cdp::ws", [frames::cases(), closing::cases()].concat())
}
