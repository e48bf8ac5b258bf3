//! Reading the entries of a log of either protocol, and adding to them.

use std::collections::HashMap;

use debugspec_handshakes::{Content, EXPECTED, Entry, Part};
use serde_json::{Value, json};

use crate::adopt::is_work;

/// Far from the ids that clients use.
const FIRST_ADDED_ID: usize = 1 << 30;

/// A connection, and a flat session on it.
pub type Channel<'a> = (u32, Option<&'a str>);

/// A command or an event.
#[derive(Clone, Copy)]
pub struct Said<'a> {
    pub entry: usize,
    pub channel: Channel<'a>,
    pub name: &'a str,
    pub body: &'a Value,
    pub message: &'a Value,
    /// For a command that was answered: the entry of the reply, and the reply.
    pub reply: Option<(usize, &'a Value)>,
}

pub struct Log<'a> {
    pub commands: Vec<Said<'a>>,
    pub events: Vec<Said<'a>>,
    pub end: usize,
}

/// Changes to a list of entries, each by the index that an entry has before any of them.
#[derive(Default)]
pub struct Changes {
    added: Vec<(usize, Content)>,
    replaced: HashMap<usize, Option<Content>>,
}

impl<'a> Log<'a> {
    pub fn new(entries: &'a [Entry]) -> Self {
        let mut log = Self { commands: Vec::new(), events: Vec::new(), end: entries.len() };
        let mut outstanding = HashMap::new();
        for (entry, Entry { content, .. }) in entries.iter().enumerate() {
            let (Content::Send { connection, message } | Content::Receive { connection, message }) = content else {
                continue;
            };
            let channel = (*connection, message["sessionId"].as_str().filter(|session| !session.is_empty()));
            let said = |name, body| Said { entry, channel, name, body, message, reply: None };
            match (content, content.part()) {
                (Content::Send { .. }, Part::Command { id, name, params }) => {
                    outstanding.insert((channel, id), log.commands.len());
                    log.commands.push(said(name, params));
                }
                (Content::Receive { .. }, Part::Reply { id, .. }) => {
                    if let Some(command) = outstanding.remove(&(channel, id)) {
                        log.commands[command].reply = Some((entry, message));
                    }
                }
                (_, Part::Event { name, body }) => log.events.push(said(name, body)),
                _ => {}
            }
        }
        log
    }

    /// The command or event that an entry holds, or the command that it answers.
    pub fn at(&self, entry: usize) -> Option<&Said<'a>> {
        let answered_there = |said: &Said| said.reply.is_some_and(|(at, _)| at == entry);
        self.commands.iter().chain(&self.events).find(|said| said.entry == entry || answered_there(said))
    }

    /// The commands and the events of each channel.
    pub fn by_channel(&self) -> Vec<(Channel<'a>, Self)> {
        let mut channels: HashMap<Channel, Self> = HashMap::new();
        let empty = || Self { commands: Vec::new(), events: Vec::new(), end: self.end };
        self.commands.iter().for_each(|said| channels.entry(said.channel).or_insert_with(empty).commands.push(*said));
        self.events.iter().for_each(|said| channels.entry(said.channel).or_insert_with(empty).events.push(*said));
        let mut channels: Vec<_> = channels.into_iter().collect();
        channels.sort_by_key(|(channel, _)| *channel);
        channels
    }

    /// The entry of the last command that does more than set a session up.
    pub fn last_work(&self) -> usize {
        self.commands.iter().rfind(|command| is_work(command.name)).map_or(0, |command| command.entry)
    }

    /// Whether this is a script that waits for a promise, and the client did other work on its session meanwhile.
    pub fn went_on_after(&self, script: &Said) -> bool {
        let later = &self.commands[self.commands.partition_point(|command| command.entry <= script.entry)..];
        let works = |it: &Said| it.channel == script.channel && is_work(it.name) && it.succeeded() && !it.is_expected();
        script.body["awaitPromise"] == true && later.iter().any(works)
    }

    /// The latest command of a name.
    pub fn last(&self, name: &str) -> Option<&Said<'a>> {
        self.commands.iter().rfind(|command| command.name == name)
    }
}

impl<'a> Said<'a> {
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

    /// Whether this is a navigation that could not get its page.
    pub fn failed_to_load(&self) -> bool {
        self.result()["errorText"].as_str().is_some_and(|text| !text.is_empty())
    }

    pub fn succeeded(&self) -> bool {
        self.reply.is_some() && !self.was_refused()
    }

    /// Whether this event, or the reply to this command, is one that the logged server did not send.
    pub fn is_expected(&self) -> bool {
        self.reply.map_or(self.message, |(_, reply)| reply)[EXPECTED] == true
    }

    /// This CDP command with changed parameters.
    pub fn sent_with(&self, change: impl FnOnce(&mut Value)) -> Content {
        let mut params = self.body.clone();
        change(&mut params);
        self.sent_as(self.name, params)
    }

    /// Another CDP command with the id of this one.
    pub fn sent_as(&self, method: &str, params: Value) -> Content {
        let message = on(self.channel, json!({"id": self.message["id"], "method": method, "params": params}));
        Content::Send { connection: self.channel.0, message }
    }

    pub fn reply_with(&self, result: Value) -> Content {
        received(self.channel, json!({"id": self.message["id"], "result": result}))
    }

    /// The reply that this command should have got: a success, or else any.
    pub fn expected_reply(&self, has_to_succeed: bool) -> Content {
        let mut reply = match self.message.get("seq") {
            Some(seq) => {
                json!({"type": "response", "request_seq": seq, "command": self.name, "success": has_to_succeed})
            }
            None if has_to_succeed => json!({"id": self.message["id"], "result": {}}),
            None => json!({"id": self.message["id"]}),
        };
        reply[EXPECTED] = true.into();
        received(self.channel, reply)
    }
}

impl Changes {
    pub fn add(&mut self, before: usize, content: Content) {
        self.added.push((before, content));
    }

    /// Adds a CDP command with its result.
    pub fn add_call(&mut self, before: usize, channel: Channel, method: &str, params: Value, result: Value) {
        let id = self.add_command(before, channel, method, params);
        self.add(before, received(channel, json!({"id": id, "result": result})));
    }

    /// Adds a CDP command, and gives its id.
    pub fn add_command(&mut self, before: usize, channel: Channel, method: &str, params: Value) -> usize {
        let id = FIRST_ADDED_ID + self.added.len();
        let message = on(channel, json!({"id": id, "method": method, "params": params}));
        self.add(before, Content::Send { connection: channel.0, message });
        id
    }

    /// Adds a CDP event that the logged server should have sent.
    pub fn expect(&mut self, before: usize, channel: Channel, method: &str, params: Value) {
        self.add(before, received(channel, json!({"method": method, "params": params, EXPECTED: true})));
    }

    pub fn replace(&mut self, entry: usize, content: Content) {
        self.replaced.insert(entry, Some(content));
    }

    pub fn discard(&mut self, entry: usize) {
        self.replaced.insert(entry, None);
    }

    /// Removes an event, or a command with its reply.
    pub fn remove(&mut self, said: &Said) {
        [said.entry].into_iter().chain(said.reply.map(|(at, _)| at)).for_each(|entry| self.discard(entry));
    }

    pub fn apply(mut self, entries: &mut Vec<Entry>) {
        self.added.sort_by_key(|(before, _)| *before);
        let mut added = self.added.into_iter().peekable();
        let entry = |content| Entry { millis: 0, content };
        for (index, old) in std::mem::take(entries).into_iter().enumerate() {
            entries
                .extend(std::iter::from_fn(|| added.next_if(|(before, _)| *before <= index)).map(|new| entry(new.1)));
            entries.extend(self.replaced.remove(&index).map_or(Some(old), |new| new.map(entry)));
        }
        entries.extend(added.map(|(_, content)| entry(content)));
    }
}

pub fn message_mut(entry: &mut Entry) -> Option<&mut Value> {
    if let Content::Send { message, .. } | Content::Receive { message, .. } = &mut entry.content {
        Some(message)
    } else {
        None
    }
}

pub fn received(channel: Channel, message: Value) -> Content {
    Content::Receive { connection: channel.0, message: on(channel, message) }
}

fn on((_, session): Channel, mut message: Value) -> Value {
    if let Some(session) = session {
        message["sessionId"] = session.into();
    }
    message
}
