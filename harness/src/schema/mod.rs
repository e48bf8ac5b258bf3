//! The facts of a protocol revision, and the check of a message against them.

mod check;
mod definitions;
mod model;

pub use check::{Breach, Place, Step, render_path};
pub use model::{Base, Model, Operation, Shape};
