//! Comparing two revisions of one definition.
//!
//! A server that was right by the old revision breaks if it sends what the new one forbids, or if the new one lets
//! clients send what the old one forbade. So one difference can break a sender and not a receiver.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

use super::{Base, Model, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Added,
    Removed,
    Changed,
}

/// Whether a difference breaks a server that sends the value, and one that receives it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Breaks {
    pub sender: bool,
    pub receiver: bool,
}

impl Breaks {
    pub const NEITHER: Self = Self { sender: false, receiver: false };
    pub const SENDER: Self = Self { sender: true, receiver: false };
    pub const RECEIVER: Self = Self { sender: false, receiver: true };
    pub const BOTH: Self = Self { sender: true, receiver: true };
}

pub(super) struct Difference {
    /// Empty for the definition itself.
    pub field: String,
    pub action: Action,
    pub detail: String,
    pub breaks: Breaks,
}

pub(super) struct Comparison<'a> {
    old: &'a Model,
    new: &'a Model,
    pub differences: Vec<Difference>,
    /// The types that both revisions hold at the same place. Each gets a comparison of its own.
    pub types: BTreeSet<&'a str>,
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a Model, new: &'a Model) -> Self {
        Self { old, new, differences: Vec::new(), types: BTreeSet::new() }
    }

    pub fn note(&mut self, field: &str, action: Action, detail: impl Into<String>, breaks: Breaks) {
        self.differences.push(Difference { field: field.into(), action, detail: detail.into(), breaks });
    }

    /// Each pair is whether the thing is deprecated, and whether it is experimental.
    pub fn flags(&mut self, path: &str, old: [bool; 2], new: [bool; 2]) {
        for (index, flag) in ["deprecated", "experimental"].into_iter().enumerate() {
            if old[index] != new[index] {
                let when = if new[index] { "now" } else { "no longer" };
                self.note(path, Action::Changed, format!("is {when} {flag}"), Breaks::NEITHER);
            }
        }
    }

    pub fn fields(&mut self, path: &str, old: &'a [Shape], new: &'a [Shape]) {
        let (old, new) = (by_name(old), by_name(new));
        let path_of = |name: &str| if path.is_empty() { name.into() } else { format!("{path}.{name}") };
        let presence = |field: &Shape| if field.optional { "optional" } else { "required" };
        for (name, field) in old.iter().filter(|(name, _)| !new.contains_key(*name)) {
            let breaks = if field.optional { Breaks::NEITHER } else { Breaks::RECEIVER };
            self.note(&path_of(name), Action::Removed, format!("is removed, and was {}", presence(field)), breaks);
        }
        for (name, field) in new {
            let (path, presence) = (path_of(name), presence(field));
            let Some(before) = old.get(name) else {
                let breaks = if field.optional { Breaks::NEITHER } else { Breaks::SENDER };
                self.note(&path, Action::Added, format!("is added, and {presence}"), breaks);
                continue;
            };
            if before.optional != field.optional {
                let breaks = if field.optional { Breaks::RECEIVER } else { Breaks::SENDER };
                self.note(&path, Action::Changed, format!("is now {presence}"), breaks);
            }
            self.shape(&path, before, field);
        }
    }

    pub fn shape(&mut self, path: &str, old: &'a Shape, new: &'a Shape) {
        self.flags(path, [old.deprecated, old.experimental], [new.deprecated, new.experimental]);
        let (was, is) = (label(old), label(new));
        if was != is {
            let sender = !self.always_fits((self.old, old), (self.new, new));
            let receiver = !self.always_fits((self.new, new), (self.old, old));
            self.note(path, Action::Changed, format!("is now {is}, and was {was}"), Breaks { sender, receiver });
        } else if let Some(name) = &new.reference {
            self.types.insert(name);
        } else if let (Some(old), Some(new)) = (&old.items, &new.items) {
            self.shape(path, old, new);
        } else {
            self.choices(path, &old.choices, &new.choices);
            self.fields(path, &old.properties, &new.properties);
        }
    }

    fn choices(&mut self, path: &str, old: &[String], new: &[String]) {
        let mut note = |verb: &str, values: Vec<&str>, breaks| {
            if !values.is_empty() {
                self.note(path, Action::Changed, format!("{verb} {}", values.join(", ")), breaks);
            }
        };
        if old.is_empty() {
            note("is now limited to", beyond(new, old), Breaks::SENDER);
        } else if new.is_empty() {
            note("is no longer limited to", beyond(old, new), Breaks::RECEIVER);
        } else {
            note("can no longer be", beyond(old, new), Breaks::SENDER);
            note("can now be", beyond(new, old), Breaks::RECEIVER);
        }
    }

    /// Whether every value of one shape is a value of the other. Names do not count: a type may just be renamed.
    fn always_fits(&mut self, (writer, from): (&'a Model, &'a Shape), (reader, to): (&'a Model, &'a Shape)) -> bool {
        let (mut fits, mut pending, mut seen) = (true, vec![(from, to)], HashSet::new());
        while let Some((from, to)) = pending.pop() {
            if let Some(name) = from.reference.as_ref().filter(|_| from.reference == to.reference) {
                self.types.insert(name);
                continue;
            }
            let (from, to) = (writer.resolve(from), reader.resolve(to));
            if to.base == Base::Any || !seen.insert([from, to].map(std::ptr::from_ref)) {
                continue;
            }
            fits &= from.base == to.base || (from.base, to.base) == (Base::Integer, Base::Number);
            fits &=
                to.choices.is_empty() || (!from.choices.is_empty() && beyond(&from.choices, &to.choices).is_empty());
            pending.extend(from.items.as_deref().zip(to.items.as_deref()));
            let written = by_name(&from.properties);
            for field in &to.properties {
                let written = written.get(field.name.as_str());
                fits &= field.optional || written.is_some_and(|written| !written.optional);
                pending.extend(written.map(|written| (*written, field)));
            }
        }
        fits
    }
}

fn by_name(fields: &[Shape]) -> BTreeMap<&str, &Shape> {
    fields.iter().map(|field| (field.name.as_str(), field)).collect()
}

fn beyond<'a>(values: &'a [String], others: &[String]) -> Vec<&'a str> {
    let others: HashSet<_> = others.iter().collect();
    values.iter().filter(|value| !others.contains(value)).map(String::as_str).collect()
}

fn label(shape: &Shape) -> String {
    match (&shape.reference, &shape.items) {
        (Some(name), _) => name.clone(),
        (_, Some(items)) => format!("array of {}", label(items)),
        _ => format!("{:?}", shape.base).to_lowercase(),
    }
}
