//! The recordings that a run replays, in either protocol.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use debugspec_handshakes::needs::{Habit, Needs};
use debugspec_handshakes::{Bundled, Header, Names, Recording};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Outcome;
use debugspec_harness::case::{Case, Source, required};
use debugspec_harness::{Error, Protocol, Result, text};

use crate::{clients, safety};

/// Each method is a case, and a recording is untrusted.
const MAX_NAMES: usize = 5000;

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

/// The bundled recordings of a protocol, and the user's own.
pub fn recordings(protocol: Protocol, files: &[PathBuf]) -> Result<Vec<Arc<Recorded>>> {
    let mut recordings = Vec::new();
    for bundled in debugspec_handshakes::bundled() {
        let (name, header) = (format!("replay::{}::{}", bundled.client, bundled.scenario), bundled.header()?);
        if header.protocol == protocol {
            let names = if protocol == Protocol::Cdp { bundled.names() } else { bundled.load()?.names() };
            recordings.push(Arc::new(Recorded::new(name, header, names, Body::Bundled(bundled))));
        }
    }
    for file in files.iter().collect::<BTreeSet<_>>() {
        let recorded = Recorded::load(file)?;
        if recorded.header.protocol != protocol {
            let cause = format!("is a recording of {}, and the server speaks {protocol}", recorded.header.protocol);
            return Err(Error::in_file(file, cause));
        }
        if recordings.iter().any(|other| other.name == recorded.name) || recorded.name == "replay::invented" {
            return Err(Error::in_file(
                file,
                format!("its cases would be named {}, as others are: rename it", recorded.name),
            ));
        }
        recordings.push(Arc::new(recorded));
    }
    Ok(recordings)
}

impl Recorded {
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
        let is_needed = clients::is_needed(self.needs().ok().flatten(), &Habit::Method { method: method.into() });
        !is_needed.unwrap_or_else(|| cx.run().model().commands.contains_key(method))
    }

    fn load(file: &Path) -> Result<Self> {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let (name, recording) =
            (format!("replay::{}", text::printable(&stem).replace(['\n', '\t'], " ")), Recording::load(file)?);
        let recorded = Self::new(name, recording.header.clone(), recording.names(), Body::Own(Box::new(recording)));
        let needs = Needs::load_beside(file)?;
        recorded.needs.get_or_init(|| Ok(needs));
        match recorded.methods.len() + recorded.events.len() {
            _ if recorded.methods.is_empty() => Err(Error::in_file(file, "the recording has no command to replay")),
            ..=MAX_NAMES => Ok(recorded),
            _ => Err(Error::in_file(
                file,
                format!("has more than the limit of {MAX_NAMES} different methods and events"),
            )),
        }
    }

    fn new(name: String, header: Header, names: Names, body: Body) -> Self {
        let Names { mut methods, mut events } = names;
        // Anything else is no method, and would make a case name that a test runner cannot list.
        let is_name = |name: &str| match header.protocol {
            Protocol::Cdp => name.contains('.') && name.len() < 200 && name.bytes().all(|byte| byte.is_ascii_graphic()),
            // What the protocol lacks is meant for one adapter, and could do anything.
            Protocol::Dap => {
                let model = Protocol::Dap.model();
                model.commands.contains_key(name) || model.events.contains_key(name)
            }
        };
        methods.retain(|method| is_name(method) && !safety::is_forbidden(method));
        events.retain(|event| is_name(event) && !methods.contains(event));
        Self { name, header, methods, events, body, needs: OnceLock::new() }
    }
}
