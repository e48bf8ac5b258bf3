//! Cutting a conversation down to the fewest and simplest commands that still give one finding.

pub(crate) mod delta;
pub(crate) mod edit;
pub(crate) mod outline;
mod shrinker;

pub use shrinker::{Shrunk, shrink};
