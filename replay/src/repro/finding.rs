//! One place in a replayed log at which the server misbehaved.

use debugspec_handshakes::Message;
use debugspec_harness::case::breach::Breach;
use debugspec_harness::case::failure::{CauseKind, Failure};

#[derive(Clone, Debug)]
pub struct Finding {
    /// The method or event at fault, if it is any one's fault.
    pub about: Option<String>,
    pub failure: Failure,
    /// The client is known not to mind it.
    pub is_harmless: bool,
    pub(crate) entry: usize,
    pub(crate) kind: FindingKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FindingKind {
    /// The server said, properly, that it lacks the command at `entry`.
    MissingMethod,
    /// The command at `entry` was not sent, because the server is somebody's.
    HeldBack,
    /// The command or event at `entry` did not go as it should.
    Departure,
    /// The server did not survive. It had come to `entry`, but an earlier command may be to blame.
    Death,
    /// A message broke a rule, at about `entry`. The conversation went on.
    Breach,
}

impl Finding {
    pub fn headline(&self) -> &str {
        self.failure.message.lines().next().unwrap_or_default()
    }

    /// Whether the replay could not follow the log from here, as the server died or left it waiting.
    pub fn stops_replay(&self) -> bool {
        let is_silence = matches!(self.failure.cause.kind, CauseKind::NoReply | CauseKind::NoEvent);
        self.kind == FindingKind::Death || (self.kind == FindingKind::Departure && is_silence && !self.is_harmless)
    }

    pub(crate) fn of_breach(entry: usize, breach: Breach, is_harmless: bool) -> Self {
        Self { about: breach.subject, failure: breach.failure, is_harmless, entry, kind: FindingKind::Breach }
    }

    /// Whether two runs found the same, though their ids, ports and times differ.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let has_same_cause = self.about == other.about && self.failure.cause.key() == other.failure.cause.key();
        self.kind == other.kind && (self.kind == FindingKind::Death || has_same_cause)
    }

    /// Whether it is that the reply to this command did not come.
    pub(crate) fn is_silence_after(&self, command: &Message) -> bool {
        let cause = &self.failure.cause;
        let was_answered = matches!(cause.kind, CauseKind::Refused | CauseKind::WrongValue);
        self.kind == FindingKind::Departure && cause.subject.as_deref() == Some(command.name) && !was_answered
    }
}
