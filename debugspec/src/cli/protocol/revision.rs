//! The forms in which a user names a revision of a protocol.

use std::path::Path;
use std::sync::Arc;

use debugspec_harness::run::schedule;
use debugspec_harness::schema::Model;
use debugspec_harness::server::{Reach, Target};
use debugspec_harness::{Error, Protocol, Result};

use super::release::{self, Release};

pub const PINNED: &str = "pinned";

/// What `--protocol` names, for a server that speaks `protocol`.
pub fn model(name: Option<&Path>, protocol: Protocol) -> Result<Option<Arc<Model>>> {
    let Some(name) = name else { return Ok(None) };
    let revision = Revision::find(&name.to_string_lossy())?;
    match revision.protocol() {
        Some(other) if other != protocol => {
            Err(Error::new(format!("the protocol's JSON is for {other}, and the server speaks {protocol}")))
        }
        _ => Ok(Some(revision.load(protocol)?.model)),
    }
}

pub enum Revision {
    Pinned,
    Release(Release),
    /// Files and servers are read at once, because only that tells which protocol they are of.
    Read(Loaded),
}

pub struct Loaded {
    pub title: String,
    pub model: Arc<Model>,
}

impl Revision {
    pub fn find(name: &str) -> Result<Self> {
        let model = match Release::named(name) {
            _ if name == PINNED => return Ok(Self::Pinned),
            _ if name.contains("://") => served_at(name)?,
            _ if Path::new(name).exists() => Model::load(Path::new(name))?,
            Some(release) => return Ok(Self::Release(release)),
            None => {
                return Err(Error::new(format!(
                    "{name:?} is no file or folder, and is not `pinned`, an npm version such as 0.0.1566079, or a URL"
                )));
            }
        };
        Ok(Self::Read(Loaded { title: name.into(), model: Arc::new(model) }))
    }

    /// `pinned` and `latest` can be of either.
    pub fn protocol(&self) -> Option<Protocol> {
        match self {
            Self::Pinned => None,
            Self::Release(release) => release.protocol,
            Self::Read(loaded) => Some(loaded.model.protocol),
        }
    }

    pub fn load(self, protocol: Protocol) -> Result<Loaded> {
        match self {
            Self::Pinned => Ok(Loaded::released(protocol.model())),
            Self::Release(release) => Loaded::parse(&release.facts(protocol)?),
            Self::Read(loaded) => Ok(loaded),
        }
    }
}

impl Loaded {
    /// From what [`Release::facts`] gives.
    pub fn parse(facts: &str) -> Result<Self> {
        let model = Model::parse(facts).map_err(|cause| Error::new(format!("the release cannot be read: {cause}")))?;
        Ok(Self::released(Arc::new(model)))
    }

    fn released(model: Arc<Model>) -> Self {
        let revision = model.revision.as_deref().unwrap_or_default();
        Self { title: format!("{}@{revision}", release::package_name(model.protocol)), model }
    }
}

fn served_at(url: &str) -> Result<Model> {
    let Target { protocol, reach, timeout, .. } = Target::url(url)?;
    let (true, Reach::Url { address, .. }) = (protocol.facts().has_web_wires, reach) else {
        return Err(Error::new(format!("{url}: a debug adapter does not serve its schema; give a file or a version")));
    };
    let refuse = |cause: String| Error::new(format!("{url}: GET /json/protocol {cause}"));
    let response = schedule::runtime().block_on(address.get("/json/protocol", timeout));
    let response = response.map_err(|cause| refuse(cause.to_string()))?;
    if !response.status().is_success() {
        return Err(refuse(format!("was answered with {}", response.status())));
    }
    match Model::parse(&String::from_utf8_lossy(response.body())) {
        Ok(model) if model.commands.is_empty() => Err(refuse("describes no command".into())),
        parsed => parsed.map_err(|cause| refuse(format!("gave no protocol description: {cause}"))),
    }
}
