//! Getting a running server ready for a scenario, over connections that are not recorded.

use debugspec_handshakes::{Fixtures, Header, Software};
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::json;
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::{Link, Peer};
use debugspec_harness::server::{Reach, Target};
use debugspec_harness::wire::http::{self, Address};
use serde_json::json;

use crate::clients::Subject;

pub struct Stage {
    pub address: Address,
    /// The socket that the client is sent to. Without one, it finds its own way by discovery.
    pub path: Option<String>,
    pub server: Software,
    pub fixtures: Fixtures,
    /// What is behind `path`, if the stage chose it.
    pub kind: Option<Kind>,
    /// Some servers close a page with the connection that made it.
    _keeper: Option<Peer>,
}

impl Stage {
    /// Leaves the server as it is. `origin` is that of the fixture site.
    pub fn bare(target: &Target, link: &Link, origin: &str) -> Self {
        let path = match &target.reach {
            Reach::Url { path: Some(path), .. } => Some(path.clone()),
            _ => (!link.surface.has_discovery).then(|| link.surface.main().1.to_owned()),
        };
        Self {
            address: link.address.clone(),
            path,
            server: Software::from_product(link.surface.product.as_deref()),
            fixtures: Fixtures { origin: Some(origin.into()), folder: link.program.clone().map(|it| it.folder) },
            kind: None,
            _keeper: None,
        }
    }

    pub fn header(&self, client: Software, scenario: Option<&str>) -> Header {
        Header::new(client, scenario.map(Into::into), self.server.clone(), self.fixtures.clone())
    }

    /// A page that this opens is noted in the link's watch, for [`debugspec_harness::protocols::cdp::Server::examine`] to close.
    pub async fn set(target: &Target, link: &Link, origin: &str, subject: Subject) -> Outcome<Self> {
        let mut stage = Self::bare(target, link, origin);
        let kind = match subject {
            Subject::Browser => return Ok(stage),
            Subject::Engine | Subject::EngineByBrowser => Kind::Engine,
            Subject::OpenPage => Kind::Page,
            Subject::AnyScript => link.surface.script_kind(),
        };
        if !link.surface.offers(kind) {
            return Err(Stop::lacks_kind(kind));
        }
        let (path, mut peer) = match &link.surface.direct {
            Some((_, path)) => (path.clone(), link.script().await?),
            None => new_page(link).await?,
        };
        if subject == Subject::OpenPage {
            peer.call("Page.enable", json!({})).await?;
            peer.call("Page.navigate", json!({"url": format!("{origin}/")})).await?;
            peer.event("Page.loadEventFired").await?;
        } else {
            stage.fixtures.folder = Some(peer.bring_program().await?.folder);
        }
        if matches!(subject, Subject::OpenPage | Subject::AnyScript) {
            (stage.path, stage.kind) = (Some(path), Some(kind));
        }
        // Some servers take one client at a time on a target's own socket.
        Ok(Self { _keeper: link.surface.direct.is_none().then_some(peer), ..stage })
    }
}

/// A blank page, and the path of its own socket.
async fn new_page(link: &Link) -> Outcome<(String, Peer)> {
    let mut peer = link.browser().await?;
    let target = peer.create_page().await?;
    let listing = link.request("GET", "/json/list", &[]).await?;
    let listing = json::parse(&String::from_utf8_lossy(listing.body())).unwrap_or_default();
    let page = listing.as_array().and_then(|pages| pages.iter().find(|page| page["id"] == target));
    let path = page.and_then(|page| http::path_of(page["webSocketDebuggerUrl"].as_str()?));
    let path = path.ok_or_else(|| Stop::unsupported("/json/list gives a page no socket of its own"))?;
    (peer.session, peer.kind) = (Some(peer.attach(&target).await?), Kind::Page);
    peer.find_context().await?;
    Ok((path, peer))
}
