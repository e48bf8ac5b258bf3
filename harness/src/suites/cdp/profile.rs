//! The fixture for cases that change cookies, storage, permissions or downloads.

use super::tab::*;
use crate::case::Fixture;
use crate::case::context::Cx;

/// A tab in a browser context of its own if the server has those, so that no later case finds what this one leaves.
pub(super) struct Profile {
    tab: Tab,
    context: Option<Value>,
    /// The session on the browser, if that is not the connection's own.
    pub browser: Option<String>,
}

impl Fixture for Profile {
    const NEEDS: Option<Kind> = Some(Kind::Page);

    async fn open(cx: &Cx) -> Outcome<Self> {
        let link = cx.link_offering(Kind::Page).await?;
        if link.surface.direct.is_some() {
            return Ok(Self { tab: Tab::open(cx).await?, context: None, browser: None });
        }
        let mut peer = link.browser().await?;
        let created = peer.try_call("Target.createBrowserContext", json!({})).await?.unwrap_or_default();
        let context = created.get("browserContextId").cloned();
        let mut browser = None;
        if peer.varies(Variation::OnBrowserSession) {
            browser = peer.call("Target.attachToBrowserTarget", json!({})).await?["sessionId"].as_str().map(Into::into);
        }
        let page = peer.call("Target.createTarget", in_context(&context, json!({"url": "about:blank"}))).await?;
        peer.enter_page(page["targetId"].as_str().unwrap_or_default()).await?;
        Ok(Self { tab: Tab::on(Page::new(peer, cx)?).await?, context, browser })
    }
}

impl Profile {
    /// Sends the browser a command that takes a `browserContextId`.
    pub async fn call_for_context(&mut self, method: &str, params: Value) -> Outcome<Value> {
        let command = self.tab.command(method, in_context(&self.context, params)).on(self.browser.as_deref());
        self.tab.submit(&command).await?;
        self.tab.result(&command).await
    }
}

fn in_context(context: &Option<Value>, params: Value) -> Value {
    merged(params, context.as_ref().map_or(json!({}), |id| json!({"browserContextId": id})))
}

impl std::ops::Deref for Profile {
    type Target = Tab;

    fn deref(&self) -> &Tab {
        &self.tab
    }
}

impl std::ops::DerefMut for Profile {
    fn deref_mut(&mut self) -> &mut Tab {
        &mut self.tab
    }
}
