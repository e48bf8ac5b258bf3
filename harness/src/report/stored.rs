//! The report of a run, as `--json` writes it.

use serde::{Deserialize, Serialize};

use super::clients::{ClientResult, UNKNOWN_VERSION};
use super::grouping::{Counts, count};
use crate::Protocol;
use crate::case::verdict::CaseResult;
use crate::run::Run;

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    pub server: ServerInfo,
    /// Whether a `warn` fails this run.
    #[serde(default)]
    pub strict: bool,
    /// Whether the run was interrupted, so that some of its cases are missing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    pub cases: Vec<CaseResult>,
    pub clients: Vec<ClientResult>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServerInfo {
    pub name: String,
    /// As the server gives it, such as `Chrome/156.0.8078.73`, or `unknown`.
    pub version: String,
    pub protocol: Protocol,
}

impl Report {
    pub fn new(run: &Run, cases: Vec<CaseResult>) -> Self {
        let version =
            run.description().and_then(|description| description.product.clone()).unwrap_or(UNKNOWN_VERSION.into());
        let target = &run.settings.target;
        let server = ServerInfo { name: target.name.clone(), version, protocol: target.protocol };
        Self { format: FORMAT, server, strict: run.settings.strict, partial: false, cases, clients: run.clients() }
    }

    /// Readies the report to be shown: each case that has something to show gets the command that reruns it, and secrets go.
    pub fn with_reruns(mut self, rerun: impl Fn(&str) -> String) -> Self {
        for case in self.cases.iter_mut().filter(|case| case.verdict.is_problem() || !case.traffic.is_empty()) {
            case.rerun = Some(rerun(&case.name));
        }
        self.redacted()
    }

    pub fn failures(&self) -> impl Iterator<Item = &CaseResult> {
        self.cases.iter().filter(|case| case.verdict.fails_run(self.strict))
    }

    pub fn counts(&self) -> Counts {
        count(self.cases.iter().map(|case| case.verdict))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("maps have string keys") + "\n"
    }
}

impl ServerInfo {
    pub(super) fn known_version(&self) -> Option<&str> {
        Some(self.version.as_str()).filter(|version| *version != UNKNOWN_VERSION)
    }

    /// Such as `node (node.js/v24.1.0)`.
    pub(super) fn label(&self) -> String {
        self.known_version().map_or(self.name.clone(), |version| format!("{} ({version})", self.name))
    }
}
