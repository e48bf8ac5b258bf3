//! Recording the Debug Adapter Protocol.

mod wiretap;

pub use wiretap::Wiretap;
