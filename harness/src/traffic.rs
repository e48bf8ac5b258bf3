//! The last messages on the wire, kept to show with a failure.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::text;

const KEPT_LINES: usize = 12;
const LINE_BYTES: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Client,
    Server,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// Counted from 1 within a case. HTTP requests are on connection 0.
    pub connection: u32,
    pub from: Side,
    pub text: String,
}

/// A handle on the log that all connections of one case write to.
#[derive(Clone, Debug, Default)]
pub struct Traffic(Arc<Mutex<Log>>);

impl Traffic {
    pub fn next_connection(&self) -> u32 {
        self.with(|log| {
            log.connections += 1;
            log.connections
        })
    }

    pub fn push(&self, connection: u32, from: Side, text: &str) {
        self.with(|log| {
            if log.lines.len() == KEPT_LINES {
                log.lines.pop_front();
            }
            log.lines.push_back(Line { connection, from, text: text::clip(text, LINE_BYTES) });
        });
    }

    pub fn tail(&self) -> Vec<Line> {
        self.with(|log| log.lines.iter().cloned().collect())
    }

    fn with<T>(&self, action: impl FnOnce(&mut Log) -> T) -> T {
        action(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[derive(Debug, Default)]
struct Log {
    connections: u32,
    lines: VecDeque<Line>,
}
