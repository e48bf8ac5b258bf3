//! Getting a target to work with, and talking to several sessions on one connection.

use crate::case::context::Cx;
use crate::case::{Fixture, acts_as_peer};
pub(super) use crate::suites::cdp::steps::*;

pub(super) const ATTACHED: &str = "Target.attachedToTarget";
pub(super) const DETACHED: &str = "Target.detachedFromTarget";

impl Peer {
    /// A new page, or the engine of a server that has one.
    pub(super) async fn any_target(&mut self) -> Outcome<String> {
        if self.link.surface.offers(Kind::Page) {
            return self.create_page().await;
        }
        self.listed_engine().await?.ok_or(Stop::failed("Target.getTargets lacks the engine that /json/list has"))
    }

    /// A target that the case may close. A server without pages need not be able to make one.
    pub(super) async fn own_target(&mut self) -> Outcome<String> {
        match self.create_page().await {
            Err(Stop::Failed(failure)) if !self.link.surface.offers(Kind::Page) && !self.link.watch.timed_out() => {
                Err(Stop::unsupported(failure.message))
            }
            created => created,
        }
    }

    /// Sends a command to another session than the peer's own.
    pub(super) async fn call_session(&mut self, session: &str, method: &str, params: Value) -> Outcome<Value> {
        let command = self.command(method, params).on(Some(session));
        self.submit(&command).await?;
        self.result(&command).await
    }

    pub(super) async fn value_in(&mut self, session: &str, expression: &str) -> Outcome<Value> {
        let own = (self.session.replace(session.into()), self.kind, self.context);
        self.kind = self.link.surface.script_kind();
        let value = async {
            self.find_context().await?;
            self.value_of(expression).await
        }
        .await;
        (self.session, self.kind, self.context) = own;
        value
    }

    pub(super) async fn detach(&mut self, session: &str) -> Outcome {
        self.call("Target.detachFromTarget", json!({"sessionId": session})).await.map(drop)
    }

    pub(super) async fn close_target(&mut self, target: &str) -> Outcome {
        self.call("Target.closeTarget", json!({"targetId": target})).await.map(drop)
    }

    /// A target may take a moment to close.
    pub(super) async fn expect_unlisted(&mut self, target: &str) -> Outcome {
        let is_gone = async |peer: &mut Self| Ok(!peer.target_ids(json!({})).await?.contains(&json!(target)));
        self.poll("Target.getTargets still lists a target that was closed", is_gone).await
    }
}

pub(super) async fn auto_attach(peer: &mut Peer, options: Value) -> Outcome {
    let usual = json!({"autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true});
    peer.act("Target.setAutoAttach", merged(usual, options)).await
}

pub(super) fn session_of(attached: Event) -> String {
    attached.params["sessionId"].as_str().unwrap_or_default().into()
}

/// Picks the events whose `targetInfo` is that of `target`.
pub(super) fn about(target: &str) -> impl Fn(&Value) -> bool {
    move |params| params["targetInfo"]["targetId"] == target
}

/// The browser endpoint of a server that has pages.
pub(super) struct WebBrowser {
    peer: Peer,
    /// That of the fixture site.
    pub origin: String,
}
acts_as_peer!(WebBrowser => peer);

impl Fixture for WebBrowser {
    const NEEDS: Option<Kind> = Some(Kind::Page);

    async fn open(cx: &Cx) -> Outcome<Self> {
        let link = cx.link_offering(Kind::Page).await?;
        if !link.surface.offers(Kind::Page) {
            return Err(Stop::lacks_kind(Kind::Page));
        }
        Ok(Self { peer: link.browser().await?, origin: cx.run().origin()?.to_owned() })
    }
}
