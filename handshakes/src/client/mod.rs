//! A real client as data: what to install, how to drive it, and its scenarios. docs/writing-a-client.md has the format.

mod file;
mod package;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use debugspec_harness::{Error, Protocol, Result, text};
use include_dir::Dir;
pub use package::{Package, Registry, is_version_or_tag};
use serde::Deserialize;

use crate::bundled::{CLIENTS, bundled, bundled_features};
use crate::needs::Needs;
use crate::{Content, Recording};

pub const FILE_NAME: &str = "client.toml";
/// The folder of what the bundled drivers have in common. Any driver that runs in a copy finds it beside its own.
pub const SHARED: &str = "shared";
/// The folder, in a client's own, of the recordings and needs of its features.
pub const FEATURES: &str = "features";
/// The scenario of a client that lists none.
pub const ONLY_SCENARIO: &str = "main";
/// The step of a driver that reports none.
pub const ONLY_STEP: &str = "run";
/// What a command may have in braces. A driver also finds each in a variable, such as `DEBUGSPEC_URL`.
pub const PLACEHOLDERS: [&str; 10] =
    ["url", "socket", "port", "origin", "program", "executable", "session", "scenario", "tmp", "folder"];

#[derive(Clone, Debug)]
pub struct Client {
    pub name: String,
    /// Other names that it goes by, as in its own messages.
    pub aliases: Vec<String>,
    pub protocol: Protocol,
    /// Without one, it has that of its first package.
    pub version: Option<String>,
    pub packages: Vec<Package>,
    /// None for a client that has only recordings.
    pub driver: Option<Driver>,
    /// The first is the default. Its features come last.
    pub scenarios: Vec<Scenario>,
    pub home: Home,
}

#[derive(Clone, Debug)]
pub enum Driver {
    Command(DriverCommand),
    /// The name of one that is compiled into debugspec.
    BuiltIn(String),
}

#[derive(Clone, Debug, Default)]
pub struct DriverCommand {
    pub words: Vec<String>,
    /// Runs once, before the first scenario.
    pub build: Option<Vec<String>>,
    pub env: BTreeMap<String, String>,
    /// The header `Origin` that the client sends.
    pub origin: Option<String>,
    /// The least time that a step is given.
    pub step_timeout: Option<Duration>,
    /// The time until its first step.
    pub start_timeout: Option<Duration>,
}

#[derive(Clone, Debug)]
pub enum Home {
    Bundled(&'static Dir<'static>),
    /// The user's own file.
    File(PathBuf),
    /// It is only a command, which runs in the current folder.
    Nowhere,
}

#[derive(Clone, Debug)]
pub struct Scenario {
    pub name: String,
    pub about: Option<String>,
    pub subject: Subject,
    /// The preset that it is recorded on when no target is given, if not the usual one for its subject.
    pub server: Option<String>,
    /// If they are not those of its recording.
    pub steps: Option<Vec<String>>,
    /// For a debuggee: the markers and capabilities without which it does not apply, and perhaps `launch`.
    pub requires: Vec<String>,
    pub is_in_smoke: bool,
    /// A feature does one thing, after the same opening as a whole scenario has.
    pub is_feature: bool,
}

/// What a scenario works on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Subject {
    /// A browser that it connects to.
    #[default]
    Browser,
    /// A browser that it launches.
    Launch,
    /// An engine that runs the fixture program.
    Engine,
    /// The same, for a client that can only connect to a browser endpoint.
    EngineByBrowser,
    /// The own socket of a page that shows the fixture site.
    OpenPage,
    /// The own socket of an engine, or else of a page, that runs the fixture program.
    AnyScript,
    /// The debuggee of a server file, behind its adapter.
    Debuggee,
}

impl Client {
    /// In the order of their names.
    pub fn bundled() -> Result<Vec<Self>> {
        let read = |folder: &'static Dir| {
            let file = folder.get_file(folder.path().join(FILE_NAME))?;
            Some(file::parse(file.path(), file.contents_utf8()?, Home::Bundled(folder)))
        };
        CLIENTS.dirs().filter_map(read).collect()
    }

    /// `path` is a client file, or the folder of a `client.toml`.
    pub fn load(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { path.join(FILE_NAME) } else { path.into() };
        file::parse(&path, &text::read(&path)?, Home::File(path.clone()))
    }

    /// Opens what `--client` names: a bundled client or a file, either of which may be followed by `@VERSION`.
    pub fn named(text: &str) -> Result<Self> {
        let split = text.rsplit_once('@').filter(|(name, _)| !name.is_empty() && !Path::new(text).exists());
        let split = split.filter(|(_, version)| !version.ends_with(".toml"));
        let (name, version) = split.map_or((text, None), |(name, version)| (name, Some(version)));
        let bundled = Self::bundled()?;
        let client = match bundled.iter().find(|client| client.goes_by(name)) {
            Some(client) => client.clone(),
            None if name.ends_with(".toml") || Path::new(name).exists() => Self::load(Path::new(name))?,
            None => {
                let driven = bundled.iter().filter(|client| client.driver.is_some());
                let names = driven.map(|client| client.name.as_str()).collect::<Vec<_>>().join(", ");
                return Err(Error::new(format!("{name:?} is neither a client file nor a bundled client ({names})")));
            }
        };
        version.into_iter().try_fold(client, Self::at_version)
    }

    /// A plain command, as a client of one scenario.
    pub fn of_command(name: String, words: Vec<String>) -> Self {
        Self {
            name,
            aliases: Vec::new(),
            protocol: Protocol::default(),
            version: None,
            packages: Vec::new(),
            scenarios: vec![Scenario::new(ONLY_SCENARIO, Subject::of_command(&words))],
            driver: Some(Driver::Command(DriverCommand { words, ..DriverCommand::default() })),
            home: Home::Nowhere,
        }
    }

    pub fn goes_by(&self, name: &str) -> bool {
        let package = self.packages.first().map(|package| &package.name);
        [&self.name].into_iter().chain(&self.aliases).chain(package).any(|own| own == name)
    }

    pub fn scenario(&self, name: Option<&str>) -> Result<&Scenario> {
        self.scenarios.iter().find(|scenario| name.is_none_or(|name| scenario.name == name)).ok_or_else(|| {
            let known: Vec<_> = self.scenarios.iter().map(|scenario| scenario.name.as_str()).collect();
            let name = name.unwrap_or_default();
            Error::new(format!("{} has no scenario `{name}`: it has {}", self.name, known.join(", ")))
        })
    }

    /// The whole scenario that begins as a feature does: the first with its subject, or else the first.
    pub fn opening_of(&self, feature: &Scenario) -> Option<&Scenario> {
        let whole = || self.scenarios.iter().filter(|scenario| feature.is_feature && !scenario.is_feature);
        whole().find(|scenario| scenario.subject == feature.subject).or_else(|| whole().next())
    }

    /// The recording of a scenario that is kept in the client's folder.
    pub fn recording(&self, scenario: &str) -> Result<Option<Recording>> {
        let recording = match &self.home {
            Home::Bundled(_) => self.bundled_recording(scenario).map(|it| it.load()),
            _ => self.own_recording(scenario).filter(|file| file.is_file()).map(|file| Recording::load(&file)),
        };
        // Several client files may share a folder.
        Ok(recording.transpose()?.filter(|recording| self.goes_by(&recording.header.client.name)))
    }

    /// The needs that are kept beside that recording.
    pub fn needs(&self, scenario: &str) -> Result<Option<Needs>> {
        let needs = match &self.home {
            Home::Bundled(_) => self.bundled_recording(scenario).map(|it| it.needs()),
            _ => self.own_recording(scenario).map(|file| Needs::load_beside(&file)),
        };
        Ok(needs.transpose()?.flatten().filter(|needs| self.goes_by(&needs.client)))
    }

    /// The steps of a scenario, as far as they are known without running it.
    pub fn steps(&self, scenario: &Scenario) -> Result<Option<Vec<String>>> {
        if scenario.steps.is_some() {
            return Ok(scenario.steps.clone());
        }
        let entries = match self.bundled_recording(&scenario.name).filter(|_| matches!(self.home, Home::Bundled(_))) {
            Some(bundled) => bundled.steps()?,
            None => self.recording(&scenario.name)?.map(|recording| recording.entries).unwrap_or_default(),
        };
        let mut steps = Vec::new();
        for entry in entries {
            match entry.content {
                Content::Step(name) if !steps.contains(&name) => steps.push(name),
                _ => {}
            }
        }
        Ok(Some(steps).filter(|steps| !steps.is_empty()))
    }

    fn at_version(mut self, version: &str) -> Result<Self> {
        let Some(package) = self.packages.first_mut() else {
            return Err(Error::new(format!("{} is installed from no package, so it takes no version", self.name)));
        };
        if !is_version_or_tag(version) {
            return Err(Error::new(format!("`{version}` is neither a version nor a tag such as `latest`")));
        }
        (package.version, self.version) = (version.into(), None);
        Ok(self)
    }

    fn bundled_recording(&self, scenario: &str) -> Option<crate::Bundled> {
        bundled()
            .chain(bundled_features())
            .find(|recording| (recording.client, recording.scenario) == (&*self.name, scenario))
    }

    fn own_recording(&self, scenario: &str) -> Option<PathBuf> {
        let Home::File(file) = &self.home else { return None };
        let is_feature = self.scenarios.iter().any(|it| it.name == scenario && it.is_feature);
        Some(file.with_file_name(if is_feature { FEATURES } else { "" }).join(format!("{scenario}.jsonl")))
    }
}

impl Scenario {
    fn new(name: &str, subject: Subject) -> Self {
        Self {
            name: name.into(),
            about: None,
            subject,
            server: None,
            steps: None,
            requires: Vec::new(),
            is_in_smoke: true,
            is_feature: false,
        }
    }
}

impl Subject {
    /// For a scenario that names none.
    fn of_command(words: &[String]) -> Self {
        if words.iter().any(|word| word.contains("{executable}")) { Self::Launch } else { Self::Browser }
    }
}

/// Writes the files of [`SHARED`], and those of a bundled client other than its recordings and needs, under `root`.
pub fn unpack(home: &Home, root: &Path) -> Result<()> {
    let own = if let Home::Bundled(folder) = home { Some(*folder) } else { None };
    let mut folders: Vec<_> = CLIENTS.get_dir(SHARED).into_iter().chain(own).collect();
    while let Some(folder) = folders.pop() {
        for file in folder.files().filter(|file| !is_measurement(file.path())) {
            let path = root.join(file.path());
            let written = std::fs::create_dir_all(root.join(folder.path()));
            written.and_then(|()| std::fs::write(&path, file.contents())).map_err(|it| Error::in_file(&path, it))?;
        }
        folders.extend(folder.dirs());
    }
    Ok(())
}

/// Whether a file is a recording or its needs, which no driver reads.
pub fn is_measurement(file: &Path) -> bool {
    [".jsonl", ".needs.json"].iter().any(|ending| file.to_string_lossy().ends_with(ending))
}

/// Whether a text can stand for a client, a scenario or a step in the names of cases and files.
pub fn is_name(text: &str) -> bool {
    let is_fit = |letter: char| letter.is_alphanumeric() || "_-. ".contains(letter);
    text.starts_with(char::is_alphanumeric) && text.len() <= 80 && text.chars().all(is_fit)
}

/// What an error says of a text that is no [name](is_name).
pub const NAME_RULE: &str =
    "a name starts with a letter or digit, and has up to 80 letters, digits, `_`, `-`, `.` and spaces";
