//! The cases that no recording can give, in a folder for each protocol.

pub mod cdp;
pub mod dap;
