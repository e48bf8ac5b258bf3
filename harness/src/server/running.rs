//! A server between cases, and noticing when it has died or wedged.

use std::any::Any;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use tokio::time::Instant;

use super::{GRACE, POLL, Process};
use crate::case::outcome::Outcome;
use crate::case::watch::Watch;
use crate::manifest::Kind;

/// What a job of a run keeps between its cases.
pub trait Running: Any {
    /// Says what became of the server if it no longer answers, and gives the last lines that it printed.
    fn examine<'a>(&'a mut self, watch: &'a Watch) -> LocalBoxFuture<'a, (Option<String>, Vec<String>)>;

    /// Whether the next case can have the same process.
    fn is_clean_after_a_case(&self) -> bool;

    fn describe(&self) -> Description {
        Description::default()
    }
}

/// What a server has shown of itself.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// Such as `Chrome/156.0.8078.73`.
    pub product: Option<String>,
    pub sessions: Vec<Kind>,
}

/// What became of a server after the case that `watch` saw, if `visit`, as a new client, is no longer answered.
pub(crate) async fn death(
    mut process: Option<&mut Process>,
    watch: &Watch,
    timeout: Duration,
    visit: impl AsyncFn(Watch, Duration) -> Outcome,
) -> Option<String> {
    // The case has spent a whole deadline on this server already.
    let timeout = if watch.timed_out() { timeout.min(3 * GRACE) } else { timeout };
    let grace = Instant::now() + GRACE;
    loop {
        let visitor = Watch::default();
        let Err(stop) = visit(visitor.clone(), timeout).await else { return None };
        if let Some(status) = process.as_deref_mut().and_then(Process::exit) {
            return Some(format!("the server died ({status})"));
        }
        if visitor.timed_out() {
            return Some(format!("the server stopped answering: a new connection got nothing within {timeout:?}"));
        }
        if Instant::now() > grace {
            return Some(format!("the server died or stopped serving ({})", stop.message()));
        }
        tokio::time::sleep(POLL).await;
    }
}
