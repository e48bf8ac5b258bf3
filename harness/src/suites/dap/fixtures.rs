//! The states of a session in which a case can begin.

use serde_json::Value;
use tokio::time::Instant;

use crate::case::Fixture;
use crate::case::context::Cx;
use crate::case::failure::Awaited;
use crate::case::outcome::{Outcome, Stop};
use crate::protocols::dap::{Link, Peer, Request};
use crate::server::{Mark, Reach};
use crate::wire::channel::SETTLE;

/// `initialize` has been answered, and there is a program to start.
pub struct Ready(pub Peer);

/// The program has stopped at its `stop` marker.
pub struct Paused(pub Peer);

/// A session that answers a [`Peer::probe`], with no program if the adapter allows.
pub struct Idle(pub Peer);

/// The link to an adapter that serves one client after another on its port.
pub struct Listening(pub Link);

impl Fixture for Ready {
    async fn open(cx: &Cx) -> Outcome<Self> {
        let link = cx.adapter_link().await?;
        link.setup()?;
        link.initialized().await.map(Self)
    }
}

impl Fixture for Paused {
    async fn open(cx: &Cx) -> Outcome<Self> {
        let Ready(mut peer) = Ready::open(cx).await?;
        peer.run_to(&[Mark::Stop]).await?;
        Ok(Self(peer))
    }
}

impl Fixture for Idle {
    async fn open(cx: &Cx) -> Outcome<Self> {
        let probe = async |cx: Cx| cx.adapter_link().await?.initialized().await?.fence().await;
        let is_answered = async { cx.attempt("a probe before the launch", probe).await.value.is_ok() };
        if *cx.shared("answers before the launch", is_answered).await? {
            return cx.adapter_link().await?.initialized().await.map(Self);
        }
        Paused::open(cx).await.map(|paused| Self(paused.0))
    }
}

impl Fixture for Listening {
    async fn open(cx: &Cx) -> Outcome<Self> {
        let link = cx.adapter_link().await?;
        if matches!(&link.target.reach, Reach::Launch(launch) if !launch.mentions("{port}")) {
            return Err(Stop::unsupported("the adapter does not listen on TCP"));
        }
        let serves_again = async |cx: Cx| {
            let link = cx.adapter_link().await?;
            link.next_client(link.initialized().await?).await.map(drop)
        };
        let served = async { cx.attempt("a second client", serves_again).await.value };
        match Outcome::clone(&*cx.shared("serves a second client", served).await?) {
            Err(Stop::Failed(_)) => Err(Stop::unsupported("the adapter serves no second client")),
            Err(stop) => Err(stop),
            Ok(()) => cx.adapter_link().await.map(Self),
        }
    }
}

impl Link {
    pub(super) async fn initialized(&self) -> Outcome<Peer> {
        let mut peer = self.connect().await?;
        peer.initialize().await?;
        Ok(peer)
    }

    /// A session whose program has passed its `stop` marker and runs on without end.
    pub(super) async fn spinning(&self) -> Outcome<Peer> {
        let mut peer = self.connect_keeping(Mark::Spin).await?;
        peer.initialize().await?;
        peer.run_to(&[Mark::Spin]).await?;
        peer.resume("continue").await?;
        // Some engines lose a pause that comes before they have resumed, and no user is so quick.
        peer.linger().await;
        Ok(peer)
    }

    /// The client goes away with no word, and another is initialized.
    ///
    /// An adapter that takes one client at a time may turn the next away until it has noticed.
    pub(super) async fn next_client(&self, peer: Peer) -> Outcome<Peer> {
        let (mut stage, deadline) = (peer.vanish(), self.deadline());
        loop {
            let stop = match self.dial(&stage).await {
                Err(stop) => stop,
                Ok(stream) => {
                    let mut peer = self.peer(stream, stage);
                    let Err(stop) = peer.initialize().await else { return Ok(peer) };
                    stage = peer.stage;
                    stop
                }
            };
            if let Some(status) = stage.adapter.as_mut().and_then(|adapter| adapter.exit()) {
                return Err(Stop::failed(format!("the next client found that the adapter had ended ({status})")));
            }
            if !matches!(stop, Stop::Failed(_)) || Instant::now() > deadline {
                return Err(stop.at("for the next client"));
            }
            tokio::time::sleep(crate::server::POLL).await;
        }
    }
}

impl Peer {
    /// A harmless request. Any response to it shows that the adapter still listens.
    pub(super) fn probe(&mut self) -> Request {
        self.request("threads", Value::Null)
    }

    pub(super) async fn fence(&mut self) -> Outcome {
        self.try_call("threads", Value::Null).await.map(drop)
    }

    /// Reads on for a moment. No event says that no more are coming, and a pause that is too short can only hide a fault.
    pub(super) async fn linger(&mut self) {
        let _ = self.try_wait(Instant::now() + 10 * SETTLE, |_| None::<()>).await;
    }

    pub(super) async fn await_terminated(&mut self) -> Outcome {
        self.wait(Awaited::event("terminated"), |peer| peer.seen.contains("terminated").then_some(())).await
    }

    pub(super) fn launch_arguments(&self) -> Outcome<Value> {
        match self.link.setup()? {
            setup if setup.request == "launch" => Ok(self.stage.arguments(setup)),
            _ => Err(Stop::unsupported("the server file attaches, and this is about launching")),
        }
    }

    /// The name and the value of the marker's first variable.
    pub(super) fn first_value(&self, mark: Mark) -> Outcome<(String, String)> {
        let first = self.marker(mark)?.values.into_iter().next();
        first.ok_or_else(|| Stop::unsupported(format!("the `{mark}` marker names no variable")))
    }

    pub(super) fn printed_text(&self) -> Outcome<String> {
        Ok(self.marker(Mark::Print)?.value("text").unwrap_or_default().into())
    }
}
