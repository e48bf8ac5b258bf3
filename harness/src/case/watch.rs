//! What is collected from all the connections of one case.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use crate::case::breach::{Breach, Breaches};
use crate::case::failure::{Awaited, CauseKind, Failure};
use crate::case::outcome::Stop;
use crate::case::silences::{Silences, Waiting};
use crate::case::verdict::Usage;
use crate::wire::channel::End;
use crate::wire::http;
use crate::wire::traffic::Traffic;

#[derive(Clone, Debug, Default)]
pub struct Watch {
    pub traffic: Traffic,
    pub findings: Breaches,

    pub silences: Silences,
    usages: Arc<Mutex<BTreeMap<String, Usage>>>,
    /// In milliseconds, of the waits that have ended well.
    longest_wait: Arc<AtomicU64>,
    timed_out: Arc<AtomicBool>,
    protocol_state: Arc<OnceLock<Box<dyn Any + Send + Sync>>>,
}

/// A wait for one reply or event.
pub struct Wait {
    pub deadline: Instant,
    began: Instant,
    /// When it ends if other cases have confirmed the silence.
    brief_deadline: Instant,
    waiting: Waiting,
}

impl Wait {
    /// Gives up on `read`, which has the whole deadline, once there is no hope for it.
    pub async fn bound<T>(&self, read: impl Future<Output = Result<T, End>>) -> Result<T, End> {
        let hopeless = async {
            tokio::time::sleep_until(self.brief_deadline).await;
            self.waiting.confirmation().await;
        };
        tokio::select! {
            biased;
            read = read => read,
            () = hopeless => Err(End::Deadline),
        }
    }
}

impl Watch {
    pub(crate) fn new(silences: Silences) -> Self {
        Self { silences, ..Self::default() }
    }

    /// What has never come in this run gets only some times as long as the server has taken for anything else.
    pub fn begin_wait(&self, awaited: &Awaited, timeout: Duration) -> Wait {
        let pace = Duration::from_millis(self.longest_wait.load(Ordering::Relaxed));
        let began = Instant::now();
        let brief_deadline = began + (5 * pace).clamp(timeout / 50, timeout);
        let deadline = if self.silences.is_confirmed(awaited) { brief_deadline } else { began + timeout };
        Wait { deadline, began, brief_deadline, waiting: self.silences.begin_wait(Some(awaited), timeout / 8) }
    }

    /// The wait has ended well.
    pub fn end_wait(&self, wait: &Wait) {
        self.longest_wait.fetch_max(wait.began.elapsed().as_millis() as u64, Ordering::Relaxed);
        wait.waiting.end_well();
    }

    /// Notes how a method was answered, for the report's coverage.
    pub fn note_usage(&self, method: &str, usage: Usage) {
        let mut usages = self.usages.lock().unwrap_or_else(PoisonError::into_inner);
        usages.entry(method.into()).and_modify(|best| *best = usage.max(*best)).or_insert(usage);
    }

    pub(crate) fn take_usages(&self) -> BTreeMap<String, Usage> {
        std::mem::take(&mut self.usages.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Whether some wait ran to its deadline, or was drowned in a flood.
    pub fn timed_out(&self) -> bool {
        self.timed_out.load(Ordering::Relaxed)
    }

    /// Keeps a finding, with the messages that led up to it.
    pub fn note(&self, mut finding: Breach) {
        finding.failure.traffic = self.traffic.tail();
        self.findings.add(finding);
    }

    /// The failure of a wait for `awaited` that ended without it.
    pub fn failure(&self, awaited: impl Into<Awaited>, end: &End, timeout: Duration) -> Stop {
        let awaited = awaited.into();
        let is_usual = self.silences.is_confirmed(&awaited);
        let Awaited { words, kind, subject } = awaited;
        if let (End::Deadline, Some(name)) = (end, &subject) {
            self.silences.note_miss(kind, name);
        }
        let (kind, is_timeout) = match end {
            End::Deadline | End::Unfinished(_) => (kind, true),
            End::NotReading => (CauseKind::Disconnected, true),
            End::Dropped | End::Closed(_) => (CauseKind::Disconnected, false),
            End::Flood(_) => (CauseKind::Breach, true),
            End::Violation(_) => (CauseKind::Breach, false),
        };
        self.timed_out.fetch_or(is_timeout, Ordering::Relaxed);
        let failure = Failure::new(match end {
            End::Deadline if is_usual => {
                format!("{words} did not come, and has not come within {timeout:?} in other cases")
            }
            End::Deadline => format!("{words} did not come within {timeout:?}"),
            end => format!("{end}, while the client waited for {words}"),
        });
        failure.because(kind, subject.as_deref()).into()
    }

    pub fn connection_failure(&self, what: &str, cause: http::Error) -> Stop {
        self.timed_out.fetch_or(matches!(cause, http::Error::Silence(_)), Ordering::Relaxed);
        Failure::new(format!("{what} {cause}")).because(CauseKind::Disconnected, None).into()
    }

    /// What the protocol keeps for all the connections of the case.
    pub(crate) fn state<T: Any + Default + Send + Sync>(&self) -> &T {
        self.protocol_state.get_or_init(|| Box::<T>::default()).downcast_ref().expect("a case has one protocol")
    }
}
