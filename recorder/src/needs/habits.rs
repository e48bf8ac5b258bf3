//! The habits of a working server, read from its conversations with a client.

use std::collections::{BTreeSet, HashMap};

use debugspec_handshakes::needs::{Habit, is_id};
use debugspec_handshakes::{Content, Entry};
use debugspec_harness::schema::{Model, Shape, Step};
use serde_json::Value;

/// Adds what one conversation shows.
pub fn collect(model: &Model, entries: &[Entry], habits: &mut BTreeSet<Habit>) {
    let mut sessions: HashMap<(u32, Option<&str>), Session> = HashMap::new();
    for entry in entries {
        let (Content::Send { connection, message } | Content::Receive { connection, message }) = &entry.content else {
            continue;
        };
        let session = sessions.entry((*connection, message["sessionId"].as_str())).or_default();
        match (&entry.content, message["method"].as_str()) {
            (Content::Send { .. }, Some(method)) => {
                session.outstanding.insert(message["id"].to_string(), method);
                session.last_reply = None;
            }
            (Content::Receive { .. }, Some(event)) => session.event(model, event, &message["params"], habits),
            (Content::Receive { .. }, None) => session.reply(model, message, habits),
            _ => {}
        }
    }
}

#[derive(Default)]
struct Session<'a> {
    outstanding: HashMap<String, &'a str>,
    /// The events since the last reply, each with the ids that were outstanding when it came.
    events: Vec<(&'a str, Vec<String>)>,
    /// Forgotten at the next command, since an event after that may be its effect.
    last_reply: Option<&'a str>,
}

impl<'a> Session<'a> {
    fn event(&mut self, model: &Model, event: &'a str, params: &Value, habits: &mut BTreeSet<Habit>) {
        habits.insert(Habit::Event { event: event.into(), name: None });
        if let ("Page.lifecycleEvent", Some(name)) = (event, params["name"].as_str()) {
            habits.insert(Habit::Event { event: event.into(), name: Some(name.into()) });
        }
        if let Some(operation) = model.events.get(event) {
            fields(model, event, &operation.parameters, params, habits);
        }
        habits.extend(
            self.last_reply.map(|method| Habit::ReplyBeforeEvent { event: event.into(), method: method.into() }),
        );
        self.events.push((event, self.outstanding.keys().cloned().collect()));
    }

    fn reply(&mut self, model: &Model, reply: &Value, habits: &mut BTreeSet<Habit>) {
        let id = reply["id"].to_string();
        let Some(method) = self.outstanding.remove(&id) else { return };
        for (event, _) in self.events.drain(..).filter(|(_, outstanding)| outstanding.contains(&id)) {
            habits.insert(Habit::EventBeforeReply { event: event.into(), method: method.into() });
        }
        self.last_reply = Some(method);
        habits.extend([
            Habit::Method { method: method.into() },
            Habit::Reply { method: method.into() },
            Habit::SingleReply,
        ]);
        habits.extend(reply.get("sessionId").map(|_| Habit::SessionInReply));
        if let Some(operation) = model.commands.get(method) {
            fields(model, method, &operation.returns, &reply["result"], habits);
        }
    }
}

fn fields(model: &Model, message: &str, shapes: &[Shape], body: &Value, habits: &mut BTreeSet<Habit>) {
    model.walk(message, shapes, body, &mut |place| {
        let (Some(value), Some(Step::Key(_))) = (place.value, place.path.last()) else { return };
        let keys = place.path.iter().filter_map(|step| if let Step::Key(key) = step { Some(*key) } else { None });
        let (path, declared) = (keys.collect::<Vec<_>>().join("."), format!("{}.{}", place.owner, place.field));
        let mut add = |path: String, declared, optional, is_id: bool| {
            habits.extend(is_id.then(|| Habit::Id { message: message.into(), path: path.clone() }));
            habits.insert(Habit::Field { message: message.into(), path, declared, optional });
        };
        // The schema leaves this object open, yet clients find a context's frame in it.
        for key in value.as_object().filter(|_| place.field == "auxData").into_iter().flat_map(|data| data.keys()) {
            add(format!("{path}.{key}"), format!("{declared}.{key}"), true, key == "frameId");
        }
        add(path, declared, place.shape.optional, is_id(model, place.shape));
    });
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_conversation_shows_methods_events_fields_and_order() {
        let receive = |message| Content::Receive { connection: 1, message };
        let entries = [
            Content::Send { connection: 1, message: json!({"id": 1, "method": "Page.navigate"}) },
            receive(json!({"method": "Page.frameResized", "params": {}})),
            receive(json!({"id": 1, "result": {"loaderId": "L"}})),
            receive(json!({"method": "Debugger.resumed", "params": {}})),
        ];
        let mut habits = BTreeSet::new();
        collect(
            &debugspec_harness::Protocol::Cdp.model(),
            &entries.map(|content| Entry { millis: 0, content }),
            &mut habits,
        );
        assert_eq!(
            habits.iter().map(Habit::to_string).collect::<Vec<_>>(),
            [
                "the method Page.navigate",
                "a reply to Page.navigate",
                "the event Debugger.resumed",
                "the event Page.frameResized",
                "the field loaderId of Page.navigate",
                "the right id in loaderId of Page.navigate",
                "Page.frameResized before the reply to Page.navigate",
                "the reply to Page.navigate before Debugger.resumed",
                "a single reply to each command",
            ]
        );
    }
}
