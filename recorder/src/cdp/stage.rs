//! Getting a running server ready for a scenario, over connections that are not recorded.

use std::sync::Arc;

use debugspec_fixtures::DEBUGGEE;
use debugspec_handshakes::client::Subject;
use debugspec_handshakes::needs::Habit;
use debugspec_handshakes::{Entry, Fixtures, Header, Software, Transcript};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::{Link, Peer, guest};
use debugspec_harness::server::{Reach, Target};
use debugspec_harness::wire::http;
use debugspec_harness::{Result, json};
use serde_json::json;

use super::habits::{Withholder, navigates_a_found_page};
use super::proxy::{Proxy, Settings, Tamper, Tampering, local_path};
use crate::journal::Journal;
use crate::port::Port;
use crate::stage::{Conduct, Endpoint, Relay, Stage, Withholding};

pub struct ServerStage {
    link: Link,
    /// The socket that the client is sent to. Without one, it finds its own way by discovery.
    path: Option<String>,
    fixtures: Fixtures,
    /// What is behind `path`, if the stage chose it.
    kind: Option<Kind>,
    /// Whether the client gets an executable to launch.
    is_launchable: bool,
    /// Some servers close a page with the connection that made it.
    _keeper: Option<Peer>,
}

impl ServerStage {
    /// Leaves the server as it is, for a client that may come in any way. `origin` is that of the fixture site.
    pub fn bare(target: &Target, link: Link, origin: &str) -> Self {
        let path = match &target.reach {
            Reach::Url { path: Some(path), .. } => Some(path.clone()),
            _ => (!link.surface.has_discovery).then(|| link.surface.main().1.to_owned()),
        };
        let fixtures = Fixtures { origin: Some(origin.into()), folder: link.program.clone().map(|it| it.folder) };
        Self { link, path, fixtures, kind: None, is_launchable: true, _keeper: None }
    }

    /// A page that this opens is closed at the end of the attempt.
    pub(super) async fn set(cx: &Cx, subject: Subject) -> Outcome<Self> {
        let (link, origin) = (&cx.link().await?, cx.run().origin()?);
        let bare = Self::bare(&cx.run().settings.target, link.clone(), origin);
        let mut stage = Self { is_launchable: subject == Subject::Launch, ..bare };
        let kind = match subject {
            Subject::Browser | Subject::Launch => return Ok(stage),
            Subject::Engine | Subject::EngineByBrowser => Kind::Engine,
            Subject::OpenPage => Kind::Page,
            Subject::AnyScript | Subject::Debuggee => link.surface.script_kind(),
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

impl Stage for ServerStage {
    fn header(&self, client: Software, scenario: Option<&str>) -> Header {
        let server = Software::from_product(self.link.surface.product.as_deref());
        Header::new(client, scenario.map(Into::into), server, self.fixtures.clone())
    }

    fn open(&self, port: Port, journal: Journal, conduct: Conduct) -> Result<(Box<dyn Relay>, Endpoint)> {
        let (address, Conduct { origins, keeps_server_up, passes_offer, withholding }) =
            (port.address.clone(), conduct);
        let path = local_path(&self.link.address, self.path.as_deref().unwrap_or(self.link.surface.main().1));
        let socket = format!("ws://{address}{path}");
        let origins = origins.iter().map(|origin| origin.replace("{port}", &address.port.to_string())).collect();
        let tampering = withholding
            .map(|it| Arc::new(move || Box::new(Withholder::new(it.clone())) as Box<dyn Tamper>) as Tampering);
        let settings = Settings { server: self.link.clone(), path, origins, keeps_server_up, passes_offer, tampering };
        let mut proxy = Proxy::start(port, settings, journal);
        let folder = self.fixtures.folder.as_deref().and_then(|folder| folder.rsplit('/').next());
        let endpoint = Endpoint {
            url: if self.path.is_some() { socket.clone() } else { format!("http://{address}") },
            socket,
            port: address.port,
            origin: self.fixtures.origin.clone().unwrap_or_default(),
            program: format!("{}/{DEBUGGEE}", folder.unwrap_or_default()),
            executable: if self.is_launchable { proxy.offer_executable()? } else { String::new() },
            session: String::new(),
            kind: self.kind,
        };
        Ok((Box::new(proxy), endpoint))
    }
}

/// A client that broke has left its pages open, and the next one would attach to them.
pub async fn tidy(cx: &Cx, entries: &[Entry]) -> Outcome {
    let (link, transcript) = (cx.link().await?, Transcript::new(entries));
    let creations = transcript.commands.iter().filter(|command| command.name == "Target.createTarget");
    creations
        .filter_map(|command| command.result()["targetId"].as_str())
        .for_each(|target| link.close_afterwards(target));
    if !link.launched {
        return guest::close_fixture_pages(&link, cx.run().origin()?).await;
    }
    // It worked in the page that the server came with, and nothing makes that one new again.
    if navigates_a_found_page(&transcript) {
        cx.spend_server();
    }
    Ok(())
}

/// Closes the pages that a server starts with, unless they are somebody's.
pub async fn withhold_first_page(cx: &Cx, withholding: &Withholding) -> Outcome {
    let link = cx.link().await?;
    if !withholding.habits.contains(&Habit::FirstPage) || !link.launched {
        return Ok(());
    }
    cx.spend_server();
    let mut peer = link.browser().await?;
    peer.call("Target.setDiscoverTargets", json!({"discover": true})).await?;
    let listed = peer.call("Target.getTargets", json!({})).await?;
    for page in json::items(&listed["targetInfos"]).iter().filter(|target| target["type"] == "page") {
        peer.call("Target.closeTarget", json!({"targetId": page["targetId"]})).await?;
        peer.event_where("Target.targetDestroyed", |gone| gone["targetId"] == page["targetId"]).await?;
    }
    withholding.note(&Habit::FirstPage);
    Ok(())
}

/// A blank page, and the path of its own socket.
async fn new_page(link: &Link) -> Outcome<(String, Peer)> {
    if link.pipe.is_some() {
        return Err(Stop::unsupported("it takes a page's own socket, and the server is on a pipe"));
    }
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
