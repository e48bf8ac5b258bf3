//! Finding out what kind of server listens at an address.
//!
//! This forgives as much as it can: a fault in discovery is for the cases to report, and they need a socket to run.

use serde_json::{Value, json};

use super::link::Link;
use super::surface::Surface;
use crate::case::outcome::Outcome;
use crate::manifest::Kind;
use crate::wire::http::{self, Address};
use crate::wire::ws::Upgrade;
use crate::{json, text};

/// Where a WebDriver BiDi server takes a client that has no session yet.
const BIDI_PATH: &str = "/session";

/// Worded to follow the server's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("is not a debug server that can be reached: GET /json/version {0}")]
    Http(http::Error),
    #[error("advertises no WebSocket at /json/version or /json/list, and has none at {path}: {cause}")]
    NoSocket { path: String, cause: String, lists_nothing: bool },
    #[error("speaks WebDriver BiDi and not CDP. debugspec tests CDP and DAP servers only")]
    Bidi,
}

impl Error {
    /// Whether a server that is still starting could look like this.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::NoSocket { lists_nothing: true, .. })
    }
}

/// Fills in the surface of `link`, and what its address leaves open.
///
/// With `given`, the path of a `ws://` URL, the surface has no socket that is not reached through that one.
pub async fn discover(link: &mut Link, given: Option<&str>) -> Result<(), Error> {
    let list = match find_sockets(link, given).await {
        Err(Error::NoSocket { .. }) if given.is_none_or(|path| path == "/") && speaks_bidi(link, BIDI_PATH).await => {
            return Err(Error::Bidi);
        }
        found => found?,
    };
    link.address.has_sockets_at_root = has_sockets_at_root(link).await;
    if link.surface.direct.is_none() && json::items(&list).iter().all(|target| target["type"] != "page") {
        // What goes wrong here leaves it a browser, for the cases to judge.
        let _ = find_engine(link, &list).await;
    }
    Ok(())
}

/// Tells what is behind a socket or a pipe that no document describes, by what it answers.
pub async fn identify(link: &mut Link, path: &str) -> Outcome {
    let mut peer = link.connect(path, Kind::Engine).await?;
    peer.confinement = None;
    let mut answers = async |method, params| peer.try_call(method, params).await.map(|result| result.is_ok());
    let kind = match answers("Runtime.evaluate", json!({"expression": "1"})).await {
        Ok(true) if matches!(answers("Page.getFrameTree", json!({})).await, Ok(true)) => Kind::Page,
        Ok(false) if matches!(answers("Target.getBrowserContexts", json!({})).await, Ok(true)) => Kind::Browser,
        Ok(false) if matches!(answers("Target.getTargets", json!({})).await, Ok(true)) => Kind::Browser,
        _ => Kind::Engine,
    };
    match kind {
        Kind::Browser => link.surface.browser = Some(path.into()),
        kind => link.surface.direct = Some((kind, path.into())),
    }
    Ok(())
}

/// Whether a socket answers the one command that a WebDriver BiDi server takes without a session.
pub async fn speaks_bidi(link: &Link, path: &str) -> bool {
    let Ok(mut peer) = link.connect(path, Kind::Engine).await else { return false };
    matches!(peer.try_call("session.status", json!({})).await, Ok(Ok(status)) if status["ready"].is_boolean())
}

/// A browser endpoint that has other targets, and no pages and no way to make one, stands in front of an engine.
pub async fn find_engine(link: &mut Link, list: &Value) -> Outcome {
    let mut peer = link.browser().await?;
    let Some(engine) = peer.listed_engine().await? else { return Ok(()) };
    if let Ok(page) = peer.try_call("Target.createTarget", json!({"url": "about:blank"})).await? {
        return peer.call("Target.closeTarget", json!({"targetId": page["targetId"]})).await.map(drop);
    }
    let own = json::items(list).iter().find(|target| target["id"] == engine).and_then(socket_of);
    let own = own.filter(|own| link.surface.browser.as_ref() != Some(own));
    link.surface.attaches_to_engine = own.is_none();
    link.surface.direct = own.or(link.surface.browser.clone()).map(|path| (Kind::Engine, path));
    Ok(())
}

/// It gives the server's list of targets, or null.
async fn find_sockets(link: &mut Link, given: Option<&str>) -> Result<Value, Error> {
    let (version, list) = match document(link, ["/json/version", "/json/version/"]).await {
        Ok(version) => (version, document(link, ["/json/list", "/json"]).await.unwrap_or_default()),
        Err(cause @ (http::Error::Connect(_) | http::Error::Tls(_))) => return Err(Error::Http(cause)),
        Err(_) if given.is_some() => (Value::Null, Value::Null),
        // A server with nothing but a WebSocket may hang up on plain HTTP, or turn it away.
        Err(cause) => return identify(link, "/").await.map(|()| Value::Null).map_err(|_| Error::Http(cause)),
    };
    let bare = |path: &str| link.address.socket_path(path).split('?').next().map(String::from);
    let is_given = |path: &str| given.is_some_and(|given| bare(given) == bare(path));
    let targets = json::items(&list).iter();
    let mut targets =
        targets.filter_map(|target| Some((target["type"].as_str().unwrap_or_default(), socket_of(target)?)));
    let kind_of = |(kind, path): (&str, String)| (if kind == "page" { Kind::Page } else { Kind::Engine }, path);
    let mut browser = socket_of(&version).filter(|browser| given.is_none() || is_given(browser));
    let direct = match (&browser, given) {
        // A browser's pages are made as they are needed. Its other targets, such as service workers, are not ours.
        (Some(_), _) => targets.find(|(kind, _)| *kind == "node").map(kind_of),
        (None, Some(_)) => targets.find(|(_, path)| is_given(path)).map(kind_of),
        (None, None) => targets.min_by_key(|(kind, _)| !matches!(*kind, "page" | "node")).map(kind_of),
    };
    browser.take_if(|browser| direct.as_ref().is_some_and(|(_, direct)| direct == browser));
    let (has_discovery, product) = (version.is_object() || list.is_array(), version["Browser"].as_str());
    let product = product.map(|product| text::clip(product, 100));
    link.surface = Surface { browser, direct, has_discovery, product, ..Surface::default() };
    if link.surface.browser.is_none() && link.surface.direct.is_none() {
        let (path, lists_nothing) = (given.unwrap_or("/"), list.as_array().is_some_and(Vec::is_empty));
        let identified = identify(link, path).await;
        identified.map_err(|stop| Error::NoSocket {
            path: path.into(),
            cause: stop.message().into(),
            lists_nothing,
        })?;
    }
    Ok(list)
}

/// Whether a socket that is advertised outside the prefix is refused under it, and so has to be where it says.
async fn has_sockets_at_root(link: &Link) -> bool {
    let (path, at_root) = (link.surface.main().1, Address { has_sockets_at_root: true, ..link.address.clone() });
    let opens = async |address| {
        let upgraded = link.try_upgrade(&Upgrade::new(address, path)).await;
        upgraded.is_ok_and(|(_, answer)| answer.is_ok_and(|answer| answer.status == 101))
    };
    let is_outside = path != "/" && at_root.socket_path(path) != link.address.socket_path(path);
    is_outside && !opens(&link.address).await && opens(&at_root).await
}

/// The JSON at the first of two spellings of a path that has any, or null.
async fn document(link: &Link, paths: [&str; 2]) -> Result<Value, http::Error> {
    match link.address.document(paths[0], link.timeout).await {
        Ok(Value::Null) => link.address.document(paths[1], link.timeout).await,
        Err(cause @ http::Error::TurnedAway(_)) => {
            link.address.document(paths[1], link.timeout).await.ok().filter(|other| !other.is_null()).ok_or(cause)
        }
        found => found,
    }
}

fn socket_of(document: &Value) -> Option<String> {
    http::path_of(document["webSocketDebuggerUrl"].as_str()?)
}
