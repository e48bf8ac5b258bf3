//! What the commands have to know of each protocol, and the one place where this crate tells the protocols apart.

mod cdp;
mod dap;
mod json;
mod protocol;

use debugspec_harness::Protocol;
pub use protocol::Tooling;

/// The protocol that `--dap` chooses, or else the usual one.
pub fn chosen(is_dap: bool) -> Protocol {
    if is_dap { Protocol::Dap } else { Protocol::default() }
}

pub fn of(protocol: Protocol) -> &'static dyn Tooling {
    match protocol {
        Protocol::Cdp => &cdp::Cdp,
        Protocol::Dap => &dap::Dap,
    }
}
