//! What is collected from all the connections of one case.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::channel::End;
use crate::finding::{Finding, Findings};
use crate::http;
use crate::outcome::Stop;
use crate::traffic::Traffic;

#[derive(Clone, Debug, Default)]
pub struct Watch {
    pub traffic: Traffic,
    pub findings: Findings,
    pub(crate) belongings: crate::cdp::Belongings,
    timed_out: Arc<AtomicBool>,
    leftovers: Arc<Mutex<BTreeSet<Leftover>>>,
}

/// Something that a case made in the server, as the command that removes it, that command's parameter, and the id.
pub(crate) type Leftover = (&'static str, &'static str, String);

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
    pub fn failure(&self, awaited: &str, end: &End, timeout: Duration) -> Stop {
        self.timed_out.fetch_or(
            matches!(end, End::Deadline | End::Unfinished(_) | End::NotReading | End::Flood(_)),
            Ordering::Relaxed,
        );
        Stop::failed(match end {
            End::Deadline => format!("{awaited} did not come within {timeout:?}"),
            end => format!("{end}, while the client waited for {awaited}"),
        })
    }

    pub fn connection_failure(&self, what: &str, cause: http::Error) -> Stop {
        self.timed_out.fetch_or(matches!(cause, http::Error::Silence(_)), Ordering::Relaxed);
        Stop::failed(format!("{what} {cause}"))
    }

    /// Has a target closed when the case ends. Those from `Target.createTarget` are noted without asking.
    pub fn close_afterwards(&self, target: &str) {
        self.belongings.add_target(target);
        self.leave(("Target.closeTarget", "targetId", target.into()));
    }

    pub(crate) fn leave(&self, leftover: Leftover) {
        self.leftovers.lock().unwrap_or_else(PoisonError::into_inner).insert(leftover);
    }

    pub(crate) fn leftovers(&self) -> BTreeSet<Leftover> {
        self.leftovers.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
