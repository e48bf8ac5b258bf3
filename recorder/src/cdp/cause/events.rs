//! Departures in events: one never came, came twice, or came out of order.

use std::collections::{BTreeMap, BTreeSet};

use debugspec_handshakes::needs::Habit;
use debugspec_handshakes::{Message, Transcript};
use debugspec_harness::case::failure::CauseKind;
use debugspec_harness::protocols::cdp::methods;

use super::comparison::{Comparison, Departure};
use crate::cdp::habits::{habit_of, navigation};

pub fn departures(comparison: &Comparison) -> Vec<Departure> {
    let orders = comparison.needs().filter_map(|habit| out_of_order(comparison, habit));
    missing(comparison).into_iter().chain(repeated(comparison)).chain(orders).collect()
}

fn missing(comparison: &Comparison) -> Vec<Departure> {
    let Comparison { live, reference, .. } = comparison;
    let step_end = reference.messages().filter(|it| comparison.is_in_step(it)).map(|it| it.entry + 1).max();
    let due = reference.events.iter().filter(|event| event.entry < comparison.frontier.min(step_end.unwrap_or(0)));
    let kinds = |in_step: bool| -> BTreeSet<_> {
        live.events.iter().filter(|event| !in_step || comparison.is_in_step(event)).map(habit_of).collect()
    };
    let (ever, in_step) = (kinds(false), kinds(true));
    let has_come =
        |event: &&Message| if comparison.is_in_step(event) { &in_step } else { &ever }.contains(&habit_of(event));
    // A client that throws at once has not waited, so only what should have come before the last reply is missing.
    let has_waited = comparison
        .is_long_past(live.commands.iter().rfind(|it| comparison.counterpart(it).is_some()).map_or(0, |it| it.entry));
    let answered = live.commands.iter().filter(|it| it.reply.is_some()).filter_map(|it| comparison.counterpart(it));
    let answered_until = answered.filter_map(Message::answered_at).max();
    let is_overdue = |event: &&Message| has_waited || Some(event.entry) < answered_until;
    let is_promised = |event: &&Message| {
        event.name != "Network.responseReceivedExtraInfo"
            || live.events.iter().any(|it| it.body["hasExtraInfo"] == true)
    };
    let mut missing: Vec<_> = due.filter(|event| !has_come(event)).filter(is_overdue).filter(is_promised).collect();
    if let Some(idle) = without_effect(comparison, &missing) {
        return vec![idle];
    }
    // Of several, the client is likeliest to wait for the last before it goes on.
    missing.reverse();
    let departure = |event: &Message| {
        let entry = if comparison.is_in_step(event) { live.end } else { 0 };
        let enable = format!("{}.enable", methods::domain(event.name));
        if let Some(refused) = live.last(&enable).filter(|command| command.was_refused()) {
            let summary = format!("{enable} was refused, so {} never came", event.name);
            return Departure::new(29, entry, CauseKind::Refused, Some(refused.name), summary)
                .lacking(Habit::Method { method: enable });
        }
        // With all of them missing, it is not for one name that the client breaks.
        let whole = Habit::Event { event: event.name.into(), name: None };
        let lacks = if live.events.iter().any(|other| other.name == event.name) { habit_of(event) } else { whole };
        let summary = format!("{lacks} never came");
        Departure::new(30, entry, CauseKind::NoEvent, Some(event.name), summary).lacking(lacks)
    };
    missing.into_iter().map(departure).collect()
}

/// A command that set off several events in the reference, and none at all here.
fn without_effect(comparison: &Comparison, missing: &[&Message]) -> Option<Departure> {
    let command =
        comparison.live.commands.iter().rfind(|it| comparison.is_in_step(it) && methods::has_effects(it.name))?;
    let usual =
        comparison.counterpart(command).filter(|_| command.succeeded() && !methods::runs_script(command.name))?;
    let lost: BTreeSet<_> = missing.iter().filter(|event| event.entry > usual.entry).map(|event| event.name).collect();
    let is_silent = comparison.live.events.last().is_none_or(|last| last.entry < command.entry);
    let summary = format!("{} had no effect: no event followed it", command.name);
    (lost.len() >= 3 && is_silent).then(|| {
        Departure::new(50, command.entry, CauseKind::WrongValue, Some(command.name), summary)
            .lacking(Habit::Effect { method: command.name.into() })
    })
}

/// A client makes an object for each target and context that it is told of, and two for one get in each other's way.
fn repeated(comparison: &Comparison) -> Option<Departure> {
    let counts = |transcript: &Transcript| {
        let mut counts = BTreeMap::<_, (usize, usize)>::new();
        for event in &transcript.events {
            let id = match event.name {
                "Target.attachedToTarget" | "Target.targetCreated" => &event.body["targetInfo"]["targetId"],
                "Runtime.executionContextCreated" => &event.body["context"]["uniqueId"],
                _ => continue,
            };
            let seen = counts.entry((event.name.to_owned(), format!("{:?} {id}", event.session))).or_default();
            *seen = (seen.0 + usize::from(!id.is_null()), event.entry);
        }
        counts
    };
    let usual = counts(&comparison.reference);
    let most = |name: &str| usual.iter().filter(|((other, _), _)| other == name).map(|(_, (count, _))| *count).max();
    let mut live = counts(&comparison.live).into_iter();
    let ((name, _), (_, entry)) =
        live.find(|((name, _), (count, _))| most(name).is_some_and(|most| *count > most.max(1)))?;
    Some(Departure::new(48, entry, CauseKind::Breach, Some(&name), format!("{name} came twice for the same thing")))
}

fn out_of_order(comparison: &Comparison, habit: &Habit) -> Option<Departure> {
    let live = &comparison.live;
    // Whether the first such event after the latest such command came before the reply.
    let came_early = |event: &str, method: &str| {
        let command = live.last(method)?;
        let first = live
            .events
            .iter()
            .find(|it| it.name == event && it.session == command.session && it.entry > command.entry)?;
        Some((first.entry < command.answered_at()?, first.entry))
    };
    let (entry, summary) = match habit {
        Habit::EventBeforeReply { event, method } => {
            let (_, entry) = came_early(event, method).filter(|(is_early, _)| !is_early)?;
            (entry, format!("{event} came after the reply to {method}"))
        }
        Habit::ReplyBeforeEvent { event, method } => {
            let (_, entry) = came_early(event, method).filter(|(is_early, _)| *is_early)?;
            (entry, format!("{event} came before the reply to {method}"))
        }
        Habit::EventBeforeEvent { event, later } => {
            let orders = navigation::orders(&comparison.broken.entries[comparison.step_start..]);
            let has_come =
                orders.iter().any(|it| matches!(it, Habit::EventBeforeEvent { later: other, .. } if other == later));
            let late = live.events.iter().find(|it| it.name == event && comparison.is_in_step(it))?;
            (Some(late.entry).filter(|_| has_come && !orders.contains(habit))?, format!("{event} came after {later}"))
        }
        _ => return None,
    };
    Some(Departure::new(20, entry, CauseKind::WrongValue, Some(habit.subject()), summary).lacking(habit.clone()))
}
