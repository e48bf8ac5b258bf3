//! The report of a run, as `--json` writes it, and its other forms.

mod causes;
pub mod changes;
pub mod clients;
mod coverage;
pub mod html;
pub mod junit;
mod load;
pub mod markdown;
mod matrix;
pub mod merge;
mod redact;
mod screenshot;
pub(crate) mod single;
pub mod terminal;
mod timeline;

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use serde::{Deserialize, Serialize};

pub use clients::{ClientResult, ClientVerdict, MissingMethod};
pub use screenshot::Screenshot;

use crate::Protocol;
use crate::run::Run;
use crate::verdict::{CaseResult, Verdict};

pub const FORMAT: u32 = 1;
const UNKNOWN_VERSION: &str = "unknown";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    pub server: ServerInfo,
    /// Whether a `warn` fails this run.
    #[serde(default)]
    pub strict: bool,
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

pub type Counts = BTreeMap<Verdict, usize>;

impl Report {
    pub fn new(run: &Run, cases: Vec<CaseResult>) -> Self {
        let version = run.surface.get().and_then(|surface| surface.product.clone()).unwrap_or(UNKNOWN_VERSION.into());
        let target = &run.settings.target;
        let server = ServerInfo { name: target.name.clone(), version, protocol: target.protocol };
        Self { format: FORMAT, server, strict: run.settings.strict, cases, clients: run.clients() }
    }

    /// Readies the report to be shown: each case that went wrong gets the command that reruns it, and secrets go.
    pub fn with_reruns(mut self, rerun: impl Fn(&str) -> String) -> Self {
        for case in self.cases.iter_mut().filter(|case| case.verdict.is_problem()) {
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
    fn known_version(&self) -> Option<&str> {
        Some(self.version.as_str()).filter(|version| *version != UNKNOWN_VERSION)
    }

    /// Such as `node (node.js/v24.1.0)`.
    fn label(&self) -> String {
        self.known_version().map_or(self.name.clone(), |version| format!("{} ({version})", self.name))
    }
}

fn count(verdicts: impl Iterator<Item = Verdict>) -> Counts {
    let mut counts = Counts::new();
    verdicts.for_each(|verdict| *counts.entry(verdict).or_default() += 1);
    counts
}

/// The items that have the same key, with groups and items in the order in which they first come.
fn group<T, K: Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut groups, mut places) = (Vec::<Vec<T>>::new(), HashMap::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(places.len(), Vec::new);
        groups[place].push(item);
    }
    groups
}
