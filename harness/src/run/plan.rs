//! One run: the cases, and the environment that they share.

use std::sync::Arc;

use super::environment::{Environment, Settings};
use super::known::DEAD_PATTERNS_CASE;
use crate::case::context::Cx;
use crate::case::outcome::ensure;
use crate::case::{Case, Source, required};

pub struct Run {
    /// All of them, whichever are selected: a verdict must not depend on what else is run.
    pub cases: Vec<Case>,
    pub(super) environment: Arc<Environment>,
}

impl Run {
    pub fn new(settings: Settings, mut cases: Vec<Case>) -> Self {
        if !settings.known_failures.is_empty() {
            // A dead pattern is a mistake in the list whichever cases are selected.
            let has_dead = !settings.known_failures.dead_patterns(&cases).is_empty();
            cases.push(if has_dead { dead_patterns_case().whatever_the_filter() } else { dead_patterns_case() });
        }
        // A feature's verdict reads the results of other cases.
        cases.sort_by_key(|case| (case.feature.is_some(), case.may_crash));
        Self::unstarted(settings, cases)
    }

    /// The same run, with nothing of what this one has found.
    pub(crate) fn afresh(&self) -> Self {
        Self::unstarted(self.settings.clone(), self.cases.clone())
    }

    /// A context with no server yet.
    pub fn context(&self) -> Cx {
        Cx::new(Arc::clone(&self.environment))
    }

    /// Whether a case may run on this server: one that was there before us is not ours to take down.
    pub fn permits(&self, case: &Case) -> bool {
        !case.may_crash || self.settings.allow_crash || self.settings.target.is_launched()
    }

    fn unstarted(settings: Settings, cases: Vec<Case>) -> Self {
        let names = cases.iter().map(|case| case.name.clone()).collect();
        Self { cases, environment: Arc::new(Environment::new(settings, names)) }
    }
}

impl std::ops::Deref for Run {
    type Target = Environment;

    fn deref(&self) -> &Environment {
        &self.environment
    }
}

pub fn dead_patterns_case() -> Case {
    let source = Source::Other("the known-failure list");
    required(DEAD_PATTERNS_CASE, source, "Each entry of the known failures matches a case.", async |cx: &mut Cx| {
        let dead = cx.run().settings.known_failures.dead_patterns(&cx.run().case_names).join(", ");
        ensure(dead.is_empty(), format!("no case matches {dead}; remove or mend the entry, or run with --bless"))
    })
}
