//! The one place where this crate tells the protocols apart.

use debugspec_harness::{Error, Protocol, Result};

use crate::import::Logs;
use crate::live::Live;
use crate::{cdp, dap};

fn of(protocol: Protocol) -> (&'static dyn Logs, Option<&'static dyn Live>) {
    match protocol {
        Protocol::Cdp => (&cdp::Cdp, Some(&cdp::Cdp)),
        Protocol::Dap => (&dap::Dap, None),
    }
}

pub(crate) fn logs(protocol: Protocol) -> &'static dyn Logs {
    of(protocol).0
}

pub fn live(protocol: Protocol) -> Result<&'static dyn Live> {
    of(protocol).1.ok_or_else(|| {
        Error::new(format!(
            "a client of {protocol} cannot be driven from a client file: record it with `recorder capture` and no --client"
        ))
    })
}
