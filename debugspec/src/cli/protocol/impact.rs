//! The changes between two revisions, each with what it touches. This is the JSON that `protocol diff` writes.

use std::collections::{BTreeMap, BTreeSet};

use debugspec_harness::Protocol;
use debugspec_harness::manifest::{Claims, Manifest};

use debugspec_harness::schema::{self, Action, Change, Item, Model};
use serde::Serialize;

use super::revision::Loaded;
use super::usage::Usage;
use crate::cli::tooling;

const FORMAT: u32 = 1;

#[derive(Serialize)]
pub struct Impact {
    format: u32,
    protocol: Protocol,
    pub old: String,
    pub new: String,
    pub counts: BTreeMap<&'static str, Counts>,
    pub changes: Vec<Touching>,
    #[serde(skip)]
    pub has_manifest: bool,
}

#[derive(Default, Serialize)]
pub struct Counts {
    pub added: usize,
    pub removed: usize,
    pub changed: usize,
}

#[derive(Serialize)]
pub struct Touching {
    #[serde(flatten)]
    pub change: Change,
    pub breaking: bool,
    pub manifest: Vec<Claim>,
    pub recordings: Vec<String>,
}

#[derive(Serialize)]
pub struct Claim {
    pub table: String,
    pub entry: String,
    /// A change may break only the receivers of a type, and this entry only send it.
    pub breaking: bool,
}

impl Impact {
    pub fn new(old: &Loaded, new: &Loaded, manifest: Option<&Manifest>, recordings: &[Usage]) -> Self {
        let (protocol, changes) = (new.model.protocol, schema::changes(&old.model, &new.model));
        let touching = |change: Change| {
            let has_it = |usage: &&Usage| {
                usage.protocol == protocol && carriers(&change).any(|it| usage.operations.contains(it))
            };
            Touching {
                breaking: !change.breaks.is_empty(),
                manifest: manifest.map(|manifest| claims(manifest, &old.model, &change)).unwrap_or_default(),
                recordings: recordings.iter().filter(has_it).map(|usage| usage.name.clone()).collect(),
                change,
            }
        };
        Self {
            format: FORMAT,
            protocol,
            old: old.title.clone(),
            new: new.title.clone(),
            counts: count(&changes),
            changes: changes.into_iter().map(touching).collect(),
            has_manifest: manifest.is_some(),
        }
    }

    pub fn breaks_manifest(&self) -> bool {
        self.changes.iter().any(Touching::breaks_manifest)
    }
}

impl Touching {
    pub fn breaks_manifest(&self) -> bool {
        self.manifest.iter().any(|claim| claim.breaking)
    }
}

fn carriers(change: &Change) -> impl Iterator<Item = &String> {
    change.sent_in.union(&change.received_in)
}

fn claims(manifest: &Manifest, old: &Model, change: &Change) -> Vec<Claim> {
    let mut touched: BTreeMap<(String, &str), bool> = BTreeMap::new();
    for operation in carriers(change) {
        let sessions = manifest.sessions.iter();
        let sessions =
            sessions.filter_map(|(kind, claims)| Some((kind.to_string(), session_entry(claims, old, operation)?)));
        let adapter = adapter_entry(manifest, change, operation).map(|entry| ("adapter".into(), entry));
        for place in sessions.chain(adapter) {
            *touched.entry(place).or_default() |= change.breaks.contains(operation);
        }
    }
    touched.into_iter().map(|((table, entry), breaking)| Claim { table, entry: entry.into(), breaking }).collect()
}

fn session_entry<'a>(claims: &'a Claims, old: &Model, operation: &str) -> Option<&'a str> {
    // A measured manifest lists no events, so there the method that turns them on stands for them.
    let switch = || {
        let is_unlisted_event = claims.events.is_empty() && old.events.contains_key(operation);
        let (domain, _) = operation.split_once('.').filter(|_| is_unlisted_event)?;
        claims.methods.get(&format!("{domain}.enable"))
    };
    claims.methods.get(operation).or(claims.events.get(operation)).or_else(switch).map(String::as_str)
}

fn adapter_entry<'a>(manifest: &'a Manifest, change: &Change, operation: &'a str) -> Option<&'a str> {
    let is_demanded = change.action == Action::Added && !change.breaks.is_empty();
    let itself = change
        .field
        .as_deref()
        .filter(|_| manifest.protocol().facts().claims_type == Some(&change.name) && !is_demanded);
    tooling::of(manifest.protocol()).claimed_by(manifest, operation, itself)
}

/// Each thing counts once, however many changes it has. An item has changed if one of its own fields has.
fn count(changes: &[Change]) -> BTreeMap<&'static str, Counts> {
    let mut things = BTreeSet::new();
    for Change { item, name, field, action, .. } in changes {
        let sort = match item {
            Item::Command => "commands",
            Item::Event => "events",
            Item::Type => "types",
        };
        things.insert((sort, if field.is_some() { Action::Changed } else { *action }, item, name, None));
        things.extend(field.as_ref().map(|field| ("fields", *action, item, name, Some(field))));
    }
    let count = |sort| {
        let of = |action| things.iter().filter(|thing| (thing.0, thing.1) == (sort, action)).count();
        (sort, Counts { added: of(Action::Added), removed: of(Action::Removed), changed: of(Action::Changed) })
    };
    ["commands", "events", "fields", "types"].map(count).into()
}
