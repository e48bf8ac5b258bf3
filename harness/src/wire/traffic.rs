//! The last messages on the wire, kept to show with a failure.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::secrets::{Origin, Redactor};
use crate::text::display::clip_start;

pub use super::side::Side;

const SHOWN_LINES: usize = 12;
/// Enough to still hold the command of a reply, where a client has sent a hundred at once.
const KEPT_LINES: usize = 256;
const LINE_BYTES: usize = 400;
/// More is kept than is shown, since what makes a value a secret may come after it.
const KEPT_BYTES: usize = 4096;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrafficLine {
    /// Counted from 1 within a case. HTTP requests are on connection 0.
    pub connection: u32,
    pub from: Side,
    pub text: String,
    /// How many messages passed between this one and the next that is shown.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub left_out_after: usize,
}

/// A handle on the log that all connections of one case write to.
#[derive(Clone, Debug, Default)]
pub struct Traffic(Arc<Mutex<Log>>);

impl TrafficLine {
    /// As much of the message as can be read, since a long one is kept only in part.
    pub(crate) fn keys(&self) -> Map<String, Value> {
        struct Keys<'a>(&'a mut Map<String, Value>);

        impl<'de> Visitor<'de> for Keys<'_> {
            type Value = ();

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
                while let Some(key) = entries.next_key::<String>()? {
                    // The key counts even if its value is cut short.
                    let value = self.0.entry(key).or_insert(Value::Null);
                    *value = entries.next_value()?;
                }
                Ok(())
            }
        }

        // A long frame is logged after its size in brackets.
        let sized = self.text.strip_prefix('[').and_then(|text| text.split_once(" bytes] "));
        let text = sized.map_or(self.text.as_str(), |(_, start)| start);
        let mut keys = Map::new();
        let _ = serde_json::Deserializer::from_str(text).deserialize_map(Keys(&mut keys));
        keys
    }
}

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
                log.forget_oldest();
            }
            let (start, rest) = text.split_at(text.floor_char_boundary(KEPT_BYTES));
            let line = TrafficLine { connection, from, text: start.into(), left_out_after: 0 };
            log.lines.push_back(Kept { line, lost_bytes: rest.len(), shown: None });
        });
    }

    /// The last messages, redacted, after the command that the very last one answers if that came earlier.
    pub fn tail(&self) -> Vec<TrafficLine> {
        self.tail_about(None)
    }

    /// The same, after the last command of this name if that came earlier.
    pub fn tail_about(&self, method: Option<&str>) -> Vec<TrafficLine> {
        self.with(|log| {
            log.learn();
            let start = log.lines.len().saturating_sub(SHOWN_LINES);
            let command = method.and_then(|method| log.last_command(method)).or_else(|| log.command_of_last_line());
            let command = command.filter(|&index| index < start);
            let command = command.map(|index| TrafficLine { left_out_after: start - index - 1, ..log.show(index) });
            command.into_iter().chain((start..log.lines.len()).map(|index| log.show(index))).collect()
        })
    }

    fn with<T>(&self, action: impl FnOnce(&mut Log) -> T) -> T {
        action(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[derive(Debug, Default)]
struct Log {
    connections: u32,
    lines: VecDeque<Kept>,
    /// How many lines came before those that are kept.
    forgotten: usize,
    /// It reads the lines only when some are to be shown, which in most cases is never.
    redactor: Redactor,
    /// The position of the first line that the redactor has not read.
    learned: usize,
}

#[derive(Debug)]
struct Kept {
    line: TrafficLine,
    lost_bytes: usize,
    shown: Option<String>,
}

impl Log {
    fn forget_oldest(&mut self) {
        // Whose tab a session belongs to is said once, and matters ever after.
        if self.learned <= self.forgotten
            && memchr::memmem::find(self.lines[0].line.text.as_bytes(), b"arget").is_some()
        {
            self.redactor.learn_line(self.origin(0), &self.lines[0].line.text);
        }
        self.lines.pop_front();
        self.forgotten += 1;
    }

    fn learn(&mut self) {
        for index in self.learned.saturating_sub(self.forgotten)..self.lines.len() {
            self.redactor.learn_line(self.origin(index), &self.lines[index].line.text);
        }
        self.learned = self.forgotten + self.lines.len();
        if self.redactor.is_stale() {
            self.redactor.settle(false);
            self.redactor.register();
            self.lines.iter_mut().for_each(|kept| kept.shown = None);
        }
    }

    fn show(&mut self, index: usize) -> TrafficLine {
        let origin = self.origin(index);
        let Kept { line, lost_bytes, shown } = &mut self.lines[index];
        let redacted = || clip_start(&self.redactor.line(origin, &line.text), LINE_BYTES, *lost_bytes);
        TrafficLine { text: shown.get_or_insert_with(redacted).clone(), ..*line }
    }

    fn origin(&self, index: usize) -> Origin {
        let TrafficLine { connection, from, .. } = self.lines[index].line;
        Origin { position: self.forgotten + index, connection, from }
    }

    fn last_command(&self, method: &str) -> Option<usize> {
        let is_named = |line: &TrafficLine| {
            ["method", "command"].iter().any(|key| line.keys().get(*key).is_some_and(|it| it == method))
        };
        self.lines
            .iter()
            .rposition(|Kept { line, .. }| line.from == Side::Client && line.text.contains(method) && is_named(line))
    }

    fn command_of_last_line(&self) -> Option<usize> {
        let reply = self.lines.back().map(|kept| &kept.line).filter(|line| line.from == Side::Server)?;
        let keys = reply.keys();
        let mut id_keys = [("id", "id"), ("request_seq", "seq")].into_iter();
        let (id, key) = id_keys.find_map(|(in_reply, in_command)| Some((keys.get(in_reply)?, in_command)))?;
        let spelling = id.to_string();
        self.lines.iter().rposition(|Kept { line, .. }| {
            let may_be = line.from == Side::Client && line.connection == reply.connection;
            may_be && line.text.contains(&spelling) && line.keys().get(key) == Some(id)
        })
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_of_the_last_reply_is_shown_however_early_it_was() {
        for (command, reply) in [(r#"{"id":7}"#, r#"{"id":7}"#), (r#"{"seq":7}"#, r#"{"seq":1,"request_seq":7}"#)] {
            let traffic = Traffic::default();
            traffic.push(1, Side::Client, command);
            traffic.push(2, Side::Client, command);
            (0..SHOWN_LINES + 3).for_each(|_| traffic.push(1, Side::Client, r#"{"id":77,"seq":77}"#));
            assert_eq!(traffic.tail().len(), SHOWN_LINES);
            traffic.push(1, Side::Server, reply);
            let tail = traffic.tail();
            assert_eq!(
                tail[0],
                TrafficLine { connection: 1, from: Side::Client, text: command.into(), left_out_after: 5 }
            );
            assert_eq!(tail.len(), SHOWN_LINES + 1);
        }
    }
}
