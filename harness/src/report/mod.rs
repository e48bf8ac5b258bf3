//! The report of a run, as `--json` writes it, and its other forms.

pub mod junit;
pub mod terminal;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::run::Run;
use crate::verdict::{CaseResult, Verdict};

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    pub server: ServerInfo,
    /// Whether a `warn` fails this run.
    pub strict: bool,
    pub cases: Vec<CaseResult>,
    pub clients: Vec<ClientResult>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ServerInfo {
    pub name: String,
    /// As the server gives it, such as `Chrome/156.0.8078.73`, or `unknown`.
    pub version: String,
    pub protocol: String,
}

/// Whether one real client will get through one scenario.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClientResult {
    pub client: String,
    pub version: String,
    pub scenario: String,
    pub verdict: ClientVerdict,
    pub step: Option<String>,
    pub because: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClientVerdict {
    /// Nothing that the client is known to need is missing.
    Compatible,
    Breaks,
    Unknown,
}

impl Report {
    pub fn new(run: &Run, cases: Vec<CaseResult>) -> Self {
        let version = run.surface.get().and_then(|surface| surface.product.clone()).unwrap_or("unknown".into());
        let server = ServerInfo { name: run.settings.target.name.clone(), version, protocol: "cdp".into() };
        Self { format: FORMAT, server, strict: run.settings.strict, cases, clients: Vec::new() }
    }

    pub fn failures(&self) -> impl Iterator<Item = &CaseResult> {
        self.cases.iter().filter(|case| case.verdict.fails_run(self.strict))
    }

    pub fn counts(&self) -> BTreeMap<Verdict, usize> {
        let mut counts = BTreeMap::new();
        self.cases.iter().for_each(|case| *counts.entry(case.verdict).or_default() += 1);
        counts
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("maps have string keys") + "\n"
    }
}
