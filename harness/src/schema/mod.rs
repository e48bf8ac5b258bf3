//! The facts of a protocol revision, the check of a message against them, and the changes between two revisions.

mod changes;
mod check;
mod compare;
mod model;
mod read;
mod walk;

pub use changes::{Change, Item, changes};
pub use check::Mismatch;
pub use compare::Action;
pub use model::{Base, Model, Operation, Shape};
pub use walk::{Place, Step, render_path};
