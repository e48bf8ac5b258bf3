//! Counting and grouping results.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use crate::case::verdict::Verdict;

pub type Counts = BTreeMap<Verdict, usize>;

pub fn count(verdicts: impl Iterator<Item = Verdict>) -> Counts {
    let mut counts = Counts::new();
    verdicts.for_each(|verdict| *counts.entry(verdict).or_default() += 1);
    counts
}

/// The items that have the same key, with groups and items in the order in which they first come.
pub fn group<T, K: Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut groups, mut places) = (Vec::<Vec<T>>::new(), HashMap::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(places.len(), Vec::new);
        groups[place].push(item);
    }
    groups
}
