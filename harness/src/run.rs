//! One run: a server, the cases, and what the server is judged by.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::Result;
use crate::case::Case;
use crate::cdp::Surface;
pub use crate::filter::{select, select_with_gates};
use crate::known::KnownFailures;
pub use crate::known::{DEAD_PATTERNS_CASE, dead_patterns_case};
use crate::manifest::Manifest;
use crate::report::ClientResult;
use crate::schema::Model;
use crate::server::Target;
use crate::shared::Shared;
use crate::site::Site;

#[derive(Clone)]
pub struct Settings {
    pub target: Target,
    pub manifest: Option<Manifest>,
    pub known_failures: KnownFailures,
    /// The revision that messages are held to, if not the pinned one.
    pub model: Option<Arc<Model>>,
    /// Whether a failed advisory case fails the run.
    pub strict: bool,
    pub allow_crash: bool,
    pub allow_navigation: bool,
}

pub struct Run {
    pub settings: Settings,
    /// All of them, whichever are selected: a verdict must not depend on what else is run.
    pub cases: Vec<Case>,
    pub(crate) shared: Shared,
    /// As the first server to come up showed it.
    pub(crate) surface: OnceLock<Surface>,
    site: OnceLock<Result<Site>>,
    clients: Mutex<BTreeMap<(String, String), ClientResult>>,
}

impl Settings {
    pub fn new(target: Target) -> Self {
        let known_failures = KnownFailures::default();
        Self {
            target,
            manifest: None,
            known_failures,
            model: None,
            strict: false,
            allow_crash: false,
            allow_navigation: false,
        }
    }
}

impl Run {
    pub fn new(settings: Settings, mut cases: Vec<Case>) -> Self {
        if !settings.known_failures.is_empty() {
            // A dead pattern is a mistake in the list whichever cases are selected.
            let has_dead = !settings.known_failures.dead_patterns(&cases).is_empty();
            cases.push(if has_dead { dead_patterns_case().whatever_the_filter() } else { dead_patterns_case() });
        }
        cases.sort_by_key(|case| case.may_crash);
        Self::unstarted(settings, cases)
    }

    /// The same run, with nothing of what this one has found.
    pub(crate) fn afresh(&self) -> Self {
        Self::unstarted(self.settings.clone(), self.cases.clone())
    }

    fn unstarted(settings: Settings, cases: Vec<Case>) -> Self {
        Self {
            settings,
            cases,
            shared: Shared::default(),
            surface: OnceLock::new(),
            site: OnceLock::new(),
            clients: Mutex::default(),
        }
    }

    pub fn model(&self) -> Arc<Model> {
        self.settings.model.clone().unwrap_or_else(|| self.settings.target.protocol.model())
    }

    /// The origin of the fixture site, which starts on first use.
    pub fn origin(&self) -> Result<&str> {
        let site = self.site.get_or_init(|| Site::start(self.settings.target.fixture_host.as_deref()));
        site.as_ref().map(Site::origin).map_err(Clone::clone)
    }

    pub fn add_client(&self, result: ClientResult) {
        let key = (result.client.clone(), result.scenario.clone());
        self.clients.lock().unwrap_or_else(PoisonError::into_inner).insert(key, result);
    }

    /// The verdicts of the clients whose conversations have been replayed.
    pub fn clients(&self) -> Vec<ClientResult> {
        self.clients.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    /// Whether a case may run on this server: one that was there before us is not ours to take down.
    pub fn permits(&self, case: &Case) -> bool {
        !case.may_crash || self.settings.allow_crash || self.settings.target.is_launched()
    }
}
