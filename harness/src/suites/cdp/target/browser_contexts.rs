//! Browser contexts, which keep groups of pages apart.

use super::targets::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "page_is_in_its_browser_context",
            Client("Puppeteer and Playwright sort pages into contexts by the browserContextId of their targetInfo"),
            "A new browser context is listed, and a page that is created in it says so.",
            async |peer: &mut WebBrowser| {
                let (context, target) = page_in_new_context(peer).await?;
                peer.attach(&target).await?;
                expect(
                    ATTACHED,
                    &peer.event(ATTACHED).await?.params,
                    json!({"targetInfo": {"browserContextId": context}}),
                )?;
                ensure(is_listed(peer, &context).await?, "Target.getBrowserContexts lacks the new context")
            },
        ),
        required(
            "dispose_closes_pages",
            Schema("Target.disposeBrowserContext"),
            "Disposing of a browser context detaches and closes its pages, and takes it off the list.",
            async |peer: &mut WebBrowser| {
                let (context, target) = page_in_new_context(peer).await?;
                let session = peer.attach(&target).await?;
                peer.call("Target.disposeBrowserContext", json!({"browserContextId": context})).await?;
                peer.event_where(DETACHED, |detached| detached["sessionId"] == session).await?;
                peer.expect_unlisted(&target).await?;
                ensure(!is_listed(peer, &context).await?, "Target.getBrowserContexts still lists the context")
            },
        ),
        required(
            "browser_contexts_share_no_cookies",
            Client("Playwright gives each test a new context, so that it starts with nothing of the last"),
            "A cookie that was set in one browser context is not there in the next.",
            async |peer: &mut WebBrowser| {
                let url = format!("{}/second.html", peer.origin);
                for _ in 0..2 {
                    let (context, target) = page_in_new_context(peer).await?;
                    let session = peer.attach(&target).await?;
                    peer.call_session(&session, "Page.enable", json!({})).await?;
                    peer.call_session(&session, "Page.navigate", json!({"url": url})).await?;
                    peer.any_event("Page.frameNavigated", |event| event.params["frame"]["url"] == url).await?;
                    let before = peer.value_in(&session, "[document.cookie, document.cookie = 'tea=1'][0]").await?;
                    expect("the cookies of a new context", &before, json!(""))?;
                    peer.call("Target.disposeBrowserContext", json!({"browserContextId": context})).await?;
                }
                Ok(())
            },
        ),
    ]
}

async fn page_in_new_context(peer: &mut Peer) -> Outcome<(Value, String)> {
    let created = peer.call("Target.createBrowserContext", json!({})).await?;
    let context = field("the result of Target.createBrowserContext", &created, "browserContextId")?;
    let page = peer.call("Target.createTarget", json!({"url": "about:blank", "browserContextId": context})).await?;
    Ok((context, page["targetId"].as_str().unwrap_or_default().into()))
}

async fn is_listed(peer: &mut Peer, context: &Value) -> Outcome<bool> {
    Ok(items(&peer.call("Target.getBrowserContexts", json!({})).await?["browserContextIds"]).contains(context))
}
