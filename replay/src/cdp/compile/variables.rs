//! Which variable a recorded id stands for at each point of a recording.

use std::collections::HashMap;

use serde_json::Value;

use crate::cdp::ids;
use crate::cdp::plan::{Listed, Session, Source, Variable};

const KEPT_SOURCES: usize = 8;

#[derive(Default)]
pub struct Variables {
    list: Vec<Variable>,
    latest: HashMap<(String, Option<Session>, String), usize>,
    /// The first variable of each session's present document.
    document_starts: HashMap<Session, usize>,
}

impl Variables {
    /// The variable that this id stands for now. One that nothing introduced has no source, and is never bound.
    pub fn current(&mut self, kind: &str, session: Session, id: &Value) -> usize {
        self.known(kind, session, id).unwrap_or_else(|| self.introduce(kind, session, id))
    }

    /// The same for an id in a reply. The nodes of each document are counted anew.
    pub fn given(&mut self, kind: &str, session: Session, id: &Value) -> usize {
        let start = self.document_starts.get(&session).filter(|_| ids::is_node(kind)).copied().unwrap_or_default();
        self.known(kind, session, id)
            .filter(|known| *known >= start)
            .unwrap_or_else(|| self.introduce(kind, session, id))
    }

    /// The same for an id in a command, which may have it from another session. An opaque one may be the client's own.
    pub fn used(&mut self, kind: &str, session: Session, id: &Value) -> Option<usize> {
        let elsewhere = || self.latest.get(&(kind.into(), None, id.to_string())).copied();
        let known = self.known(kind, session, id).or_else(elsewhere);
        let variable = known.or_else(|| (kind != ids::OPAQUE).then(|| self.introduce(kind, session, id)))?;
        self.list[variable].is_used = true;
        Some(variable)
    }

    pub fn begin_document(&mut self, session: Session) {
        self.document_starts.insert(session, self.list.len());
    }

    pub fn mark(&mut self, variable: usize, target: Listed) {
        self.list[variable].target = Some(target);
    }

    pub fn known(&self, kind: &str, session: Session, id: &Value) -> Option<usize> {
        self.latest.get(&key(kind, session, id)).copied()
    }

    /// Ids recur, as a call frame's does in every pause. From here on, this one means something new.
    pub fn introduce(&mut self, kind: &str, session: Session, id: &Value) -> usize {
        self.latest.insert(key(kind, session, id), self.list.len());
        if ids::is_of_the_target(kind) {
            self.latest.insert((kind.into(), None, id.to_string()), self.list.len());
        }
        self.list.push(Variable { kind: kind.into(), target: None, is_used: false, sources: Vec::new() });
        self.list.len() - 1
    }

    pub fn add_source(&mut self, variable: usize, source: Source) {
        let sources = &mut self.list[variable].sources;
        if sources.len() < KEPT_SOURCES && !sources.contains(&source) {
            sources.push(source);
        }
    }

    pub fn kind(&self, variable: usize) -> &str {
        &self.list[variable].kind
    }

    pub fn has_source(&self, variable: usize) -> bool {
        !self.list[variable].sources.is_empty()
    }

    pub fn into_list(self) -> Vec<Variable> {
        self.list
    }
}

fn key(kind: &str, session: Session, id: &Value) -> (String, Option<Session>, String) {
    (kind.into(), (!ids::is_global(kind)).then_some(session), id.to_string())
}
