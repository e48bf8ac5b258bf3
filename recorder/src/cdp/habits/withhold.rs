//! Takes habits away from a working server, message by message.

use std::collections::HashMap;

use debugspec_handshakes::needs::{Habit, hollow_out};
use debugspec_harness::json;
use debugspec_harness::protocols::cdp::METHOD_NOT_FOUND;
use serde_json::{Map, Value, json};

use super::navigation::Navigations;
use super::pages::Pages;
use crate::cdp::proxy::Tamper;
use crate::stage::Withholding;

/// The state of one connection.
pub struct Withholder {
    without: Withholding,
    /// The method of each command that has no reply yet, by session and id.
    outstanding: HashMap<(Session, String), String>,
    hold: Option<Hold>,
    pages: Pages,
    navigations: Navigations,
    /// Events that wait for a milestone of their navigation.
    delayed: Vec<(Habit, String)>,
}

impl Withholder {
    pub fn new(without: Withholding) -> Self {
        let (outstanding, hold, pages, navigations, delayed) = Default::default();
        Self { without, outstanding, hold, pages, navigations, delayed }
    }

    /// Whether this is one of the habits to withhold, which the caller then has to do.
    fn withholds(&self, habit: &Habit) -> bool {
        self.without.habits.contains(habit).then(|| self.without.note(habit)).is_some()
    }

    /// Whether the event is to be dropped.
    fn drops(&self, method: &str, params: &Value) -> bool {
        let dropped = self.without.habits.iter().filter(|habit| {
            matches!(habit, Habit::Event { event, name }
                if event == method && name.as_ref().is_none_or(|name| params["name"] == **name))
        });
        dropped.inspect(|habit| self.without.note(habit)).count() > 0
    }

    fn spoil_fields(&self, method: &str, body: &mut Value) {
        for habit in self.without.habits.iter().filter(|habit| habit.subject() == method) {
            let is_spoiled = match habit {
                Habit::Field { path, .. } => change(body, path, remove),
                Habit::Id { path, .. } => change(body, path, falsify),
                Habit::Value { path, .. } => {
                    change(body, path, |fields, key| fields.get_mut(key).is_some_and(hollow_out))
                }
                _ => false,
            };
            if is_spoiled {
                self.without.note(habit);
            }
        }
    }

    /// Holds back an event that is to come after a milestone. Otherwise gives the events that were waiting for this one.
    fn delay(&mut self, message: &Value) -> Option<Vec<String>> {
        let is_to_wait = |habit: &&Habit| {
            matches!(habit, Habit::EventBeforeEvent { event, later }
                if message["method"] == **event && self.navigations.is_before(message, later))
        };
        let (waiting, shown) = (self.without.habits.iter().find(is_to_wait), self.navigations.received(message));
        if let Some(habit) = waiting {
            self.delayed.push((habit.clone(), json::to_string(message)));
            return None;
        }
        let due = self.delayed.extract_if(.., |(habit, _)| shown.contains(habit));
        Some(due.inspect(|(habit, _)| self.without.note(habit)).map(|(_, text)| text).collect())
    }

    /// Here only a reply changes its place: events keep their order among themselves.
    fn reorder(&mut self, seen: &Seen, text: String) -> Vec<String> {
        let Some(mut hold) = self.hold.take() else {
            self.hold = self.without.habits.iter().find_map(|habit| self.hold_for(habit, seen, &text));
            return if self.hold.is_some() { Vec::new() } else { vec![text] };
        };
        if hold.until == *seen {
            self.without.note(&hold.habit);
            return [text].into_iter().chain(hold.messages).collect();
        }
        let joins = hold.until.is_reply && !seen.is_reply;
        let passed = if joins {
            hold.messages.push(text);
            Vec::new()
        } else {
            vec![text]
        };
        self.hold = Some(hold);
        passed
    }

    fn hold_for(&self, habit: &Habit, seen: &Seen, text: &str) -> Option<Hold> {
        let is_outstanding = |method| self.outstanding.iter().any(|((on, _), it)| *on == seen.session && it == method);
        let until = match habit {
            Habit::EventBeforeReply { event, method } if *event == seen.method && is_outstanding(method) => method,
            Habit::ReplyBeforeEvent { event, method } if *method == seen.method => event,
            _ => return None,
        };
        let until = Seen { method: until.clone(), session: seen.session.clone(), is_reply: !seen.is_reply };
        Some(Hold { habit: habit.clone(), until, messages: vec![text.into()] })
    }
}

impl Tamper for Withholder {
    fn answer(&mut self, command: &str) -> Option<String> {
        let command = json::parse(command).ok()?;
        let method = command["method"].as_str()?.to_owned();
        self.navigations.sent(&command);
        let is_lacking = self.withholds(&Habit::Method { method: method.clone() })
            || (self.pages.carry(&command) && self.withholds(&Habit::MethodOnPages { method: method.clone() }));
        let (key, body) = if is_lacking {
            ("error", json!({"code": METHOD_NOT_FOUND, "message": format!("'{method}' wasn't found")}))
        } else if self.withholds(&Habit::Wording { method: method.clone() }) {
            ("error", json!({"code": -32000, "message": "Refused"}))
        } else if self.withholds(&Habit::Effect { method: method.clone() }) {
            ("result", self.without.results.get(&method).cloned().unwrap_or(json!({})))
        } else {
            self.outstanding.insert((session_of(&command), command["id"].to_string()), method);
            return None;
        };
        let mut reply = json!({"id": command["id"], key: body});
        if let Some(session) = session_of(&command) {
            reply["sessionId"] = session.into();
        }
        Some(json::to_string(&reply))
    }

    fn pass(&mut self, text: &str) -> Vec<String> {
        let Ok(mut message) = json::parse(text) else { return vec![text.into()] };
        let session = session_of(&message);
        self.pages.hear(&message);
        let (method, is_reply) = match message["method"].as_str() {
            Some(event) => (Some(event.to_owned()), false),
            None => (self.outstanding.remove(&(session.clone(), message["id"].to_string())), true),
        };
        let Some(method) = method else { return vec![text.into()] };
        let is_dropped = if is_reply {
            self.withholds(&Habit::Reply { method: method.clone() })
                || (self.pages.carry(&message) && self.withholds(&Habit::ReplyOnPages { method: method.clone() }))
        } else {
            self.drops(&method, &message["params"])
        };
        if is_dropped {
            return Vec::new();
        }
        if let Some(body) = message.get_mut(if is_reply { "result" } else { "params" }) {
            self.spoil_fields(&method, body);
        }
        if is_reply && session.is_some() && self.withholds(&Habit::SessionInReply) {
            change(&mut message, "sessionId", remove);
        }
        if is_reply && self.withholds(&Habit::SingleReply) {
            return vec![json::to_string(&message); 2];
        }
        let Some(overtaken) = self.delay(&message) else { return Vec::new() };
        [self.reorder(&Seen { method, session, is_reply }, json::to_string(&message)), overtaken].concat()
    }

    fn is_holding(&self) -> bool {
        self.hold.is_some() || !self.delayed.is_empty()
    }

    fn release(&mut self) -> Vec<String> {
        let held = self.hold.take().into_iter().flat_map(|hold| hold.messages);
        held.chain(self.delayed.drain(..).map(|(_, text)| text)).collect()
    }
}

type Session = Option<String>;

#[derive(PartialEq)]
struct Seen {
    method: String,
    session: Session,
    is_reply: bool,
}

struct Hold {
    habit: Habit,
    until: Seen,
    messages: Vec<String>,
}

fn session_of(message: &Value) -> Session {
    message["sessionId"].as_str().map(Into::into)
}

/// Changes the field at `path` in `value`, or in every item where there is an array on the way. Says whether there was one.
fn change(value: &mut Value, path: &str, how: fn(&mut Map<String, Value>, &str) -> bool) -> bool {
    match (value, path.split_once('.')) {
        (Value::Array(items), _) => {
            items.iter_mut().filter_map(|item| change(item, path, how).then_some(())).count() > 0
        }
        (Value::Object(fields), None) => how(fields, path),
        (Value::Object(fields), Some((key, rest))) => fields.get_mut(key).is_some_and(|inner| change(inner, rest, how)),
        _ => false,
    }
}

fn remove(fields: &mut Map<String, Value>, key: &str) -> bool {
    fields.shift_remove(key).is_some()
}

fn falsify(fields: &mut Map<String, Value>, key: &str) -> bool {
    match fields.get_mut(key) {
        Some(Value::String(id)) if !id.is_empty() => id.push('0'),
        Some(Value::Number(id)) => *id = (id.as_u64().unwrap_or_default() + 1_000_000).into(),
        _ => return false,
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMMAND: &str = r#"{"id":1,"method":"A.go","sessionId":"s"}"#;
    const REPLY: &str = r#"{"id":1,"result":{},"sessionId":"s"}"#;
    const EVENT: &str = r#"{"method":"A.went","params":{},"sessionId":"s"}"#;
    const OTHER: &str = r#"{"method":"A.other","params":{},"sessionId":"s"}"#;

    /// What the client gets after sending `COMMAND`, and whether the habit counts as withheld.
    fn without(habit: Habit, from_server: &[&str]) -> (Vec<String>, bool) {
        let results = [("A.go".into(), json!({"success": true}))];
        let withheld = Withholding::new(vec![habit], std::sync::Arc::new(results.into()));
        let mut withholder = Withholder::new(withheld.clone());
        let mut got = Vec::from_iter(withholder.answer(COMMAND));
        got.extend(from_server.iter().flat_map(|message| withholder.pass(message)));
        got.extend(withholder.release());
        (got, !withheld.withheld().is_empty())
    }

    #[test]
    fn a_method_is_refused_on_its_session() {
        let refusal = r#"{"id":1,"error":{"code":-32601,"message":"'A.go' wasn't found"},"sessionId":"s"}"#;
        assert_eq!(without(Habit::Method { method: "A.go".into() }, &[]), (vec![refusal.into()], true));
    }

    #[test]
    fn a_reply_is_repeated_or_loses_its_session() {
        assert_eq!(without(Habit::SingleReply, &[EVENT, REPLY]).0, [EVENT, REPLY, REPLY]);
        assert_eq!(without(Habit::SessionInReply, &[EVENT, REPLY]).0, [EVENT, r#"{"id":1,"result":{}}"#]);
    }

    #[test]
    fn an_event_is_dropped_by_its_name() {
        let named = |name| format!(r#"{{"method":"A.went","params":{{"name":"{name}"}}}}"#);
        let habit = Habit::Event { event: "A.went".into(), name: Some("load".into()) };
        assert_eq!(without(habit, &[&named("init"), &named("load")]), (vec![named("init")], true));
    }

    #[test]
    fn a_field_goes_from_every_item() {
        let habit =
            Habit::Field { message: "A.go".into(), path: "a.b".into(), declared: String::new(), optional: true };
        let (got, _) = without(habit, &[r#"{"id":1,"result":{"a":[{"b":1,"c":2},{"b":3}]},"sessionId":"s"}"#]);
        assert_eq!(got, [r#"{"id":1,"result":{"a":[{"c":2},{}]},"sessionId":"s"}"#]);
    }

    #[test]
    fn a_reply_is_dropped_an_error_is_reworded_and_an_id_is_falsified() {
        assert_eq!(without(Habit::Reply { method: "A.go".into() }, &[EVENT, REPLY]), (vec![EVENT.into()], true));
        assert!(without(Habit::Wording { method: "A.go".into() }, &[]).0[0].contains("-32000"));
        let habit = Habit::Id { message: "A.go".into(), path: "node".into() };
        let (got, _) = without(habit, &[r#"{"id":1,"result":{"node":7},"sessionId":"s"}"#]);
        assert_eq!(got, [r#"{"id":1,"result":{"node":1000007},"sessionId":"s"}"#]);
    }

    #[test]
    fn a_value_is_emptied_and_an_effect_is_left_out() {
        let habit = Habit::Value { message: "A.go".into(), path: "a.b".into() };
        let (got, _) = without(habit, &[r#"{"id":1,"result":{"a":[{"b":[1]},{"b":"x"}]},"sessionId":"s"}"#]);
        assert_eq!(got, [r#"{"id":1,"result":{"a":[{"b":[]},{"b":""}]},"sessionId":"s"}"#]);
        let usual = r#"{"id":1,"result":{"success":true},"sessionId":"s"}"#;
        assert_eq!(without(Habit::Effect { method: "A.go".into() }, &[]), (vec![usual.into()], true));
    }

    #[test]
    fn a_method_is_refused_on_pages_alone() {
        let attach = r#"{"method":"Target.attachedToTarget","params":{"sessionId":"s","targetInfo":{"type":"page"}}}"#;
        let mut withholder =
            Withholder::new(Withholding::new(vec![Habit::MethodOnPages { method: "A.go".into() }], Default::default()));
        assert_eq!(withholder.answer(COMMAND), None);
        withholder.pass(attach);
        assert!(withholder.answer(COMMAND).unwrap().contains("-32601"));
    }

    #[test]
    fn an_event_of_a_navigation_waits_for_the_load() {
        let load = r#"{"method":"Page.lifecycleEvent","params":{"name":"load"},"sessionId":"s"}"#;
        let habit = Habit::EventBeforeEvent { event: "A.went".into(), later: "load".into() };
        let withheld = Withholding::new(vec![habit.clone()], Default::default());
        let mut withholder = Withholder::new(withheld.clone());
        assert_eq!(withholder.pass(EVENT), [EVENT]);
        withholder.answer(r#"{"id":1,"method":"Page.navigate","sessionId":"s"}"#);
        let got: Vec<_> = [EVENT, OTHER, load, EVENT].iter().flat_map(|message| withholder.pass(message)).collect();
        assert_eq!(got, [OTHER, load, EVENT, EVENT]);
        assert_eq!(withheld.withheld(), [habit]);
    }

    #[test]
    fn a_reply_moves_and_events_keep_their_order() {
        let (event, method) = (String::from("A.went"), String::from("A.go"));
        let early = Habit::EventBeforeReply { event: event.clone(), method: method.clone() };
        assert_eq!(without(early, &[EVENT, OTHER, REPLY]).0, [REPLY, EVENT, OTHER]);
        let late = Habit::ReplyBeforeEvent { event, method };
        assert_eq!(without(late.clone(), &[REPLY, OTHER, EVENT]).0, [OTHER, EVENT, REPLY]);
        assert_eq!(without(late, &[REPLY]), (vec![REPLY.into()], false));
    }
}
