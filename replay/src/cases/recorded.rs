//! A recording that a run replays.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::OnceLock;

use debugspec_handshakes::needs::{Habit, Needs};
use debugspec_handshakes::{Bundled, Header, Names, Recording};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Outcome;
use debugspec_harness::case::{Case, Source, required};
use debugspec_harness::{Result, text};

use crate::verdicts::needs::is_needed;

/// A recording, and the name that its cases start with.
pub struct Recorded {
    pub name: String,
    pub header: Header,
    pub methods: BTreeSet<String>,
    pub events: BTreeSet<String>,
    body: Body,
    needs: OnceLock<Result<Option<Needs>>>,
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

    pub fn load(file: &Path) -> Result<Self> {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let (name, recording) =
            (format!("replay::{}", text::printable(&stem).replace(['\n', '\t'], " ")), Recording::load(file)?);
        let recorded = Self::new(name, recording.header.clone(), recording.names(), Body::Own(Box::new(recording)));
        let needs = Needs::load_beside(file)?;
        recorded.needs.get_or_init(|| Ok(needs));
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

    /// What `recorder needs` measured, which is kept beside the recording.
    pub fn needs(&self) -> Result<Option<&Needs>> {
        let load = || if let Body::Bundled(bundled) = &self.body { bundled.needs() } else { Ok(None) };
        self.needs.get_or_init(load).as_ref().map(Option::as_ref).map_err(Clone::clone)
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

    fn new(name: String, header: Header, Names { methods, events }: Names, body: Body) -> Self {
        Self { name, header, methods, events, body, needs: OnceLock::new() }
    }
}
