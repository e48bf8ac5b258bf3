//! From recordings to cases.

pub mod all;
pub mod recorded;
