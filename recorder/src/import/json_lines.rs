//! Logs that have a whole message at the end of each line, and nothing that says who sent it. Its shape has to.

use std::borrow::Cow;
use std::sync::LazyLock;

use debugspec_handshakes::Part;
use debugspec_harness::wire::traffic::Side;
use debugspec_harness::{Protocol, Result, json};
use regex::bytes::Regex;
use serde_json::Value;

use super::conversation::Conversations;
use super::lines::Lines;
use super::logged::{self, Form, Logged, Origin, Route};
use super::markers::{pattern, wall_clock, without_colours};
use super::mend::Text;
use super::summary::Note;
use crate::protocols;

/// It is read beside the other forms, and counts only if none of them is found.
pub struct JsonLines {
    pub found: Conversations,
    /// Other programs print what looks like a reply, so it takes a command or an event.
    pub is_certain: bool,
    /// That of the last message.
    protocol: Option<Protocol>,
}

impl JsonLines {
    pub fn new(found: Conversations) -> Self {
        Self { found, is_certain: false, protocol: None }
    }

    pub fn line(&mut self, lines: &mut Lines) -> Result<()> {
        static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"^[^{]*?(?:^|[^\[{])\{\s*"(?:id|method|sessionId|result|seq|type|command|event|body)"\s*:"#)
        });
        // A line of any other kind may be a whole HAR file.
        let looks_like_one = MESSAGE.is_match(lines.text());
        if looks_like_one {
            lines.complete()?;
        }
        let (number, line) = (lines.number(), without_colours(lines.text()));
        let start = memchr::memchr(b'{', &line).unwrap_or(line.len());
        let text = String::from_utf8_lossy(line[start..].trim_ascii_end());
        let origin = |protocol, from| Origin {
            line: number,
            millis: wall_clock(&line[..start]),
            protocol,
            route: Route::new(Form::JsonLines, ""),
            from,
        };
        match (logged::parse(text.trim_end_matches(['\0', ','])).map(message_in), self.protocol) {
            (Ok(Some((message, protocol, from))), _) => {
                self.protocol = Some(protocol);
                self.is_certain |= !matches!(Part::of(&message, from == Side::Client), Part::Reply { .. });
                if matches!(text, Cow::Owned(_)) {
                    self.found.note(Note::NotUtf8, number);
                }
                self.found.add(Logged { origin: origin(protocol, from), message, cut: None })
            }
            (Err(json::Error::Syntax(_)), Some(protocol)) if looks_like_one => {
                let closed = super::mend::mend(Text::Whole(&text), Side::Client).ok().flatten();
                match closed.and_then(|(message, _)| protocols::logs(protocol).sender(&message)) {
                    Some(from) => self.found.text(origin(protocol, from), Text::Whole(&text))?,
                    None => self.found.note(Note::Unreadable, number),
                }
                Ok(())
            }
            (Err(json::Error::Syntax(_)) | Ok(None), _) => {
                self.found.pass_over(number, &line);
                Ok(())
            }
            (Err(limit), _) if looks_like_one => Err(self.found.past_limit(number, limit)),
            (Err(_), _) => Ok(()),
        }
    }
}

/// A structured logger has the message in a field of its own object, as JSON or as a string.
fn message_in(line: Value) -> Option<(Value, Protocol, Side)> {
    if let Some((protocol, from)) = shape_of(&line) {
        return Some((line, protocol, from));
    }
    let Value::Object(fields) = line else { return None };
    fields.into_values().find_map(|field| {
        let message = if field.is_string() { logged::parse(&logged::unquoted(&field)).ok()? } else { field };
        shape_of(&message).map(|(protocol, from)| (message, protocol, from))
    })
}

/// The protocol of a message, and who sent it.
pub fn shape_of(message: &Value) -> Option<(Protocol, Side)> {
    Protocol::ALL.into_iter().find_map(|protocol| Some((protocol, protocols::logs(protocol).sender(message)?)))
}
