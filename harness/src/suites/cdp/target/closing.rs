//! Making targets and closing them.

use super::targets::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "created_target_loads_its_url",
            Schema("Target.createTarget"),
            "A page that is created with a URL goes there.",
            async |peer: &mut WebBrowser| {
                let url = format!("{}/second.html", peer.origin);
                let created = peer.call("Target.createTarget", json!({"url": url})).await?;
                peer.enter_page(created["targetId"].as_str().unwrap_or_default()).await?;
                peer.enable("Page").await?;
                if peer.call("Page.getFrameTree", json!({})).await?["frameTree"]["frame"]["url"] != url {
                    peer.event_where("Page.frameNavigated", |navigated| navigated["frame"]["url"] == url).await?;
                }
                Ok(())
            },
        ),
        required(
            "close_detaches_sessions",
            Client("Playwright's page.close() waits for a detachedFromTarget that has the page's targetId"),
            "Closing a target sends detachedFromTarget with its session and its id.",
            async |peer: &mut Browser| {
                let target = peer.own_target().await?;
                let session = peer.attach(&target).await?;
                peer.close_target(&target).await?;
                expect(DETACHED, &peer.event(DETACHED).await?.params, json!({"sessionId": session, "targetId": target}))
            },
        ),
        required(
            "closed_target_is_gone",
            Schema("Target.closeTarget"),
            "A target that is closed leaves the list, and its id does not lead to the next one.",
            async |peer: &mut Browser| {
                let target = peer.own_target().await?;
                peer.close_target(&target).await?;
                peer.expect_unlisted(&target).await?;
                ensure(peer.own_target().await? != target, format!("a new target has the id {target} of a closed one"))
            },
        ),
        required(
            "page_closes_itself",
            Client("Puppeteer and Playwright send Page.close for runBeforeUnload, and then expect the page to detach"),
            "Page.close closes the target.",
            async |peer: &mut WebBrowser| {
                let target = peer.create_page().await?;
                let session = peer.attach(&target).await?;
                peer.call_session(&session, "Page.close", json!({})).await?;
                peer.event_where(DETACHED, |detached| detached["sessionId"] == session).await?;
                peer.expect_unlisted(&target).await
            },
        ),
        advisory(
            "main_frame_has_target_id",
            Client("Puppeteer gives a main frame the id of its target when a page is swapped in"),
            "The main frame of a page has the id of its target.",
            async |peer: &mut WebBrowser| {
                let target = peer.create_page().await?;
                let session = peer.attach(&target).await?;
                let tree = peer.call_session(&session, "Page.getFrameTree", json!({})).await?;
                expect("Page.getFrameTree", &tree, json!({"frameTree": {"frame": {"id": target}}}))
            },
        ),
    ]
}
