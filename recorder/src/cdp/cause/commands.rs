//! Departures in what became of a command: it was refused, unanswered, threw, or did nothing.

use debugspec_handshakes::elide::ASSERT;
use debugspec_handshakes::needs::Habit;
use debugspec_handshakes::{Message, asserted_in};
use debugspec_harness::case::failure::CauseKind;
use debugspec_harness::protocols::cdp::{Refusal, methods};
use debugspec_harness::secrets::REDACTED;
use debugspec_harness::text;

use super::comparison::{Comparison, Departure};
use crate::cdp::habits::is_for_its_effect;

pub fn departures(comparison: &Comparison) -> Vec<Departure> {
    let of_one = |command: &Message| match command.reply {
        None => unanswered(comparison, command),
        Some(_) if command.was_refused() => refused(comparison, command),
        Some(_) => failed(comparison, command),
    };
    comparison.live.commands.iter().filter_map(of_one).chain(wrong_value(comparison)).collect()
}

fn refused(comparison: &Comparison, command: &Message) -> Option<Departure> {
    let mut recorded = comparison.reference.commands.iter().filter(|other| other.name == command.name);
    if comparison.counterpart(command).or(recorded.next()).is_some_and(Message::was_refused) {
        return None;
    }
    let (refusal, method) = (Refusal::from_error(&command.reply?.1["error"]), command.name.to_owned());
    let on_pages = Habit::MethodOnPages { method: method.clone() };
    let is_measured = |habit| comparison.broken.needs.is_some_and(|needs| needs.is_needed(habit).is_some());
    let works_elsewhere = comparison.live.commands.iter().any(|other| other.name == command.name && other.succeeded());
    let everywhere = Habit::Method { method: method.clone() };
    let lacks = match everywhere {
        // Clients know a missing method by these words, and not by the code.
        habit if comparison.survives(&habit) && !refusal.message.contains("wasn't found") => Habit::Wording { method },
        _ if works_elsewhere && command.session.1.is_some() && is_measured(&on_pages) => on_pages,
        habit => habit,
    };
    let cause = refusal.failure(command.name).cause;
    // What a client asks for only when something has gone wrong is not the cause of that.
    let weight = if comparison.counterpart(command).is_some() { 55 } else { 35 };
    Some(Departure { cause, lacks: Some(lacks), entry: command.entry, weight, words: Some(refusal.message) })
}

fn unanswered(comparison: &Comparison, command: &Message) -> Option<Departure> {
    let counterpart = comparison.counterpart(command);
    if !comparison.is_long_past(command.entry) || counterpart.is_some_and(|counterpart| counterpart.reply.is_none()) {
        return None;
    }
    let summary = format!("{} was never answered", command.name);
    let departure = |weight| Departure::new(weight, command.entry, CauseKind::NoReply, Some(command.name), summary);
    let (blocks, lacks) = (methods::blocks(command.name), Habit::Reply { method: command.name.into() });
    // Its reply may wait for the client to deal with something, such as a dialog, of which the client was never told.
    let waits_for_client = counterpart.filter(|_| blocks).is_some_and(|it| {
        let mut meanwhile = comparison.reference.commands.iter().filter(|other| other.entry > it.entry);
        meanwhile.any(|other| Some(other.entry) < it.answered_at() && !comparison.has_followed(other))
    });
    Some(if waits_for_client { departure(25) } else { departure(if blocks { 45 } else { 58 }).lacking(lacks) })
}

/// A script threw, or a navigation failed, and the reference's did not.
fn failed(comparison: &Comparison, command: &Message) -> Option<Departure> {
    let trouble = |command: &Message| {
        let (result, thrown) = (command.result(), &command.result()["exceptionDetails"]);
        let words = [&result["errorText"], &thrown["exception"]["description"], &thrown["text"]];
        words.into_iter().find_map(|words| words.as_str()?.lines().next()).map(|words| text::clip(words, 200))
    };
    let words = trouble(command).filter(|_| comparison.counterpart(command).and_then(trouble).is_none())?;
    let verb = if methods::runs_script(command.name) { "threw" } else { "failed with" };
    let summary = format!("{} {verb} {words}", command.name);
    let departure = Departure::new(50, command.entry, CauseKind::WrongValue, Some(command.name), summary);
    Some(departure.in_words(words.split_once(": ").map_or(&words, |(_, message)| message)))
}

/// The last script of the step gave another value. It only noticed that: the cause is what should have changed it.
fn wrong_value(comparison: &Comparison) -> Option<Departure> {
    let is_script = |it: &&Message| comparison.is_in_step(it) && methods::runs_script(it.name);
    let asserts = |it: &&Message| it.body.to_string().contains(ASSERT);
    let (live, recorded) = (comparison.live.commands.iter(), comparison.reference.commands.iter());
    let (live, recorded) = (live.filter(is_script), recorded.filter(is_script));
    let is_other = |(live, recorded): &(&Message, &Message)| {
        let (actual, expected) = (&live.result()["result"]["value"], &recorded.result()["result"]["value"]);
        let is_known = !expected.is_null() && !expected.to_string().contains(REDACTED);
        let is_whole = !expected.to_string().contains("/*elided");
        live.succeeded() && live.result()["exceptionDetails"].is_null() && is_known && is_whole && actual != expected
    };
    let asserted = live.clone().filter(asserts).zip(recorded.filter(asserts)).find(is_other);
    let last = live.clone().next_back().and_then(|last| Some((last, comparison.counterpart(last)?))).filter(is_other);
    let ((script, usual), weight) = asserted.map(|pair| (pair, 52)).or(last.map(|pair| (pair, 32)))?;
    let value = |script: &Message| text::clip(&script.result()["result"]["value"].to_string(), 80);
    let seen = format!("a script gave {}, and not {}", value(script), value(usual));
    let departure =
        |subject: &str, summary| Departure::new(weight, script.entry, CauseKind::WrongValue, Some(subject), summary);
    Some(match doer(comparison, script.entry) {
        Some(doer) => {
            // That the client does without the effect may have been measured in a scenario that did not look for it.
            let lacks = Some(Habit::Effect { method: doer.into() }).filter(|effect| !comparison.survives(effect));
            Departure { lacks, ..departure(doer, format!("{doer} had no effect: {seen}")) }
        }
        None => departure(script.name, format!("{} gave {}, and not {}", script.name, value(script), value(usual))),
    })
}

/// The method whose effect the client was counting on at this entry.
fn doer<'a>(comparison: &Comparison<'a>, entry: usize) -> Option<&'a str> {
    let done = || comparison.live.commands.iter().rev().filter(|it| it.entry < entry && is_for_its_effect(it));
    let effect = |command: &Message| Habit::Effect { method: command.name.into() };
    let is_needed = |command: &&Message| comparison.needs().any(|need| *need == effect(command));
    let may_matter = |command: &&Message| {
        comparison.is_in_step(command) && !comparison.survives(&effect(command)) && !command.name.contains(".release")
    };
    let script = comparison.live.commands.iter().find(|it| it.entry == entry).and_then(|it| asserted_in(it.body));
    let is_read = |command: &&Message| script.as_ref().is_some_and(|script| methods::is_read_by(command.name, script));
    let last = done().find(may_matter);
    let input = last.filter(|command| methods::is_input(command.name));
    done().find(is_needed).or(input).or_else(|| done().find(is_read)).or(last).map(|command| command.name)
}
