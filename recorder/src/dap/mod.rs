//! Recording the Debug Adapter Protocol.

mod logs;
mod wiretap;

pub(crate) use logs::Dap;
pub use wiretap::Wiretap;
