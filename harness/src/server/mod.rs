//! The server under test: naming it, starting it, and noticing when it has died or wedged.

mod debuggee;
mod file;
mod launch;

mod output;
mod place;
mod running;
mod target;
mod waiting;

pub use debuggee::{Debuggee, Mark, Marker};
pub use file::{DAP_TEMPLATE, ServerFile, TEMPLATE};
pub use launch::Process;
pub use output::{Output, quoted};
pub use place::Place;
pub(crate) use running::death;
pub use running::{Description, Running};
pub use target::{Launch, Reach, Setup, Target, Wire};
pub(crate) use waiting::{GRACE, POLL, poll};
