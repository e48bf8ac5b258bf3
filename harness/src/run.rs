//! One run: a server, the cases, and what the server is judged by.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use wildmatch::WildMatch;

use crate::case::{Case, Source, required};
use crate::cdp::Surface;
use crate::context::Cx;
use crate::known::KnownFailures;
use crate::manifest::Manifest;
use crate::outcome::ensure;
use crate::report::ClientResult;
use crate::schema::Model;
use crate::server::Target;
use crate::shared::Shared;
use crate::site::Site;
use crate::{Error, Result};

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

/// The cases that any of the filters matches, or all of them if there is no filter.
///
/// `*` stands for any text and `?` for one character. A filter also matches all below it: `cdp::ws` is `cdp::ws::*`.
pub fn select<'a>(cases: &'a [Case], filters: &[String]) -> Result<Vec<&'a Case>> {
    let globs: Vec<_> =
        filters.iter().map(|filter| [filter, &format!("{filter}::*")].map(|glob| WildMatch::new(glob))).collect();
    let matches = |globs: &[WildMatch; 2], case: &Case| globs.iter().any(|glob| glob.matches(&case.name));
    if let Some(idle) = globs.iter().position(|globs| !cases.iter().any(|case| matches(globs, case))) {
        return Err(Error::new(format!(
            "the filter {:?} selects no case; `debugspec list` names them all",
            filters[idle]
        )));
    }
    Ok(cases.iter().filter(|case| globs.is_empty() || globs.iter().any(|globs| matches(globs, case))).collect())
}

/// The selected cases, and those that run whatever the filter.
pub fn select_with_gates<'a>(cases: &'a [Case], filters: &[String]) -> Result<Vec<&'a Case>> {
    let selected: HashSet<_> = select(cases, filters)?.into_iter().map(|case| &case.name).collect();
    Ok(cases.iter().filter(|case| case.is_gate || selected.contains(&case.name)).collect())
}

pub const DEAD_PATTERNS_CASE: &str = "known_failures::patterns_match";

pub fn dead_patterns_case() -> Case {
    let source = Source::Other("the known-failure list");
    required(DEAD_PATTERNS_CASE, source, "Each entry of the known failures matches a case.", async |cx: &mut Cx| {
        let dead = cx.run().settings.known_failures.dead_patterns(&cx.run().cases).join(", ");
        ensure(dead.is_empty(), format!("no case matches {dead}; remove or mend the entry, or run with --bless"))
    })
}
