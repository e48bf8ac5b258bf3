//! All that it takes to open a connection to a running server.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::confinement::{Confinement, Place};
use super::{Peer, Surface};
use crate::http::{self, Address};
use crate::manifest::Kind;
use crate::outcome::{Outcome, Stop};
use crate::schema::Model;
use crate::traffic::Side;
use crate::watch::Watch;
use crate::ws::{Answer, End, Socket, Upgrade};

#[derive(Clone, Debug)]
pub struct Link {
    pub address: Address,
    pub surface: Surface,
    /// Set if the server runs the fixture program by itself.
    pub program: Option<Program>,
    /// Whether debugspec started the server. If not, only targets that a case created may be touched.
    pub launched: bool,
    /// Whether the user accepts losing a server that was running already.
    pub may_disturb: bool,
    /// Whether the commands are debugspec's own, and not those of a recording.
    pub trusts_commands: bool,
    /// Whether a page has to outlive the connection that made it.
    pub keeps_pages: bool,
    pub timeout: Duration,
    pub model: Arc<Model>,
    pub watch: Watch,
}

/// The place of the fixture program.
#[derive(Clone, Debug)]
pub struct Program {
    /// As it stands in a URL.
    pub folder: String,
}

impl Link {
    /// To a server that was running already.
    pub fn new(address: Address, surface: Surface, timeout: Duration) -> Self {
        let (program, launched, may_disturb, keeps_pages, watch) = Default::default();
        let (model, trusts_commands) = (Model::pinned(), true);
        Self { address, surface, program, launched, may_disturb, trusts_commands, keeps_pages, timeout, model, watch }
    }

    /// Whether a method is in the pinned revision of the protocol, or in the one that the run judges by.
    pub fn knows(&self, method: &str) -> bool {
        self.model.commands.contains_key(method) || Model::pinned().commands.contains_key(method)
    }

    pub fn deadline(&self) -> Instant {
        Instant::now() + self.timeout
    }

    /// Sends one HTTP request.
    pub async fn request(&self, method: &str, path: &str, headers: &[(&str, &str)]) -> Outcome<http::Response> {
        self.watch.traffic.push(0, Side::Client, &format!("{method} {path} {headers:?}").replace(" []", ""));
        let response = self.address.request(method, path, headers, self.timeout).await;
        let response = response.map_err(|cause| self.watch.connection_failure(&format!("{method} {path}"), cause))?;
        let body = String::from_utf8_lossy(&response.body()[..response.body().len().min(1000)]).replace('\n', " ");
        self.watch.traffic.push(0, Side::Server, &format!("HTTP {} {body}", response.status().as_u16()));
        Ok(response)
    }

    /// Opens a TCP connection on which nothing has been sent.
    pub async fn socket(&self) -> Outcome<Socket> {
        let stream = self
            .address
            .connect(self.timeout)
            .await
            .map_err(|cause| self.watch.connection_failure("the client", cause))?;
        Ok(Socket::new(stream, self.watch.traffic.clone()))
    }

    /// Sends an upgrade request and leaves its answer to the caller.
    pub async fn try_upgrade(&self, upgrade: &Upgrade) -> Outcome<(Socket, Result<Answer, End>)> {
        let mut socket = self.socket().await?;
        socket.log(Side::Client, &format!("GET {} (WebSocket upgrade)", upgrade.path));
        let answer = match socket.write(upgrade.encode().as_bytes(), self.deadline()).await {
            Ok(()) => socket.answer(self.deadline()).await,
            Err(end) => Err(end),
        };
        Ok((socket, answer))
    }

    /// Opens a WebSocket whose own session is of the given kind.
    pub async fn upgrade(&self, upgrade: &Upgrade, kind: Kind) -> Outcome<Peer> {
        let (socket, answer) = self.try_upgrade(upgrade).await?;
        self.accept(upgrade, socket, answer, kind)
    }

    /// The WebSocket that an upgrade has opened, if a client could accept its answer.
    pub fn accept(&self, upgrade: &Upgrade, socket: Socket, answer: Result<Answer, End>, kind: Kind) -> Outcome<Peer> {
        let answer = answer.map_err(|end| self.failure("the answer to the WebSocket upgrade", &end))?;
        match upgrade.objection(&answer) {
            Some(objection) => Err(Stop::failed(format!("the WebSocket upgrade {objection}"))),
            None => Ok(Peer::new(self.clone(), socket, kind, self.confinement(&upgrade.path, kind))),
        }
    }

    pub async fn connect(&self, path: &str, kind: Kind) -> Outcome<Peer> {
        self.upgrade(&Upgrade::new(&self.address, path), kind).await
    }

    /// The failure of a wait for `awaited` that ended without it.
    pub fn failure(&self, awaited: &str, end: &End) -> Stop {
        self.watch.failure(awaited, end, self.timeout)
    }

    fn confinement(&self, path: &str, kind: Kind) -> Option<Confinement> {
        let root = match kind {
            _ if self.launched => return None,
            Kind::Browser if self.surface.offers(Kind::Page) => Place::Browser,
            Kind::Browser => Place::EngineHost,
            Kind::Page if self.surface.direct.is_none() => self.watch.belongings.place_behind(path),
            Kind::Page | Kind::Engine => Place::Named,
        };
        let mut confinement =
            Confinement::new(root, self.surface.contexts, self.may_disturb, self.watch.belongings.clone());
        confinement.shares_context = self.keeps_pages;
        Some(confinement)
    }
}

impl Program {
    /// A new place, because a server that outlives a case keeps earlier copies, which must not catch its breakpoints.
    pub fn to_bring() -> Self {
        Self { folder: format!("/debugspec-{:x}", std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos()) }
    }

    pub fn in_folder(folder: &str) -> Self {
        Self { folder: url::Url::from_file_path(folder).map_or(folder.into(), |url| url.path().into()) }
    }

    pub fn source() -> &'static str {
        debugspec_fixtures::program(debugspec_fixtures::DEBUGGEE).expect("the fixture program is embedded")
    }

    pub fn url(&self) -> String {
        format!("file://{}/{}", self.folder, debugspec_fixtures::DEBUGGEE)
    }
}
