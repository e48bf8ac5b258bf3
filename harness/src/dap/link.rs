//! All that it takes to open a session with an adapter. Most serve only one, so each gets a process of its own.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::time::Instant;

use super::{Mark, Marker, Peer, Setup, Stage};
use crate::Protocol;
use crate::case::Fixture;
use crate::channel::{Channel, Stream};
use crate::context::Cx;
use crate::outcome::{Outcome, Stop};
use crate::schema::Model;
use crate::server::{self, Output, Target};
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

/// The adapter under test, between cases.
pub struct Adapters(Link);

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
        stream.map(Stream::Tcp).map_err(|cause| self.watch.connection_failure("the client", cause))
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

    /// Fails only if a client hears nothing at all. What is wrong with an answer is for the cases to find.
    async fn visit(&self) -> Outcome {
        let mut peer = self.connect().await?;
        let request = peer.greeting();
        peer.submit(&request).await?;
        match peer.response(&request).await {
            Err(_) if peer.has_heard_something() => Ok(()),
            answered => answered.map(drop),
        }
    }
}

impl Fixture for Link {
    async fn open(cx: &Cx) -> Outcome<Self> {
        cx.adapter_link().await
    }
}

impl Adapters {
    /// The error is [`Stop::Failed`] if the adapter is there but answers nothing, and [`Stop::Error`] otherwise.
    pub async fn start(target: &Target, has_come_up: bool) -> Outcome<Self> {
        let this = Self(Link::new(target));
        if has_come_up {
            return Ok(this);
        }
        match this.0.visit().await {
            Err(Stop::Failed(mut failure)) if this.0.watch.timed_out() => {
                failure.message = format!("the server answers nothing: {}", failure.message);
                (failure.traffic, failure.stderr) = (this.0.watch.traffic.tail(), this.take_stderr());
                Err(Stop::Failed(failure))
            }
            Err(Stop::Failed(failure)) => {
                let printed = server::quoted(&this.take_stderr());
                Err(Stop::Error(format!(
                    "{} is no debug adapter that can be reached: {}{printed}",
                    target.name, failure.message
                )))
            }
            Err(stop) => Err(stop),
            Ok(()) => match this.examine(&Watch::default()).await {
                Some(casualty) => Err(Stop::Error(format!(
                    "after one client, {casualty}. Each case needs a session: give debugspec the adapter's command"
                ))),
                None => Ok(this),
            },
        }
    }

    pub fn link(&self) -> Link {
        self.0.clone()
    }

    pub fn take_stderr(&self) -> Vec<String> {
        let output = self.0.last_output.lock().unwrap_or_else(PoisonError::into_inner).take();
        output.map(|output| output.tail()).unwrap_or_default()
    }

    /// Says what became of an adapter that was running already, if it no longer answers.
    pub async fn examine(&self, watch: &Watch) -> Option<String> {
        let target = &self.0.target;
        if target.is_launched() {
            return None;
        }
        let visit = async |watch, timeout| {
            Link { watch, ..Link::new(&Target { timeout, setup: None, ..Target::clone(target) }) }.visit().await
        };
        server::casualty(None, watch, target.timeout, visit).await
    }
}
