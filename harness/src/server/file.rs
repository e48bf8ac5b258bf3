//! Server files: `debugspec.toml`, and the presets, which have the same format.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Launch, Reach, Target};
use crate::server::{Debuggee, Setup};
use crate::{Error, Protocol, Result, platform, text};

const FORMAT: u32 = 1;

/// What `debugspec init` writes.
pub const TEMPLATE: &str = include_str!("template.toml");
pub const DAP_TEMPLATE: &str = include_str!("template-dap.toml");

/// A server, and the files that it is judged with. Relative paths start at the server file's folder.
#[derive(Clone, Debug)]
pub struct ServerFile {
    pub target: Target,
    pub manifest: Option<PathBuf>,
    /// The text of a manifest that comes with the server, which holds unless a file is named.
    pub own_manifest: Option<&'static str>,
    pub known_failures: Option<PathBuf>,
    /// Files, or folders of them.
    pub recordings: Vec<PathBuf>,
    /// The files that have been read for it: the server file itself, and a debuggee.
    pub sources: Vec<PathBuf>,
}

impl ServerFile {
    /// Opens what `--server` names: a preset, or else a file.
    pub fn named(name: &str) -> Result<Self> {
        let path = Path::new(name);
        match debugspec_fixtures::preset(name) {
            Some(preset) => Self::parse(path, preset),
            None if path.extension().is_some() || path.exists() => Self::load(path),
            None => {
                let presets = debugspec_fixtures::presets().collect::<Vec<_>>().join(", ");
                Err(Error::new(format!("{name:?} is neither a server file nor a preset ({presets})")))
            }
        }
    }

    pub fn load(path: &Path) -> Result<Self> {
        let mut server = Self::parse(path, &text::read(path)?)?;
        server.sources.push(path.into());
        Ok(server)
    }

    fn parse(path: &Path, text: &str) -> Result<Self> {
        let mut keys: Keys = text::parse_toml(path, text, FORMAT)?;
        let folder = Path::new(".").join(path.parent().unwrap_or(Path::new("")));
        let target = keys.target(&folder).map_err(|(key, cause)| {
            let line = text.lines().position(|line| line.split('=').next().is_some_and(|name| name.trim() == key));
            line.map_or_else(|| Error::in_file(path, &cause), |line| Error::at_line(path, line + 1, &cause))
        })?;
        let beside = |file: PathBuf| path.with_file_name(file);
        Ok(Self {
            target,
            manifest: keys.manifest.map(beside),
            own_manifest: None,
            known_failures: keys.known_failures.map(beside),
            recordings: keys.recordings.into_iter().map(beside).collect(),
            sources: keys.debuggee.map(|name| folder.join(name)).into_iter().filter(|file| file.is_file()).collect(),
        })
    }
}

impl From<Target> for ServerFile {
    fn from(target: Target) -> Self {
        let (manifest, own_manifest, known_failures, recordings, sources) = Default::default();
        Self { target, manifest, own_manifest, known_failures, recordings, sources }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Keys {
    #[serde(rename = "format")]
    _format: u32,
    name: Option<String>,
    protocol: Option<Protocol>,
    url: Option<String>,
    command: Option<Vec<String>>,
    env: BTreeMap<String, String>,
    program_variable: Option<String>,
    other_programs: Vec<String>,
    root_arguments: Vec<String>,
    reuse: Option<bool>,
    ready: Option<String>,
    pipe: bool,
    headers: Headers,
    timeout: Option<f64>,
    start_timeout: Option<f64>,
    fixture_host: Option<String>,
    manifest: Option<PathBuf>,
    known_failures: Option<PathBuf>,
    recordings: Vec<PathBuf>,
    debuggee: Option<String>,
    build: Option<Vec<String>>,
    launch: Option<Map<String, Value>>,
    attach: Option<Map<String, Value>>,
    in_terminal: Option<Map<String, Value>>,
    host: Option<Vec<String>>,
    host_ready: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "headers are a table of names and values, or a list such as [\"Name: value\"]")]
enum Headers {
    Table(BTreeMap<String, String>),
    Lines(Vec<String>),
}

impl Default for Headers {
    fn default() -> Self {
        Self::Lines(Vec::new())
    }
}

impl Headers {
    fn lines(&self) -> Vec<String> {
        match self {
            Self::Table(table) => table.iter().map(|(name, value)| format!("{name}: {value}")).collect(),
            Self::Lines(lines) => lines.clone(),
        }
    }
}

/// Fills in each `${VARIABLE}`, so that a file which is committed need hold no secret.
fn with_variables(text: &str) -> Result<String> {
    let mut parts = text.split("${");
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once('}').ok_or_else(|| Error::new("a `${` has no `}` after it"))?;
        let value = std::env::var(name).ok().filter(|value| !value.is_empty());
        filled += &(value.ok_or_else(|| Error::new(format!("the variable {name} is not set")))? + rest);
    }
    Ok(filled)
}

/// An error, and the key at fault.
type Mistake = (&'static str, Error);

impl Keys {
    fn target(&mut self, folder: &Path) -> Result<Target, Mistake> {
        let seconds = |key, value: Option<f64>| value.map(Target::seconds).transpose().map_err(|cause| (key, cause));
        let mut target = match (self.url.take(), self.command.take()) {
            (Some(url), None) => {
                with_variables(&url).and_then(|url| Target::url(&url)).map_err(|cause| ("url", cause))?
            }
            (None, Some(command)) => Target::command(command).map_err(|cause| ("command", cause))?,
            _ => return Err(("url", Error::new("a server file has either `command` or `url`"))),
        };
        match self.protocol {
            Some(protocol) if target.is_launched() => target.protocol = protocol,
            Some(protocol) if protocol != target.protocol => {
                return Err(("url", Error::new("a DAP server's URL starts with tcp://, and a CDP server's does not")));
            }
            _ => {}
        }
        let start_timeout = seconds("start-timeout", self.start_timeout)?;
        let env = std::mem::take(&mut self.env);
        let situate = |launch: Launch| Launch {
            env: env.clone(),
            folder: folder.to_owned(),
            start_timeout: start_timeout.unwrap_or(launch.start_timeout),
            ..launch
        };
        target.setup = self.setup(target.protocol, folder, situate)?.map(Arc::new);
        if let Reach::Launch(launch) = &mut target.reach {
            *launch = Launch { reuse: self.reuse, ready: self.ready.take(), ..situate(launch.clone()) };
            match self.program_variable.as_ref().and_then(|name| std::env::var(name).ok()) {
                Some(program) if !program.is_empty() => launch.programs = vec![program],
                _ => launch.programs.append(&mut self.other_programs),
            }
            if platform::is_root() {
                launch.arguments.append(&mut self.root_arguments);
            }
        }
        if self.ready.is_some() {
            return Err(("ready", Error::new("`ready` is what a `command` prints, and this file has a `url`")));
        }
        if self.pipe {
            target.use_pipe().map_err(|cause| ("pipe", cause))?;
        }
        for line in self.headers.lines() {
            with_variables(&line).and_then(|line| target.add_header(&line)).map_err(|cause| ("headers", cause))?;
        }
        target.name = self.name.take().filter(|name| !name.trim().is_empty()).unwrap_or(target.name);
        target.timeout = seconds("timeout", self.timeout)?.unwrap_or(target.timeout);
        target.fixture_host = self.fixture_host.take();
        Ok(target)
    }

    fn setup(
        &mut self,
        protocol: Protocol,
        folder: &Path,
        situate: impl Fn(Launch) -> Launch,
    ) -> Result<Option<Setup>, Mistake> {
        let given = [
            ("debuggee", self.debuggee.is_some()),
            ("launch", self.launch.is_some()),
            ("attach", self.attach.is_some()),
            ("in-terminal", self.in_terminal.is_some()),
            ("build", self.build.is_some()),
            ("host", self.host.is_some()),
            ("host-ready", self.host_ready.is_some()),
        ];
        let Some((key, _)) = given.into_iter().find(|(_, is_given)| *is_given) else { return Ok(None) };
        let mistake = |key, cause: &str| Err((key, Error::new(format!("`{key}` {cause}"))));
        let (debuggee, request, arguments) = match (&self.debuggee, self.launch.take(), self.attach.take()) {
            _ if !protocol.facts().has_debuggee => {
                return mistake(key, "is for a debug adapter: add protocol = \"dap\"");
            }
            (None, ..) => return mistake(key, "needs a `debuggee`"),
            _ if self.host_ready.is_some() && self.host.is_none() => return mistake("host-ready", "needs a `host`"),
            (_, Some(_), None) if self.host.is_some() => return mistake("host", "goes with `attach`, not `launch`"),
            (_, None, _) if self.in_terminal.is_some() => return mistake("in-terminal", "goes with `launch`"),
            (Some(debuggee), Some(arguments), None) => (debuggee, "launch", arguments),
            (Some(debuggee), None, Some(arguments)) => (debuggee, "attach", arguments),
            _ => return mistake("debuggee", "goes with either `launch` or `attach`"),
        };
        let command = |key, words: &Option<Vec<String>>| {
            words.as_deref().map(|words| Launch::new(words).map(&situate)).transpose().map_err(|cause| (key, cause))
        };
        Ok(Some(Setup {
            debuggee: Debuggee::named(debuggee, folder).map_err(|cause| ("debuggee", cause))?,
            request,
            arguments: arguments.into(),
            in_terminal: self.in_terminal.take().map(Into::into),
            builds: Arc::default(),
            build: command("build", &self.build)?,
            host: command("host", &self.host)?.map(|host| Launch { ready: self.host_ready.take(), ..host }),
        }))
    }
}
