//! The report of a run, as `--json` writes it, and its other forms.

pub mod clients;
pub mod junit;
pub mod terminal;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use clients::{ClientResult, ClientVerdict, MissingMethod};

use crate::Protocol;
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
    pub protocol: Protocol,
}

impl Report {
    pub fn new(run: &Run, cases: Vec<CaseResult>) -> Self {
        let version = run.surface.get().and_then(|surface| surface.product.clone()).unwrap_or("unknown".into());
        let target = &run.settings.target;
        let server = ServerInfo { name: target.name.clone(), version, protocol: target.protocol };
        Self { format: FORMAT, server, strict: run.settings.strict, cases, clients: run.clients() }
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
