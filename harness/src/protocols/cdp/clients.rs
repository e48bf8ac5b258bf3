//! How many connections the run has open to a server, and whether it has turned out to take only one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

/// Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Clients(Arc<Count>);

#[derive(Debug, Default)]
struct Count {
    open: AtomicUsize,
    takes_only_one: AtomicBool,
}

/// One connection counts for as long as this lives.
#[derive(Debug)]
pub struct Seat(Clients);

impl Clients {
    pub fn seat(&self) -> Seat {
        self.0.open.fetch_add(1, Ordering::Relaxed);
        Seat(self.clone())
    }

    pub fn count(&self) -> usize {
        self.0.open.load(Ordering::Relaxed)
    }

    pub fn note_only_one(&self) {
        self.0.takes_only_one.store(true, Ordering::Relaxed);
    }

    /// Whether a new connection is known to be in vain now.
    pub fn would_wait(&self) -> bool {
        self.count() > 0 && self.0.takes_only_one.load(Ordering::Relaxed)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.0.open.fetch_sub(1, Ordering::Relaxed);
    }
}
