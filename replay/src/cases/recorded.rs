//! A recording that a run replays.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use debugspec_handshakes::client::Client;
use debugspec_handshakes::needs::{Habit, Needs};
use debugspec_handshakes::{Bundled, Header, Names, Recording};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Outcome;
use debugspec_harness::case::{Case, Source, required};
use debugspec_harness::{Result, text};

use crate::verdicts::needs::{is_needed, of_bundled_client};

/// A recording, and the name that its cases start with.
pub struct Recorded {
    pub name: String,
    pub header: Header,
    pub methods: BTreeSet<String>,
    pub events: BTreeSet<String>,
    body: Body,
    needs_beside: Option<Needs>,
    /// With whether they were measured in this conversation.
    needs: OnceLock<Result<(Option<Needs>, bool)>>,
}

enum Body {
    /// Read only by the process that replays it.
    Bundled(Bundled),
    /// Read at once, so that damage is reported before any server starts.
    Own(Box<Recording>),
}

impl Recorded {
    pub fn bundled(bundled: Bundled, header: Header, names: Names) -> Self {
        Self::new(format!("replay::{}::{}", bundled.client, bundled.scenario), header, names, Body::Bundled(bundled))
    }

    pub fn own(file: &Path, recording: Recording) -> Result<Self> {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let name = format!("replay::{}", text::printable(&stem).replace(['\n', '\t'], " "));
        let mut recorded = Self::new(name, recording.header.clone(), recording.names(), Body::Own(Box::new(recording)));
        recorded.needs_beside = Needs::load_beside(file)?;
        Ok(recorded)
    }

    /// Only the methods and events that pass get a case.
    pub fn keeping(mut self, admits: impl Fn(&str) -> bool) -> Self {
        self.methods.retain(|method| admits(method));
        self.events.retain(|event| admits(event) && !self.methods.contains(event));
        self
    }

    pub fn recording(&self) -> Result<Cow<'_, Recording>> {
        match &self.body {
            Body::Bundled(bundled) => bundled.load().map(Cow::Owned),
            Body::Own(recording) => Ok(Cow::Borrowed(recording)),
        }
    }

    /// What `recorder needs` measured for this recording, or else for a bundled one of the same client.
    pub fn needs(&self) -> Result<Option<&Needs>> {
        Ok(self.loaded_needs()?.0.as_ref())
    }

    pub fn has_own_needs(&self) -> bool {
        self.loaded_needs().is_ok_and(|(_, are_own)| *are_own)
    }

    /// Whether it is one of a bundled client's features, which share their cases of methods.
    pub fn is_feature(&self) -> bool {
        matches!(&self.body, Body::Bundled(bundled) if bundled.is_feature)
    }

    /// What its client's file says of a bundled scenario.
    pub fn about(&self) -> Option<String> {
        static CLIENTS: LazyLock<Vec<Client>> = LazyLock::new(|| Client::bundled().unwrap_or_default());
        let Body::Bundled(bundled) = &self.body else { return None };
        let client = CLIENTS.iter().find(|client| client.name == bundled.client)?;
        client.scenario(Some(bundled.scenario)).ok()?.about.clone()
    }

    pub fn client(&self) -> &str {
        &self.header.client.name
    }

    /// For a user's own recording, the name of its file, which tells it from the bundled one of the same scenario.
    pub fn scenario(&self) -> &str {
        self.name.rsplit("::").next().unwrap_or_default()
    }

    pub fn describe(&self) -> String {
        let scenario =
            self.header.scenario.as_ref().map(|scenario| format!(", scenario {scenario}")).unwrap_or_default();
        format!("{} {}{scenario}", self.header.client.name, self.header.client.version)
    }

    /// A case that reads this recording's replay, and so runs together with the others that do.
    pub fn case(
        &self,
        name: String,
        requirement: String,
        body: impl AsyncFn(&mut Cx) -> Outcome + Send + Sync + 'static,
    ) -> Case {
        required(name, Source::Recording(self.describe()), requirement, body).in_group(&self.name)
    }

    pub fn has_case(&self, name: &str) -> bool {
        self.methods.contains(name) || self.events.contains(name)
    }

    /// Whether the client is known to get on after a -32601. None can rely on what is not in the protocol at all.
    pub fn survives_without(&self, cx: &Cx, method: &str) -> bool {
        let needed = is_needed(self.needs().ok().flatten(), &Habit::Method { method: method.into() });
        !needed.unwrap_or_else(|| cx.run().model().commands.contains_key(method))
    }

    fn loaded_needs(&self) -> Result<&(Option<Needs>, bool)> {
        let load = || {
            let own =
                if let Body::Bundled(bundled) = &self.body { bundled.needs()? } else { self.needs_beside.clone() };
            match own {
                // What a client needs of a browser says little of what it needs of an engine.
                None if self.header.fixtures.folder.is_none() => Ok((of_bundled_client(&*self.recording()?)?, false)),
                own => Ok((own, true)),
            }
        };
        self.needs.get_or_init(load).as_ref().map_err(Clone::clone)
    }

    fn new(name: String, header: Header, Names { methods, events }: Names, body: Body) -> Self {
        Self { name, header, methods, events, body, needs_beside: None, needs: OnceLock::new() }
    }
}
