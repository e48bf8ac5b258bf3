//! The one place where this crate tells the protocols apart.

use debugspec_harness::{Error, Protocol, Result};

use crate::cdp;
use crate::live::Live;

pub fn live(protocol: Protocol) -> Result<&'static dyn Live> {
    match protocol {
        Protocol::Cdp => Ok(&cdp::Cdp),
        Protocol::Dap => Err(Error::new(format!(
            "a client of {protocol} cannot be driven from a client file: record it with `recorder capture --dap` or --listen"
        ))),
    }
}
