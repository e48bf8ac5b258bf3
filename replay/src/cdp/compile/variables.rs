//! Which variable a recorded id stands for at each point of a recording.

use std::collections::HashMap;

use serde_json::Value;

use crate::cdp::ids;
use crate::cdp::plan::{Session, Source, Variable};

const KEPT_SOURCES: usize = 8;

#[derive(Default)]
pub struct Variables {
    list: Vec<Variable>,
    latest: HashMap<(String, Option<Session>, String), usize>,
}

impl Variables {
    /// The variable that this id stands for now. One that nothing introduced has no source, and is never bound.
    pub fn current(&mut self, kind: &str, session: Session, id: &Value) -> usize {
        self.known(kind, session, id).unwrap_or_else(|| self.introduce(kind, session, id))
    }

    pub fn known(&self, kind: &str, session: Session, id: &Value) -> Option<usize> {
        self.latest.get(&key(kind, session, id)).copied()
    }

    /// Ids recur, as a call frame's does in every pause. From here on, this one means something new.
    pub fn introduce(&mut self, kind: &str, session: Session, id: &Value) -> usize {
        self.latest.insert(key(kind, session, id), self.list.len());
        self.list.push(Variable { kind: kind.into(), sources: Vec::new() });
        self.list.len() - 1
    }

    pub fn add_source(&mut self, variable: usize, source: Source) {
        let sources = &mut self.list[variable].sources;
        if sources.len() < KEPT_SOURCES && !sources.contains(&source) {
            sources.push(source);
        }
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
