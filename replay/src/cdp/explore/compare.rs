//! Where a server's dialogue differs from the reference's. It has no socket and no clock.

use std::collections::BTreeSet;

use debugspec_harness::case::failure::Diff;
use debugspec_harness::json;
use debugspec_harness::protocols::cdp::{METHOD_NOT_FOUND, methods};
use debugspec_harness::schema::Model;
use serde_json::Value;

use super::facts::{Facts, Mismatch, brief, is_same};
use super::traits::{self, circumstance};
use crate::cdp::events::{BINDING_CALLED, RESPONSE};
use crate::explore::dialogue::{Answer, Dialogue, Turn};
use crate::explore::difference::{Comparison, Difference, Sort};

/// What the probe sees that is the same in any browser. The rest has only to change when the reference's does.
const CONTENTS: [&str; 8] = ["url", "loads", "document", "values", "input", "globals", "storage", "cookies"];

struct Pair<'a> {
    model: &'a Model,
    norm: &'a Dialogue,
    live: &'a Dialogue,
    differences: Vec<Difference>,
}

/// Whether the two servers are still in the same state after a turn.
#[derive(PartialEq)]
enum States {
    Alike,
    Parted,
}

pub fn compare(model: &Model, norm: &Dialogue, live: &Dialogue) -> Comparison {
    // Nothing is known of the turn in which the reference gave up.
    let length = live.turns.len().min(norm.turns.len().saturating_sub(usize::from(norm.end.is_some())));
    let mut pair = Pair { model, norm, live, differences: Vec::new() };
    let parting = (0..length).find(|index| pair.turn(*index) == States::Parted);
    Comparison { differences: pair.differences, turns: parting.map_or(length, |index| index + 1) }
}

impl Pair<'_> {
    /// Each kind of difference explains those after it, so a turn gives only the first.
    fn turn(&mut self, index: usize) -> States {
        let (norm, live) = (&self.norm.turns[index], &self.live.turns[index]);
        let is_harmless = traits::only_asks(&norm.method) || norm.method == "Target.createBrowserContext";
        let without_effect = if is_harmless { States::Alike } else { States::Parted };
        match (&norm.answer, &live.answer) {
            (Answer::Unsent, Answer::Unsent) => return States::Alike,
            // A server that is only a page has no use for the commands that open one.
            (Answer::Unsent, _) | (_, Answer::Unsent) if index < self.norm.opening => return States::Alike,
            (Answer::Unsent, _) | (_, Answer::Unsent) => return without_effect,
            (Answer::Refused { .. }, Answer::Refused { .. }) => return States::Alike,
            (Answer::Refused { code: METHOD_NOT_FOUND, .. }, _)
            | (_, Answer::Refused { code: METHOD_NOT_FOUND, .. }) => {
                return without_effect;
            }
            (_, Answer::Refused { code, message }) if live.lateness == 0 => {
                let words =
                    format!("{} was refused with {code} {message:?}, and the reference carries it out", norm.method);
                self.differences
                    .push(Difference::new(Sort::Refused, &norm.method, index, words).under(circumstance(norm)));
                return without_effect;
            }
            (Answer::Refused { message, .. }, Answer::Result(_)) if norm.lateness == 0 => {
                let words = format!("{} succeeded, and the reference refuses it with {message:?}", norm.method);
                self.differences.push(Difference::new(Sort::Accepted, &norm.method, index, words).hurting_if(false));
                return without_effect;
            }
            _ => {}
        }
        let halts = [norm, live].map(traits::halt_in);
        if halts[0] != halts[1] {
            self.differences.extend(self.halt(index, halts));
            return States::Parted;
        }
        if traits::has_left_its_pause(live) && !traits::has_left_its_pause(norm) {
            self.differences.push(self.unwanted(index, traits::RESUMED).hurting_if(true));
            return States::Parted;
        }
        // What a server that fell silent would have gone on to do is not known.
        if self.live.end.is_some() && index + 1 == self.live.turns.len() {
            return States::Parted;
        }
        let results: Vec<_> = self.norm.answered_in(index).filter_map(|(asked, _)| self.result(asked, index)).collect();
        let (is_wrong, effect) = (results.iter().any(|it| it.hurts), self.effect(index));
        self.differences.extend(results);
        if is_wrong || effect.is_some() {
            let has_parted = effect.is_some() || (traits::is_setting(&norm.method) && index >= self.norm.opening);
            self.differences.extend(effect.filter(|_| !is_wrong));
            return if has_parted { States::Parted } else { States::Alike };
        }
        let names: BTreeSet<_> = norm.events.iter().chain(&live.events).map(|(name, _)| name.as_str()).collect();
        let events: Vec<_> = names.into_iter().filter_map(|name| self.event(index, name)).collect();
        let is_elsewhere =
            events.iter().any(|it| it.hurts && it.sort == Sort::WrongEvent && traits::halts(&it.subject));
        self.differences.extend(events);
        if is_elsewhere { States::Parted } else { States::Alike }
    }

    fn halt(&self, index: usize, halts: [Option<&str>; 2]) -> Option<Difference> {
        match halts {
            [Some(_), None] if self.live.turns[index].answer == Answer::Pending && self.live.end.is_none() => None,
            [Some(_), None] if traits::ends_an_old_step(&self.norm.turns[index]) => None,
            [Some(event), _] => Some(self.missing(index, event)),
            [None, event] => Some(self.unwanted(index, event?).hurting_if(true)),
        }
    }

    /// Of the command of the turn `asked`, which was answered in the turn `index`.
    fn result(&self, asked: usize, index: usize) -> Option<Difference> {
        let (norm, live) = (&self.norm.turns[asked], &self.live.turns[asked]);
        let is_stale =
            norm.method == "Runtime.getProperties" && traits::has_assigned_in_pause(&self.norm.turns[..asked]);
        if is_stale || traits::has_used_the_cache(norm) {
            return None;
        }
        let (method, fields) = (norm.method.as_str(), &self.model.commands.get(&norm.method)?.returns);
        let [wanted, given] =
            [norm.result()?, live.result()?].map(|it| Facts::of(self.model, method, fields, [it].into_iter()));
        let Mismatch { words, diff, hurts } = wanted.mismatch(&given, false)?;
        let difference = Difference::new(Sort::Result, method, index, format!("the result of {method} {words}"));
        Some(difference.with_diff(diff).hurting_if(hurts).under(circumstance(norm)))
    }

    /// What a script in the page sees change. A change may show a turn later on one side than on the other.
    fn effect(&self, index: usize) -> Option<Difference> {
        let at = |dialogue: &'_ Dialogue, index: Option<usize>, facet: &str| {
            dialogue.turns.get(index?)?.seen.get(facet).cloned()
        };
        let turn = &self.norm.turns[index];
        turn.seen.keys().find_map(|facet| {
            let [before, now, next] = [index.checked_sub(1), Some(index), Some(index + 1)]
                .map(|index| at(self.norm, index, facet).zip(at(self.live, index, facet)));
            let (wanted, given) = now.filter(|(wanted, given)| !is_same(wanted, given))?;
            let Some((was_wanted, was_given)) = before else {
                return (facet == "url").then(|| wrong_effect(turn, index, facet, &wanted, &given, true));
            };
            let (is_idle, had_to_change) = (was_given == given, was_wanted != wanted);
            let has_to_match = CONTENTS.contains(&facet.as_str()) && was_wanted == was_given;
            // A command that only asks cannot have been what brought the two together.
            let is_next_idle = self.norm.turns.get(index + 1).is_some_and(|next| traits::only_asks(&next.method));
            let catches_up = is_next_idle && next.is_some_and(|(wanted, given)| wanted == given);
            let is_wrong = has_to_match
                || (had_to_change && is_idle && traits::is_setting(&turn.method) && !methods::navigates(&turn.method));
            (is_wrong && !catches_up).then(|| wrong_effect(turn, index, facet, &wanted, &given, is_idle))
        })
    }

    fn event(&self, index: usize, name: &str) -> Option<Difference> {
        let (norm, live) = (&self.norm.turns[index], &self.live.turns[index]);
        let around = |dialogue: &Dialogue| -> usize {
            let near = dialogue.turns.iter().take(index + 2).skip(index.saturating_sub(1));
            near.map(|turn| turn.events_named(name).count()).sum()
        };
        let (wanted, given) = (norm.events_named(name).count(), live.events_named(name).count());
        // Chromium also sends this one unasked.
        let is_extra = name == "DOM.setChildNodes" && methods::domain(&norm.method) != "DOM";
        let hurts = !is_extra && traits::is_awaited(self.model, name, live.events_named(RESPONSE));
        if given == 0 {
            return (around(self.live) < around(self.norm)).then(|| self.missing(index, name).hurting_if(hurts));
        } else if wanted == 0 {
            return (around(self.live) > around(self.norm)).then(|| self.unwanted(index, name));
        } else if given > wanted && repeats(live, name) > repeats(norm, name) && 2 * repeats(live, name) >= given {
            let words = format!("{name} came twice after {}, and the reference sends it once", norm.method);
            return Some(Difference::new(Sort::DoubledEvent, name, index, words).hurting_if(hurts));
        }
        let fields = &self.model.events.get(name)?.parameters;
        let [wanted, given] = [norm, live].map(|turn| Facts::of(self.model, name, fields, turn.events_named(name)));
        let mismatch = wanted.mismatch(&given, true)?;
        let words = format!("after {}, the event {name} {}", norm.method, mismatch.words);
        Some(
            Difference::new(Sort::WrongEvent, name, index, words)
                .with_diff(mismatch.diff)
                .hurting_if(hurts && mismatch.hurts),
        )
    }

    fn missing(&self, index: usize, event: &str) -> Difference {
        let words = format!("{event} did not come after {}, and the reference sends it", self.norm.turns[index].method);
        Difference::new(Sort::MissingEvent, event, index, words)
    }

    fn unwanted(&self, index: usize, event: &str) -> Difference {
        let switches = [traits::enabler(event), format!("{}.disable", methods::domain(event))];
        let last_switch = self.norm.turns[..index].iter().rfind(|turn| switches.contains(&turn.method));
        let is_disabled =
            last_switch.is_some_and(|turn| turn.method == switches[1]) && self.norm.turns[index].method != switches[0];
        let words = format!("{event} came after {}, and the reference does not send it", self.norm.turns[index].method);
        // A client that has not asked for a domain's events does not listen for them.
        let is_listened_for =
            last_switch.is_some() || event == BINDING_CALLED || !self.model.commands.contains_key(&switches[0]);
        Difference::new(Sort::UnwantedEvent, event, index, words)
            .hurting_if(is_disabled || (is_listened_for && traits::is_momentous(event)))
    }
}

fn wrong_effect(turn: &Turn, index: usize, facet: &str, wanted: &Value, given: &Value, is_idle: bool) -> Difference {
    let what = if is_idle { "had no effect" } else { "had another effect" };
    let words = match facet {
        "loads" => format!("{} {what}: the page has loaded {given} times, and on the reference {wanted}", turn.method),
        "document" => format!("{} {what}: the document is not as on the reference", turn.method),
        _ => format!(
            "{} {what}: in the page, `{facet}` is {}, and on the reference {}",
            turn.method,
            brief(given),
            brief(wanted)
        ),
    };
    let by_lines = |value: &Value| value.as_str().map_or(value.clone(), |text| text.split_inclusive("</>").collect());
    let diff = Diff::new(facet, json::to_pretty(&by_lines(wanted)), Some(&by_lines(given)));
    let difference = Difference::new(Sort::Effect, &turn.method, index, words).under(circumstance(turn));
    if facet == "document" { difference.with_diff(diff) } else { difference }
}

/// How many of a turn's events of one name are the very same as an earlier one.
fn repeats(turn: &Turn, name: &str) -> usize {
    let timeless = |params: &Value| {
        let fields = params
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !matches!(key.as_str(), "timestamp" | "wallTime"));
        json::render(&Value::Object(fields.map(|(key, field)| (key.clone(), field.clone())).collect()))
    };
    turn.events_named(name).count() - turn.events_named(name).map(timeless).collect::<BTreeSet<_>>().len()
}
