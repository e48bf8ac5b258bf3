//! Ways to make one command simpler, and to tidy a conversation for a person to read.

use std::collections::BTreeSet;

use debugspec_handshakes::elide::{self, SCRIPT_KEYS};
use debugspec_handshakes::{Content, Entry, Message, Transcript};
use debugspec_harness::json;
use debugspec_harness::schema::Shape;
use serde_json::{Value, json};

use crate::repro::changes::message_mut;

/// A script or a text that is no longer than this is as easy to read as any other.
pub const SHORT: usize = 100;

/// What a protocol calls the parts of a command and of its reply.
#[derive(Clone, Copy)]
pub struct Keys {
    pub id: &'static str,
    pub params: &'static str,
    pub reply_id: &'static str,
    pub result: &'static str,
}

/// A change to the command at an entry.
#[derive(Clone, Debug)]
pub struct Edit {
    pub entry: usize,
    pub change: Change,
}

#[derive(Clone, Debug)]
pub enum Change {
    Without(String),
    /// The first half of each long text.
    Halved,
    /// It is given the whole command, and its recorded result.
    Rewritten(fn(&mut Value, &Value)),
}

/// An edit for each parameter that `is_spare`. That is given its name, and its field if the schema has one.
pub fn removals(command: &Message, fields: &[Shape], is_spare: impl Fn(&str, Option<&Shape>) -> bool) -> Vec<Edit> {
    let keys = command.body.as_object().into_iter().flat_map(|params| params.keys());
    // A script is lost without its arguments.
    let spare =
        keys.filter(|key| *key != "arguments" && is_spare(key, fields.iter().find(|field| field.name == **key)));
    spare.map(|key| Edit { entry: command.entry, change: Change::Without(key.clone()) }).collect()
}

pub fn halving(command: &Message) -> Option<Edit> {
    (halved(command.body) != *command.body).then_some(Edit { entry: command.entry, change: Change::Halved })
}

pub fn apply(entries: &[Entry], keys: Keys, edits: &[Edit]) -> Vec<Entry> {
    let (log, mut edited) = (Transcript::new(entries), entries.to_vec());
    for Edit { entry, change } in edits {
        let (Some(command), Some(message)) = (log.command_at(*entry), message_mut(&mut edited[*entry])) else {
            continue;
        };
        match change {
            Change::Without(key) => drop(message[keys.params].as_object_mut().map(|params| params.shift_remove(key))),
            Change::Halved => message[keys.params] = halved(&message[keys.params]),
            Change::Rewritten(rewrite) => rewrite(message, command.result()),
        }
    }
    edited
}

/// Numbers the commands from 1, and empties the results of those that are `unread`.
pub fn tidied(entries: &[Entry], keys: Keys, unread: &BTreeSet<usize>) -> Vec<Entry> {
    let mut tidy = entries.to_vec();
    for (number, command) in (1..).zip(Transcript::new(entries).commands) {
        for (entry, key) in [(Some(command.entry), keys.id), (command.answered_at(), keys.reply_id)] {
            let Some(message) = entry.and_then(|entry| message_mut(&mut tidy[entry])) else { continue };
            message[key] = number.into();
            if let Some(result) =
                message.get_mut(keys.result).filter(|_| command.succeeded() && unread.contains(&command.entry))
            {
                *result = json!({});
            }
        }
    }
    for entry in &mut tidy {
        entry.millis = 0;
        if let Content::Receive { message, .. } = &mut entry.content {
            elide::from_server(message);
        }
    }
    tidy
}

/// Half of a script is no script, so only its stand-in is halved.
fn halved(params: &Value) -> Value {
    let mut params = params.clone();
    for (key, value) in params.as_object_mut().into_iter().flatten() {
        let is_whole = SCRIPT_KEYS.contains(&key.as_str()) || matches!(key.as_str(), "url" | "arguments" | "body");
        json::for_each_string(value, &mut |text| match elide::parts(text) {
            Some((length @ SHORT.., "")) => *text = elide::marker(length / 2),
            None if !is_whole && text.len() > SHORT => text.truncate(text.floor_char_boundary(text.len() / 8 * 4)),
            _ => {}
        });
    }
    params
}
