//! All that exploring has to know of a protocol.

use std::collections::BTreeSet;
use std::time::Duration;

use debugspec_handshakes::{Entry, Fixtures, Recording};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Outcome;
use debugspec_harness::schema::Model;
use futures_util::future::LocalBoxFuture;

use super::dialogue::{Dialogue, Turn};
use super::difference::Comparison;
use crate::shrink::outline::Outline;

/// This many conversations hold every method that a server has.
pub const ROUND: usize = 40;

pub trait Explorer: Sync {
    /// Whether its dialogues are judged beside those of a reference.
    fn compares(&self) -> bool;

    /// The methods that the server has, of those that a generated conversation can hold.
    fn survey<'a>(&self, cx: &'a Cx) -> LocalBoxFuture<'a, Outcome<Survey>>;

    /// Makes a conversation up as it goes, from what the server answers.
    fn generate<'a>(&self, cx: &'a Cx, brief: Brief<'a>, pace: Pace<'a>) -> LocalBoxFuture<'a, Outcome<Dialogue>>;

    /// Has the conversation of `script` with this server's own ids. The result has the same turns, unless it ends early.
    fn follow<'a>(&self, cx: &'a Cx, script: &'a Dialogue, pace: Pace<'a>) -> LocalBoxFuture<'a, Outcome<Dialogue>>;

    /// `norm` is the reference's dialogue, if there is a reference.
    fn compare(&self, cx: &Cx, norm: Option<&Dialogue>, live: &Dialogue) -> Comparison;

    /// Which turns cannot go without which.
    fn outline(&self, model: &Model, script: &Dialogue) -> Outline;

    /// The parameters that a command may do without.
    fn spare_parameters(&self, model: &Model, turn: &Turn) -> Vec<String>;

    /// Whether a command is sent for its effect, so that a later difference may come of its having none.
    fn is_setting(&self, _method: &str) -> bool {
        false
    }

    /// What tells a command from others of its method that may go quite otherwise, such as its script.
    fn circumstance<'a>(&self, _turn: &'a Turn) -> &'a str {
        ""
    }

    /// The command that turns an event on, and with it all the others of its family.
    fn enabler(&self, _event: &str) -> Option<String> {
        None
    }

    fn write(&self, dialogue: &Dialogue) -> (Fixtures, Vec<Entry>);

    fn read(&self, recording: &Recording) -> Dialogue;
}

#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub methods: BTreeSet<String>,
    pub has_pages: bool,
}

/// What decides one generated conversation.
#[derive(Clone, Copy)]
pub struct Brief<'a> {
    pub seed: u64,
    /// From 0.
    pub number: usize,
    pub survey: &'a Survey,
    /// The methods and circumstances that are known to go wrong, which would only hide what comes after them.
    pub avoided: &'a BTreeSet<String>,
}

/// How long a conversation waits. No wait is longer than the server's own deadline.
#[derive(Clone, Copy)]
pub struct Pace<'a> {
    pub reply: Duration,
    /// For what the script says is still to come of a turn.
    pub effect: Duration,
    /// The same in the last turn.
    pub last_effect: Duration,
    /// For what nothing says is to come.
    pub quiet: Duration,
    /// The events that are known not to come.
    pub unawaited: &'a BTreeSet<String>,
}

static NONE: BTreeSet<String> = BTreeSet::new();

impl Pace<'static> {
    /// A slow answer can pass for none at this pace, so nothing that it shows is a finding yet.
    pub const HURRIED: Self = Self {
        reply: Duration::from_secs(2),
        effect: Duration::from_millis(200),
        last_effect: Duration::from_millis(200),
        quiet: Duration::ZERO,
        unawaited: &NONE,
    };

    pub const SHRINKING: Self = Self { quiet: Duration::from_millis(10), ..Self::HURRIED };

    pub const PATIENT: Self = Self {
        reply: Duration::MAX,
        last_effect: Duration::from_secs(1),
        quiet: Duration::from_millis(60),
        ..Self::HURRIED
    };

    /// For a kept finding, which is judged by one run.
    pub const THOROUGH: Self = Self { effect: Duration::from_secs(1), last_effect: Duration::MAX, ..Self::PATIENT };
}

impl Brief<'_> {
    /// Each conversation has its own, so that none depends on how many numbers another has drawn.
    pub fn dice(&self) -> fastrand::Rng {
        fastrand::Rng::with_seed(fastrand::Rng::with_seed(self.seed).u64(..) ^ self.number as u64).fork()
    }
}
