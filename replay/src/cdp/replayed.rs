//! What one replay of a recording showed. All the recording's cases read it.

use std::collections::{BTreeMap, BTreeSet};

use debugspec_handshakes::needs::Need;
use debugspec_harness::case::breach::Breach;
use debugspec_harness::case::outcome::Stop;
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::Refusal;
use debugspec_harness::wire::traffic::TrafficLine;
use serde::{Deserialize, Serialize};

const KEPT_DEPARTURES: usize = 200;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Replayed {
    /// Where the conversation departed from the recording, in its order.
    pub departures: Vec<Departure>,
    /// What the client is measured to need and the server did not do.
    pub unmet: Vec<Need>,
    /// The events that the client would not be waiting for, since the server gave it no reason to.
    pub unawaited: Vec<String>,
    /// Whether the client asks for a page, and the server is one that has none.
    pub asks_engine_for_page: bool,
    /// Those of the recording, in order.
    pub steps: Vec<String>,
    /// The methods that the recorded server lacked too.
    pub done_without: BTreeSet<String>,
    /// See [`Plan::relied_on`](super::plan::Plan::relied_on).
    pub relied_on: BTreeSet<String>,
    /// The methods that were given a browser context of the run's own, in place of the owner's.
    pub confined: BTreeSet<String>,
    pub samples: BTreeMap<String, Vec<Sample>>,
    /// The names of the events that came.
    pub events: BTreeSet<String>,
    pub findings: Vec<Breach>,
    /// For each of the findings, the entry of the recording that the conversation had come to.
    pub found_at: Vec<usize>,
    pub stderr: Vec<String>,
    pub last_messages: Vec<TrafficLine>,
    /// What became of the server, if it did not survive. The first departure says so too.
    pub death: Option<String>,
    /// How many commands were not replayed because no rule binds one of their ids.
    pub unbindable: usize,
    /// The last line of the recording, if it was cut short and left out.
    pub cut_line: Option<usize>,
    /// By the entry of the command, if they were asked for.
    pub results: BTreeMap<usize, serde_json::Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Departure {
    /// The entry of the recording that holds the command or event at fault, or else that the conversation had come to.
    pub entry: usize,
    pub step: Option<String>,
    pub trouble: Trouble,
    pub stop: Stop,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Trouble {
    /// The method got an error, -32601 or another, where the recording had a result.
    Refused(String),
    /// The same for an `enable` that has succeeded on that session already, so that its domain is on all the same.
    RefusedAgain(String),
    /// The event did not come, though all that causes it succeeded.
    MissingEvent(String),
    /// A reply or an event did not come as it should, in a way that the client is measured not to mind.
    Tolerated(String),
    /// The method told of nothing in this field, where the page has something.
    Hollow {
        method: String,
        field: String,
    },
    /// The server had no page open, and the client worked in the one that it found.
    NoFirstPage,
    /// The server has no browser endpoint, page or engine, and the scenario is about one.
    NoSuchSession,
    /// The method was not sent, because it would have reached beyond what the run made in somebody's server.
    HeldBack(String),
    /// The conversation was not begun, because its page would be the owner's.
    Declined,
    /// The replay cannot vouch for what follows. An earlier departure may say why.
    Unchecked,
    Other,
}

/// One way in which a method was answered.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sample {
    pub kind: Option<Kind>,
    pub answer: Answer,
    /// Whether the ids were live and the session was in the recorded state, so that an error is the server's fault.
    pub should_succeed: bool,
    pub probed: bool,
    pub traffic: Vec<TrafficLine>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    Result,
    Refused(Refusal),
    /// None came, as in the recording.
    LongPoll,
    /// None came, or the command could not be sent.
    Stopped(Stop),
}

impl Replayed {
    /// Keeps a sample unless one like it is there.
    pub fn add_sample(&mut self, method: &str, sample: Sample) {
        let samples = self.samples.entry(method.into()).or_default();
        let traits = |sample: &Sample| {
            let code = if let Answer::Refused(refusal) = &sample.answer { refusal.code } else { 0 };
            (sample.kind, std::mem::discriminant(&sample.answer), code, sample.should_succeed)
        };
        if samples.iter().all(|other| traits(other) != traits(&sample)) {
            samples.push(sample);
        }
    }

    pub fn add_departure(&mut self, departure: Departure) {
        let is_repeat = departure.trouble != Trouble::Other
            && self.departures.iter().any(|other| other.trouble == departure.trouble);
        if !is_repeat && self.departures.len() < KEPT_DEPARTURES {
            self.departures.push(departure);
        }
    }
}

impl Departure {
    /// The stop, saying at which step it was.
    pub fn located(&self) -> Stop {
        self.step.iter().fold(self.stop.clone(), |stop, step| stop.at(format!("at step {step}")))
    }
}
