//! The recording proxy: HTTP discovery and connections, passed on to one server and written down on the way.
//!
//! A relay joins two WebSockets. A pipe, on either side, is bridged to one in memory.

mod bridge;
mod front;
mod launch;
mod relay;
mod rewrite;
mod shared;
mod tamper;
#[cfg(test)]
mod tests;
mod upstream;

use std::sync::Arc;
use std::time::Duration;

use debugspec_harness::{Error, Result};
use futures_util::future::{LocalBoxFuture, join_all};
pub use launch::PIPE_ARGUMENT;
pub use rewrite::local_path;
pub use shared::Settings;
use shared::{Order, Shared};
pub use tamper::{Tamper, Tampering};
use tempfile::TempDir;
use tokio::sync::oneshot;

use crate::journal::Journal;
use crate::port::Port;
use crate::stage::Relay;

const CATCH_UP_DEADLINE: Duration = Duration::from_secs(5);

/// Serves until it is dropped.
pub struct Proxy {
    shared: Arc<Shared>,
    /// That of the executable.
    folder: Option<TempDir>,
}

impl Proxy {
    pub fn start(Port { listener, address }: Port, settings: Settings, journal: Journal) -> Self {
        let shared = Arc::new(Shared::new(settings, address, journal));
        shared.spawn(front::accept(listener, Arc::clone(&shared)));
        Self { shared, folder: None }
    }

    /// The path of a program that a client can launch as it would a browser.
    pub fn offer_executable(&mut self) -> Result<String> {
        let (folder, executable) = launch::offer(&self.shared)
            .map_err(|cause| Error::new(format!("cannot write an executable for the client: {cause}")))?;
        self.folder = Some(folder);
        Ok(executable)
    }
}

impl Relay for Proxy {
    /// On loopback, what a client has written has arrived, so it is enough to read until there is no more.
    fn catch_up(&self) -> LocalBoxFuture<'_, ()> {
        let ask = |relay: &tokio::sync::mpsc::UnboundedSender<Order>| {
            let (done, caught_up) = oneshot::channel();
            // A relay that has ended drops `done`, which ends the wait too.
            let _ = relay.send(Order::CatchUp(done));
            caught_up
        };
        Box::pin(async move {
            // The runtime learns that a socket has data only when it next has nothing else to do.
            tokio::time::sleep(Duration::from_millis(1)).await;
            let answers: Vec<_> = self.shared.relays().iter().map(ask).collect();
            // A client that never stops sending must not hold up the recording.
            drop(tokio::time::timeout(CATCH_UP_DEADLINE, join_all(answers)).await);
        })
    }

    fn close(self: Box<Self>) -> LocalBoxFuture<'static, ()> {
        Box::pin(async move { self.shared.take_tasks().shutdown().await })
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.take_tasks();
    }
}
