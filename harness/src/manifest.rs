//! The methods and events that a server claims, for each kind of session, or the capabilities of an adapter.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Error, Protocol, Result, text};

/// Format 2 has `features`.
pub const FORMAT: u32 = 2;

/// What a session talks to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Browser,
    Page,
    /// A JavaScript context with no page, such as Node's.
    Engine,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Manifest {
    pub sessions: BTreeMap<Kind, Claims>,
    pub capabilities: BTreeSet<String>,
    /// Each `CLIENT::FEATURE` that has to stay compatible.
    pub features: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claims {
    #[serde(default)]
    pub methods: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub events: BTreeSet<String>,
    /// Methods that the manifest says nothing about: a server may answer them or not.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unmeasured: BTreeSet<String>,
}

impl Manifest {
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(path, &text::read(path)?)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let File { features, browser, page, engine, adapter, .. } = text::parse_toml(path, text, FORMAT)?;
        let tables = [(Kind::Browser, browser), (Kind::Page, page), (Kind::Engine, engine)];
        let sessions: BTreeMap<_, _> = tables.into_iter().filter_map(|(kind, claims)| Some((kind, claims?))).collect();
        if sessions.is_empty() == adapter.is_none() {
            return Err(Error::in_file(
                path,
                "must have [browser], [page] or [engine] tables, or else one [adapter] table",
            ));
        }
        let mut names = sessions.values().flat_map(|claims| claims.methods.iter().chain(&claims.events));
        if let Some(name) = names.find(|name| !is_qualified(name)) {
            let line = text.lines().position(|line| line.contains(&format!("\"{name}\""))).unwrap_or(0) + 1;
            return Err(Error::at_line(path, line, format!("{name:?} is not of the form Domain.name")));
        }
        Ok(Self { sessions, features, capabilities: adapter.map(|adapter| adapter.capabilities).unwrap_or_default() })
    }

    pub fn protocol(&self) -> Protocol {
        let fits = |protocol: &Protocol| protocol.facts().has_sessions != self.sessions.is_empty();
        Protocol::ALL.into_iter().find(fits).unwrap_or_default()
    }

    pub fn to_toml(&self) -> String {
        let table = |kind| self.sessions.get(&kind).cloned();
        let (browser, page, engine) = (table(Kind::Browser), table(Kind::Page), table(Kind::Engine));
        let adapter = self.sessions.is_empty().then(|| Adapter { capabilities: self.capabilities.clone() });
        // The oldest format that can hold it, so that a project on an earlier release can still read it.
        let format = Some(if self.features.is_empty() { 1 } else { FORMAT });
        toml::to_string_pretty(&File { format, features: self.features.clone(), browser, page, engine, adapter })
            .expect("TOML holds lists of strings")
    }

    /// Whether the manifest has this kind of session and, if a name is given, lists it there.
    pub fn claims(&self, kind: Kind, name: Option<&str>) -> bool {
        let listed =
            |claims: &Claims| name.is_none_or(|name| claims.methods.contains(name) || claims.events.contains(name));
        self.sessions.get(&kind).is_some_and(listed)
    }

    /// Whether the server has to answer -32601.
    pub fn denies(&self, kind: Kind, method: &str) -> bool {
        !self
            .sessions
            .get(&kind)
            .is_some_and(|claims| claims.methods.contains(method) || claims.unmeasured.contains(method))
    }
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Browser, Self::Page, Self::Engine];
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: Option<u32>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    features: BTreeSet<String>,
    browser: Option<Claims>,
    page: Option<Claims>,
    engine: Option<Claims>,
    adapter: Option<Adapter>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Adapter {
    capabilities: BTreeSet<String>,
}

fn is_qualified(name: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    name.split_once('.').is_some_and(|(domain, name)| is_word(domain) && is_word(name))
}
