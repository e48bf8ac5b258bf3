//! How the body of a case ends, and the assertions that end it.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::manifest::Kind;
use crate::traffic::Line;
use crate::{json, secrets, text};

const EVIDENCE_BYTES: usize = 2000;

pub type Outcome<T = ()> = Result<T, Stop>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Stop {
    /// The server did something wrong.
    Failed(Box<Failure>),
    /// The server said, properly, that it lacks something that the case needs.
    Unsupported(Lack),
    /// The case could not be run.
    Error(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    pub diff: Option<Diff>,
    /// Left empty, it is filled with the last messages of the case.
    pub traffic: Vec<Line>,
    pub stderr: Vec<String>,
}

/// What was expected at one place in a message and what came, as text to compare line by line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    pub path: String,
    pub expected: String,
    pub actual: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lack {
    pub reason: String,
    /// What a manifest would have to list for this to be a failure: a kind of session, or a name on one.
    pub claim: Option<(Kind, Option<String>)>,
}

impl Stop {
    pub fn failed(message: impl Display) -> Self {
        Failure::new(message).into()
    }

    pub fn unsupported(reason: impl Display) -> Self {
        Self::Unsupported(Lack { reason: reason.to_string(), claim: None })
    }

    pub fn lacks_method(kind: Kind, method: &str) -> Self {
        Self::Unsupported(Lack {
            reason: format!("{method} answered -32601"),
            claim: Some((kind, Some(method.into()))),
        })
    }

    pub fn lacks_kind(kind: Kind) -> Self {
        Self::Unsupported(Lack { reason: format!("the server offers no {kind} session"), claim: Some((kind, None)) })
    }

    pub fn message(&self) -> &str {
        match self {
            Self::Failed(failure) => &failure.message,
            Self::Unsupported(lack) => &lack.reason,
            Self::Error(message) => message,
        }
    }

    /// Says where this happened, such as `at step goto`.
    pub fn at(mut self, place: impl Display) -> Self {
        let message = match &mut self {
            Self::Failed(failure) => &mut failure.message,
            Self::Unsupported(lack) => &mut lack.reason,
            Self::Error(message) => message,
        };
        *message = format!("{place}: {message}");
        self
    }
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self { message: evidence(&message.to_string()), ..Self::default() }
    }

    pub fn with_diff(self, diff: Diff) -> Self {
        Self { diff: Some(diff), ..self }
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

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(Box::new(failure))
    }
}

impl From<crate::Error> for Stop {
    fn from(error: crate::Error) -> Self {
        Self::Error(error.to_string())
    }
}

/// Redacted before it is clipped, since half of a secret is hard to tell.
fn evidence(text: &str) -> String {
    let read = text.floor_char_boundary(4 * EVIDENCE_BYTES);
    text::display::clip_start(&secrets::redact(&text[..read]), EVIDENCE_BYTES, text.len() - read)
}

pub fn ensure(holds: bool, otherwise: impl Display) -> Outcome {
    if holds { Ok(()) } else { Err(Stop::failed(otherwise)) }
}

/// Requires `actual`, which `what` names, to hold all that `expected` holds.
///
/// Objects may have more keys, and a key expected to be null may be absent. Arrays are compared in order.
pub fn expect(what: impl Display, actual: &Value, expected: Value) -> Outcome {
    let Some(diff) = first_difference(String::new(), Some(actual), &expected) else { return Ok(()) };
    let place = if diff.path.is_empty() { what.to_string() } else { format!("{what}: {}", diff.path) };
    let brief = |text: &str| text::clip(&text.split('\n').map(str::trim_start).collect::<String>(), 120);
    let message = format!("{place} is {}, expected {}", brief(&diff.actual), brief(&diff.expected));
    Err(Failure::new(message).with_diff(diff).into())
}

fn first_difference(path: String, actual: Option<&Value>, expected: &Value) -> Option<Diff> {
    match (actual, expected) {
        (Some(Value::Object(actual)), Value::Object(expected)) => expected.iter().find_map(|(key, expected)| {
            let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
            first_difference(path, actual.get(key), expected)
        }),
        (Some(Value::Array(actual)), Value::Array(expected)) if actual.len() == expected.len() => (0..actual.len())
            .find_map(|index| first_difference(format!("{path}[{index}]"), actual.get(index), &expected[index])),
        (Some(Value::Number(actual)), Value::Number(expected)) if actual.as_f64() == expected.as_f64() => None,
        _ if actual.unwrap_or(&Value::Null) == expected => None,
        _ => Some(Diff::new(path, json::to_pretty(expected), actual)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn extra_keys_and_number_spellings_do_not_matter() {
        assert!(expect("reply", &json!({"a": [1.0], "b": 2}), json!({"a": [1], "c": null})).is_ok());
    }

    #[test]
    fn a_difference_is_named_by_its_path() {
        let stop = expect("reply", &json!({"a": [{"b": 1}]}), json!({"a": [{"b": 2}]})).unwrap_err();
        assert_eq!(stop.message(), "reply: a[0].b is 1, expected 2");
    }
}
