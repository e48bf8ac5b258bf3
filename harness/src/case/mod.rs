//! One case: what it requires, what it has while it runs, and how it ends.

pub mod breach;
pub mod context;
mod definition;
pub mod failure;
pub mod outcome;
pub mod silences;
pub mod verdict;
pub mod watch;

pub(crate) use definition::acts_as_peer;
pub use definition::{Case, Fixture, Source, advisory, required, suite};
