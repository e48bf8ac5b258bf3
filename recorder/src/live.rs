//! What it takes to run a real client of one protocol, and to learn from the run.

use std::collections::{BTreeMap, BTreeSet};

use debugspec_handshakes::client::{Scenario, Subject};
use debugspec_handshakes::needs::{Habit, Needs};
use debugspec_handshakes::{Entry, Recording};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::Cause;
use debugspec_harness::case::outcome::Outcome;
use futures_util::future::LocalBoxFuture;
use serde_json::Value;

use crate::stage::{Stage, Withholding};

pub trait Live: Sync {
    /// The preset that a scenario is recorded on, unless it or the user names another server.
    fn usual_server(&self, subject: Subject) -> &'static str;

    /// How many pages or programs of a running server's owner a real client would meddle with.
    fn count_in_use<'a>(&self, cx: &'a Cx) -> LocalBoxFuture<'a, Outcome<usize>>;

    /// Readies the server of the running attempt for a scenario.
    fn stage<'a>(&self, cx: &'a Cx, scenario: &'a Scenario) -> LocalBoxFuture<'a, Outcome<Box<dyn Stage>>>;

    /// Withholds those habits that are in the server's state, and not in its messages.
    fn deprive<'a>(&self, cx: &'a Cx, withholding: &'a Withholding) -> LocalBoxFuture<'a, Outcome>;

    /// Has what a client left in the server removed at the end of the attempt.
    fn tidy<'a>(&self, cx: &'a Cx, entries: &'a [Entry]) -> LocalBoxFuture<'a, Outcome>;

    /// Adds what one conversation with a working server shows.
    fn observe(&self, entries: &[Entry], observed: &mut Observed);

    /// What the server has to mend for the step to pass, if the traffic shows it.
    fn cause(&self, broken: &BrokenStep) -> Option<Cause>;
}

#[derive(Default)]
pub struct Observed {
    pub habits: BTreeSet<Habit>,
    /// For each method whose effect can be withheld, a result that it got.
    pub results: BTreeMap<String, Value>,
}

/// A step in which a real client failed, and what is known of the same scenario on a server that works.
pub struct BrokenStep<'a> {
    pub step: &'a str,
    /// From the start of the scenario to the end of that step.
    pub entries: &'a [Entry],
    /// When the step ended, on the clock of the entries.
    pub millis: u64,
    /// What the client said of it.
    pub complaint: &'a str,
    /// With the fixtures of this run.
    pub reference: Option<&'a Recording>,
    pub needs: Option<&'a Needs>,
}
