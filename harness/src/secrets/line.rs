//! Redacting a line of a traffic log, which may have a label before its JSON and may be cut short.

use serde_json::Value;

use super::{Origin, Redactor};
use crate::json;

impl Redactor {
    pub(crate) fn learn_line(&mut self, origin: Origin, line: &str) {
        match Parts::of(line) {
            Some(parts) if origin.connection == HTTP => self.learn_http("", &parts.message),
            Some(parts) => self.learn_message(origin, &parts.message),
            None => match line.strip_prefix("GET ").and_then(|rest| rest.strip_suffix(" (WebSocket upgrade)")) {
                Some(path) => self.learn_socket(origin.connection, path),
                None => self.learn_text(line),
            },
        }
    }

    /// A line with nothing to hide keeps its very bytes, since they may be what is wrong with it.
    pub(crate) fn line(&self, origin: Origin, line: &str) -> String {
        let Some(Parts { label, message, closers }) = Parts::of(line) else {
            let mut line = line.to_owned();
            self.text(&mut line);
            return line;
        };
        let mut redacted = message.clone();
        if origin.connection == HTTP {
            self.http_body(&mut redacted)
        } else {
            self.message(origin, &mut redacted)
        }
        if redacted == message && closers == 0 {
            return line.into();
        }
        let text = json::render(&redacted);
        format!("{label}{}", &text[..text.floor_char_boundary(text.len().saturating_sub(closers))])
    }
}

/// The number of the connection that HTTP requests are logged on.
const HTTP: u32 = 0;

struct Parts<'a> {
    /// Such as `HTTP 200 ` or `[430 bytes] `.
    label: &'a str,
    message: Value,
    /// How many characters it took to close a message that was cut.
    closers: usize,
}

impl<'a> Parts<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let start = match line.strip_prefix("HTTP ") {
            Some(rest) => line.len() - rest.split_once(' ')?.1.len(),
            None if line.starts_with('[') => line.find('{')?,
            None => 0,
        };
        let (label, text) = line.split_at(start);
        text.trim_start().starts_with(['{', '[']).then_some(())?;
        let whole = json::parse(text).ok().map(|message| (message, 0));
        whole.or_else(|| close(text)).map(|(message, closers)| Self { label, message, closers })
    }
}

/// The start of some JSON, closed within the string that was cut, or else at the last comma.
fn close(text: &str) -> Option<(Value, usize)> {
    let (mut open, mut at_comma) = (String::new(), None);
    let (mut in_string, mut is_escaped) = (false, false);
    for (at, character) in text.char_indices() {
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = in_string,
            '"' => in_string = !in_string,
            _ if in_string => {}
            '{' | '[' if open.len() > json::MAX_DEPTH => return None,
            '{' => open.insert(0, '}'),
            '[' => open.insert(0, ']'),
            '}' | ']' if open.len() <= 1 => return None,
            '}' | ']' => drop(open.remove(0)),
            ',' => at_comma = Some((at, open.clone())),
            _ => {}
        }
    }
    let in_value = in_string.then(|| (format!("{}…\"{open}", text.trim_end_matches('\\')), open.len() + 1));
    let at_end = Some((format!("{text}{open}"), open.len()));
    let earlier = at_comma.map(|(at, open)| (format!("{}{open}", &text[..at]), open.len()));
    let mut attempts = [in_value, at_end, earlier].into_iter().flatten();
    attempts.find_map(|(closed, closers)| Some((json::parse(&closed).ok()?, closers)))
}
