//! Pairing the commands of one connection with their replies, and working out from that what a logger cut off.
//!
//! Puppeteer writes `id` and `sessionId` last, so a long command loses both. It gets a guess at once, and a correction
//! when a reply comes that answers nothing else.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use debugspec_handshakes::Part;
use debugspec_harness::wire::traffic::Side;
use serde_json::{Value, json};

use super::logged::{Cut, Logged};
use super::stand_ins::StandIns;
use super::summary::{Note, Notes};
use crate::protocols;

/// Each reply that answers nothing is tried on this many cut commands.
const MAX_DOUBTS: usize = 256;

/// A value that an earlier entry gets after all.
pub enum Correction {
    Envelope { id: Value, session: Option<String> },
    Context(Value),
}

/// Where the findings go. A correction is for the entry at a position.
pub struct Findings<'a> {
    pub notes: &'a mut Notes,
    pub corrections: &'a mut Vec<(usize, Correction)>,
}

#[derive(Default)]
pub struct Ledger {
    pub last_id: Option<i64>,
    /// The line of each command that waits for its reply.
    outstanding: BTreeMap<Key, usize>,
    last_command: Option<Key>,
    doubts: VecDeque<Doubt>,
    sessions: BTreeSet<String>,
    last_session: Option<String>,
    /// The execution context that each session named last.
    contexts: HashMap<Option<String>, Value>,
    /// The objects that came of cut scripts, with the position and line of each script.
    homeless: HashMap<String, (usize, usize)>,
    stand_ins: StandIns,
}

/// Whether the client sent it, its id as JSON, and its session.
type Key = (bool, String, Option<String>);

/// A command whose end was cut off.
struct Doubt {
    position: usize,
    line: usize,
    id: Value,
    is_id_known: bool,
    session: Option<String>,
    session_start: String,
    lacks_context: bool,
}

impl Ledger {
    pub fn has_session(&self, session: &str) -> bool {
        self.sessions.contains(session)
    }

    pub fn awaits(&self, id: &Value, session: Option<&str>) -> bool {
        self.outstanding.contains_key(&(true, id.to_string(), session.map(Into::into)))
    }

    pub fn session_that_starts(&self, start: &str) -> Option<String> {
        let known = self.last_session.iter().chain(self.sessions.range(start.to_owned()..).take(1));
        known.clone().find(|session| session.starts_with(start)).cloned()
    }

    /// That of the command with this id, for a client that counts the ids of all its sessions together.
    pub fn session_that_awaits(&self, id: &Value) -> Option<String> {
        let id = id.to_string();
        let ((_, found, session), _) = self.outstanding.range((true, id.clone(), None)..).next()?;
        session.clone().filter(|_| *found == id)
    }

    /// Enters a message that will be the entry at `position`, and fills in what it lost.
    pub fn enter(&mut self, logged: &mut Logged, position: usize, findings: &mut Findings) {
        let Logged { origin, message, cut } = logged;
        let (line, is_client) = (origin.line, origin.from == Side::Client);
        let cut = cut.as_ref().filter(|cut| cut.lost_end && protocols::logs(origin.protocol).can_infer_envelope());
        match (Part::of(message, is_client), cut) {
            (Part::Command { .. }, Some(cut)) => self.cut_command(message, cut, position, line, findings),
            (Part::Command { id, .. }, None) => {
                self.last_id = id.as_i64().filter(|id| *id >= 0).or(self.last_id);
                let key = (is_client, id.to_string(), session_of(message));
                if let Some(earlier) = self.outstanding.insert(key.clone(), line) {
                    findings.notes.add(Note::Unanswered, earlier);
                }
                self.last_command = Some(key);
                self.learn_context(message, findings);
            }
            (Part::Reply { id, .. }, _) => {
                let key = (!is_client, id.to_string(), session_of(message));
                let asked_at = match cut {
                    None => self.outstanding.remove(&key),
                    Some(_) => self.cut_reply(message, line, findings),
                };
                match asked_at.or_else(|| self.settle_doubt(message, cut.is_some(), line, findings)) {
                    Some(asked_at) => self.stand_ins.reply(message, asked_at),
                    None => findings.notes.add(Note::Unasked, line),
                }
            }
            (Part::Event { .. }, Some(cut)) if session_of(message).is_none() => {
                if let Some(session) = self.guess_session(message, cut) {
                    message["sessionId"] = session.into();
                    findings.notes.add(Note::Guessed, line);
                }
            }
            _ => {}
        }
        if is_client && self.stand_ins.command(message, line) {
            findings.notes.add(Note::Dependent, line);
        }
        self.learn_sessions(message);
    }

    pub fn finish(self, notes: &mut Notes) {
        self.outstanding.into_values().for_each(|line| notes.add(Note::Unanswered, line));
        self.doubts.into_iter().for_each(|doubt| doubt.give_up(notes));
    }

    fn learn_sessions(&mut self, message: &Value) {
        let given = [&message["sessionId"], &message["params"]["sessionId"], &message["result"]["sessionId"]];
        for session in given.into_iter().filter_map(Value::as_str) {
            if message["method"] == "Target.detachedFromTarget" && message["params"]["sessionId"] == session {
                self.sessions.remove(session);
                self.contexts.remove(&Some(session.into()));
            } else if !self.has_session(session) {
                self.sessions.insert(session.into());
            }
        }
        self.last_session = session_of(message).or(self.last_session.take());
    }

    fn cut_command(&mut self, message: &mut Value, cut: &Cut, position: usize, line: usize, findings: &mut Findings) {
        let is_id_known = !message["id"].is_null();
        if !is_id_known {
            message["id"] = self.last_id.unwrap_or(0).saturating_add(1).into();
        }
        self.last_id = message["id"].as_i64().or(self.last_id);
        let session = session_of(message).or_else(|| self.guess_session(message, cut));
        if let Some(session) = &session {
            message["sessionId"] = json!(session);
        }
        let is_call = message["method"] == "Runtime.callFunctionOn";
        let has_context = ["contextId", "executionContextId", "uniqueContextId", "objectId"]
            .iter()
            .any(|key| message["params"].get(key).is_some());
        // A call cannot do without one. An evaluation can, unless its result is later used in another.
        if let Some(context) = self.contexts.get(&session).filter(|_| is_call && !has_context) {
            findings.corrections.push((position, Correction::Context(context.clone())));
            findings.notes.add(Note::Context, line);
        }
        let lacks_context = message["method"] == "Runtime.evaluate" && !has_context;
        let (id, session_start) = (message["id"].clone(), cut.session_start.clone());
        self.doubts.push_back(Doubt { position, line, id, is_id_known, session, session_start, lacks_context });
        if self.doubts.len() > MAX_DOUBTS {
            self.doubts.pop_front().into_iter().for_each(|doubt| doubt.give_up(findings.notes));
        }
    }

    /// Gives a reply the envelope of its command, if that one is whole, and returns the command's line.
    fn cut_reply(&mut self, message: &mut Value, line: usize, findings: &mut Findings) -> Option<usize> {
        let id = message.get("id").map(Value::to_string);
        let key = match &id {
            Some(id) => {
                let with_id = self.outstanding.range((true, id.clone(), None)..).take_while(|(key, _)| key.1 == *id);
                let session = session_of(message);
                let fits = with_id.filter(|(key, _)| session.is_none() || key.2 == session);
                fits.min_by_key(|(_, line)| **line).map(|(key, _)| key.clone())
            }
            None => self.last_command.clone(),
        };
        let ((_, asked, session), asked_at) = self.outstanding.remove_entry(&key?)?;
        if id.is_none() || session != session_of(message) {
            set_envelope(message, serde_json::from_str(&asked).unwrap_or_default(), session);
            findings.notes.add(if id.is_some() { Note::Inferred } else { Note::Guessed }, line);
        }
        Some(asked_at)
    }

    /// Takes a reply that answers no whole command for that of a cut one, and returns that one's line.
    fn settle_doubt(&mut self, reply: &mut Value, is_cut: bool, line: usize, findings: &mut Findings) -> Option<usize> {
        let session = session_of(reply);
        let is_unsure = is_cut && session.is_none();
        let may_be = |doubt: &Doubt| is_unsure || session.as_deref().unwrap_or("").starts_with(&doubt.session_start);
        let index = self.doubts.iter().position(|doubt| doubt.id == reply["id"] && may_be(doubt));
        let index = index.or_else(|| self.doubts.iter().position(|doubt| !doubt.is_id_known && may_be(doubt)));
        let doubt = self.doubts.remove(index?)?;
        if let Some(object) = reply["result"]["result"]["objectId"].as_str().filter(|_| doubt.lacks_context) {
            self.homeless.insert(object.into(), (doubt.position, doubt.line));
        }
        let id = reply.get("id").cloned().unwrap_or(doubt.id);
        let session = if is_unsure { doubt.session } else { session };
        if is_unsure {
            set_envelope(reply, id.clone(), session.clone());
            findings.notes.add(Note::Guessed, line);
        }
        findings.notes.add(if is_unsure { Note::Guessed } else { Note::Inferred }, doubt.line);
        findings.corrections.push((doubt.position, Correction::Envelope { id, session }));
        Some(doubt.line)
    }

    fn guess_session(&self, message: &Value, Cut { session_start, .. }: &Cut) -> Option<String> {
        let domain = message["method"].as_str()?.split('.').next()?;
        match session_start.as_str() {
            "" if matches!(domain, "Target" | "Browser") => None,
            "" => self.last_session.clone(),
            start => self.session_that_starts(start),
        }
    }

    fn learn_context(&mut self, command: &Value, findings: &mut Findings) {
        let params = &command["params"];
        let Some(context) = params.get("executionContextId").or(params.get("contextId")) else { return };
        self.contexts.insert(session_of(command), context.clone());
        for argument in params["arguments"].as_array().into_iter().flatten() {
            if let Some((position, line)) = argument["objectId"].as_str().and_then(|id| self.homeless.remove(id)) {
                findings.corrections.push((position, Correction::Context(context.clone())));
                findings.notes.add(Note::Context, line);
            }
        }
    }
}

impl Doubt {
    fn give_up(self, notes: &mut Notes) {
        notes.add(Note::Guessed, self.line);
        notes.add(Note::Unanswered, self.line);
    }
}

impl Correction {
    pub fn apply(self, command: &mut Value) {
        match self {
            Self::Envelope { id, session } => set_envelope(command, id, session),
            Self::Context(context) => {
                let key = if command["method"] == "Runtime.evaluate" { "contextId" } else { "executionContextId" };
                if let Some(params) = command["params"].as_object_mut() {
                    params.insert(key.into(), context);
                }
            }
        }
    }
}

fn set_envelope(message: &mut Value, id: Value, session: Option<String>) {
    let Some(fields) = message.as_object_mut() else { return };
    fields.insert("id".into(), id);
    match session {
        Some(session) => fields.insert("sessionId".into(), session.into()),
        None => fields.shift_remove("sessionId"),
    };
}

fn session_of(message: &Value) -> Option<String> {
    message["sessionId"].as_str().map(Into::into)
}
