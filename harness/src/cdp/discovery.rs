//! Finding out what kind of server listens at an address.
//!
//! This forgives as much as it can: a fault in discovery is for the cases to report, and they need a socket to run.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Contexts, Link};
use crate::http::{self, Address};
use crate::manifest::Kind;
use crate::outcome::Outcome;
use crate::ws::Upgrade;
use crate::{json, text};

/// The sockets that a server offers. At least one of them is set.
#[derive(Clone, Debug, Default)]
pub struct Surface {
    /// The path of the browser endpoint.
    pub browser: Option<String>,
    /// A target's own socket, where that is the way to a page or an engine.
    pub direct: Option<(Kind, String)>,
    /// Whether the server answers HTTP discovery at all.
    pub has_discovery: bool,
    /// As the server names itself, such as `Chrome/156.0.8078.73`.
    pub product: Option<String>,
    /// Tried out only on a server that was running already.
    pub contexts: Contexts,
}

/// Worded to follow the server's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("is not a debug server that can be reached: GET /json/version {0}")]
    Http(http::Error),
    #[error("advertises no WebSocket at /json/version or /json/list, and has none at {path}: {cause}")]
    NoSocket { path: String, cause: String, lists_nothing: bool },
}

impl Error {
    /// Whether a server that is still starting could look like this.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::NoSocket { lists_nothing: true, .. })
    }
}

impl Surface {
    /// The socket that a client would open first.
    pub fn main(&self) -> (Kind, &str) {
        let direct = self.direct.as_ref().map(|(kind, path)| (*kind, path.as_str()));
        direct.or(self.browser.as_deref().map(|path| (Kind::Browser, path))).unwrap_or((Kind::Browser, "/"))
    }

    /// The kind of session that runs JavaScript here.
    pub fn script_kind(&self) -> Kind {
        self.direct.as_ref().map_or(Kind::Page, |(kind, _)| *kind)
    }

    pub fn offers(&self, kind: Kind) -> bool {
        if kind == Kind::Browser { self.browser.is_some() } else { kind == self.script_kind() }
    }
}

/// With `given`, the path of a `ws://` URL, the surface has no socket that is not reached through that one.
pub async fn discover(address: &Address, given: Option<&str>, timeout: Duration) -> Result<Surface, Error> {
    let (version, list) = match document(address, ["/json/version", "/json/version/"], timeout).await {
        Ok(version) => (version, document(address, ["/json/list", "/json"], timeout).await.unwrap_or_default()),
        Err(cause @ http::Error::Connect(_)) => return Err(Error::Http(cause)),
        Err(_) if given.is_some() => (Value::Null, Value::Null),
        // A server with nothing but a WebSocket may hang up on plain HTTP.
        Err(cause) => return identify(address, "/", Surface::default(), timeout).await.map_err(|_| Error::Http(cause)),
    };
    let socket = |document: &Value| http::path_of(document["webSocketDebuggerUrl"].as_str()?);
    let bare = |path: &str| address.socket_path(path).split('?').next().map(String::from);
    let is_given = |path: &str| given.is_some_and(|given| bare(given) == bare(path));
    let targets = json::items(&list).iter();
    let mut targets = targets.filter_map(|target| Some((target["type"].as_str().unwrap_or_default(), socket(target)?)));
    let kind_of = |(kind, path): (&str, String)| (if kind == "page" { Kind::Page } else { Kind::Engine }, path);
    let mut surface = Surface {
        browser: socket(&version).filter(|browser| given.is_none() || is_given(browser)),
        direct: None,
        contexts: Contexts::None,
        has_discovery: version.is_object() || list.is_array(),
        product: version["Browser"].as_str().map(|product| text::clip(product, 100)),
    };
    surface.direct = match (&surface.browser, given) {
        // A browser's pages are made as they are needed. Its other targets, such as service workers, are not ours.
        (Some(_), _) => targets.find(|(kind, _)| *kind == "node").map(kind_of),
        (None, Some(_)) => targets.find(|(_, path)| is_given(path)).map(kind_of),
        (None, None) => targets.min_by_key(|(kind, _)| !matches!(*kind, "page" | "node")).map(kind_of),
    };
    surface.browser.take_if(|browser| surface.direct.as_ref().is_some_and(|(_, direct)| direct == browser));
    if surface.browser.is_some() || surface.direct.is_some() {
        return Ok(surface);
    }
    let path = given.unwrap_or("/");
    let lists_nothing = list.as_array().is_some_and(Vec::is_empty);
    let identified = identify(address, path, surface, timeout).await;
    identified.map_err(|stop| Error::NoSocket { path: path.into(), cause: stop.message().into(), lists_nothing })
}

/// Whether a socket that is advertised outside the prefix is refused under it, and so has to be where it says.
pub async fn has_sockets_at_root(link: &Link) -> bool {
    let (path, at_root) = (link.surface.main().1, Address { has_sockets_at_root: true, ..link.address.clone() });
    let opens = async |address| {
        link.try_upgrade(&Upgrade::new(address, path))
            .await
            .is_ok_and(|(_, answer)| answer.is_ok_and(|it| it.status == 101))
    };
    path != "/"
        && at_root.socket_path(path) != link.address.socket_path(path)
        && !opens(&link.address).await
        && opens(&at_root).await
}

/// The JSON at the first of two spellings of a path that has any, or null.
async fn document(address: &Address, paths: [&str; 2], timeout: Duration) -> Result<Value, http::Error> {
    for path in paths {
        let document = address.document(path, timeout).await?;
        if !document.is_null() {
            return Ok(document);
        }
    }
    Ok(Value::Null)
}

/// Tells what is behind a socket that no document describes, by what it answers.
async fn identify(address: &Address, path: &str, surface: Surface, timeout: Duration) -> Outcome<Surface> {
    let link = Link::new(address.clone(), surface, timeout);
    let mut peer = link.connect(path, Kind::Engine).await?;
    let mut answers = async |method, params| peer.try_call(method, params).await.map(|result| result.is_ok());
    let kind = match answers("Runtime.evaluate", json!({"expression": "1"})).await {
        Ok(true) if matches!(answers("Page.getFrameTree", json!({})).await, Ok(true)) => Kind::Page,
        Ok(false) if matches!(answers("Target.getBrowserContexts", json!({})).await, Ok(true)) => Kind::Browser,
        _ => Kind::Engine,
    };
    Ok(match kind {
        Kind::Browser => Surface { browser: Some(path.into()), ..link.surface },
        kind => Surface { direct: Some((kind, path.into())), ..link.surface },
    })
}
