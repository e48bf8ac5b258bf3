//! Many cases against one server: choosing them, running them, and judging what came of each.

mod comments;
mod environment;
mod features;
mod filter;
mod inquest;
pub mod judge;
pub mod known;
mod plan;
pub(crate) mod routes;
mod runtime;
pub mod schedule;
mod seats;
mod shared;
pub mod site;
pub mod trials;
pub mod vitals;

pub use environment::{Environment, Settings};
pub use filter::{select, select_with_gates};
pub use known::DEAD_PATTERNS_CASE;
pub use plan::{Run, dead_patterns_case};
