//! The verdicts on clients' features. A case that fails, and names a feature as broken by that, decides its verdict.

use std::collections::BTreeMap;

use wildmatch::WildMatch;

use crate::report::{Blocker, ClientResult, ClientVerdict};

#[derive(Default)]
pub struct Features {
    verdicts: BTreeMap<(String, String), ClientResult>,
    /// By the name of the case.
    breakages: BTreeMap<String, Breakage>,
}

pub struct Breakage {
    /// Patterns of `CLIENT::FEATURE`.
    pub features: Vec<String>,
    pub blocker: Blocker,
}

impl Features {
    pub fn add(&mut self, result: ClientResult) {
        self.verdicts.insert((result.client.clone(), result.scenario.clone()), result);
    }

    /// With none, the case is taken to have passed after all.
    pub fn set_breakage(&mut self, case: &str, breakage: Option<Breakage>) {
        match breakage {
            Some(breakage) => self.breakages.insert(case.into(), breakage),
            None => self.breakages.remove(case),
        };
    }

    pub fn all(&self) -> Vec<ClientResult> {
        self.verdicts.values().map(|result| self.decided(result.clone())).collect()
    }

    /// What the feature's own conversation ran into comes first, since that has the step.
    pub fn decided(&self, result: ClientResult) -> ClientResult {
        let breakage = self.breakages.iter().find(|(_, breakage)| names(&breakage.features, &result.feature()));
        match breakage.filter(|_| result.is_open()) {
            Some((case, Breakage { blocker, .. })) => {
                let (because, case) = (Some(blocker.summary.clone()), Some(case.clone()));
                ClientResult {
                    verdict: ClientVerdict::Breaks,
                    step: None,
                    because,
                    case,
                    blockers: vec![blocker.clone()],
                    ..result
                }
            }
            None => result,
        }
    }
}

pub fn names(patterns: &[String], feature: &str) -> bool {
    patterns.iter().any(|pattern| WildMatch::new(pattern).matches(feature))
}
