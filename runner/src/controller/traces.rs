//! Stack traces, and what scheduled the code in them: a timer, a `then`, or the call of an async function.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Client, Controller};
use crate::engine::{Identity, TraceFrame};

/// As in V8.
const MAX_FRAMES: usize = 200;
const MAX_ASYNC_DEPTH: usize = 32;
/// Nothing says when an async function is over, so the oldest half are dropped when there are this many.
const MAX_ASYNC_CALLS: usize = 4096;

#[derive(Clone, Default)]
pub struct Trace {
    pub frames: Rc<[TraceFrame]>,
    /// The nearest first.
    pub causes: Vec<AsyncTrace>,
}

#[derive(Clone)]
pub struct AsyncTrace {
    pub description: &'static str,
    pub frames: Rc<[TraceFrame]>,
}

#[derive(Default)]
pub struct State {
    /// What led to the running timer.
    pub task: Vec<AsyncTrace>,
    /// What led to each async call and each `then`, newer and older.
    calls: [HashMap<Identity, Vec<AsyncTrace>>; 2],
}

impl Client {
    pub fn async_depth(&self) -> usize {
        self.async_depth.get()
    }
}

impl Controller {
    pub fn set_async_depth(&self, client: &Client, depth: usize) {
        client.async_depth.set(depth.min(MAX_ASYNC_DEPTH));
        self.rearm();
    }

    /// The current stack. With nobody attached, only its top is worth the cost.
    pub fn trace(&self) -> Trace {
        Trace {
            frames: self.engine().trace(if self.has_clients() { MAX_FRAMES } else { 1 }).into(),
            causes: self.causes(),
        }
    }

    /// What scheduled the current stack.
    pub fn causes(&self) -> Vec<AsyncTrace> {
        if self.async_depth() == 0 {
            return Vec::new();
        }
        self.engine().with_frames(usize::MAX, |frames| {
            let state = self.traces.borrow();
            let call = frames.last().filter(|outermost| outermost.is_async()).map(|outermost| outermost.identity());
            let mut keys = call.into_iter().chain(self.engine().job_identity());
            let known = keys.find_map(|key| state.calls.iter().find_map(|calls| calls.get(&key)));
            known.filter(|causes| !causes.is_empty() && state.task.is_empty()).unwrap_or(&state.task).clone()
        })
    }

    /// The causes for work that the current stack, less its `skip` innermost frames, is scheduling.
    pub(super) fn causes_from_here(&self, description: &'static str, skip: usize) -> Vec<AsyncTrace> {
        let depth = self.async_depth();
        if depth == 0 {
            return Vec::new();
        }
        let frames: Rc<[_]> = self.engine().trace(MAX_FRAMES).into_iter().skip(skip).collect();
        if frames.is_empty() {
            return self.causes();
        }
        [AsyncTrace { description, frames }].into_iter().chain(self.causes()).take(depth).collect()
    }

    pub(super) fn note_async_call(&self) {
        let called =
            || self.engine().with_frames(1, |frames| frames.first().filter(|it| it.is_async()).map(|it| it.identity()));
        if let Some(frame) = (self.async_depth() > 0).then(called).flatten() {
            self.remember_causes(frame, self.causes_from_here("await", 1));
        }
    }

    pub(super) fn remember_causes(&self, key: Identity, causes: Vec<AsyncTrace>) {
        let [newer, older] = &mut self.traces.borrow_mut().calls;
        if newer.len() >= MAX_ASYNC_CALLS / 2 {
            *older = std::mem::take(newer);
        }
        newer.insert(key, causes);
    }

    pub(super) fn async_depth(&self) -> usize {
        self.clients.borrow().values().map(|client| client.async_depth()).max().unwrap_or(0)
    }
}
