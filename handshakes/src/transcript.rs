//! The commands of a recording, each paired with its reply, and its events. It reads either protocol.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use crate::{Content, EXPECTED, Entry, Part};

/// A connection, and a flat session on it.
pub type SessionKey<'a> = (u32, Option<&'a str>);

/// Each list is in the order of the recording.
#[derive(Clone, Default)]
pub struct Transcript<'a> {
    pub commands: Vec<Message<'a>>,
    pub events: Vec<Message<'a>>,
    /// What the server asked of its client.
    pub server_commands: Vec<Message<'a>>,
    /// The number of entries.
    pub end: usize,
}

/// A command or an event.
#[derive(Clone, Copy, Debug)]
pub struct Message<'a> {
    /// Its index among the entries.
    pub entry: usize,
    pub session: SessionKey<'a>,
    /// The step of the scenario that was under way.
    pub step: Option<&'a str>,
    pub name: &'a str,
    /// The parameters.
    pub body: &'a Value,
    /// The whole message.
    pub json: &'a Value,
    /// For a command that was answered: the entry of the reply, and the whole reply.
    pub reply: Option<(usize, &'a Value)>,
}

impl<'a> Transcript<'a> {
    pub fn new(entries: &'a [Entry]) -> Self {
        let mut transcript = Self { end: entries.len(), ..Self::default() };
        // Clients may use one id on two sessions at once, and each side counts its own.
        let (mut outstanding, mut step) = (HashMap::new(), None);
        for (entry, Entry { content, .. }) in entries.iter().enumerate() {
            if let Content::Step(name) = content {
                step = Some(name.as_str());
            }
            let (Content::Send { connection, message: json } | Content::Receive { connection, message: json }) =
                content
            else {
                continue;
            };
            let is_from_client = matches!(content, Content::Send { .. });
            let session = (*connection, json["sessionId"].as_str().filter(|session| !session.is_empty()));
            let message = |name, body| Message { entry, session, step, name, body, json, reply: None };
            match content.part() {
                Part::Command { id, name, params } => {
                    let commands = transcript.commands_of(is_from_client);
                    outstanding.insert((is_from_client, session, id), commands.len());
                    commands.push(message(name, params));
                }
                Part::Reply { id, .. } => {
                    if let Some(command) = outstanding.remove(&(!is_from_client, session, id)) {
                        transcript.commands_of(!is_from_client)[command].reply = Some((entry, json));
                    }
                }
                Part::Event { name, body } => transcript.events.push(message(name, body)),
                Part::Other => {}
            }
        }
        transcript
    }

    /// The client's command or the event that an entry holds, or the command that it answers.
    pub fn at(&self, entry: usize) -> Option<&Message<'a>> {
        self.messages().find(|message| message.entry == entry || message.answered_at() == Some(entry))
    }

    /// The client's command in an entry.
    pub fn command_at(&self, entry: usize) -> Option<&Message<'a>> {
        self.commands.binary_search_by_key(&entry, |command| command.entry).ok().map(|index| &self.commands[index])
    }

    /// The client's commands, and then the events.
    pub fn messages(&self) -> impl Iterator<Item = &Message<'a>> {
        self.commands.iter().chain(&self.events)
    }

    /// The same, in the order of the recording.
    pub fn in_order(&self) -> Vec<&Message<'a>> {
        let mut messages: Vec<_> = self.messages().collect();
        messages.sort_by_key(|message| message.entry);
        messages
    }

    /// The client's commands and the events of each session.
    pub fn by_session(&self) -> BTreeMap<SessionKey<'a>, Self> {
        let mut sessions = BTreeMap::new();
        let empty = || Self { end: self.end, ..Self::default() };
        self.commands.iter().for_each(|it| sessions.entry(it.session).or_insert_with(empty).commands.push(*it));
        self.events.iter().for_each(|it| sessions.entry(it.session).or_insert_with(empty).events.push(*it));
        sessions
    }

    /// The client's latest command of a name.
    pub fn last(&self, name: &str) -> Option<&Message<'a>> {
        self.commands.iter().rfind(|command| command.name == name)
    }

    fn commands_of(&mut self, client: bool) -> &mut Vec<Message<'a>> {
        if client { &mut self.commands } else { &mut self.server_commands }
    }
}

impl<'a> Message<'a> {
    pub fn answered_at(&self) -> Option<usize> {
        self.reply.map(|(entry, _)| entry)
    }

    /// The result of a command that succeeded, or null.
    pub fn result(&self) -> &'a Value {
        match self.reply.map(|(_, reply)| Part::of(reply, false)) {
            Some(Part::Reply { is_error: false, body, .. }) => body,
            _ => &Value::Null,
        }
    }

    pub fn was_refused(&self) -> bool {
        self.reply.is_some_and(|(_, reply)| matches!(Part::of(reply, false), Part::Reply { is_error: true, .. }))
    }

    pub fn succeeded(&self) -> bool {
        self.reply.is_some() && !self.was_refused()
    }

    /// Whether this event, or the reply to this command, is one that the recorded server should have sent and did not.
    pub fn is_expected(&self) -> bool {
        self.reply.map_or(self.json, |(_, reply)| reply)[EXPECTED] == true
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn equal_ids_of_two_sessions_or_two_sides_are_told_apart() {
        let entries: Vec<Entry> = serde_json::from_value(json!([
            {"step": "open"},
            {"send": {"id": 1, "method": "A.a", "sessionId": "one"}},
            {"send": {"id": 1, "method": "B.b", "sessionId": "two"}},
            {"recv": {"id": 1, "sessionId": "two", "result": {"of": "b"}}},
            {"conn": 2, "send": {"seq": 1, "type": "request", "command": "launch"}},
            {"conn": 2, "recv": {"seq": 1, "type": "request", "command": "runInTerminal"}},
            {"conn": 2, "send": {"seq": 2, "type": "response", "request_seq": 1, "success": false}},
        ]))
        .unwrap();
        let transcript = Transcript::new(&entries);
        let answers: Vec<_> = transcript.commands.iter().map(|it| (it.name, it.answered_at())).collect();
        assert_eq!(answers, [("A.a", None), ("B.b", Some(3)), ("launch", None)]);
        assert_eq!(
            (transcript.at(3).unwrap().step, transcript.commands[1].result()),
            (Some("open"), &json!({"of": "b"}))
        );
        assert!(transcript.server_commands[0].was_refused());
    }
}
