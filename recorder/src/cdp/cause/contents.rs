//! Departures in what a result or an event holds: a field is missing, a value is hollow, or an id names nothing.

use std::collections::{BTreeMap, BTreeSet};

use debugspec_handshakes::needs::Habit;
use debugspec_handshakes::{Message, Transcript};
use debugspec_harness::Protocol;
use debugspec_harness::case::failure::CauseKind;
use debugspec_harness::protocols::cdp::methods;
use serde_json::Value;

use super::comparison::{Comparison, Departure};
use crate::cdp::habits::contents;

/// A client that reads something that it cannot use sends little more of its usual commands.
const AMONG_THE_LAST: i32 = 12;

pub fn departures(comparison: &Comparison) -> Vec<Departure> {
    let (model, usual) = (Protocol::Cdp.model(), by_step_and_name(&comparison.reference));
    let held = |messages: &[&Message]| -> BTreeSet<_> { messages.iter().flat_map(|it| contents(&model, it)).collect() };
    let followed = comparison.live.commands.iter().rev().filter(|it| comparison.counterpart(it).is_some());
    let recently = followed.map(|command| command.entry).nth(2).unwrap_or(0);
    let mut found = Vec::new();
    for (key, live) in by_step_and_name(&comparison.live) {
        let Some(usual) = usual.get(&key) else { continue };
        let (has, last) = (held(&live), live[live.len() - 1]);
        let mut lacking: Vec<_> = held(&usual[..live.len().min(usual.len())]).difference(&has).cloned().collect();
        // What a script gives depends on the script, and the reference has left those out.
        lacking.retain(|habit| !methods::runs_script(last.name) || comparison.needs().any(|need| need == habit));
        let entry = last.answered_at().unwrap_or(last.entry);
        let bonus = if last.entry >= recently && last.reply.is_some() { AMONG_THE_LAST } else { 0 };
        found.extend(lacking.iter().filter_map(|habit| of_lack(habit, &lacking, entry, bonus)));
    }
    found.extend(comparison.needs().filter_map(|habit| stray_id(comparison, habit)));
    found
}

/// The events, and the commands that have a result.
fn by_step_and_name<'a>(transcript: &'a Transcript) -> BTreeMap<(Option<&'a str>, &'a str), Vec<&'a Message<'a>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for message in transcript.commands.iter().filter(|command| command.succeeded()).chain(&transcript.events) {
        groups.entry((message.step, message.name)).or_default().push(message);
    }
    groups
}

fn of_lack(habit: &Habit, all: &[Habit], entry: usize, bonus: i32) -> Option<Departure> {
    let (message, path, weight, state) = match habit {
        Habit::Field { message, path, optional, .. } => (message, path, if *optional { 10 } else { 20 }, "missing"),
        Habit::Value { message, path } => (message, path, 26, "empty"),
        _ => return None,
    };
    // All that is inside a part goes with it.
    let explains = |other: &Habit| match other {
        Habit::Field { path: outer, .. } if outer == path => other != habit,
        Habit::Field { path: outer, .. } | Habit::Value { path: outer, .. } => path.starts_with(&format!("{outer}.")),
        _ => false,
    };
    let summary = format!("{path} of {message} is {state}");
    let departure = Departure::new(weight + bonus, entry, CauseKind::WrongValue, Some(message), summary);
    (!all.iter().any(explains)).then(|| departure.with_detail(path).lacking(habit.clone()))
}

/// An id that the client has to find again, and that the server gives nowhere else.
fn stray_id(comparison: &Comparison, habit: &Habit) -> Option<Departure> {
    let Habit::Id { message: name, path } = habit else { return None };
    let stray = |transcript: &Transcript| {
        let given = |it: &'_ Message| if it.reply.is_some() { it.result().to_string() } else { it.body.to_string() };
        let from_server = || transcript.commands.iter().filter(|it| it.succeeded()).chain(&transcript.events);
        let last = from_server().rfind(|it| it.name == name && comparison.is_in_step(it))?;
        let body = if last.reply.is_some() { last.result() } else { last.body };
        let id =
            body.pointer(&format!("/{}", path.replace('.', "/"))).filter(|id| id.is_string()).map(Value::to_string)?;
        Some((from_server().all(|other| other.name == name || !given(other).contains(&id)), last.entry))
    };
    stray(&comparison.reference).filter(|(is_stray, _)| !is_stray)?;
    let (_, entry) = stray(&comparison.live).filter(|(is_stray, _)| *is_stray)?;
    let summary = format!("{path} of {name} is not the id that other messages have");
    Some(Departure::new(25, entry, CauseKind::WrongValue, Some(name), summary).with_detail(path).lacking(habit.clone()))
}
