//! The way from a running case to its server, and the fixtures that hand a session to a case.

use super::server::Server;
use super::{Link, Peer, Program};
use crate::Protocol;
use crate::case::context::Cx;
use crate::case::outcome::{Outcome, Stop};
use crate::case::{Fixture, acts_as_peer};
use crate::manifest::Kind;

/// The server's main socket, with nothing sent on it yet.
pub struct Connection(Peer);

/// The browser endpoint's own session.
pub struct Browser(Peer);

/// A session that runs JavaScript: the engine if the server has one, and otherwise a new blank page.
pub struct Script(Peer);

/// A session on a new blank page.
pub struct Page {
    peer: Peer,
    /// That of the fixture site.
    pub origin: String,
}

impl Cx {
    /// The way to the server, which is started if it is not up.
    pub async fn link(&self) -> Outcome<Link> {
        let (link, run) = (self.with_server(Protocol::Cdp, Server::link).await?, self.run());
        Ok(Link { model: run.model(), watch: self.watch().clone(), may_disturb: run.settings.allow_crash, ..link })
    }

    /// Like [`Self::link`], but starts no server that is known to lack this kind of session.
    pub async fn link_offering(&self, kind: Kind) -> Outcome<Link> {
        match self.run().description() {
            Some(description) if !description.sessions.contains(&kind) => Err(Stop::lacks_kind(kind)),
            _ => self.link().await,
        }
    }

    /// The way to a new server to which nothing has been said, so that one which waits for a debugger still waits.
    pub async fn held_link(&self) -> Outcome<Link> {
        self.held_link_with(Program::source()).await
    }

    /// Like [`Self::held_link`], with this text in place of the fixture program.
    pub async fn held_link_with(&self, program: &str) -> Outcome<Link> {
        let target = &self.run().settings.target;
        if !target.is_launched() {
            return Err(Stop::unsupported("only a server that debugspec starts can be seen starting"));
        }
        self.use_once(Server::start_held_with(target, program)).await?;
        self.link().await
    }
}

impl Page {
    /// `peer` is turned to a page already.
    pub fn new(peer: Peer, cx: &Cx) -> Outcome<Self> {
        Ok(Self { peer, origin: cx.run().origin()?.to_owned() })
    }
}

impl Fixture for Link {
    async fn open(cx: &Cx) -> Outcome<Self> {
        cx.link().await
    }
}

impl Fixture for Connection {
    async fn open(cx: &Cx) -> Outcome<Self> {
        cx.link().await?.connection().await.map(Self)
    }
}

impl Fixture for Browser {
    const NEEDS: Option<Kind> = Some(Kind::Browser);

    async fn open(cx: &Cx) -> Outcome<Self> {
        cx.link_offering(Kind::Browser).await?.browser().await.map(Self)
    }
}

impl Fixture for Script {
    async fn open(cx: &Cx) -> Outcome<Self> {
        cx.link().await?.script().await.map(Self)
    }
}

impl Fixture for Page {
    const NEEDS: Option<Kind> = Some(Kind::Page);

    async fn open(cx: &Cx) -> Outcome<Self> {
        let peer = cx.link_offering(Kind::Page).await?.session(Kind::Page).await?;
        Self::new(peer, cx)
    }
}

acts_as_peer!(Connection => 0, Browser => 0, Script => 0, Page => peer);
