//! One place at which a server's dialogue is not as it should be.

use std::fmt::Display;

use debugspec_harness::case::failure::{CauseKind, Diff, Failure};

#[derive(Clone, Debug)]
pub struct Difference {
    pub sort: Sort,
    /// The method or event that shows it. For a breach, the type or the rule.
    pub subject: String,
    /// What tells apart differences of one sort and subject that may have other causes, such as the script that ran.
    pub circumstance: String,
    pub turn: usize,
    /// Whether a client would suffer from it.
    pub hurts: bool,
    pub failure: Failure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    Died,
    NoReply,
    Refused,
    Accepted,
    Result,
    Effect,
    MissingEvent,
    DoubledEvent,
    UnwantedEvent,
    WrongEvent,
    Schema,
    Breach,
}

/// Equal for the differences that one inquiry explains.
pub type Signature = (Sort, String, String);

/// What a protocol makes of one dialogue, or of two side by side.
#[derive(Default)]
pub struct Comparison {
    pub differences: Vec<Difference>,
    /// How many turns could be judged. After them the two servers are no longer in the same state.
    pub turns: usize,
}

impl Difference {
    pub fn new(sort: Sort, subject: &str, turn: usize, words: impl Display) -> Self {
        let failure = Failure::new(words).because(sort.cause(), Some(subject)).with_detail(sort.name());
        Self::of(sort, subject, turn, failure)
    }

    pub fn of(sort: Sort, subject: &str, turn: usize, failure: Failure) -> Self {
        Self { sort, subject: subject.into(), circumstance: String::new(), turn, hurts: true, failure }
    }

    pub fn hurting_if(self, hurts: bool) -> Self {
        Self { hurts, ..self }
    }

    pub fn under(self, circumstance: impl Display) -> Self {
        Self { circumstance: circumstance.to_string(), ..self }
    }

    pub fn with_diff(self, diff: Diff) -> Self {
        Self { failure: self.failure.with_diff(diff), ..self }
    }

    pub fn signature(&self) -> Signature {
        (self.sort, self.subject.clone(), self.circumstance.clone())
    }

    /// Such as `refused::DOM.focus`.
    pub fn name(&self) -> String {
        format!("{}::{}", self.sort.name(), self.subject)
    }

    /// A server that dies a moment after a command may be seen to at any later one.
    pub fn is_like(&self, other: &Self) -> bool {
        self.hurts == other.hurts
            && (self.signature() == other.signature() || [self.sort, other.sort] == [Sort::Died; 2])
    }
}

impl Sort {
    pub fn name(self) -> &'static str {
        match self {
            Self::Died => "died",
            Self::NoReply => "no_reply",
            Self::Refused => "refused",
            Self::Accepted => "accepted",
            Self::Result => "result",
            Self::Effect => "effect",
            Self::MissingEvent => "missing_event",
            Self::DoubledEvent => "doubled_event",
            Self::UnwantedEvent => "unwanted_event",
            Self::WrongEvent => "wrong_event",
            Self::Schema => "schema",
            Self::Breach => "breach",
        }
    }

    /// Whether a race could feign it.
    pub fn may_be_chance(self) -> bool {
        !matches!(self, Self::Died | Self::NoReply | Self::Schema | Self::Breach)
    }

    fn cause(self) -> CauseKind {
        match self {
            Self::Died => CauseKind::Died,
            Self::NoReply => CauseKind::NoReply,
            Self::Refused => CauseKind::Refused,
            Self::MissingEvent => CauseKind::NoEvent,
            Self::DoubledEvent | Self::UnwantedEvent => CauseKind::UnwantedEvent,
            Self::Schema | Self::Breach => CauseKind::Breach,
            Self::Accepted | Self::Result | Self::Effect | Self::WrongEvent => CauseKind::WrongValue,
        }
    }
}
