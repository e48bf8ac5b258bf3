//! What an exploration has covered, and the differences in it that hurt no client.

use std::collections::{BTreeMap, BTreeSet};

use debugspec_harness::case::failure::Failure;

use super::dialogue::Dialogue;
use super::difference::Difference;
use super::findings::PREFIX;

#[derive(Default)]
pub struct Tally {
    pub conversations: usize,
    pub steps: usize,
    /// Those of the steps that came while the two sides were still in the same state.
    pub judged_steps: usize,
    /// The methods that the server has, of those that can be generated.
    pub methods: BTreeSet<String>,
    /// Those that were judged at least once, each with the parameters that it was given.
    pub reached: BTreeMap<String, BTreeSet<String>>,
    /// How many differences were dropped, since they did not come every time.
    pub unconfirmed: usize,

    /// By name, each with the first conversation that had it, and whether a later one had it too.
    harmless: BTreeMap<String, (Failure, usize, bool)>,
}

impl Tally {
    /// The harmless differences that came in more than one conversation, by their names as cases.
    pub fn harmless(&self) -> impl Iterator<Item = (String, &Failure)> {
        let repeated = self.harmless.iter().filter(|(_, (.., has_come_again))| *has_come_again);
        repeated.map(|(name, (failure, ..))| (format!("{PREFIX}harmless::{name}"), failure))
    }

    /// `judged` is how many turns of `script` were.
    pub(super) fn count(&mut self, script: &Dialogue, live: &Dialogue, judged: usize) {
        self.conversations += 1;
        self.steps += script.steps().len();
        self.judged_steps += judged.saturating_sub(script.opening);
        let pairs = script.turns.iter().zip(&live.turns).take(judged);
        for (turn, _) in pairs.filter(|(turn, live)| turn.result().is_some() && live.is_answered()) {
            let parameters = turn.params.as_object().into_iter().flat_map(|params| params.keys().cloned());
            self.reached.entry(turn.method.clone()).or_default().extend(parameters);
        }
    }

    pub(super) fn note_harmless(&mut self, difference: &Difference) {
        let first = || (difference.failure.clone(), self.conversations, false);
        let (_, conversation, has_come_again) = self.harmless.entry(difference.name()).or_insert_with(first);
        *has_come_again |= *conversation != self.conversations;
    }
}
