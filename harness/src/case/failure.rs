//! What a server did wrong. The cause says which failures are the same; the words are only for people.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::wire::traffic::TrafficLine;
use crate::{json, secrets, text};

const EVIDENCE_BYTES: usize = 2000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
    pub diff: Option<Diff>,
    /// Left empty, it is filled with the last messages of the case.
    pub traffic: Vec<TrafficLine>,
    pub stderr: Vec<String>,
}

/// What there is to mend, whichever case came upon it and where.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cause {
    pub kind: CauseKind,
    /// The method or event at fault, if it is any one's fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// What tells two causes of one kind and subject apart, such as an error's code or a field.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// One line to show for all the failures that have this cause.
    pub summary: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CauseKind {
    NoReply,
    NoEvent,
    /// An event came that should not have, or came twice.
    UnwantedEvent,
    Refused,
    Disconnected,
    Died,
    /// A message broke a rule of the wire, the envelope or the schema.
    Breach,
    /// The server answered, and what it said or did is wrong. A kind that a later release adds is read as this.
    #[default]
    #[serde(other)]
    WrongValue,
}

/// What a wait is for.
#[derive(Clone, Debug)]
pub struct Awaited {
    /// The cause if it never comes.
    pub kind: CauseKind,
    pub subject: Option<String>,
    pub words: String,
}

/// What was expected at one place in a message and what came, as text to compare line by line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    pub path: String,
    pub expected: String,
    pub actual: String,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        let message = evidence(&message.to_string());
        let cause = Cause { summary: message.lines().next().unwrap_or_default().into(), ..Cause::default() };
        Self { cause, message, ..Self::default() }
    }

    pub fn death(message: &str) -> Self {
        Self::new(message).because(CauseKind::Died, None)
    }

    pub fn because(mut self, kind: CauseKind, subject: Option<&str>) -> Self {
        (self.cause.kind, self.cause.subject) = (kind, subject.map(Into::into));
        self
    }

    pub fn with_detail(mut self, detail: impl Display) -> Self {
        self.cause.detail = detail.to_string();
        self
    }

    pub fn with_diff(self, diff: Diff) -> Self {
        Self { diff: Some(diff), ..self }
    }
}

impl Cause {
    /// Equal for failures that one change to the server would mend, though their ids, ports and times differ.
    pub fn key(&self) -> (CauseKind, Option<&str>, &str) {
        (self.kind, self.subject.as_deref(), &self.detail)
    }
}

impl Awaited {
    pub fn reply(method: &str) -> Self {
        Self { kind: CauseKind::NoReply, subject: Some(method.into()), words: format!("the reply to {method}") }
    }

    /// A reply, where the protocol calls it a response.
    pub fn response(command: &str) -> Self {
        Self::reply(command).in_words(format!("the response to {command}"))
    }

    pub fn event(name: &str) -> Self {
        Self { kind: CauseKind::NoEvent, subject: Some(name.into()), words: format!("the event {name}") }
    }

    pub fn in_words(self, words: impl Display) -> Self {
        Self { words: words.to_string(), ..self }
    }
}

/// Something other than one reply or event, such as `a pong`.
impl<Words: AsRef<str>> From<Words> for Awaited {
    fn from(words: Words) -> Self {
        Self { kind: CauseKind::NoReply, subject: None, words: words.as_ref().into() }
    }
}

impl Diff {
    pub fn new(path: impl Display, expected: impl Display, actual: Option<&Value>) -> Self {
        let actual = actual.map_or("nothing".into(), json::to_pretty);
        Self { path: path.to_string(), expected: evidence(&expected.to_string()), actual: evidence(&actual) }
    }

    /// The lines of both sides, as an edit of what was expected into what came.
    pub(crate) fn lines(&self) -> Vec<(ChangeTag, String)> {
        let (expected, actual) = (format!("{}\n", self.expected), format!("{}\n", self.actual));
        let diff = TextDiff::from_lines(&expected, &actual);
        diff.iter_all_changes().map(|change| (change.tag(), change.value().trim_end().to_owned())).collect()
    }
}

/// Redacted before it is clipped, since half of a secret is hard to tell.
fn evidence(text: &str) -> String {
    let read = text.floor_char_boundary(4 * EVIDENCE_BYTES);
    text::display::clip_start(&secrets::redact(&text[..read]), EVIDENCE_BYTES, text.len() - read)
}
