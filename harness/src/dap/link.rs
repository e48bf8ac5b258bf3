//! All that it takes to open a session with an adapter. Most serve only one, so each gets a process of its own.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::time::Instant;

use super::{Mark, Marker, Peer, Setup, Stage};
use crate::Protocol;
use crate::case::Fixture;
use crate::channel::Channel;
use crate::context::Cx;
use crate::outcome::{Outcome, Stop};
use crate::schema::Model;
use crate::server::{Output, Target};
use crate::stream::Stream;
use crate::watch::Watch;

#[derive(Clone, Debug)]
pub struct Link {
    pub target: Arc<Target>,
    pub model: Arc<Model>,
    pub watch: Watch,
    /// The capabilities that the manifest lists.
    pub claims: BTreeSet<String>,
    pub(crate) last_output: Arc<Mutex<Option<Output>>>,
}

impl Link {
    pub fn new(target: &Target) -> Self {
        let (watch, claims, last_output) = Default::default();
        Self { target: Arc::new(target.clone()), model: Protocol::Dap.model(), watch, claims, last_output }
    }

    pub fn deadline(&self) -> Instant {
        Instant::now() + self.target.timeout
    }

    pub fn setup(&self) -> Outcome<&Setup> {
        self.target
            .setup
            .as_deref()
            .ok_or_else(|| Stop::unsupported("needs a program to debug, which a server file names"))
    }

    pub fn marker(&self, mark: Mark) -> Outcome<&Marker> {
        let marker = self.setup()?.debuggee.marker(mark);
        marker.ok_or_else(|| Stop::unsupported(format!("the debuggee has no `{mark}` marker")))
    }

    /// A new session in which nothing has been said.
    pub async fn connect(&self) -> Outcome<Peer> {
        self.open(Stage::set(&self.target, None).await?).await
    }

    /// Like [`Self::connect`], with a debuggee that spins or throws.
    pub async fn connect_keeping(&self, mark: Mark) -> Outcome<Peer> {
        self.marker(mark)?;
        self.open(Stage::set(&self.target, Some(mark)).await?).await
    }

    /// Another connection to an adapter that listens.
    pub async fn rejoin(&self, stage: Stage) -> Outcome<Peer> {
        let stream = self.dial(&stage).await?;
        Ok(self.peer(stream, stage))
    }

    pub(super) async fn dial(&self, stage: &Stage) -> Outcome<Stream> {
        let address = stage.address.as_ref().ok_or_else(|| Stop::unsupported("the adapter does not listen on TCP"))?;
        let stream = address.connect(self.target.timeout).await;
        stream.map_err(|cause| self.watch.connection_failure("the client", cause))
    }

    pub(super) fn peer(&self, stream: Stream, stage: Stage) -> Peer {
        Peer::new(self.clone(), Channel::new(stream, self.watch.traffic.clone()), stage)
    }

    async fn open(&self, mut stage: Stage) -> Outcome<Peer> {
        let Some(stream) = stage.start_adapter(&self.target).await? else { return self.rejoin(stage).await };
        let output = stage.adapter.as_ref().map(|adapter| adapter.output.clone());
        *self.last_output.lock().unwrap_or_else(PoisonError::into_inner) = output;
        Ok(self.peer(stream, stage))
    }
}

impl Fixture for Link {
    async fn open(cx: &Cx) -> Outcome<Self> {
        cx.adapter_link().await
    }
}
