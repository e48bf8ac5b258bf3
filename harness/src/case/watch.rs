//! What is collected from all the connections of one case.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::case::failure::{Awaited, CauseKind, Failure};
use crate::case::finding::{Finding, Findings};
use crate::case::outcome::Stop;
use crate::wire::channel::End;
use crate::wire::http;
use crate::wire::traffic::Traffic;

#[derive(Clone, Debug, Default)]
pub struct Watch {
    pub traffic: Traffic,
    pub findings: Findings,

    timed_out: Arc<AtomicBool>,
    protocol_state: Arc<OnceLock<Box<dyn Any + Send + Sync>>>,
}

impl Watch {
    /// Whether some wait ran to its deadline, or was drowned in a flood.
    pub fn timed_out(&self) -> bool {
        self.timed_out.load(Ordering::Relaxed)
    }

    /// Keeps a finding, with the messages that led up to it.
    pub fn note(&self, mut finding: Finding) {
        finding.failure.traffic = self.traffic.tail();
        self.findings.add(finding);
    }

    /// The failure of a wait for `awaited` that ended without it.
    pub fn failure(&self, awaited: impl Into<Awaited>, end: &End, timeout: Duration) -> Stop {
        let Awaited { words, kind, subject } = awaited.into();
        let (kind, is_timeout) = match end {
            End::Deadline | End::Unfinished(_) => (kind, true),
            End::NotReading => (CauseKind::Disconnected, true),
            End::Dropped | End::Closed(_) => (CauseKind::Disconnected, false),
            End::Flood(_) => (CauseKind::Breach, true),
            End::Violation(_) => (CauseKind::Breach, false),
        };
        self.timed_out.fetch_or(is_timeout, Ordering::Relaxed);
        let failure = Failure::new(match end {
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
