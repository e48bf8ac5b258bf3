//! Opening a session with an adapter.

use std::sync::PoisonError;

use super::{Link, Peer, Stage};
use crate::case::outcome::{Outcome, Stop};
use crate::server::Mark;
use crate::wire::channel::Channel;
use crate::wire::stream::Stream;

impl Link {
    /// A new session in which nothing has been said.
    pub async fn connect(&self) -> Outcome<Peer> {
        self.open(Stage::set(&self.target, None).await?).await
    }

    /// Like [`Self::connect`], with a debuggee that spins, throws or starts a thread.
    pub async fn connect_keeping(&self, mark: Mark) -> Outcome<Peer> {
        self.marker(mark)?;
        self.open(Stage::set(&self.target, Some(mark)).await?).await
    }

    /// For a scenario that requires these names, among which may be the marker of a line to keep.
    pub async fn connect_for(&self, names: &[String]) -> Outcome<Peer> {
        match names.iter().filter_map(|name| Mark::named(name)).find(|mark| Mark::OPTIONAL.contains(mark)) {
            Some(kept) => self.connect_keeping(kept).await,
            None => self.connect().await,
        }
    }

    /// Another connection to an adapter that listens.
    pub async fn rejoin(&self, stage: Stage) -> Outcome<Peer> {
        let stream = self.dial(&stage).await?;
        Ok(self.peer(stream, stage))
    }

    pub(crate) async fn dial(&self, stage: &Stage) -> Outcome<Stream> {
        let address = stage.address.as_ref().ok_or_else(|| Stop::unsupported("the adapter does not listen on TCP"))?;
        let stream = address.connect(self.target.timeout).await;
        stream.map_err(|cause| self.watch.connection_failure("the client", cause))
    }

    pub(crate) fn peer(&self, stream: Stream, stage: Stage) -> Peer {
        Peer::new(self.clone(), Channel::new(stream, self.watch.traffic.clone()), stage)
    }

    /// Starts the adapter on a stage that has been set.
    pub async fn open(&self, mut stage: Stage) -> Outcome<Peer> {
        let Some(stream) = stage.start_adapter(&self.target).await? else { return self.rejoin(stage).await };
        let output = stage.adapter.as_ref().map(|adapter| adapter.output.clone());
        *self.last_output.lock().unwrap_or_else(PoisonError::into_inner) = output;
        Ok(self.peer(stream, stage))
    }
}
