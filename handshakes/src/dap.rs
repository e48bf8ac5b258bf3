//! The habits of a debug adapter, as its conversations show them.

use std::collections::BTreeSet;

use debugspec_harness::Protocol;
use debugspec_harness::case::breach::{Breach, SCHEMA};
use debugspec_harness::protocols::dap::rule;
use debugspec_harness::schema::Step;
use serde_json::Value;

use crate::needs::{Habit, Need, Needs};
use crate::{Message, Transcript};

/// The rules of the monitor that an editor is measured against, as [`Habit::Rule`] names them.
pub const RULES: [&str; 9] = [
    rule::STRAY_OUTPUT,
    rule::HEADER,
    rule::UTF8,
    rule::SEQ,
    rule::MESSAGE_SHAPE,
    rule::SUCCESS,
    rule::WRONG_COMMAND,
    rule::INTEGER_SPELLING,
    // A field that no editor uses has the wrong type.
    SCHEMA,
];

/// The events that end the work of a request.
const EFFECTS: [(&str, &[&str]); 3] = [
    ("initialized", &["initialize"]),
    ("stopped", &["configurationDone", "continue", "next", "stepIn", "stepOut", "pause", "restart"]),
    ("terminated", &["terminate"]),
];

/// Whether an editor gets on after a breach, if that has been measured, and otherwise its need.
pub enum Weight<'a> {
    Harmless,
    Fatal(&'a Need),
    Unknown,
}

pub fn habits(transcript: &Transcript) -> BTreeSet<Habit> {
    let model = Protocol::Dap.model();
    let mut habits = BTreeSet::from(RULES.map(|rule| Habit::Rule { rule: rule.into() }));
    habits.insert(Habit::SingleReply);
    // Without its capabilities an editor has another session, and not the same one less something.
    for request in transcript.commands.iter().filter(|it| it.succeeded() && it.name != "initialize") {
        habits.extend([Habit::Method { method: request.name.into() }, Habit::Reply { method: request.name.into() }]);
        habits.extend(fields(request).into_iter().filter_map(|(field, is_there)| is_there.then_some(field)));
    }
    for event in transcript.events.iter().filter(|event| model.events.contains_key(event.name)) {
        habits.insert(Habit::Event { event: event.name.into(), name: None });
        habits.extend(fields(event).into_iter().filter_map(|(field, is_there)| is_there.then_some(field)));
    }
    habits.extend(orders(transcript).into_iter().filter_map(|(order, is_kept)| is_kept.then_some(order)));
    habits
}

/// The needs, of events, fields and orders, that a conversation with a stop in it does not meet.
///
/// `reference` is that of the same scenario with a working adapter. An event that it lacks too is not missed.
pub fn unmet<'a>(needs: &'a Needs, live: &Transcript, reference: &Transcript) -> Vec<&'a Need> {
    let has = |transcript: &Transcript, name: &str| transcript.events.iter().any(|event| event.name == name);
    let (orders, shown): (_, Vec<_>) = (orders(live), live.messages().flat_map(fields).collect());
    let is_unmet = |need: &&Need| match &need.habit {
        Habit::Event { event, .. } => has(reference, event) && !has(live, event) && event != "terminated",
        // In a list, as of frames, some items may do without what the first has.
        field @ Habit::Field { .. } => {
            let mut places = shown.iter().filter(|(habit, _)| habit == field).peekable();
            places.peek().is_some() && places.all(|(_, is_there)| !is_there)
        }
        order @ Habit::ReplyBeforeEvent { .. } => orders.contains(&(order.clone(), false)),
        _ => false,
    };
    needs.needs.iter().filter(|_| has(live, "stopped")).filter(is_unmet).collect()
}

/// What a finding of the monitor's in a conversation means to an editor.
pub fn weigh<'a>(needs: &'a Needs, finding: &Breach, live: &Transcript) -> Weight<'a> {
    let of = |habit: &Habit| match (needs.need_of(habit), needs.is_needed(habit)) {
        (Some(need), _) => Weight::Fatal(need),
        (None, Some(_)) => Weight::Harmless,
        (None, None) => Weight::Unknown,
    };
    let (SCHEMA, Some(subject)) = (finding.rule.as_str(), &finding.subject) else {
        return of(&match finding.rule.as_str() {
            rule::SECOND_RESPONSE => Habit::SingleReply,
            rule => Habit::Rule { rule: rule.into() },
        });
    };
    let is_it = |habit: &Habit| matches!(habit, Habit::Field { message, declared, .. } if message == subject && *declared == finding.detail);
    let is_missing = || live.messages().flat_map(fields).any(|(habit, is_there)| is_it(&habit) && !is_there);
    // An editor drops a message that it cannot read, so that matters only if it needs the message.
    let is_dispensable = match Protocol::Dap.model().events.contains_key(subject) {
        true => needs.needs.iter().all(|need| need.habit.subject() != subject),
        false => needs.is_needed(&Habit::Method { method: subject.clone() }) == Some(false),
    };
    match needs.needs.iter().find(|need| is_it(&need.habit)) {
        Some(need) => Weight::Fatal(need),
        None if finding.is_slight || is_dispensable => Weight::Harmless,
        None if subject == "initialize" || !is_missing() => of(&Habit::Rule { rule: SCHEMA.into() }),
        None if needs.survives.iter().any(is_it) => Weight::Harmless,
        None => Weight::Unknown,
    }
}

/// Each place for a field in an event or a successful response, and whether the field is there.
fn fields(message: &Message) -> Vec<(Habit, bool)> {
    let (model, mut found) = (Protocol::Dap.model(), Vec::new());
    let described = match message.reply {
        Some((_, response)) if message.succeeded() => {
            model.commands.get(message.name).map(|it| (&it.returns, response))
        }
        Some(_) => None,
        None if message.json["type"] == "request" => None,
        None => model.events.get(message.name).map(|event| (&event.parameters, message.json)),
    };
    let Some((shapes, json)) = described else { return found };
    model.walk(message.name, shapes, json, &mut |place| {
        let Some(Step::Key(_)) = place.path.last() else { return };
        let keys = place.path.iter().filter_map(|step| if let Step::Key(key) = step { Some(*key) } else { None });
        let (path, declared) = (keys.collect::<Vec<_>>().join("."), format!("{}.{}", place.owner, place.field));
        let field = Habit::Field { message: message.name.into(), path, declared, optional: place.shape.optional };
        found.push((field, place.value.is_some_and(|value| *value != Value::Null)));
    });
    found
}

/// For each event that ends the work of a request: their order, and whether the response came first.
fn orders(transcript: &Transcript) -> Vec<(Habit, bool)> {
    let order = |event: &Message| {
        let causes = EFFECTS.into_iter().find(|(name, _)| *name == event.name)?.1;
        let is_cause =
            |it: &&Message| it.session == event.session && it.entry < event.entry && causes.contains(&it.name);
        let request = transcript.commands.iter().rfind(is_cause)?;
        let habit = Habit::ReplyBeforeEvent { event: event.name.into(), method: request.name.into() };
        Some((habit, request.answered_at()? < event.entry))
    };
    transcript.events.iter().filter_map(order).collect()
}
