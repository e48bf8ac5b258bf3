//! Waiting for what a process does not announce.

use std::time::Duration;

use tokio::time::Instant;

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
