//! The verdict on a case, as reports store it.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::failure::{Cause, Diff};
use crate::report::Screenshot;
use crate::wire::traffic::TrafficLine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Required,
    Advisory,
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Unsupported,
    Warn,
    Known,
    Fail,
    Error,
}

/// One entry of a report's `cases`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseResult {
    pub name: String,
    pub level: Level,
    pub verdict: Verdict,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    pub millis: u64,
    #[serde(default)]
    pub requirement: String,
    #[serde(default)]
    pub source: String,
    /// Why the failure is accepted, as the known-failure list says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<Diff>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub traffic: Vec<TrafficLine>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stderr: Vec<String>,
    /// The command that runs this case alone, if it went wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<Screenshot>,
    /// The protocol's commands that the case sent.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub methods: BTreeMap<String, Usage>,
    #[serde(skip)]
    pub standing: Standing,
}

/// How much a case has shown of a method, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Usage {
    Missing,
    /// The server knows it, and nothing shows that it works.
    Probed,
    Answered,
}

/// What a result means to a list of known failures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Standing {
    #[default]
    Tried,
    /// The settings of this run rule the case out, so nothing shows whether it still fails.
    Untried,
    /// If it failed, that is because the server answers nothing.
    BeyondExcuse,
}

impl CaseResult {
    /// Whether it fails only because it is listed as a known failure and no longer is one.
    pub fn is_stale_known_failure(&self) -> bool {
        self.verdict == Verdict::Fail && self.reason.is_some()
    }
}

impl Verdict {
    /// Whether the case went wrong, even if that does not fail the run.
    pub fn is_problem(self) -> bool {
        self >= Self::Warn
    }

    pub fn fails_run(self, strict: bool) -> bool {
        matches!(self, Self::Fail | Self::Error) || (strict && self == Self::Warn)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}
