//! The protocols that debugspec speaks. Each has a folder, and the rest of the crate knows it only as a [`Dialect`].

pub mod cdp;
pub mod dap;
mod dialect;
mod name;
mod registry;

pub use dialect::{Dialect, Facts};
pub use name::Protocol;
