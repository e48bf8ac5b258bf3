//! How the body of a case ends, and the assertions that end it.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::failure::{CauseKind, Diff, Failure};
use crate::manifest::Kind;
use crate::wire::traffic::TrafficLine;
use crate::{json, text};

pub type Outcome<T = ()> = Result<T, Stop>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Stop {
    /// The server did something wrong.
    Failed(Box<Failure>),
    /// The server said, properly, that it lacks something that the case needs.
    Unsupported(Unsupported),
    /// The case could not be run.
    Error(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Unsupported {
    pub reason: String,
    /// What a manifest would have to list for this to be a failure: a kind of session, or a name on one.
    pub claim: Option<(Kind, Option<String>)>,
    /// Whether the server said that it lacks something, as against the run having no way to try.
    pub is_servers_word: bool,
    /// The messages that show it, where a reader will want them.
    pub traffic: Vec<TrafficLine>,
}

impl Stop {
    pub fn failed(message: impl Display) -> Self {
        Failure::new(message).into()
    }

    pub fn unsupported(reason: impl Display) -> Self {
        Self::Unsupported(Unsupported { reason: reason.to_string(), ..Unsupported::default() })
    }

    pub fn lacks_method(kind: Kind, method: &str) -> Self {
        Self::Unsupported(Unsupported {
            reason: format!("{method} answered -32601"),
            claim: Some((kind, Some(method.into()))),
            is_servers_word: true,
            traffic: Vec::new(),
        })
    }

    /// On a session of whose kind no manifest says anything.
    pub fn lacks_unclaimed_method(method: &str) -> Self {
        Self::Unsupported(Unsupported {
            reason: format!("{method} answered -32601"),
            claim: None,
            is_servers_word: true,
            traffic: Vec::new(),
        })
    }

    /// Whether the server lacks the whole kind of session that was wanted.
    pub fn is_lack_of_kind(&self) -> bool {
        matches!(self, Self::Unsupported(Unsupported { claim: Some((_, None)), .. }))
    }

    pub fn lacks_kind(kind: Kind) -> Self {
        Self::Unsupported(Unsupported {
            reason: format!("the server offers no {kind} session"),
            is_servers_word: true,
            traffic: Vec::new(),
            claim: Some((kind, None)),
        })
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
        *self.message_mut() = format!("{place}: {}", self.message());
        self
    }

    /// Adds words at the end.
    pub fn adding(mut self, words: impl Display) -> Self {
        *self.message_mut() += &words.to_string();
        self
    }

    /// Gives it the messages that show it, unless it has some.
    pub fn showing(mut self, traffic: Vec<TrafficLine>) -> Self {
        match &mut self {
            Self::Failed(failure) if failure.traffic.is_empty() => failure.traffic = traffic,
            Self::Unsupported(lack) if lack.traffic.is_empty() => lack.traffic = traffic,
            _ => {}
        }
        self
    }

    pub fn traffic(&self) -> &[TrafficLine] {
        match self {
            Self::Failed(failure) => &failure.traffic,
            Self::Unsupported(lack) => &lack.traffic,
            Self::Error(_) => &[],
        }
    }

    /// Names the method or event to mend, unless the failure names one already.
    pub fn blaming(mut self, subject: &str) -> Self {
        if let Self::Failed(failure) = &mut self
            && failure.cause.kind == CauseKind::WrongValue
            && failure.cause.subject.is_none()
        {
            failure.cause.subject = Some(subject.into());
            failure.cause.summary = format!("{subject} misbehaves: {}", failure.cause.summary);
        }
        self
    }

    /// The server's death explains this, and is the cause.
    pub fn after_death(mut self, death: &str) -> Self {
        if let Self::Failed(failure) = &mut self {
            failure.cause = Failure::death(death).cause;
        }
        self.at(death)
    }

    fn message_mut(&mut self) -> &mut String {
        match self {
            Self::Failed(failure) => &mut failure.message,
            Self::Unsupported(lack) => &mut lack.reason,
            Self::Error(message) => message,
        }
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
    Err(Failure::new(message).with_detail(&diff.path).with_diff(diff).into())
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
