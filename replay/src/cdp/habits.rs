//! Watching a live conversation for the events, fields, ids and orders that a client was measured to need.

use std::collections::{HashMap, HashSet};

use debugspec_handshakes::needs::{Habit, Need, Needs, is_hollow, milestone};
use debugspec_handshakes::{Entry, Transcript};
use debugspec_harness::protocols::cdp::{Command, Message, methods};
use serde_json::Value;

use crate::cdp::events::{EXTRA_INFO, REQUEST_SENT, RESPONSE};
use crate::verdicts::needs::is_needed;

/// For each place. The ids that matter are those of the first few pages and documents.
const KEPT_IDS: usize = 1000;

pub struct Habits<'a> {
    watched: Vec<Watched<'a>>,
    /// The method of each outstanding command, by id and session.
    outstanding: HashMap<(i64, Option<String>), String>,
    /// Whether a request has been announced as that of a navigation, which is by giving it its loader's id.
    has_requested_document: bool,
    /// The events and the milestones that have come since the latest `Page.navigate`.
    navigation: Option<HashSet<String>>,
    /// The session of that command.
    page: Option<String>,
}

struct Watched<'a> {
    need: &'a Need,
    /// Whether the server has had an occasion to show the habit, and whether it has shown it.
    tested: bool,
    shown: bool,
    /// For an event that belongs before a reply: the sessions on which it has come in time, each with the target that it
    /// was about, and those on which it is now late.
    in_time: Vec<(Option<String>, Value)>,
    late: Vec<Option<String>>,
    /// For an id: the values that it had in the recording, and those that it has had here.
    recorded: Vec<String>,
    live: Vec<String>,
    /// For a field: whether it always was a list with something in it, in which case an empty one is as good as none.
    had_items: Option<bool>,
}

impl<'a> Habits<'a> {
    pub fn new(needs: &'a [Need], recording: &[Entry]) -> Self {
        let watch = |need| {
            let (tested, shown, in_time, late, recorded, live, had_items) = Default::default();
            Watched { need, tested, shown, in_time, late, recorded, live, had_items }
        };
        let mut watched: Vec<_> = needs.iter().map(watch).collect();
        let transcript = Transcript::new(recording);
        let results = transcript.commands.iter().map(|command| (command.name, command.result()));
        let messages: Vec<_> = results.chain(transcript.events.iter().map(|event| (event.name, event.body))).collect();
        // A need may have been measured in another conversation of the client.
        watched.retain(|watched| messages.iter().any(|(name, body)| may_show(&watched.need.habit, name, body)));
        for (name, body) in messages {
            for watched in watched.iter_mut().filter(|watched| name == watched.need.habit.subject()) {
                collect_id(&watched.need.habit, body, &mut watched.recorded);
                if let Habit::Field { path, .. } = &watched.need.habit
                    && look_for(body, path, is_there).1
                {
                    *watched.had_items.get_or_insert(true) &= look_for(body, path, has_items).1;
                }
            }
        }
        Self { watched, outstanding: HashMap::new(), has_requested_document: false, navigation: None, page: None }
    }

    pub fn sent(&mut self, command: &Command) {
        self.outstanding.insert((command.id, command.session.clone()), command.method.clone());
        if command.method == "Page.navigate" {
            (self.navigation, self.page) = (Some(HashSet::new()), command.session.clone());
        }
        // From here on, an event may be this command's effect and not a late one of an earlier command's.
        if methods::has_effects(&command.method) {
            self.watched.iter_mut().for_each(|watched| watched.late.clear());
        }
    }

    pub fn received(&mut self, message: &Message) {
        let (name, session, body, is_reply) = match message {
            Message::Event(event) => (event.method.clone(), event.session.clone(), &event.params, false),
            Message::Reply(reply) => match (self.outstanding.remove(&(reply.id, reply.session.clone())), &reply.result)
            {
                (Some(method), Ok(result)) => (method, reply.session.clone(), result, true),
                _ => return,
            },
        };
        let is_on_the_page = self.navigation.is_none() || session == self.page;
        self.has_requested_document |= name == REQUEST_SENT && is_on_the_page && body["requestId"] == body["loaderId"];
        let is_outstanding =
            |method: &String| self.outstanding.iter().any(|((_, on), other)| other == method && *on == session);
        let (reached, navigation) = (milestone(&name, body), self.navigation.as_ref());
        let has_come = |name: &String| navigation.is_some_and(|passed| passed.contains(name));
        for watched in &mut self.watched {
            match &watched.need.habit {
                Habit::Event { event, name: wanted } if *event == name => {
                    watched.shown |= wanted.as_ref().is_none_or(|wanted| body["name"] == **wanted);
                }
                Habit::Field { message, path, .. } if *message == name => {
                    let (has_parent, has_field) =
                        look_for(body, path, if watched.had_items == Some(true) { has_items } else { is_there });
                    watched.tested |= has_parent;
                    watched.shown |= has_field;
                }
                Habit::Value { message, path } if *message == name => {
                    watched.tested |= look_for(body, path, is_hollow).1;
                    watched.shown |= look_for(body, path, |value| !value.is_null() && !is_hollow(value)).1;
                }
                habit @ Habit::Id { message, .. } if *message == name => collect_id(habit, body, &mut watched.live),
                Habit::EventBeforeReply { method, .. } if is_reply && *method == name => {
                    let came: Vec<_> = watched.in_time.extract_if(.., |(on, _)| *on == session).collect();
                    let was_in_time = came.iter().any(|(_, target)| body.get("targetId").is_none_or(|id| id == target));
                    watched.late.extend((!was_in_time).then(|| session.clone()));
                }
                Habit::EventBeforeReply { event, method } if *event == name => {
                    if is_outstanding(method) && watched.in_time.len() < KEPT_IDS {
                        watched.in_time.push((session.clone(), body["targetInfo"]["targetId"].clone()));
                    }
                    watched.tested |= watched.late.contains(&session) && !is_outstanding(method);
                }
                Habit::ReplyBeforeEvent { event, method } if *event == name => watched.tested |= is_outstanding(method),
                // A milestone that comes again may have been the previous document's the first time.
                Habit::EventBeforeEvent { event, later } => {
                    watched.tested |= *event == name && has_come(later);
                    watched.shown |= reached == Some(later.as_str()) && has_come(event);
                }
                _ => {}
            }
        }
        if let Some(passed) = self.navigation.as_mut().filter(|passed| passed.len() < KEPT_IDS) {
            passed.extend(reached.map(Into::into).into_iter().chain([name.clone()]));
        }
    }

    /// The needs that the server did not meet. An event counts as missing only if the conversation was whole.
    pub fn unmet(&self, is_whole: bool) -> Vec<Need> {
        let is_unmet = |watched: &&Watched| match watched.need.habit {
            Habit::Method { .. } => false,
            // Whether there should be any targets is a matter of the first page.
            Habit::Value { ref message, ref path } if message == "Target.getTargets" && path == "targetInfos" => false,
            Habit::Id { .. } => self.stands_alone(watched),
            // This one is needed only where a response announces it, and then the replay waits for it.
            Habit::Event { ref event, .. } if event == EXTRA_INFO => false,
            Habit::Event { .. } => is_whole && !watched.shown,
            _ => watched.tested && !watched.shown,
        };
        self.watched.iter().filter(is_unmet).map(|watched| watched.need.clone()).collect()
    }

    /// A client that does without hearing of a request awaits a response only if it has heard of the request.
    pub fn unawaited(&self, needs: Option<&Needs>) -> Vec<String> {
        let request = Habit::Event { event: REQUEST_SENT.into(), name: None };
        let is_unawaited = !self.has_requested_document && is_needed(needs, &request) == Some(false);
        if is_unawaited { vec![RESPONSE.into(), EXTRA_INFO.into()] } else { Vec::new() }
    }

    /// Whether an id agrees with none of the other needed ids that it agreed with in the recording.
    fn stands_alone(&self, id: &Watched) -> bool {
        // Later ones may agree for other reasons: a worker has the id of the request for its script.
        let has_first_of =
            |one: &Watched, other: &Watched| other.recorded.first().is_some_and(|first| one.recorded.contains(first));
        let is_partner = |other: &&Watched| {
            other.need != id.need && !other.live.is_empty() && (has_first_of(id, other) || has_first_of(other, id))
        };
        let mut partners = self.watched.iter().filter(is_partner).peekable();
        let agrees = |other: &Watched| other.live.iter().any(|value| id.live.contains(value));
        !id.live.is_empty() && partners.peek().is_some() && !partners.any(agrees)
    }
}

/// Whether a need that was measured in one conversation says anything of another: orders do, and the fields of what is
/// not the result of a script.
pub fn holds_anywhere(habit: &Habit) -> bool {
    match habit {
        Habit::Field { message, .. } | Habit::Value { message, .. } => {
            !methods::runs_script(message) && message != "DOM.resolveNode"
        }
        Habit::EventBeforeEvent { .. } | Habit::EventBeforeReply { .. } | Habit::ReplyBeforeEvent { .. } => true,
        _ => false,
    }
}

/// Whether a recorded result or event has what a habit is about.
fn may_show(habit: &Habit, name: &str, body: &Value) -> bool {
    habit.subject() == name
        && match habit {
            Habit::Event { name: Some(wanted), .. } => body["name"] == **wanted,
            Habit::Field { path, .. } => look_for(body, path, is_there).1,
            Habit::Value { path, .. } => look_for(body, path, |value| !value.is_null() && !is_hollow(value)).1,
            _ => true,
        }
}

/// Numbers are left out: small ones agree by chance, and a client hands them back, so a wrong one is refused.
fn collect_id(habit: &Habit, body: &Value, ids: &mut Vec<String>) {
    if let (Habit::Id { path, .. }, ..KEPT_IDS) = (habit, ids.len()) {
        let id = path.split('.').fold(body, |value, key| &value[key]).as_str().map(String::from);
        ids.extend(id.filter(|id| !ids.contains(id)));
    }
}

/// Whether a message has an object that should hold the field at a dotted path, and whether the field `counts`.
fn look_for(value: &Value, path: &str, counts: fn(&Value) -> bool) -> (bool, bool) {
    match (value, path.split_once('.')) {
        (Value::Array(items), _) => items
            .iter()
            .map(|item| look_for(item, path, counts))
            .fold((false, false), |all, one| (all.0 | one.0, all.1 | one.1)),
        (Value::Object(_), Some((key, rest))) => look_for(&value[key], rest, counts),
        (Value::Object(_), None) => (true, counts(&value[path])),
        _ => (false, false),
    }
}

fn is_there(field: &Value) -> bool {
    !field.is_null()
}

fn has_items(field: &Value) -> bool {
    field.as_array().is_some_and(|items| !items.is_empty())
}
