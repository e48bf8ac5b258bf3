//! The files that DevTools saves: the rows of its Protocol Monitor, and the WebSocket messages in a HAR file.

use std::borrow::Cow;
use std::collections::BTreeMap;

use debugspec_harness::wire::traffic::Side;
use debugspec_harness::{Protocol, Result, json};
use serde_json::Value;

use super::conversation::Conversations;
use super::json_lines::shape_of;
use super::lines::{Lines, MAX_MESSAGE_BYTES};
use super::logged::{self, Form, Logged, Origin, Route};
use super::markers::protocol_of;
use super::mend::Text;
use super::objects::{Found, Object, Objects, ROW_KEYS};
use super::summary::Note;

const TEXT_OPCODE: u8 = 1;

#[derive(Default)]
pub struct Export {
    objects: Objects,
    has_rows: bool,
    margin: Vec<u8>,
    /// The Monitor has a reply in its command's row. It waits here, by time and then by row, for its turn.
    replies: BTreeMap<(i64, usize), Logged>,
    rows: usize,
    /// The path of the last socket that a HAR file asked for.
    requested: String,
    sockets: usize,
    socket: Socket,
}

#[derive(Default)]
struct Socket {
    path: String,
    /// Unknown until a message has the shape of one.
    protocol: Option<Protocol>,
}

impl Export {
    pub fn has_rows(&self) -> bool {
        self.has_rows
    }

    pub fn line(&mut self, lines: &mut Lines, found: &mut Conversations) -> Result<()> {
        let mut margin = self.margin_of(lines.text());
        loop {
            for byte in &lines.text()[std::mem::take(&mut margin)..] {
                match self.objects.feed(*byte, lines.number()) {
                    Some(Found::Object(object)) => self.object(&object, found)?,
                    Some(Found::Socket) => {
                        self.sockets += 1;
                        self.socket = Socket { path: std::mem::take(&mut self.requested), protocol: None };
                    }
                    Some(Found::Stray) if self.has_rows => found.note(Note::Unreadable, lines.number()),
                    Some(Found::Stray) | None => {}
                }
            }
            if self.objects.open().is_some_and(|object| object.text.len() > MAX_MESSAGE_BYTES) {
                return Err(lines.message_too_large());
            }
            if !lines.next_piece()? {
                return Ok(());
            }
        }
    }

    pub fn finish(&mut self, found: &mut Conversations) -> Result<()> {
        if let Some(object) = self.objects.open().filter(|_| self.has_rows) {
            found.note(Note::Unreadable, object.line);
        }
        self.release_replies(i64::MAX, found)
    }

    /// How much of a line is a prefix, such as that of CI. A bracket that has a line to itself shows what that is.
    fn margin_of(&mut self, line: &[u8]) -> usize {
        if let [before @ .., b'{' | b'['] = line.trim_ascii_end()
            && self.objects.open().is_none()
            && memchr::memmem::find(before, b"\":").is_none()
        {
            self.margin = before.trim_ascii_end().into();
        }
        if line.first() == self.margin.first() { self.margin.len().min(line.len()) } else { 0 }
    }

    fn object(&mut self, object: &Object, found: &mut Conversations) -> Result<()> {
        let (line, text) = (object.line, String::from_utf8_lossy(&object.text));
        let row = match logged::parse(&text) {
            Ok(row) => row,
            Err(json::Error::Syntax(_)) if !self.has_rows => return Ok(()),
            Err(json::Error::Syntax(_)) => {
                found.note(Note::Unreadable, line);
                return Ok(());
            }
            Err(limit) => return Err(found.past_limit(line, limit)),
        };
        match row["type"].as_str() {
            _ if row["requestTime"].is_number() && row["method"].is_string() => self.exchange(line, &row, found)?,
            Some("send" | "receive") if row["data"].is_string() => self.frame(line, &row, found)?,
            // Earlier releases of the Monitor save each message by itself.
            Some(way @ ("send" | "recv")) if row["domain"].is_string() => {
                let from = if way == "send" { Side::Client } else { Side::Server };
                let keys = ["id", "method", "params", "result", "error"].map(|key| (key, key));
                found.add(monitored(line, None, from, &row, &keys))?;
            }
            _ => {
                if self.has_rows && ROW_KEYS.iter().any(|key| row.get(key).is_some()) {
                    found.note(Note::Unreadable, line);
                }
                let url = row["url"].as_str().and_then(|url| url.split_once("://")).map(|(_, rest)| rest);
                if let Some(path) = url.and_then(|rest| rest.get(rest.find('/')?..)) {
                    self.requested = path.into();
                }
                return Ok(());
            }
        }
        if !std::mem::replace(&mut self.has_rows, true) {
            found.forget_passed_over();
            if !object.is_first {
                found.note(Note::NoStart, line);
            }
        }
        if matches!(text, Cow::Owned(_)) {
            found.note(Note::NotUtf8, line);
        }
        Ok(())
    }

    fn exchange(&mut self, line: usize, row: &Value, found: &mut Conversations) -> Result<()> {
        let time = |key: &str| row[key].as_f64().unwrap_or_default() as i64;
        let sent = time("requestTime");
        // Within one millisecond, a reply is taken to follow the events and to come before the next command.
        if row["id"].is_null() {
            self.release_replies(sent.saturating_sub(1), found)?;
            return found.add(monitored(
                line,
                Some(sent),
                Side::Server,
                row,
                &[("method", "method"), ("params", "result")],
            ));
        }
        self.release_replies(sent, found)?;
        found.add(monitored(line, Some(sent), Side::Client, row, &["id", "method", "params"].map(|key| (key, key))))?;
        if ["result", "error", "elapsedTime"].iter().any(|key| !row[key].is_null()) {
            let answered = sent.saturating_add(time("elapsedTime"));
            let reply =
                monitored(line, Some(answered), Side::Server, row, &["id", "result", "error"].map(|key| (key, key)));
            self.rows += 1;
            self.replies.insert((answered, self.rows), reply);
        }
        Ok(())
    }

    fn release_replies(&mut self, until: i64, found: &mut Conversations) -> Result<()> {
        while let Some(first) = self.replies.first_entry().filter(|first| first.key().0 <= until) {
            found.add(first.remove())?;
        }
        Ok(())
    }

    fn frame(&mut self, line: usize, row: &Value, found: &mut Conversations) -> Result<()> {
        let data = logged::unquoted(&row["data"]);
        self.socket.protocol = self.socket.protocol.or_else(|| Some(shape_of(&json::parse(&data).ok()?)?.0));
        let is_text = row.get("opcode").is_none_or(|opcode| opcode == TEXT_OPCODE) && !data.is_empty();
        let Some(protocol) = self.socket.protocol.filter(|_| is_text) else {
            found.note(Note::OtherFrames, line);
            return Ok(());
        };
        let route = Route { path: self.socket.path.clone(), ..Route::new(Form::Har, self.sockets.to_string()) };
        let from = if row["type"] == "send" { Side::Client } else { Side::Server };
        // DevTools counts seconds since 1970, and Playwright milliseconds.
        let millis = row["time"].as_f64().map(|time| if time < 1e11 { time * 1000.0 } else { time } as i64);
        found.text(Origin { line, millis, protocol, route, from }, Text::Whole(&data))
    }
}

/// A message made of a row: each of its `keys` with the row's key that has the value.
fn monitored(line: usize, millis: Option<i64>, from: Side, row: &Value, keys: &[(&str, &str)]) -> Logged {
    let session = Some(("sessionId", "sessionId")).filter(|_| row["sessionId"] != "");
    let fields = keys.iter().chain(&session).filter(|(_, key)| !row[key].is_null());
    let message = fields.map(|(name, key)| (*name, row[key].clone())).collect();
    let route = Route::new(Form::ProtocolMonitor, "");
    Logged {
        origin: Origin { line, millis, protocol: protocol_of(Form::ProtocolMonitor), route, from },
        message,
        cut: None,
    }
}
