//! The one place where this crate tells the protocols apart.

use debugspec_harness::{Protocol, Result};

use crate::import::Logs;
use crate::live::Live;
use crate::{cdp, dap};

fn of(protocol: Protocol) -> (&'static dyn Logs, &'static dyn Live) {
    match protocol {
        Protocol::Cdp => (&cdp::Cdp, &cdp::Cdp),
        Protocol::Dap => (&dap::Dap, &dap::Dap),
    }
}

pub(crate) fn logs(protocol: Protocol) -> &'static dyn Logs {
    of(protocol).0
}

pub fn live(protocol: Protocol) -> Result<&'static dyn Live> {
    Ok(of(protocol).1)
}
