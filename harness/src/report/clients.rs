//! Whether each real client will work, and what to build next so that it does.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::case::failure::{Cause, CauseKind};
use crate::wire::traffic::TrafficLine;

pub(super) const UNKNOWN_VERSION: &str = "unknown";

/// Whether one real client will get through one scenario.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClientResult {
    pub client: String,
    pub version: String,
    pub scenario: String,
    /// What the scenario does, in a line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    /// Whether it is one of its client's many short scenarios, and not a whole one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_feature: bool,
    pub verdict: ClientVerdict,
    pub step: Option<String>,
    pub because: Option<String>,
    /// The case that shows why, if one does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<String>,
    /// Whether the server lacks the kind of session that the scenario is about.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inapplicable: bool,
    /// Each thing that is sure to break it, if more is known than the one in `because`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blockers: Vec<Blocker>,
    /// Fatal ones first.
    #[serde(default)]
    pub missing_methods: Vec<MissingMethod>,
    /// The messages that show why. A report has them in the verdict's case.
    #[serde(skip)]
    pub traffic: Vec<TrafficLine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClientVerdict {
    /// Nothing that the client is known to need is missing.
    Compatible,
    Breaks,
    Unknown,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Blocker {
    /// The method or event to mend, if it is any one's fault.
    pub subject: Option<String>,
    /// What tells two missing events of one name apart.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    pub summary: String,
}

impl Blocker {
    /// Equal for two that one piece of work mends.
    pub fn key(&self) -> (String, String) {
        (self.subject.as_ref().unwrap_or(&self.summary).clone(), self.detail.clone())
    }
}

impl From<&Cause> for Blocker {
    fn from(Cause { kind, subject, detail, summary }: &Cause) -> Self {
        let detail = if *kind == CauseKind::NoEvent { detail.clone() } else { String::new() };
        Self { subject: subject.clone(), detail, summary: summary.clone() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MissingMethod {
    pub method: String,
    /// Whether the client breaks without it, if that was measured.
    pub fatal: Option<bool>,
}

/// A verdict as pages and tables show it, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Standing {
    Compatible,
    Unknown,
    /// The server lacks the kind of session that the scenario is about, which is no fault in it.
    #[serde(rename = "n/a")]
    Inapplicable,
    Breaks,
}

impl fmt::Display for Standing {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl ClientResult {
    /// Such as `puppeteer::page`.
    pub fn feature(&self) -> String {
        format!("{}::{}", self.client, self.scenario)
    }

    pub(super) fn all_blockers(&self) -> Vec<Blocker> {
        let only = self.because.clone().filter(|_| self.blockers.is_empty());
        self.blockers.iter().cloned().chain(only.map(|summary| Blocker { summary, ..Blocker::default() })).collect()
    }

    /// Whether a failing case can still make it worse.
    pub(crate) fn is_open(&self) -> bool {
        self.verdict != ClientVerdict::Breaks && !self.inapplicable
    }

    /// Whether a written case decided it, and not the client's own conversation.
    pub(super) fn is_overruled(&self) -> bool {
        self.case
            .as_ref()
            .is_some_and(|case| !["replay::", "smoke::", "client::"].iter().any(|own| case.starts_with(own)))
    }

    pub(super) fn standing(&self) -> Standing {
        match self.verdict {
            ClientVerdict::Compatible => Standing::Compatible,
            _ if self.inapplicable => Standing::Inapplicable,
            ClientVerdict::Unknown => Standing::Unknown,
            ClientVerdict::Breaks => Standing::Breaks,
        }
    }

    /// Such as `breaks at new_page: Audits.enable answered -32601`.
    pub fn describe(&self) -> String {
        let verdict = self.standing();
        let step =
            self.step.as_ref().filter(|_| !self.inapplicable).map(|step| format!(" at {step}")).unwrap_or_default();
        let because = self.because.as_ref().map(|because| format!(": {because}")).unwrap_or_default();
        format!("{verdict}{step}{because}")
    }
}

impl MissingMethod {
    /// Least for what most needs building.
    pub fn urgency(&self) -> usize {
        self.fatal.map_or(1, |fatal| if fatal { 0 } else { 2 })
    }
}

/// The methods that clients send and the server lacks, each under the worst that it does to any of them.
#[derive(Default, Serialize)]
pub(super) struct Backlog<'a> {
    /// Each with the clients that break without it.
    pub fatal: Vec<(&'a str, Vec<&'a str>)>,
    pub unmeasured: Vec<&'a str>,
    pub harmless: Vec<&'a str>,
}

impl<'a> Backlog<'a> {
    pub fn of(clients: impl IntoIterator<Item = &'a ClientResult>) -> Self {
        let mut methods: BTreeMap<&str, (usize, BTreeSet<&str>)> = BTreeMap::new();
        for result in clients {
            for missing in &result.missing_methods {
                let (urgency, fatal_to) = methods.entry(&missing.method).or_insert((usize::MAX, BTreeSet::new()));
                *urgency = missing.urgency().min(*urgency);
                fatal_to.extend(missing.fatal.unwrap_or(false).then_some(result.client.as_str()));
            }
        }
        let mut backlog = Self::default();
        for (method, (urgency, fatal_to)) in methods {
            match urgency {
                0 => backlog.fatal.push((method, Vec::from_iter(fatal_to))),
                1 => backlog.unmeasured.push(method),
                _ => backlog.harmless.push(method),
            }
        }
        backlog
    }
}
