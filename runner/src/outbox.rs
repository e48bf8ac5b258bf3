//! The messages that wait for one connection's single writer. Its limits keep a slow client from costing memory.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use crate::{Error, lock};

/// While this much output is unread, the client is not read from.
#[cfg(feature = "server")]
const CONGESTED: usize = 4 << 20;
/// A client that has this much unread when more comes is dropped.
const OVERFLOWING: usize = 128 << 20;
/// What a message costs besides its text.
const MESSAGE_OVERHEAD: usize = 128;

pub struct Outbox {
    /// While this much of its commands wait for an engine, the client is not read from either.
    max_backlog: usize,
    state: Mutex<State>,
    changed: Condvar,
    /// Wakes a writer that cannot block on the condition variable.
    listener: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

#[derive(Default)]
struct State {
    messages: VecDeque<String>,
    unread: usize,
    backlog: usize,
    end: Option<End>,
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Closed,
    Overflowed,
}

/// Counts a command against its connection until it is dropped.
pub struct Ticket(Arc<Outbox>, usize);

impl Outbox {
    pub fn new(max_backlog: usize) -> Arc<Self> {
        Arc::new(Self { max_backlog, state: Mutex::default(), changed: Condvar::new(), listener: OnceLock::new() })
    }

    /// `is_wanted` is asked under the lock, so nothing slips in after the message that ends a session.
    pub fn push(&self, message: String, is_wanted: impl FnOnce() -> bool) {
        self.change(|state| {
            if state.unread > OVERFLOWING {
                *state = State { end: Some(End::Overflowed), backlog: state.backlog, ..State::default() };
            } else if state.end.is_none() && is_wanted() {
                state.unread += message.len() + MESSAGE_OVERHEAD;
                state.messages.push_back(message);
            }
        });
    }

    /// What is already here can still be taken.
    pub fn close(&self) {
        self.change(|state| _ = state.end.get_or_insert(End::Closed));
    }

    pub fn take(&self, timeout: Duration) -> Result<String, Error> {
        let mut state = lock(&self.state);
        if !timeout.is_zero() {
            let is_quiet = |state: &mut State| state.messages.is_empty() && state.end.is_none();
            state = self.changed.wait_timeout_while(state, timeout, is_quiet).unwrap_or_else(PoisonError::into_inner).0;
        }
        let message =
            state.messages.pop_front().ok_or(if state.end.is_some() { Error::Closed } else { Error::TimedOut })?;
        state.unread -= message.len() + MESSAGE_OVERHEAD;
        Ok(message)
    }

    pub fn ticket(self: &Arc<Self>, length: usize) -> Ticket {
        lock(&self.state).backlog += length + MESSAGE_OVERHEAD;
        Ticket(self.clone(), length + MESSAGE_OVERHEAD)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut lock(&self.state));
        match self.listener.get() {
            Some(wake) => wake(),
            None => self.changed.notify_all(),
        }
    }
}

#[cfg(feature = "server")]
impl Outbox {
    pub fn listen(&self, wake: impl Fn() + Send + Sync + 'static) {
        self.listener.get_or_init(|| Box::new(wake));
    }

    /// Whether to read from the client, given how much the writer has taken and not yet written.
    pub fn has_room(&self, in_transit: usize) -> bool {
        let state = lock(&self.state);
        state.unread + in_transit < CONGESTED && state.backlog < self.max_backlog
    }

    pub fn has_overflowed(&self) -> bool {
        lock(&self.state).end == Some(End::Overflowed)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        let was_full = state.backlog >= self.0.max_backlog;
        state.backlog -= self.1;
        drop(state);
        if was_full {
            self.0.change(|_| {});
        }
    }
}
