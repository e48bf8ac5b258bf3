//! The numbers by which a client names frames, scopes and objects. They last one stop, and are not used again.

use std::collections::HashMap;

use super::envelope::Answer;
use crate::engine::{Region, Value};

#[derive(Default)]
pub struct Handles {
    last: i32,
    held: HashMap<i32, Handle>,
    /// Asking for the same thing again costs no memory.
    known: HashMap<Key, i32>,
}

#[derive(Clone)]
pub enum Handle {
    Frame(usize),
    Scope {
        frame: usize,
        region: Region,
    },
    /// The part of the global scope that the program has not made.
    BuiltIns {
        frame: usize,
    },
    Object {
        value: Value,
        origin: Origin,
    },
}

/// Where a value was found.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    /// `None` for the global scope.
    pub frame: Option<usize>,
    /// An expression that gives it there.
    pub path: Option<String>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Frame(usize),
    Scope(usize, Region),
    BuiltIns(usize),
    Object(Option<usize>, Origin),
}

impl Handle {
    /// The frame and the region of a scope.
    pub fn region(&self) -> Option<(usize, Region)> {
        match *self {
            Self::Scope { frame, region } => Some((frame, region)),
            Self::BuiltIns { frame } => Some((frame, Region::Global)),
            _ => None,
        }
    }
}

impl Handles {
    pub fn hold(&mut self, handle: Handle) -> i32 {
        let key = match &handle {
            Handle::Frame(frame) => Key::Frame(*frame),
            Handle::Scope { frame, region } => Key::Scope(*frame, *region),
            Handle::BuiltIns { frame } => Key::BuiltIns(*frame),
            Handle::Object { value, origin } => Key::Object(value.address(), origin.clone()),
        };
        *self.known.entry(key).or_insert_with(|| {
            // The protocol has only 31 bits for them.
            self.last = self.last.checked_add(1).unwrap_or(1);
            self.held.insert(self.last, handle);
            self.last
        })
    }

    pub fn get(&self, id: i64) -> Option<Handle> {
        self.held.get(&id.try_into().ok()?).cloned()
    }

    pub fn frame(&self, id: i64) -> Answer<usize> {
        match self.get(id) {
            Some(Handle::Frame(frame)) => Ok(frame),
            _ => Err(format!("There is no frame {id} at this stop").into()),
        }
    }

    pub fn clear(&mut self) {
        *self = Self { last: self.last, ..Self::default() };
    }
}
