//! What all the cases of a run share: the settings, the fixture site, and what has been found so far.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::features::Features;
use super::known::KnownFailures;
use super::shared::Shared;
use super::site::Site;
use crate::Result;
use crate::case::silences::Silences;
use crate::manifest::Manifest;
use crate::report::ClientResult;
use crate::schema::Model;
use crate::server::{Description, Target};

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

pub struct Environment {
    pub settings: Settings,
    pub case_names: Vec<String>,
    pub silences: Silences,
    pub(crate) shared: Shared,
    pub(crate) description: OnceLock<Description>,
    site: OnceLock<Result<Site>>,
    features: Mutex<Features>,
}

impl Environment {
    pub(super) fn new(settings: Settings, case_names: Vec<String>) -> Self {
        let (silences, shared, description, site, features) = Default::default();
        Self { settings, case_names, silences, shared, description, site, features }
    }

    /// As the first server to come up showed it.
    pub fn description(&self) -> Option<&Description> {
        self.description.get()
    }

    pub fn model(&self) -> Arc<Model> {
        self.settings.model.clone().unwrap_or_else(|| self.settings.target.protocol.model())
    }

    /// The origin of the fixture site, which starts on first use.
    pub fn origin(&self) -> Result<&str> {
        let site = self.site.get_or_init(|| Site::start(self.settings.target.fixture_host.as_deref()));
        site.as_ref().map(Site::origin).map_err(Clone::clone)
    }

    /// Notes what a client's conversation came to, and gives the verdict once the cases so far have had their say.
    pub fn add_client(&self, result: ClientResult) -> ClientResult {
        self.features().add(result.clone());
        self.features().decided(result)
    }

    /// The verdicts of the clients whose conversations have been replayed.
    pub fn clients(&self) -> Vec<ClientResult> {
        self.features().all()
    }

    pub(super) fn features(&self) -> MutexGuard<'_, Features> {
        self.features.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
