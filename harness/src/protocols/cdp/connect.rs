//! Opening a connection to a CDP server, on whichever wire it has.

use tokio::time::Instant;

use super::confinement::{Confinement, Destination};
use super::link::Link;
use super::peer::Peer;
use crate::case::outcome::{Outcome, Stop};
use crate::manifest::Kind;
use crate::server::{GRACE, POLL};
use crate::wire::channel::End;
use crate::wire::traffic::Side;
use crate::wire::transport::Transport;
use crate::wire::ws::{Answer, EXTENSIONS, Socket, Upgrade};

impl Link {
    /// Opens a connection whose own session is of the given kind.
    pub async fn connect(&self, path: &str, kind: Kind) -> Outcome<Peer> {
        if let Some(ends) = &self.pipe {
            let pipe = ends.open(self.watch.traffic.clone());
            let pipe =
                pipe.ok_or_else(|| Stop::unsupported("it takes a second connection, and a pipe has one client"))?;
            return Ok(Peer::new(self.clone(), Transport::Pipe(pipe), kind, None));
        }
        let busy = || Stop::unsupported("it takes a second connection, and the server takes one at a time");
        if self.clients.would_wait() {
            return Err(busy());
        }
        let upgrade = self.offer.iter().fold(Upgrade::new(&self.address, path), |it, offer| it.with(EXTENSIONS, offer));
        let (socket, answer) = self.try_upgrade(&upgrade).await?;
        if self.clients.count() > 0 && self.takes_no_other(path, &answer).await? {
            self.clients.note_only_one();
            return Err(busy());
        }
        self.accept(&upgrade, socket, answer, kind)
    }

    /// Opens a WebSocket with this very request.
    pub async fn upgrade(&self, upgrade: &Upgrade, kind: Kind) -> Outcome<Peer> {
        let (socket, answer) = self.try_upgrade(upgrade).await?;
        self.accept(upgrade, socket, answer, kind)
    }

    /// Sends an upgrade request and leaves its answer to the caller.
    ///
    /// A server that takes one client at a time needs a moment to notice that the last one has gone.
    pub async fn try_upgrade(&self, upgrade: &Upgrade) -> Outcome<(Socket, Result<Answer, End>)> {
        let patience = Instant::now() + GRACE.min(self.timeout);
        loop {
            let mut socket = self.socket().await?;
            socket.log(Side::Client, &format!("{} {} (WebSocket upgrade)", upgrade.method, upgrade.path));
            let answer = match socket.write(upgrade.encode().as_bytes(), self.deadline()).await {
                Ok(()) => socket.answer(self.deadline()).await,
                Err(end) => Err(end),
            };
            if !says_busy(&answer) || Instant::now() > patience {
                return Ok((socket, answer));
            }
            tokio::time::sleep(4 * POLL).await;
        }
    }

    /// The WebSocket that an upgrade has opened, if a client could accept its answer.
    pub fn accept(
        &self,
        upgrade: &Upgrade,
        mut socket: Socket,
        answer: Result<Answer, End>,
        kind: Kind,
    ) -> Outcome<Peer> {
        let answer = answer.map_err(|end| self.failure("the answer to the WebSocket upgrade", &end))?;
        let agreement =
            upgrade.check(&answer).map_err(|objection| Stop::failed(format!("the WebSocket upgrade {objection}")))?;
        agreement.into_iter().for_each(|agreement| socket.compress(agreement));
        Ok(Peer::new(self.clone(), Transport::Socket(Box::new(socket)), kind, self.confinement(&upgrade.path, kind)))
    }

    /// Whether an upgrade failed only because another connection is open. A socket that is broken is not excused.
    async fn takes_no_other(&self, path: &str, answer: &Result<Answer, End>) -> Outcome<bool> {
        let is_turned_away = |answer: &Result<Answer, End>| !answer.as_ref().is_ok_and(|answer| answer.status == 101);
        let usual = self.surface.browser.as_deref().unwrap_or(self.surface.main().1);
        if !is_turned_away(answer) || path == usual {
            return Ok(is_turned_away(answer));
        }
        Ok(is_turned_away(&self.try_upgrade(&Upgrade::new(&self.address, usual)).await?.1))
    }

    fn confinement(&self, path: &str, kind: Kind) -> Option<Confinement> {
        let root = match kind {
            _ if self.launched => return None,
            Kind::Browser if self.surface.offers(Kind::Page) => Destination::Browser,
            Kind::Browser => Destination::EngineHost,
            Kind::Page if self.surface.direct.is_none() => self.belongings().destination_behind(path),
            Kind::Page | Kind::Engine => Destination::Named,
        };
        let belongings = self.belongings().clone();
        let mut confinement = Confinement::new(root, self.surface.contexts, self.may_disturb, belongings);
        confinement.shares_context = self.keeps_pages;
        Some(confinement)
    }
}

fn says_busy(answer: &Result<Answer, End>) -> bool {
    matches!(answer, Ok(Answer { status: 409 | 423 | 429 | 503, .. }) | Err(End::Dropped))
}
