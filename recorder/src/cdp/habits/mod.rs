//! The habits of a working server, read from its conversations with a client.

pub mod navigation;
mod pages;
mod withhold;

use std::collections::BTreeSet;

use debugspec_handshakes::needs::{Habit, can_be_hollow, is_hollow, is_id};
use debugspec_handshakes::{Entry, Message, Transcript};
use debugspec_harness::Protocol;
use debugspec_harness::protocols::cdp::methods;
use debugspec_harness::schema::{Model, Shape, Step};
use serde_json::Value;
pub use withhold::Withholder;

use crate::live::Observed;

pub fn observe(entries: &[Entry], Observed { habits, results }: &mut Observed) {
    let (model, transcript) = (Protocol::Cdp.model(), Transcript::new(entries));
    for event in &transcript.events {
        habits.extend([Habit::Event { event: event.name.into(), name: None }, habit_of(event)]);
        habits.extend(contents(&model, event));
    }
    // The proxy answers a command that would end the server.
    for command in transcript.commands.iter().filter(|it| it.reply.is_some() && !methods::is_forbidden(it.name)) {
        let method = || command.name.to_owned();
        habits.extend([Habit::Method { method: method() }, Habit::Reply { method: method() }, Habit::SingleReply]);
        habits.extend(command.session.1.map(|_| Habit::SessionInReply));
        habits.extend(contents(&model, command));
        if is_for_its_effect(command) {
            habits.insert(Habit::Effect { method: method() });
            results.insert(method(), command.result().clone());
        }
    }
    habits.extend(
        (navigates_a_found_page(&transcript) || looks_at_a_found_page(&transcript)).then_some(Habit::FirstPage),
    );
    transcript.by_session().values().for_each(|session| orders(session, habits));
    habits.extend(navigation::orders(entries).into_iter().chain(pages::habits(entries)));
}

/// Whether the client took a page that it had not created somewhere.
pub fn navigates_a_found_page(transcript: &Transcript) -> bool {
    let results = |method, key| {
        let commands = transcript.commands.iter().filter(move |command| command.name == method);
        commands.filter_map(move |command| command.result()[key].as_str())
    };
    let created: BTreeSet<_> = results("Target.createTarget", "targetId").collect();
    results("Page.navigate", "frameId").any(|frame| !created.contains(frame))
}

fn looks_at_a_found_page(transcript: &Transcript) -> bool {
    let created: Vec<_> = transcript.commands.iter().filter_map(|command| command.result().get("targetId")).collect();
    let is_found = |info: &Value| {
        info["type"] == "page" && !created.contains(&&info["targetId"]) && info.get("openerId").is_none()
    };
    let found = transcript.events.iter().filter(|event| is_found(&event.body["targetInfo"]));
    let sessions: Vec<_> = found.filter_map(|event| event.body["sessionId"].as_str()).collect();
    transcript
        .commands
        .iter()
        .any(|it| methods::is_work(it.name) && it.session.1.is_some_and(|on| sessions.contains(&on)))
}

/// The habit of sending an event of this very kind.
pub fn habit_of(event: &Message) -> Habit {
    let name = event.body["name"].as_str().filter(|_| event.name == "Page.lifecycleEvent");
    Habit::Event { event: event.name.into(), name: name.map(Into::into) }
}

/// Whether a command is sent for what it does, and its result holds nothing that only the server could have made.
pub fn is_for_its_effect(command: &Message) -> bool {
    let Some(result) = command.result().as_object() else { return false };
    let verb = command.name.rsplit('.').next().unwrap_or_default();
    let starts_with = |verbs: &[&str]| verbs.iter().any(|start| verb.starts_with(start));
    !starts_with(&["get", "can", "is"])
        && (result.values().all(Value::is_boolean) || starts_with(&["add", "enable", "navigate", "set"]))
}

/// The fields, ids and values of an event, or of a command's result.
pub fn contents(model: &Model, message: &Message) -> BTreeSet<Habit> {
    let described = match message.reply {
        Some(_) => model.commands.get(message.name).map(|command| (&command.returns, message.result())),
        None => model.events.get(message.name).map(|event| (&event.parameters, message.body)),
    };
    described.map(|(shapes, body)| fields(model, message.name, shapes, body)).unwrap_or_default()
}

/// Between each event and the replies next to it on its session.
fn orders(session: &Transcript, habits: &mut BTreeSet<Habit>) {
    let mut replies: Vec<_> = session.commands.iter().filter_map(|it| Some((it.answered_at()?, it))).collect();
    replies.sort_by_key(|(answered_at, _)| *answered_at);
    let commands_before = |entry| session.commands.partition_point(|command| command.entry < entry);
    for event in &session.events {
        let (before, after) = replies.split_at(replies.partition_point(|(answered_at, _)| *answered_at < event.entry));
        if let Some((_, command)) = after.first().filter(|(_, command)| command.entry < event.entry) {
            habits.insert(Habit::EventBeforeReply { event: event.name.into(), method: command.name.into() });
        }
        // After another command, the event may be the effect of that one.
        if let Some((_, command)) = before.last().filter(|(at, _)| commands_before(*at) == commands_before(event.entry))
        {
            habits.insert(Habit::ReplyBeforeEvent { event: event.name.into(), method: command.name.into() });
        }
    }
}

fn fields(model: &Model, message: &str, shapes: &[Shape], body: &Value) -> BTreeSet<Habit> {
    let mut habits = BTreeSet::new();
    model.walk(message, shapes, body, &mut |place| {
        let (Some(value), Some(Step::Key(_))) = (place.value, place.path.last()) else { return };
        let keys = place.path.iter().filter_map(|step| if let Step::Key(key) = step { Some(*key) } else { None });
        let (path, declared) = (keys.collect::<Vec<_>>().join("."), format!("{}.{}", place.owner, place.field));
        // An empty id is a wrong id, and an empty choice a breach of the schema.
        let (is_id, is_choice) = (is_id(model, place.shape), !model.resolve(place.shape).choices.is_empty());
        if !is_id && !is_choice && can_be_hollow(value) && !is_hollow(value) {
            habits.insert(Habit::Value { message: message.into(), path: path.clone() });
        }
        let mut add = |path: String, declared, optional, is_id: bool| {
            habits.extend(is_id.then(|| Habit::Id { message: message.into(), path: path.clone() }));
            habits.insert(Habit::Field { message: message.into(), path, declared, optional });
        };
        // The schema leaves this object open, yet clients find a context's frame in it.
        for key in value.as_object().filter(|_| place.field == "auxData").into_iter().flat_map(|data| data.keys()) {
            add(format!("{path}.{key}"), format!("{declared}.{key}"), true, key == "frameId");
        }
        add(path, declared, place.shape.optional, is_id);
    });
    habits
}

#[cfg(test)]
mod tests {
    use debugspec_handshakes::Content;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_conversation_shows_methods_events_fields_and_order() {
        let receive = |message| Content::Receive { connection: 1, message };
        let entries = [
            Content::Send { connection: 1, message: json!({"id": 1, "method": "Page.navigate"}) },
            receive(json!({"method": "Page.frameResized", "params": {}})),
            receive(json!({"id": 1, "result": {"loaderId": "L", "errorText": "no"}})),
            receive(json!({"method": "Debugger.resumed", "params": {}})),
        ];
        let mut observed = Observed::default();
        observe(&entries.map(|content| Entry { millis: 0, content }), &mut observed);
        assert_eq!(
            observed.habits.iter().map(Habit::to_string).collect::<Vec<_>>(),
            [
                "the method Page.navigate",
                "a reply to Page.navigate",
                "the event Debugger.resumed",
                "the event Page.frameResized",
                "the field errorText of Page.navigate",
                "the field loaderId of Page.navigate",
                "something in errorText of Page.navigate",
                "the effect of Page.navigate",
                "the right id in loaderId of Page.navigate",
                "Page.frameResized before the reply to Page.navigate",
                "the reply to Page.navigate before Debugger.resumed",
                "a single reply to each command",
            ]
        );
    }
}
