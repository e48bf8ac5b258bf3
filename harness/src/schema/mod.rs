//! The facts of a protocol revision, the check of a message against them, and the changes between two revisions.

mod changes;
mod check;
mod compare;
mod definitions;
mod example;
mod model;
mod walk;

pub use changes::{Action, Change, Item, changes};
pub use check::Breach;
pub use model::{Base, Model, Operation, Shape};
pub use walk::{Place, Step, render_path};
