//! Reading a client file.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::sync::LazyLock;

use debugspec_harness::server::Target;
use debugspec_harness::{Error, Protocol, Result, text};
use regex::Regex;
use serde::Deserialize;
use toml::Spanned;

use super::{Client, Driver, DriverCommand, Home, Package, Registry, Scenario, Subject};
use super::{FILE_NAME, NAME_RULE, ONLY_SCENARIO, PLACEHOLDERS, SHARED, is_name};

const FORMAT: u32 = 1;

type Word = Spanned<String>;
type Words = Spanned<Vec<Word>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Keys {
    #[serde(rename = "format")]
    _format: u32,
    name: Option<Word>,
    aliases: Vec<String>,
    version: Option<String>,
    protocol: Protocol,
    install: Install,
    build: Option<Words>,
    command: Option<Words>,
    built_in: Option<Word>,
    env: BTreeMap<String, Word>,
    origin: Option<Word>,
    timeout: Option<Spanned<f64>>,
    start_timeout: Option<Spanned<f64>>,
    subject: Option<Subject>,
    server: Option<String>,
    scenarios: BTreeMap<Word, ScenarioKeys>,
    features: BTreeMap<Word, ScenarioKeys>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table with the lists npm, pypi and go")]
struct Install {
    npm: Vec<Word>,
    pypi: Vec<Word>,
    go: Vec<Word>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table, which may be empty: {}")]
struct ScenarioKeys {
    about: Option<String>,
    subject: Option<Subject>,
    server: Option<String>,
    steps: Option<Words>,
    requires: Vec<String>,
    smoke: Option<bool>,
}

struct Source<'a> {
    path: &'a Path,
    text: &'a str,
}

pub fn parse(path: &Path, text: &str, home: Home) -> Result<Client> {
    let (keys, source): (Keys, _) = (text::parse_toml(path, text, FORMAT)?, Source { path, text });
    let driver = source.driver(&keys)?;
    if driver.is_none() && !matches!(home, Home::Bundled(_)) {
        return Err(Error::in_file(path, "has no `command`, such as command = [\"node\", \"driver.mjs\"]"));
    }
    let usual = keys.subject.unwrap_or(match &driver {
        _ if keys.protocol.facts().has_debuggee => Subject::Debuggee,
        Some(Driver::Command(command)) => Subject::of_command(&command.words),
        _ => Subject::default(),
    });
    if let Some(twice) = keys.features.keys().find(|name| keys.scenarios.contains_key(*name)) {
        return Err(source.at(twice, format!("{:?} is both a scenario and a feature", twice.get_ref())));
    }
    let tables = [(false, &keys.scenarios), (true, &keys.features)].into_iter();
    let mut listed: Vec<_> =
        tables.flat_map(|(is_feature, table)| table.iter().map(move |it| (is_feature, it))).collect();
    listed.sort_by_key(|(is_feature, (name, _))| (*is_feature, name.span().start));
    let scenario = |(is_feature, (name, own)): (bool, (&Word, &ScenarioKeys))| {
        Ok(Scenario {
            name: source.name(name)?,
            about: own.about.clone(),
            subject: own.subject.unwrap_or(usual),
            server: own.server.clone().or(keys.server.clone()),
            steps: own.steps.as_ref().map(|steps| source.steps(steps)).transpose()?,
            requires: own.requires.clone(),
            is_in_smoke: own.smoke.unwrap_or(true),
            is_feature,
        })
    };
    let mut scenarios: Vec<_> = listed.into_iter().map(scenario).collect::<Result<_>>()?;
    if scenarios.is_empty() {
        scenarios.push(Scenario { server: keys.server.clone(), ..Scenario::new(ONLY_SCENARIO, usual) });
    }
    let Install { npm, pypi, go } = &keys.install;
    let pins = [(Registry::Npm, npm), (Registry::Pypi, pypi), (Registry::Go, go)];
    let mut pins: Vec<_> = pins.iter().flat_map(|(registry, pins)| pins.iter().map(|pin| (*registry, pin))).collect();
    pins.sort_by_key(|(_, pin)| pin.span().start);
    let package =
        |(registry, pin): (_, &Word)| Package::parse(registry, pin.get_ref()).map_err(|it| source.at(pin, it));
    Ok(Client {
        name: keys.name.as_ref().map_or_else(|| name_of(path), |name| source.name(name))?,
        packages: pins.into_iter().map(package).collect::<Result<_>>()?,
        aliases: keys.aliases,
        protocol: keys.protocol,
        version: keys.version,
        driver,
        scenarios,
        home,
    })
}

/// That of its folder for a `client.toml`, and otherwise that of the file.
fn name_of(path: &Path) -> Result<String> {
    let whole = std::path::absolute(path).map_err(|cause| Error::in_file(path, cause))?;
    let name = match whole.file_name().is_some_and(|name| name == FILE_NAME) {
        true => whole.parent().and_then(Path::file_name),
        false => whole.file_stem(),
    };
    let name = name.unwrap_or_default().to_string_lossy();
    let name = name.trim_start_matches(['.', '_']);
    match is_name(name) && name != SHARED {
        true => Ok(name.into()),
        false => Err(Error::in_file(path, format!("needs a `name`, since {name:?} cannot be one"))),
    }
}

impl Source<'_> {
    fn driver(&self, keys: &Keys) -> Result<Option<Driver>> {
        let command = match (&keys.command, &keys.built_in) {
            (Some(_), Some(name)) => return Err(self.at(name, "a client has either `command` or `built-in`")),
            (None, name) => return Ok(name.as_ref().map(|name| Driver::BuiltIn(name.get_ref().clone()))),
            (Some(command), None) => command,
        };
        let seconds = |given: &Option<Spanned<f64>>| {
            given.as_ref().map(|it| Target::seconds(*it.get_ref()).map_err(|cause| self.at(it, cause))).transpose()
        };
        let variable = |(name, value): (&String, &Word)| match name.is_empty() || name.contains(['=', '\0']) {
            true => Err(self.at(value, format!("{name:?} cannot be the name of a variable"))),
            false => Ok((name.clone(), self.word(value, &PLACEHOLDERS)?)),
        };
        Ok(Some(Driver::Command(DriverCommand {
            words: self.command(command, &PLACEHOLDERS)?,
            build: keys.build.as_ref().map(|build| self.command(build, &["folder"])).transpose()?,
            env: keys.env.iter().map(variable).collect::<Result<_>>()?,
            origin: keys.origin.as_ref().map(|origin| self.word(origin, &["port"])).transpose()?,
            step_timeout: seconds(&keys.timeout)?,
            start_timeout: seconds(&keys.start_timeout)?,
        })))
    }

    fn command(&self, words: &Words, placeholders: &[&str]) -> Result<Vec<String>> {
        if words.get_ref().first().is_none_or(|program| program.get_ref().trim().is_empty()) {
            return Err(self.at(words, "the command is empty"));
        }
        words.get_ref().iter().map(|word| self.word(word, placeholders)).collect()
    }

    /// Only a whole word or an option's value is held to be a placeholder, since a script has braces of its own.
    fn word(&self, word: &Word, placeholders: &[&str]) -> Result<String> {
        static BRACES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(?:--?[\w-]+=)?\{([\w-]+)\}").expect("valid"));
        match BRACES.captures(word.get_ref()).filter(|found| !placeholders.contains(&&found[1])) {
            Some(found) => {
                let known = placeholders.join("}, {");
                Err(self.at(word, format!("{{{}}} stands for nothing here: there is {{{known}}}", &found[1])))
            }
            None => Ok(word.get_ref().clone()),
        }
    }

    fn steps(&self, steps: &Words) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for step in steps.get_ref() {
            if names.contains(step.get_ref()) {
                return Err(self.at(step, format!("the step {:?} is listed twice", step.get_ref())));
            }
            names.push(self.name(step)?);
        }
        if names.is_empty() { Err(self.at(steps, "`steps` is empty: name them, or leave it out")) } else { Ok(names) }
    }

    fn name(&self, name: &Word) -> Result<String> {
        match name.get_ref().trim() {
            fit if is_name(fit) => Ok(fit.into()),
            unfit => Err(self.at(name, format!("{unfit:?} will not do: {NAME_RULE}"))),
        }
    }

    fn at<T>(&self, value: &Spanned<T>, cause: impl Display) -> Error {
        let before = self.text.get(..value.span().start).unwrap_or_default();
        Error::at_line(self.path, before.matches('\n').count() + 1, cause)
    }
}
