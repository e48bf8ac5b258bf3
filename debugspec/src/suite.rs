//! The cases as tests of a user's own project.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use debugspec_harness::manifest::Manifest;
use debugspec_harness::run::known::KnownFailures;
use debugspec_harness::run::{Run, Settings, select_with_gates};
use debugspec_harness::schema::Model;
use debugspec_harness::server::{Reach, ServerFile, Target};
use debugspec_harness::{Error, Result};
use libtest_mimic::{Arguments, Trial};

use crate::{catalogue, elsewhere};

/// A server and what it is judged by. Each setting has the meaning of the `debugspec check` flag of its name.
///
/// Relative paths start at the working directory, which for a test is the folder of its package. A mistake in any
/// setting is reported by [`Suite::main`].
#[derive(Debug)]
#[must_use]
pub struct Suite {
    server: Result<ServerFile>,
    model: Option<Result<Arc<Model>>>,
    filters: Vec<String>,
    required_clients: Vec<String>,
    #[cfg(feature = "smoke")]
    smoke_evidence: Option<PathBuf>,
    prefix: String,
    strict: bool,
    allow_crash: bool,
    allow_navigation: bool,
    skipped: bool,
}

impl Suite {
    /// A server to start. `{port}` is a free port, `{script}` a program for it to run, and `{tmp}` a scratch folder.
    pub fn command(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let words = words.into_iter().map(|word| word.as_ref().to_string_lossy().into_owned()).collect();
        Self::new(Target::command(words).map(Into::into))
    }

    /// A preset such as `chromium`, or a server file such as `debugspec.toml`. A debug adapter is started this way.
    pub fn server(name: impl AsRef<OsStr>) -> Self {
        Self::new(ServerFile::named(&name.as_ref().to_string_lossy()))
    }

    /// A server that is already running, at an `http://`, `https://`, `ws://` or `wss://` URL, or at `tcp://` for DAP.
    pub fn url(url: impl AsRef<str>) -> Self {
        Self::new(Target::url(url.as_ref()).map(Into::into))
    }

    /// Starts this program in place of the one that the server file names, such as the binary that Cargo has built.
    pub fn program(self, program: impl AsRef<OsStr>) -> Self {
        self.with_server(|server| {
            if let Reach::Launch(launch) = &mut server.target.reach {
                launch.programs = vec![program.as_ref().to_string_lossy().into()];
            }
        })
    }

    /// Holds the server to the methods that this file lists.
    pub fn manifest(self, file: impl Into<PathBuf>) -> Self {
        self.with_server(|server| server.manifest = Some(file.into()))
    }

    /// Accepts the failures that this file lists.
    pub fn known_failures(self, file: impl Into<PathBuf>) -> Self {
        self.with_server(|server| server.known_failures = Some(file.into()))
    }

    /// Adds the cases of a recording, or of each recording in a folder.
    pub fn recording(self, path: impl Into<PathBuf>) -> Self {
        self.with_server(|server| server.recordings.push(path.into()))
    }

    /// Sets the deadline of every wait for the server.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.server = Target::seconds(timeout.as_secs_f64()).and(self.server);
        self.with_server(|server| server.target.timeout = timeout)
    }

    /// Sends a header, such as `Authorization: Bearer abc`, with every request to the server.
    pub fn header(mut self, line: impl AsRef<str>) -> Self {
        self.server = self.server.and_then(|mut server| server.target.add_header(line.as_ref()).map(|()| server));
        self
    }

    /// Speaks to the server on its descriptors 3 and 4, as Playwright does to a browser that it launches.
    pub fn pipe(mut self) -> Self {
        self.server = self.server.and_then(|mut server| server.target.use_pipe().map(|()| server));
        self
    }

    /// Sets the name by which a server in a container reaches this machine.
    pub fn fixture_host(self, host: impl Into<String>) -> Self {
        self.with_server(|server| server.target.fixture_host = Some(host.into()))
    }

    /// Judges messages by the protocol's official JSON in this file or folder, not by the pinned revision.
    pub fn protocol(self, path: impl Into<PathBuf>) -> Self {
        Self { model: Some(Model::load(&path.into()).map(Arc::new)), ..self }
    }

    /// Keeps only the cases that this glob, or another that is given, matches.
    pub fn filter(mut self, glob: impl Into<String>) -> Self {
        self.filters.push(glob.into());
        self
    }

    /// Fails a test unless this client is compatible: `puppeteer`, or one scenario as in `puppeteer::page`.
    pub fn require_client(mut self, name: impl Into<String>) -> Self {
        self.required_clients.push(name.into());
        self
    }

    /// Sets whether a failed advisory case fails its test.
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Sets whether cases that can take a server down also run on one that was already running.
    pub fn allow_crash(self, allow_crash: bool) -> Self {
        Self { allow_crash, ..self }
    }

    /// Sets whether a recording may send the browser to pages other than the fixtures.
    pub fn allow_navigation(self, allow_navigation: bool) -> Self {
        Self { allow_navigation, ..self }
    }

    /// Adds the cases of `debugspec smoke`. A failed one leaves its screenshot and its traffic in the folder `evidence`.
    #[cfg(feature = "smoke")]
    pub fn smoke(self, evidence: impl Into<PathBuf>) -> Self {
        Self { smoke_evidence: Some(evidence.into()), ..self }
    }

    /// Puts `name::` before the name of each test, to tell the servers of [`Suite::main_of_all`] apart.
    pub fn named(self, name: impl AsRef<str>) -> Self {
        Self { prefix: format!("{}::", name.as_ref()), ..self }
    }

    /// Shows every test as skipped if `skipped` is true, such as where the server is not installed.
    pub fn skip_if(self, skipped: bool) -> Self {
        Self { skipped, ..self }
    }

    /// Lists or runs the tests, as the command line of the test binary says.
    pub fn main(self) -> ExitCode {
        Self::main_of_all([self])
    }

    /// Like [`Suite::main`], for several servers in one test binary.
    pub fn main_of_all(suites: impl IntoIterator<Item = Self>) -> ExitCode {
        let arguments = Arguments::from_args();
        // nextest starts a process for each test, which need not read the files of the other servers.
        let only = arguments.filter.as_deref().filter(|_| arguments.exact);
        let wanted = |suite: &Self| only.is_none_or(|name| name.starts_with(&suite.prefix));
        let trials = suites.into_iter().filter(wanted).map(|suite| suite.trials(only)).collect::<Result<Vec<_>>>();
        crate::exit(
            trials.map(|trials| libtest_mimic::run(&arguments, trials.into_iter().flatten().collect()).exit_code()),
        )
    }

    pub(crate) fn new(server: Result<ServerFile>) -> Self {
        let (model, filters, prefix, strict, allow_crash, allow_navigation, skipped) = Default::default();
        Self {
            server,
            model,
            filters,
            required_clients: Vec::new(),
            #[cfg(feature = "smoke")]
            smoke_evidence: None,
            prefix,
            strict,
            allow_crash,
            allow_navigation,
            skipped,
        }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn model(self, model: Option<Arc<Model>>) -> Self {
        Self { model: model.map(Ok), ..self }
    }

    /// Reads all the files. Nothing is started yet.
    pub(crate) fn prepare(&self) -> Result<Run> {
        let ServerFile { target, manifest, own_manifest, known_failures, recordings, .. } = self.server.clone()?;
        let own_manifest = || own_manifest.map(|text| Manifest::parse("manifest.toml".as_ref(), text));
        let mut settings = Settings {
            target,
            manifest: manifest.as_deref().map(Manifest::load).or_else(own_manifest).transpose()?,
            known_failures: known_failures.as_deref().map(KnownFailures::load).transpose()?.unwrap_or_default(),
            model: self.model.clone().transpose()?,
            strict: self.strict,
            allow_crash: self.allow_crash,
            allow_navigation: self.allow_navigation,
        };
        let protocol = settings.target.protocol;
        let others = [
            ("the manifest", settings.manifest.as_ref().map(Manifest::protocol)),
            ("the protocol's JSON", settings.model.as_ref().map(|model| model.protocol)),
        ];
        if let Some((what, Some(other))) = others.into_iter().find(|(_, other)| other.is_some_and(|it| it != protocol))
        {
            return Err(Error::new(format!("{what} is for {other}, and the server speaks {protocol}")));
        }
        let cases = catalogue::cases(protocol, &recordings, &self.required_clients)?;
        #[cfg(feature = "smoke")]
        let cases = match &self.smoke_evidence {
            Some(evidence) => {
                let smoke = debugspec_smoke::Smoke::new(evidence)?.suited_to(&settings.target)?;
                [cases, smoke.cases()].concat()
            }
            None => cases,
        };
        let mut claimed = settings.manifest.iter().flat_map(|manifest| &manifest.features);
        if let Some(name) = claimed.find(|name| cases.iter().all(|case| case.feature.as_ref() != Some(name))) {
            return Err(Error::new(format!("the manifest claims the feature {name:?}, and no recording has it")));
        }
        elsewhere::set_aside(&mut settings.known_failures, &cases);
        Ok(Run::new(settings, cases))
    }

    fn with_server(mut self, change: impl FnOnce(&mut ServerFile)) -> Self {
        if let Ok(server) = &mut self.server {
            change(server);
        }
        self
    }

    /// All of them, or `only` the one of that name.
    fn trials(self, only: Option<&str>) -> Result<Vec<Trial>> {
        let run = self.prepare()?;
        let names = select_with_gates(&run.cases, &self.filters)?.into_iter().map(|case| &case.name);
        let is_asked_for = |name: &&String| only.is_none_or(|only| only.strip_prefix(&self.prefix) == Some(name));
        let selected: HashSet<_> = names.filter(is_asked_for).cloned().collect();
        let trials = debugspec_harness::run::trials::trials(run, &self.prefix, |case| selected.contains(&case.name))?
            .into_iter();
        Ok(trials.map(|trial| if self.skipped { trial.with_ignored_flag(true) } else { trial }).collect())
    }
}
