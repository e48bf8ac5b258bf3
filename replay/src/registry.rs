//! The one place where this crate tells the protocols apart.

use debugspec_harness::Protocol;
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Outcome;
use debugspec_harness::manifest::Kind;

use crate::explore::explorer::Explorer;
use crate::measured::Measured;
use crate::replayer::Replayer;
use crate::{cdp, dap};

pub fn replayer(protocol: Protocol) -> &'static dyn Replayer {
    match protocol {
        Protocol::Cdp => &cdp::Cdp,
        Protocol::Dap => &dap::Dap,
    }
}

pub fn explorer(protocol: Protocol) -> &'static dyn Explorer {
    replayer(protocol).explorer()
}

/// The manifest of a live server. `progress` is told how many commands are left to try.
pub async fn measure(cx: &Cx, mut progress: impl FnMut(Kind, usize)) -> Outcome<Measured> {
    replayer(cx.run().settings.target.protocol).measure(cx, &mut progress).await
}
