//! What a driver says on its standard output. docs/writing-a-client.md publishes this protocol.

use std::collections::VecDeque;

use bytes::BytesMut;
use debugspec_handshakes::client::{NAME_RULE, is_name};
use debugspec_harness::{json, secrets, text};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt};

/// A longer line is cut into several.
const MAX_LINE_BYTES: usize = 1 << 20;
const KEPT_LINES: usize = 5;

#[derive(Debug, PartialEq)]
pub enum Report {
    Step(String),
    Done,
    Failed(String),
    /// The client cannot do the scenario with such a server, and that is no fault in either.
    Unsupported(String),
    /// It has the key of a report, and cannot be one. This says why.
    Malformed(String),
}

pub struct Reports<R> {
    source: R,
    unread: BytesMut,
    pub is_at_end: bool,
    /// The last lines that were no reports.
    others: VecDeque<String>,
}

impl<R: AsyncRead + Unpin> Reports<R> {
    pub fn new(source: R) -> Self {
        Self { source, unread: BytesMut::new(), is_at_end: false, others: VecDeque::new() }
    }

    /// Takes one line, or reads once. Cancelling this loses nothing.
    pub async fn advance(&mut self) -> Option<Report> {
        let length = match memchr::memchr(b'\n', &self.unread) {
            Some(end) => end + 1,
            None if self.unread.len() > MAX_LINE_BYTES => self.unread.len(),
            None => {
                self.unread.reserve(64 << 10);
                self.is_at_end = !matches!(self.source.read_buf(&mut self.unread).await, Ok(1..));
                if self.is_at_end { self.unread.len() } else { return None }
            }
        };
        let line = self.unread.split_to(length);
        let line = String::from_utf8_lossy(&line);
        let line = line.trim_start_matches('\u{feff}').trim();
        let report = read(line);
        if report.is_none() && !line.is_empty() {
            self.others.push_back(line[..line.floor_char_boundary(1000)].into());
            self.others.drain(..self.others.len().saturating_sub(KEPT_LINES));
        }
        report
    }

    pub fn others(&self) -> Vec<String> {
        self.others.iter().map(|line| text::clip(&secrets::redact(line), 200)).collect()
    }
}

/// A client may print what it likes, so only an object with one of the four keys and no other is a report.
fn read(line: &str) -> Option<Report> {
    let object = Some(line).filter(|line| line.starts_with('{')).and_then(|line| json::parse(line).ok())?;
    let (key, value) = object.as_object().filter(|fields| fields.len() == 1)?.iter().next()?;
    let malformed = |rule: &str| Report::Malformed(format!("{}, but {rule}", text::clip(line, 200)));
    Some(match (key.as_str(), value) {
        ("done", _) => Report::Done,
        ("step", Value::String(name)) if is_name(name) => Report::Step(name.clone()),
        ("step", Value::String(_)) => malformed(NAME_RULE),
        ("failed", Value::String(message)) => Report::Failed(message.clone()),
        ("unsupported", Value::String(reason)) => Report::Unsupported(reason.clone()),
        ("step" | "failed" | "unsupported", _) => malformed(&format!("`{key}` takes a string")),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn reports_are_found_among_other_output() {
        let printed = "\u{feff}{\"step\": \"a\"}\r\nhello\n{\"step\": 1, \"of\": 2}\n{\"step\": 1}\n{\"done\": true}";
        let (mut reports, mut found) = (Reports::new(printed.as_bytes()), Vec::new());
        while !reports.is_at_end {
            found.extend(reports.advance().await);
        }
        assert!(matches!(&found[..], [Report::Step(name), Report::Malformed(_), Report::Done] if name == "a"));
        assert_eq!(reports.others(), ["hello", "{\"step\": 1, \"of\": 2}"]);
    }
}
