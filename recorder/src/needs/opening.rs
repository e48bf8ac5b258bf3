//! What a feature adds to the scenario whose opening it shares.

use std::collections::BTreeSet;

use debugspec_handshakes::client::{Client, Scenario};
use debugspec_handshakes::needs::{Habit, Needs};
use debugspec_handshakes::{Content, Entry};
use debugspec_harness::Result;

pub struct Opening {
    pub(super) needs: Needs,
    steps: Vec<String>,
}

impl Opening {
    /// None for a whole scenario, and for a feature whose opening has not been measured.
    pub fn of(client: &Client, feature: &Scenario) -> Result<Option<Self>> {
        let Some(scenario) = client.opening_of(feature) else { return Ok(None) };
        let steps = client.steps(scenario)?.unwrap_or_default();
        Ok(client.needs(&scenario.name)?.map(|needs| Self { needs, steps }))
    }

    pub(super) fn lacks(&self, habit: &Habit) -> bool {
        self.needs.is_needed(habit).is_none()
    }

    /// The entries in the feature's own steps.
    pub(super) fn after(&self, entries: &[Entry]) -> Vec<Entry> {
        let mut is_own = false;
        let is_in_own_step = |entry: &&Entry| {
            if let Content::Step(name) = &entry.content {
                is_own = !self.steps.contains(name);
            }
            is_own
        };
        entries.iter().filter(is_in_own_step).cloned().collect()
    }

    /// A feature usually needs the methods that it adds, so each gets a run. It seldom needs an event, or what its
    /// opening does without, so all of those share one, which is split only if the client breaks.
    pub(super) fn groups(&self, habits: BTreeSet<Habit>, in_own_steps: &BTreeSet<Habit>) -> Vec<Vec<Habit>> {
        let is_open = |habit: &Habit| match (self.needs.is_needed(habit), habit) {
            (Some(false), Habit::Method { .. }) | (None, _) => true,
            (Some(false), Habit::Event { .. }) => in_own_steps.contains(habit),
            (Some(_), _) => false,
        };
        let is_unlikely = |habit: &Habit| matches!(habit, Habit::Event { .. }) || !self.lacks(habit);
        let (unlikely, added): (Vec<_>, Vec<_>) = habits.into_iter().filter(is_open).partition(is_unlikely);
        let mut groups = super::groups(added.into_iter().collect(), 1);
        groups.extend(Some(unlikely).filter(|group| !group.is_empty()));
        groups
    }
}
