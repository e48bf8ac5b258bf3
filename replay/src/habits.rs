//! Watching a live conversation for the events, fields and orders that a client was measured to need.

use std::collections::HashMap;

use debugspec_handshakes::needs::{Habit, Need};
use debugspec_harness::cdp::{Command, Message};
use serde_json::Value;

use crate::events;

pub struct Habits<'a> {
    watched: Vec<Watched<'a>>,
    /// The method and session of each outstanding command.
    outstanding: HashMap<i64, (String, Option<String>)>,
}

struct Watched<'a> {
    need: &'a Need,
    /// Whether the server has had an occasion to show the habit, and whether it has shown it.
    tested: bool,
    shown: bool,
    /// For an event that belongs before a reply: the sessions on which it has come in time, and on which it is now late.
    in_time: Vec<Option<String>>,
    late: Vec<Option<String>>,
}

impl<'a> Habits<'a> {
    pub fn new(needs: &'a [Need]) -> Self {
        let watch = |need| Watched { need, tested: false, shown: false, in_time: Vec::new(), late: Vec::new() };
        Self { watched: needs.iter().map(watch).collect(), outstanding: HashMap::new() }
    }

    pub fn sent(&mut self, command: &Command) {
        self.outstanding.insert(command.id, (command.method.clone(), command.session.clone()));
        // From here on, an event may be this command's effect and not a late one of an earlier command's.
        if events::has_effects(&command.method) {
            self.watched.iter_mut().for_each(|watched| watched.late.clear());
        }
    }

    pub fn received(&mut self, message: &Message) {
        let (name, session, body, is_reply) = match message {
            Message::Event(event) => (event.method.clone(), event.session.clone(), &event.params, false),
            Message::Reply(reply) => match (self.outstanding.remove(&reply.id), &reply.result) {
                (Some((method, session)), Ok(result)) => (method, session, result, true),
                _ => return,
            },
        };
        let is_outstanding =
            |method: &String| self.outstanding.values().any(|(other, on)| other == method && *on == session);
        for watched in &mut self.watched {
            match &watched.need.habit {
                Habit::Event { event, name: wanted } if *event == name => {
                    watched.shown |= wanted.as_ref().is_none_or(|wanted| body["name"] == **wanted);
                }
                Habit::Field { message, path, .. } if *message == name => {
                    let (has_parent, has_field) = look_for(body, path);
                    watched.tested |= has_parent;
                    watched.shown |= has_field;
                }
                Habit::EventBeforeReply { method, .. } if is_reply && *method == name => {
                    let has_come = watched.in_time.extract_if(.., |other| *other == session).count() > 0;
                    watched.late.extend((!has_come).then(|| session.clone()));
                }
                Habit::EventBeforeReply { event, method } if *event == name => {
                    if is_outstanding(method) && !watched.in_time.contains(&session) {
                        watched.in_time.push(session.clone());
                    }
                    watched.tested |= watched.late.contains(&session) && !is_outstanding(method);
                }
                Habit::ReplyBeforeEvent { event, method } if *event == name => watched.tested |= is_outstanding(method),
                _ => {}
            }
        }
    }

    /// The needs that the server did not meet. An event counts as missing only if the conversation was whole.
    pub fn unmet(&self, is_whole: bool) -> Vec<Need> {
        let is_unmet = |watched: &&Watched| match watched.need.habit {
            Habit::Method { .. } => false,
            // This one is needed only where a response announces it, and then the replay waits for it.
            Habit::Event { ref event, .. } if event == events::EXTRA_INFO => false,
            Habit::Event { .. } => is_whole && !watched.shown,
            _ => watched.tested && !watched.shown,
        };
        self.watched.iter().filter(is_unmet).map(|watched| watched.need.clone()).collect()
    }
}

/// Whether a message has an object that should hold the field at a dotted path, and whether it has the field.
fn look_for(value: &Value, path: &str) -> (bool, bool) {
    match (value, path.split_once('.')) {
        (Value::Array(items), _) => items
            .iter()
            .map(|item| look_for(item, path))
            .fold((false, false), |all, one| (all.0 | one.0, all.1 | one.1)),
        (Value::Object(_), Some((key, rest))) => look_for(&value[key], rest),
        (Value::Object(_), None) => (true, !value[path].is_null()),
        _ => (false, false),
    }
}
