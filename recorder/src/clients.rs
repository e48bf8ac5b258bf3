//! The clients that the recorder can drive, and their scenarios.

use std::str::FromStr;

use debugspec_harness::{Error, Result};

use crate::npm;

#[derive(Debug, PartialEq, Eq)]
pub struct Client {
    pub name: &'static str,
    /// The DevTools frontend has none: it comes with the browser.
    pub package: Option<Package>,
    /// The first is the default.
    pub scenarios: &'static [Scenario],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Package {
    pub name: &'static str,
    pub pinned: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scenario {
    pub name: &'static str,
    pub subject: Subject,
    /// The preset that it runs against when no target is given.
    pub server: &'static str,
}

/// What a scenario works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// A browser, in which it opens pages of its own.
    Browser,
    /// An engine that runs the fixture program.
    Engine,
    /// The same, for a client that can only connect to a browser endpoint.
    EngineByBrowser,
    /// The own socket of a page that shows the fixture site.
    OpenPage,
    /// The own socket of an engine, or else of a page, that runs the fixture program.
    AnyScript,
}

pub const CLIENTS: &[Client] = &[
    Client {
        name: "puppeteer",
        package: Some(Package { name: "puppeteer-core", pinned: "26.3.0" }),
        scenarios: &[PAGE, TOUR, ENGINE_BY_BROWSER],
    },
    Client {
        name: "playwright",
        package: Some(Package { name: "playwright-core", pinned: "1.66.1" }),
        scenarios: &[PAGE, TOUR, ENGINE_BY_BROWSER],
    },
    Client {
        name: "chrome-remote-interface",
        package: Some(Package { name: "chrome-remote-interface", pinned: "0.34.0" }),
        scenarios: &[PAGE, ENGINE],
    },
    Client { name: "devtools", package: None, scenarios: &[DEBUG, STARTUP] },
];

/// `NAME[@VERSION]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release {
    pub client: &'static Client,
    /// A version or an npm tag. Without one, the pinned version is meant.
    pub version: Option<String>,
}

impl Client {
    pub fn scenario(&self, name: Option<&str>) -> Result<Scenario> {
        let Some(name) = name else { return Ok(self.scenarios[0]) };
        self.scenarios.iter().find(|scenario| scenario.name == name).copied().ok_or_else(|| {
            let known: Vec<_> = self.scenarios.iter().map(|scenario| scenario.name).collect();
            Error::new(format!("{} has no scenario `{name}`: it has {}", self.name, known.join(", ")))
        })
    }
}

impl FromStr for Release {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, version) = text.split_once('@').map_or((text, None), |(name, version)| (name, Some(version)));
        let is_named = |client: &&Client| client.name == name || client.package.is_some_and(|it| it.name == name);
        let client = CLIENTS.iter().find(is_named).ok_or_else(|| {
            let known: Vec<_> = CLIENTS.iter().map(|client| client.name).collect();
            Error::new(format!("the clients are {}; record any other with --url URL -- COMMAND", known.join(", ")))
        })?;
        match version {
            Some(_) if client.package.is_none() => {
                Err(Error::new("the frontend's version is its browser's: choose that with CHROME"))
            }
            Some(version) if !npm::is_version_or_tag(version) => {
                Err(Error::new(format!("`{version}` is neither a version nor an npm tag such as `latest`")))
            }
            _ => Ok(Self { client, version: version.map(String::from) }),
        }
    }
}

const PAGE: Scenario = Scenario { name: "page", subject: Subject::Browser, server: "chromium" };
const TOUR: Scenario = Scenario { name: "tour", subject: Subject::Browser, server: "chromium" };
const STARTUP: Scenario = Scenario { name: "startup", subject: Subject::OpenPage, server: "chromium" };
const ENGINE: Scenario = Scenario { name: "engine", subject: Subject::Engine, server: "runner" };
const ENGINE_BY_BROWSER: Scenario = Scenario { subject: Subject::EngineByBrowser, ..ENGINE };
const DEBUG: Scenario = Scenario { name: "debug", subject: Subject::AnyScript, server: "node" };

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_also_goes_by_its_package() {
        let release: Release = "puppeteer-core@24.41.0".parse().unwrap();
        assert_eq!((release.client.name, release.version.as_deref()), ("puppeteer", Some("24.41.0")));
    }

    #[test]
    fn only_versions_and_tags_are_taken() {
        assert!("playwright@latest".parse::<Release>().is_ok());
        for text in ["playwright@", "playwright@../x", "playwright@file:x", "devtools@1", "selenium"] {
            assert!(text.parse::<Release>().is_err(), "{text}");
        }
    }
}
