//! The one way in to an engine's thread from any other.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::Controller;

/// How long a job waits for earlier jobs of its client before it overtakes them in a running script.
const ORDER_PATIENCE: Duration = Duration::from_millis(20);
/// How long a job that runs code waits for a running script to finish before it cuts in between two statements.
const SCRIPT_PATIENCE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClientId(u64);

pub struct Job {
    pub client: ClientId,
    pub kind: JobKind,
    pub work: Work,
}

pub type Work = Box<dyn FnOnce(Result<&Controller, Unserved>) + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    /// Nobody waits for it, so it never times out.
    Notice,
    /// It runs none of a script's code, and can be done at any moment.
    Command,
    /// It may run a script's code.
    Script,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unserved {
    #[error("Engine is not being pumped")]
    NotPumped,
    #[error("Target closed")]
    Closed,
}

pub enum Overdue {
    Job(Job),
    /// A job that runs code is due, but may not be taken here.
    NeedsStatementBoundary,
    Nothing,
}

#[derive(Default)]
pub struct Mailbox {
    state: Mutex<State>,
    changed: Condvar,
    /// Lets the interrupt handler skip the lock.
    needs_attention: AtomicBool,
    is_pumped: AtomicBool,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<(Instant, Job)>,
    is_woken: bool,
    is_closed: bool,
}

impl ClientId {
    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl From<ClientId> for u64 {
    fn from(client: ClientId) -> Self {
        client.0
    }
}

impl Mailbox {
    pub fn post(&self, job: Job) {
        let mut state = self.lock();
        if state.is_closed {
            drop(state);
            return (job.work)(Err(Unserved::Closed));
        }
        state.jobs.push_back((Instant::now(), job));
        self.needs_attention.store(true, Ordering::Release);
        drop(state);
        self.changed.notify_all();
    }

    /// Posts work that needs no answer.
    pub fn notify(&self, client: ClientId, work: impl FnOnce(&Controller) + Send + 'static) {
        self.post(Job { client, kind: JobKind::Notice, work: Box::new(|controller| _ = controller.map(work)) });
    }

    /// Ends the current or the next [`Self::wait`].
    pub fn wake(&self) {
        self.lock().is_woken = true;
        self.changed.notify_all();
    }

    /// Refuses every job, waiting or to come.
    pub fn close(&self) {
        let jobs = {
            let mut state = self.lock();
            state.is_closed = true;
            self.needs_attention.store(true, Ordering::Release);
            std::mem::take(&mut state.jobs)
        };
        self.changed.notify_all();
        jobs.into_iter().for_each(|(_, job)| (job.work)(Err(Unserved::Closed)));
    }

    pub fn is_closed(&self) -> bool {
        self.needs_attention() && self.lock().is_closed
    }

    pub fn needs_attention(&self) -> bool {
        self.needs_attention.load(Ordering::Acquire)
    }

    /// Says whether the engine's thread is where it looks at the mailbox, and returns what it said before.
    pub fn set_pumped(&self, is_pumped: bool) -> bool {
        self.is_pumped.swap(is_pumped, Ordering::Relaxed)
    }

    /// Blocks until there is a job, a wake-up or a close, or until the deadline.
    pub fn wait(&self, deadline: Option<Instant>) {
        let is_quiet = |state: &mut State| state.jobs.is_empty() && !state.is_woken && !state.is_closed;
        let timeout = deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        self.changed
            .wait_timeout_while(self.lock(), timeout, is_quiet)
            .unwrap_or_else(PoisonError::into_inner)
            .0
            .is_woken = false;
    }

    pub fn len(&self) -> usize {
        self.lock().jobs.len()
    }

    /// The oldest job.
    pub fn take(&self) -> Option<Job> {
        self.remove(&mut self.lock(), 0)
    }

    /// The oldest job that should not wait for a running script. `busy` are the clients whose jobs are under way.
    pub fn take_overdue(&self, busy: &[ClientId], may_run_code: bool) -> Overdue {
        let (mut state, mut behind, mut code_is_due) = (self.lock(), busy.to_vec(), false);
        let due = state.jobs.iter().position(|(posted, job)| {
            let is_behind = behind.contains(&job.client);
            behind.extend((!is_behind).then_some(job.client));
            if job.kind != JobKind::Script {
                return !is_behind || posted.elapsed() >= ORDER_PATIENCE;
            }
            code_is_due |= !is_behind && posted.elapsed() >= SCRIPT_PATIENCE;
            code_is_due && may_run_code
        });
        match due.and_then(|at| self.remove(&mut state, at)) {
            Some(job) => Overdue::Job(job),
            None if code_is_due => Overdue::NeedsStatementBoundary,
            None => Overdue::Nothing,
        }
    }

    /// Until the mailbox closes, refuses each job that has waited for `timeout` while nobody pumps.
    pub fn expire_jobs(&self, timeout: Duration) {
        let mut state = self.lock();
        while !state.is_closed {
            let oldest = state.jobs.iter().position(|(_, job)| job.kind != JobKind::Notice);
            let left = oldest.map_or(Duration::MAX, |at| timeout.saturating_sub(state.jobs[at].0.elapsed()));
            let expired = oldest.filter(|_| left.is_zero() && !self.is_pumped.load(Ordering::Relaxed));
            if let Some(job) = expired.and_then(|at| self.remove(&mut state, at)) {
                drop(state);
                (job.work)(Err(Unserved::NotPumped));
                state = self.lock();
            } else {
                let pause = if left.is_zero() { timeout } else { left };
                state = self.changed.wait_timeout(state, pause).unwrap_or_else(PoisonError::into_inner).0;
            }
        }
    }

    fn remove(&self, state: &mut State, at: usize) -> Option<Job> {
        let job = state.jobs.remove(at);
        self.needs_attention.store(state.is_closed || !state.jobs.is_empty(), Ordering::Release);
        job.map(|(_, job)| job)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        crate::lock(&self.state)
    }
}
