//! Frames inside a page.

use crate::suites::cdp::tab::*;

const ATTACHED: &str = "Page.frameAttached";

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "child_frame_is_attached_first",
            Client("Playwright drops a frame's children when it navigates, and ignores contexts of unknown frames"),
            "A child frame is attached after its parent's frameNavigated, and before its own and its context.",
            async |tab: &mut Tab| {
                tab.goto("/frames.html").await?;
                let (attached, main) = (tab.event(ATTACHED).await?, tab.frame.clone());
                let child = &attached.params["frameId"];
                let parent = tab.event_where(NAVIGATED, |navigated| navigated["frame"]["id"] == main).await?;
                let navigated = tab.event_where(NAVIGATED, |navigated| navigated["frame"]["id"] == *child).await?;
                expect_order(&[&parent, &attached, &navigated])?;
                expect_order(&[&attached, &tab.last_context("for the child frame", is_default_of(child)).await?])
            },
        ),
        required(
            "child_frame_names_its_parent",
            Client("Puppeteer takes a frame that navigates without a parentId for the new main frame"),
            "frameAttached, frameNavigated and the frame tree agree on a child frame's id and parent.",
            async |tab: &mut Tab| {
                let (child, url) = (child_frame(tab).await?, tab.url("/index.html"));
                let expected = json!({"frame": {"id": child, "parentId": tab.frame, "url": url}});
                let navigated = tab.event_where(NAVIGATED, |navigated| navigated["frame"]["url"] == url).await?;
                expect(NAVIGATED, &navigated.params, expected.clone())?;
                expect("the frame tree", &tab.frame_tree().await?, json!({"childFrames": [expected]}))
            },
        ),
        required(
            "child_frame_has_its_own_context",
            Client("frame.evaluate of Puppeteer and Playwright uses the context that names that frame"),
            "The context of a child frame evaluates in that frame, and the page's stays that of the main frame.",
            async |tab: &mut Tab| {
                let child = child_frame(tab).await?;
                let context = context_id(&tab.last_context("for the child frame", is_default_of(&child)).await?);
                tab.expect_in(&context, "location.pathname", json!("/index.html")).await?;
                tab.expect_value("location.pathname", json!("/frames.html")).await
            },
        ),
        required(
            "navigate_child_frame",
            Schema("Page.navigate"),
            "A navigation with a frameId moves that frame, and leaves the main frame where it is.",
            async |tab: &mut Tab| {
                let (child, url) = (child_frame(tab).await?, tab.url("/second.html"));
                tab.call("Page.navigate", json!({"url": url, "frameId": child})).await?;
                let navigated = tab.event_where(NAVIGATED, |navigated| navigated["frame"]["url"] == url).await?;
                expect(NAVIGATED, &navigated.params, json!({"frame": {"id": child}}))?;
                tab.expect_value("location.pathname", json!("/frames.html")).await
            },
        ),
        required(
            "removed_frame_is_detached",
            Client("Puppeteer removes a frame on a frameDetached whose reason is `remove`"),
            "Removing an iframe sends frameDetached, and takes the frame out of the tree.",
            async |tab: &mut Tab| {
                let child = child_frame(tab).await?;
                tab.remote("document.querySelector('iframe').remove()").await?;
                let detached = tab.event("Page.frameDetached").await?;
                expect(detached.method, &detached.params, json!({"frameId": child, "reason": "remove"}))?;
                ensure(items(&tab.frame_tree().await?["childFrames"]).is_empty(), "the frame tree still has the frame")
            },
        ),
        advisory(
            "removed_frame_loses_its_context",
            Schema("Runtime.executionContextDestroyed"),
            "Removing an iframe sends executionContextDestroyed for its context.",
            async |tab: &mut Tab| {
                let child = child_frame(tab).await?;
                let context = context_id(&tab.last_context("for the child frame", is_default_of(&child)).await?);
                tab.remote("document.querySelector('iframe').remove()").await?;
                let is_its = |ended: &Value| ended["executionContextId"] == context;
                tab.event_where("Runtime.executionContextDestroyed", is_its).await.map(drop)
            },
        ),
    ]
}

/// Loads a page with one iframe, and gives the id of that frame.
async fn child_frame(tab: &mut Tab) -> Outcome<Value> {
    tab.goto("/frames.html").await?;
    let attached = tab.event(ATTACHED).await?.params;
    expect(ATTACHED, &attached, json!({"parentFrameId": tab.frame}))?;
    ensure(attached["frameId"] != tab.frame, "a child frame has the id of the main frame")?;
    Ok(attached["frameId"].clone())
}
