//! What the tasks of one proxy share.

use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use debugspec_harness::protocols::cdp::Link;
use debugspec_harness::wire::http::Address;
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::task::JoinSet;

use super::tamper::Tampering;
use crate::journal::Journal;

pub const SERVER_DEADLINE: Duration = Duration::from_secs(30);

pub struct Settings {
    /// The only place that the proxy connects to.
    pub server: Link,
    /// The socket for a client that does not choose one, as it is named on the proxy.
    pub path: String,
    /// The only web pages that may connect.
    pub origins: Vec<String>,
    pub keeps_server_up: bool,
    pub passes_offer: bool,
    pub tampering: Option<Tampering>,
}

pub struct Shared {
    pub settings: Settings,
    pub address: Address,
    pub journal: Journal,
    /// Whether a client takes the server for a process of its own.
    pub was_launched: AtomicBool,
    /// A connection has ended on which the client closed the browser.
    pub browser_closed: Notify,
    relays: Mutex<Vec<mpsc::UnboundedSender<Order>>>,
    /// None once the proxy is closed.
    tasks: Mutex<Option<JoinSet<()>>>,
}

/// Something for a relay to do that does not come from the server.
pub enum Order {
    CatchUp(oneshot::Sender<()>),
    Answer(String),
    Close,
}

impl Shared {
    pub fn new(settings: Settings, address: Address, journal: Journal) -> Self {
        let (was_launched, browser_closed, relays) = Default::default();
        Self {
            settings,
            address,
            journal,
            was_launched,
            browser_closed,
            relays,
            tasks: Mutex::new(Some(JoinSet::new())),
        }
    }

    /// The ways to give orders to the connections that are open.
    pub fn relays(&self) -> MutexGuard<'_, Vec<mpsc::UnboundedSender<Order>>> {
        let mut relays = lock(&self.relays);
        relays.retain(|relay| !relay.is_closed());
        relays
    }

    /// Runs a task until it ends, or the proxy does.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        if let Some(tasks) = &mut *lock(&self.tasks) {
            while tasks.try_join_next().is_some() {}
            tasks.spawn(task);
        }
    }

    pub fn take_tasks(&self) -> JoinSet<()> {
        lock(&self.tasks).take().unwrap_or_default()
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
