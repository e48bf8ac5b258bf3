//! The server under test: naming it, starting it, and noticing when it has died or wedged.

mod file;
mod launch;
mod live;
mod output;
mod place;
mod target;

use std::time::Duration;

use tokio::time::Instant;

pub use file::{DAP_TEMPLATE, ServerFile, TEMPLATE};
pub use launch::Process;
pub(crate) use live::{Live, casualty};
pub use output::Output;
pub(crate) use output::quoted;
pub use place::Place;
pub use target::{Launch, Reach, Target, Wire};

pub use crate::cdp::Server;

/// How long a dying process gets to report its exit status, or a busy one to take a connection again.
pub(crate) const GRACE: Duration = Duration::from_secs(1);
pub(crate) const POLL: Duration = Duration::from_millis(5);

/// Waits for something that no event announces.
pub(crate) async fn poll<T>(deadline: Instant, mut look: impl FnMut() -> Option<T>) -> Option<T> {
    loop {
        match look() {
            None if Instant::now() < deadline => tokio::time::sleep(POLL).await,
            found => return found,
        }
    }
}
