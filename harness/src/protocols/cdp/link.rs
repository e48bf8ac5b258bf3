//! All that it takes to open a connection to a running server.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::clients::Clients;
use super::confinement::Belongings;
use super::surface::Surface;
use super::variation::Varied;
use crate::case::failure::Awaited;
use crate::case::outcome::{Outcome, Stop};
use crate::case::watch::Watch;
use crate::schema::Model;
use crate::wire::http::{self, Address};
use crate::wire::pipe::PipeEnds;
use crate::wire::traffic::Side;
use crate::wire::ws::{End, Socket};

pub(crate) const NO_SOCKET: &str = "the server is on a pipe, and has no socket";

#[derive(Clone, Debug)]
pub struct Link {
    pub address: Address,
    /// In place of the address, for a server that is spoken to on its descriptors.
    pub pipe: Option<PipeEnds>,
    /// The extensions that each upgrade offers.
    pub offer: Option<String>,
    pub clients: Clients,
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

/// What all the connections of one case share.
#[derive(Default)]
pub(crate) struct CaseState {
    pub belongings: Belongings,
    pub varied: Varied,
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
        let (program, launched, may_disturb, keeps_pages, watch, pipe, offer, clients) = Default::default();
        let (model, trusts_commands) = (crate::Protocol::Cdp.model(), true);
        Self {
            address,
            pipe,
            offer,
            clients,
            surface,
            program,
            launched,
            may_disturb,
            trusts_commands,
            keeps_pages,
            timeout,
            model,
            watch,
        }
    }

    /// Whether a method is in the pinned revision of the protocol, or in the one that the run judges by.
    pub fn knows(&self, method: &str) -> bool {
        self.model.commands.contains_key(method) || crate::Protocol::Cdp.model().commands.contains_key(method)
    }

    pub fn deadline(&self) -> Instant {
        Instant::now() + self.timeout
    }

    /// Sends one HTTP request.
    pub async fn request(&self, method: &str, path: &str, headers: &[(&str, &str)]) -> Outcome<http::Response> {
        if self.pipe.is_some() {
            return Err(Stop::unsupported(NO_SOCKET));
        }
        self.watch.traffic.push(0, Side::Client, &format!("{method} {path} {headers:?}").replace(" []", ""));
        let response = self.address.request(method, path, headers, self.timeout).await;
        let response = response.map_err(|cause| self.watch.connection_failure(&format!("{method} {path}"), cause))?;
        let body = String::from_utf8_lossy(&response.body()[..response.body().len().min(1000)]).replace('\n', " ");
        self.watch.traffic.push(0, Side::Server, &format!("HTTP {} {body}", response.status().as_u16()));
        Ok(response)
    }

    /// Opens a TCP connection on which nothing has been sent.
    pub async fn socket(&self) -> Outcome<Socket> {
        if self.pipe.is_some() {
            return Err(Stop::unsupported(NO_SOCKET));
        }
        let stream = self
            .address
            .connect(self.timeout)
            .await
            .map_err(|cause| self.watch.connection_failure("the client", cause))?;
        Ok(Socket::new(stream, self.watch.traffic.clone()))
    }

    /// Has a target closed when the case ends. Those from `Target.createTarget` are noted without asking.
    pub fn close_afterwards(&self, target: &str) {
        self.belongings().add_target(target);
    }

    pub(crate) fn belongings(&self) -> &Belongings {
        &self.watch.state::<CaseState>().belongings
    }

    pub(crate) fn varied(&self) -> &Varied {
        &self.watch.state::<CaseState>().varied
    }

    /// The same server, asked whatever it is known to take. For the cases that are about that.
    pub fn insisting(&self) -> Self {
        Self { clients: Clients::default(), ..self.clone() }
    }

    /// Ends a case that tests what a proxy in front of the server answers for it, or changes.
    pub fn needs_no_front(&self) -> Outcome {
        match self.address.has_front() {
            true => Err(Stop::unsupported(
                "it cannot be tested through TLS or a prefix, where a front end answers for the server",
            )),
            false => Ok(()),
        }
    }

    /// The failure of a wait for `awaited` that ended without it.
    pub fn failure(&self, awaited: impl Into<Awaited>, end: &End) -> Stop {
        self.watch.failure(awaited, end, self.timeout)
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
