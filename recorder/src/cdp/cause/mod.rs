//! Why a real client failed in a step: where the server departed from the reference, and which departure mattered.
//!
//! A server departs in many harmless ways. So each departure gets a weight for its kind, and more if the client names it,
//! or is measured to need what it lacks. One that the client is measured to survive is dropped.

mod commands;
mod comparison;
mod contents;
mod events;
#[cfg(test)]
mod tests;
mod wire;

use std::cmp::Reverse;

use comparison::{Comparison, Departure};
use debugspec_harness::case::failure::{Cause, CauseKind};

use crate::live::BrokenStep;

const NAMED_BY_THE_CLIENT: i32 = 100;
const NEEDED_IN_THIS_STEP: i32 = 60;
/// A fault that is not in every message shows later than the first step that needs the habit.
const NEEDED_IN_ANOTHER: i32 = 35;
const IN_AN_EARLIER_STEP: i32 = -25;
/// With less, it would be a guess.
const LEAST_WEIGHT: i32 = 20;

pub fn find(broken: &BrokenStep) -> Option<Cause> {
    let comparison = Comparison::new(broken);
    let finders = [wire::departures, commands::departures, events::departures, contents::departures];
    let departures = finders.iter().flat_map(|find| find(&comparison));
    let weighed = departures.filter_map(|departure| Some((weigh(&comparison, &departure)?, departure)));
    let heaviest = weighed.min_by_key(|(weight, departure)| (Reverse(*weight), departure.entry));
    heaviest.filter(|(weight, _)| *weight >= LEAST_WEIGHT).map(|(_, departure)| departure.cause)
}

fn weigh(comparison: &Comparison, Departure { cause, lacks, entry, weight, words }: &Departure) -> Option<i32> {
    let broken = comparison.broken;
    // A client names a method when that fails, and not when its result lacks something.
    let names_subject = cause.subject.as_ref().is_some_and(|subject| broken.complaint.contains(subject));
    let is_named = (names_subject && cause.kind != CauseKind::WrongValue)
        || words.as_ref().is_some_and(|words| words.len() > 8 && broken.complaint.contains(words));
    let measured = lacks.as_ref().zip(broken.needs);
    if !is_named && measured.is_some_and(|(habit, needs)| needs.is_needed(habit) == Some(false)) {
        return None;
    }
    let need = measured.and_then(|(habit, needs)| needs.need_of(habit));
    let is_in_step = *entry >= comparison.step_start;
    let bonuses = [
        (is_named, NAMED_BY_THE_CLIENT),
        (need.is_some_and(|need| need.step == broken.step), NEEDED_IN_THIS_STEP),
        (is_in_step && need.is_some_and(|need| need.step != broken.step), NEEDED_IN_ANOTHER),
        (!is_in_step, IN_AN_EARLIER_STEP),
    ];
    Some(weight + bonuses.iter().filter(|(applies, _)| *applies).map(|(_, bonus)| bonus).sum::<i32>())
}
