//! What a run has waited for in vain, so that it does not wait out the same silence in every case.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;

use crate::case::failure::{Awaited, CauseKind};

/// One whole deadline may pass because the machine stood still, or because of what one case sent.
const MISSES_TO_CONFIRM: usize = 2;
/// Servers choose the names of their events.
const MAX_NAMES: usize = 5000;

/// A reply or an event, by the cause that its absence is.
type Key = (CauseKind, String);

/// Shared by all the cases of a run.
#[derive(Clone, Debug, Default)]
pub struct Silences {
    state: Arc<Mutex<State>>,
    missed: Arc<Notify>,
}

#[derive(Debug, Default)]
struct State {
    /// How often each has been missed, or None once it has come.
    misses: HashMap<Key, Option<usize>>,
    /// For each wait that is under way, when it counts as a stall and what it is for.
    waits: Vec<(Instant, Option<Key>)>,
    recoveries: usize,
}

/// The waits that leave their processors free for other cases.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Stalls {
    pub current: usize,
    /// Those that have ended well, which is how a slow server differs from a silent one.
    pub recovered: usize,
}

/// A wait that is under way.
pub struct Waiting {
    silences: Silences,
    entry: (Instant, Option<Key>),
    slow_at: Instant,
}

impl Silences {
    pub fn note_arrival(&self, kind: CauseKind, name: &str) {
        let (mut state, key) = (self.state(), (kind, name.into()));
        if state.misses.len() < MAX_NAMES || state.misses.contains_key(&key) {
            state.misses.insert(key, None);
        }
    }

    pub(crate) fn note_miss(&self, kind: CauseKind, name: &str) {
        if let Some(misses) = self.state().misses.entry((kind, name.into())).or_insert(Some(0)) {
            *misses += 1;
        }
        self.missed.notify_waiters();
    }

    /// Whether it has never come in this run, and has had whole deadlines to.
    pub(crate) fn is_confirmed(&self, awaited: &Awaited) -> bool {
        self.state().confirms(key_of(awaited).as_ref())
    }

    /// A wait that lasts longer than `usual` is a stall. So is one for what has never come and already stalls another.
    pub fn begin_wait(&self, awaited: Option<&Awaited>, usual: Duration) -> Waiting {
        let (mut state, key, now) = (self.state(), awaited.and_then(key_of), Instant::now());
        let has_never_come = key.as_ref().is_some_and(|key| state.misses.get(key) != Some(&None));
        let is_hopeless = has_never_come && state.waits.iter().any(|(stall, other)| *stall <= now && *other == key);
        let entry = (if is_hopeless { now } else { now + usual }, key);
        state.waits.push(entry.clone());
        Waiting { silences: self.clone(), entry, slow_at: now + usual }
    }

    pub(crate) fn count_stalls(&self) -> Stalls {
        let (state, now) = (self.state(), Instant::now());
        Stalls { current: state.waits.iter().filter(|(stall, _)| *stall <= now).count(), recovered: state.recoveries }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn confirms(&self, key: Option<&Key>) -> bool {
        key.and_then(|key| *self.misses.get(key)?) >= Some(MISSES_TO_CONFIRM)
    }
}

impl Waiting {
    /// Ends once the silence of what is awaited is confirmed.
    pub(crate) async fn confirmation(&self) {
        loop {
            let missed = self.silences.missed.notified();
            if self.silences.state().confirms(self.entry.1.as_ref()) {
                return;
            }
            missed.await;
        }
    }

    pub(crate) fn end_well(&self) {
        self.silences.state().recoveries += usize::from(self.slow_at <= Instant::now());
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        let waits = &mut self.silences.state().waits;
        waits.iter().position(|wait| *wait == self.entry).map(|index| waits.swap_remove(index));
    }
}

fn key_of(awaited: &Awaited) -> Option<Key> {
    Some((awaited.kind, awaited.subject.clone()?))
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    const LONG: Duration = Duration::from_secs(3600);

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

    #[test]
    fn a_wait_that_is_under_way_hears_of_the_confirmation() {
        let silences = Silences::default();
        let waiting = silences.begin_wait(Some(&Awaited::reply("A.b")), LONG);
        let mut confirmation = std::pin::pin!(waiting.confirmation());
        let ends = ["A.b", "A.c", "A.c", "A.b"].map(|name| {
            silences.note_miss(CauseKind::NoReply, name);
            confirmation.as_mut().now_or_never().is_some()
        });
        assert_eq!(ends, [false, false, false, true]);
    }

    #[test]
    fn a_wait_stalls_at_once_only_behind_another_for_what_has_never_come() {
        let silences = Silences::default();
        let wait = |name, usual| silences.begin_wait(Some(&Awaited::reply(name)), usual);
        silences.note_arrival(CauseKind::NoReply, "A.slow");
        let stalled = ["A.slow", "A.silent"].map(|name| wait(name, Duration::ZERO));
        let others = ["A.slow", "A.silent", "A.new"].map(|name| wait(name, LONG));
        stalled[0].end_well();
        others[1].end_well();
        assert_eq!(silences.count_stalls(), Stalls { current: 3, recovered: 1 });
    }
}
