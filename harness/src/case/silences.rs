//! What a run has waited for in vain, so that it does not wait out the same silence in every case.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::case::failure::{Awaited, CauseKind};

/// One whole deadline may pass because the machine stood still, or because of what one case sent.
const MISSES_TO_CONFIRM: usize = 2;
/// Servers choose the names of their events.
const MAX_NAMES: usize = 5000;

/// Shared by all the cases of a run.
#[derive(Clone, Debug, Default)]
pub struct Silences(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    /// How often each reply or event has been missed, or None once it has come.
    misses: HashMap<(CauseKind, String), Option<usize>>,
    /// For each wait that is under way, when it counts as a stall.
    stalls: Vec<Instant>,
}

/// A wait that is under way.
pub struct Waiting(Silences, Instant);

impl Silences {
    pub fn note_arrival(&self, kind: CauseKind, name: &str) {
        let mut state = self.state();
        if state.misses.len() < MAX_NAMES {
            state.misses.insert((kind, name.into()), None);
        }
    }

    pub(crate) fn note_miss(&self, kind: CauseKind, name: &str) {
        if let Some(misses) = self.state().misses.entry((kind, name.into())).or_insert(Some(0)) {
            *misses += 1;
        }
    }

    /// Whether it has never come in this run, and has had whole deadlines to.
    pub(crate) fn is_confirmed(&self, Awaited { kind, subject, .. }: &Awaited) -> bool {
        let misses = subject.as_ref().and_then(|name| *self.state().misses.get(&(*kind, name.clone()))?);
        misses >= Some(MISSES_TO_CONFIRM)
    }

    /// A wait that lasts longer than `usual` leaves its processor free for another case.
    pub fn begin_wait(&self, usual: Duration) -> Waiting {
        let stall = Instant::now() + usual;
        self.state().stalls.push(stall);
        Waiting(self.clone(), stall)
    }

    pub(crate) fn count_stalls(&self) -> usize {
        self.state().stalls.iter().filter(|stall| **stall < Instant::now()).count()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        let stalls = &mut self.0.state().stalls;
        stalls.iter().position(|stall| *stall == self.1).map(|index| stalls.swap_remove(index));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silence_is_confirmed_by_two_misses_and_only_while_nothing_has_come() {
        let (silences, awaited) = (Silences::default(), Awaited::reply("A.b"));
        let after = |change: fn(&Silences, CauseKind, &str)| {
            change(&silences, CauseKind::NoReply, "A.b");
            silences.is_confirmed(&awaited)
        };
        let (miss, arrival) = (Silences::note_miss, Silences::note_arrival);
        assert_eq!([miss, miss, arrival, miss, miss].map(after), [false, true, false, false, false]);
    }
}
