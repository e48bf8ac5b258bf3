//! What broke and what was fixed between two runs.

use std::cmp::Ordering;
use std::collections::HashMap;

use serde::Serialize;

use super::ServerInfo;
use super::merge::{Case, Merged};
use crate::case::verdict::{CaseResult, Level, Verdict};
use crate::{Error, Result};

/// Those of one server.
#[derive(Default)]
pub struct Changes {
    /// The server as the old reports name it, if they have it.
    pub(super) old: Option<ServerInfo>,
    broke: Vec<Change>,
    /// Cases that went wrong and that the old run lacks.
    added: Vec<Change>,
    fixed: Vec<Change>,
    /// How many cases only the old run has.
    dropped: usize,
    newly_failed: bool,
    is_old_partial: bool,
}

#[derive(Serialize)]
pub(super) struct Change {
    /// That of a case, or of a client and its scenario.
    pub name: String,
    pub is_case: bool,
    /// Such as `pass → fail`.
    pub transition: String,
    /// One line on what is wrong now, or for a fix on what was.
    pub why: String,
}

#[derive(Serialize)]
pub(super) struct List<'a> {
    pub title: &'static str,
    pub changes: &'a [Change],
}

/// One entry for each of `new`.
pub fn compare(old: &[Merged], new: &[Merged]) -> Result<Vec<Changes>> {
    let changes = new.iter().map(|merged| match counterpart(merged.server, old, new.len()) {
        Some(old) => Changes::between(old, merged),
        None => Changes { newly_failed: merged.failed(), ..Changes::default() },
    });
    let changes: Vec<_> = changes.collect();
    if changes.iter().all(|changes| changes.old.is_none()) {
        let names = |servers: &[Merged]| {
            let names = servers.iter().map(|it| format!("{} over {}", it.server.label(), it.server.protocol));
            names.collect::<Vec<_>>().join(", ")
        };
        return Err(Error::new(format!("cannot tell how to compare {} against {}", names(new), names(old))));
    }
    Ok(changes)
}

impl Changes {
    /// Whether a case fails the run that did not before.
    pub fn newly_failed(&self) -> bool {
        self.newly_failed
    }

    /// Those that are not empty.
    pub(super) fn lists(&self) -> Vec<List<'_>> {
        let lists = [("Broke", &self.broke), ("New, and wrong", &self.added), ("Fixed", &self.fixed)].into_iter();
        lists.filter(|(_, changes)| !changes.is_empty()).map(|(title, changes)| List { title, changes }).collect()
    }

    /// What the lists do not say. No text of a server is in these.
    pub(super) fn remarks(&self) -> Vec<String> {
        if self.old.is_none() {
            return vec!["The old reports have no counterpart of this server.".into()];
        }
        let same = self.lists().is_empty().then(|| "Nothing broke, and nothing was fixed.".into());
        let dropped = (self.dropped > 0).then(|| format!("Cases that only the old run has: {}.", self.dropped));
        let partial = self.is_old_partial.then(|| "The old run was interrupted, so it lacks some cases.".into());
        same.into_iter().chain(dropped).chain(partial).collect()
    }

    fn between(old: &Merged, new: &Merged) -> Self {
        let mut changes = Self { old: Some(old.server.clone()), is_old_partial: old.partial, ..Self::default() };
        for now in &new.clients {
            // A replay and a live run may differ on one and the same server, so each is held to its own kind.
            let Some(before) = old.clients.iter().find(|before| before.name() == now.name()) else { continue };
            let (was, is) = (before.result.standing(), now.result.standing());
            let why = if is > was { &now.result.because } else { &before.result.because };
            let (transition, why) = (format!("{was} → {is}"), first_line(why.as_deref().unwrap_or_default()));
            changes.file(is.cmp(&was), Change { name: now.name(), is_case: false, transition, why });
        }
        let mut old_cases: HashMap<_, _> = old.cases.iter().map(|case| (&case.result.name, case)).collect();
        for now in &new.cases {
            changes.add_case(old_cases.remove(&now.result.name), now);
        }
        Self { dropped: old_cases.len(), ..changes }
    }

    fn add_case(&mut self, before: Option<&Case>, now: &Case) {
        let newly_failed = now.fails_run && before.is_none_or(|before| !before.fails_run);
        self.newly_failed |= newly_failed;
        let change = |transition, about: &Case| Change {
            name: now.result.name.clone(),
            is_case: true,
            transition,
            why: first_line(&about.result.message),
        };
        let Some(before) = before else {
            return self.added.extend(now.result.verdict.is_problem().then(|| change(word(now.result), now)));
        };
        let direction = match badness(now.result).cmp(&badness(before.result)) {
            Ordering::Equal if newly_failed => Ordering::Greater,
            // The client's own line says it already.
            _ if now.suite() == "client" && !now.fails_run && !before.fails_run => return,
            direction => direction,
        };
        let transition = format!("{} → {}", word(before.result), word(now.result));
        self.file(direction, change(transition, if direction.is_gt() { now } else { before }));
    }

    fn file(&mut self, direction: Ordering, change: Change) {
        match direction {
            Ordering::Greater => self.broke.push(change),
            Ordering::Less => self.fixed.push(change),
            Ordering::Equal => {}
        }
    }
}

/// Versions change between runs, and so does the name of a server that is given by its URL.
fn counterpart<'a>(server: &ServerInfo, old: &'a [Merged<'a>], new_servers: usize) -> Option<&'a Merged<'a>> {
    let only = |fits: &dyn Fn(&ServerInfo) -> bool| {
        let mut fitting = old.iter().filter(|old| old.server.protocol == server.protocol && fits(old.server));
        fitting.next().filter(|_| fitting.next().is_none())
    };
    only(&|old| old == server)
        .or_else(|| only(&|old| old.name == server.name))
        .or_else(|| only(&|_| old.len() == 1 && new_servers == 1))
}

/// Listing a failure as known does not fix it.
fn badness(result: &CaseResult) -> Verdict {
    match result.verdict {
        _ if result.is_stale_known_failure() => Verdict::Pass,
        Verdict::Known if result.level == Level::Advisory => Verdict::Warn,
        Verdict::Known | Verdict::Error => Verdict::Fail,
        verdict => verdict,
    }
}

fn word(result: &CaseResult) -> String {
    if result.is_stale_known_failure() {
        "mended, but still listed as known".into()
    } else {
        result.verdict.to_string()
    }
}

fn first_line(text: &str) -> String {
    text.lines().next().unwrap_or_default().into()
}
