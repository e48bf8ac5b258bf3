//! The fixture for cases with more than one client.

use crate::case::Fixture;
use crate::case::context::Cx;
use crate::case::outcome::{Outcome, Stop};
use crate::protocols::cdp::{Link, Peer};
use crate::wire::channel::SETTLE;

/// One engine or page, to which any number of clients can connect.
pub struct SharedTarget {
    link: Link,
    /// The page, and the connection that made it. Some browsers close a page with that connection.
    page: Option<(String, Peer)>,
}

impl Fixture for SharedTarget {
    async fn open(cx: &Cx) -> Outcome<Self> {
        let link = cx.link().await?;
        if link.surface.direct.is_some() {
            return Ok(Self { link, page: None });
        }
        let mut browser = link.browser().await?;
        Ok(Self { link, page: Some((browser.create_page().await?, browser)) })
    }
}

impl SharedTarget {
    pub async fn join(&self) -> Outcome<Peer> {
        let Some((page, _)) = &self.page else { return self.link.script().await };
        let mut peer = self.link.browser().await.map_err(|stop| self.turned_away(stop))?;
        peer.enter_page(page).await.map_err(|stop| self.turned_away(stop))?;
        peer.find_context().await?;
        Ok(peer)
    }

    pub async fn rejoin(&self) -> Outcome<Peer> {
        reconnect(&self.link, async || self.join().await).await
    }

    pub async fn pair(&self) -> Outcome<(Peer, Peer)> {
        let mut first = self.join().await?;
        let second = self.join().await.map_err(|stop| self.turned_away(stop))?;
        first.fence().await.map_err(|stop| self.turned_away(stop))?;
        Ok((first, second))
    }

    /// A server may serve one client at a time, or keep each one's pages to itself, but not leave a client waiting.
    fn turned_away(&self, stop: Stop) -> Stop {
        match stop {
            Stop::Failed(failure) if !self.link.watch.timed_out() => {
                Stop::unsupported(format!("two clients cannot share a target: {}", failure.message))
            }
            stop => stop,
        }
    }
}

/// A server that takes one client at a time needs a moment to notice that the last one has gone.
pub async fn reconnect(link: &Link, connect: impl AsyncFn() -> Outcome<Peer>) -> Outcome<Peer> {
    let until = link.deadline();
    loop {
        match connect().await {
            Err(Stop::Failed(_)) if tokio::time::Instant::now() < until => tokio::time::sleep(SETTLE).await,
            connected => return connected,
        }
    }
}
