//! The events by which a client knows how far a document has loaded.

use crate::suites::cdp::tab::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "init_comes_before_load",
            Client("Puppeteer forgets the lifecycle events of a frame on `init`, and then waits for `load`"),
            "A document's lifecycle events are `init`, `DOMContentLoaded` and `load`, in that order.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                let init = tab.lifecycle("init").await?;
                expect_order(&[&init, &tab.lifecycle("DOMContentLoaded").await?, &tab.lifecycle("load").await?])
            },
        ),
        required(
            "commit_comes_before_load",
            Client("Playwright forgets the lifecycle events of a frame on frameNavigated, and then waits for `load`"),
            "frameNavigated comes before the document's `DOMContentLoaded` and `load`, and only once.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                let navigated = tab.event(NAVIGATED).await?;
                for name in ["DOMContentLoaded", "load"] {
                    expect_order(&[&navigated, &tab.lifecycle(name).await?])?;
                }
                tab.expect_no_event(NAVIGATED, "twice for one navigation", |_| true).await
            },
        ),
        advisory(
            "lifecycle_names_its_loader",
            Schema("Page.lifecycleEvent"),
            "The lifecycle events of a document have the loaderId of its navigation.",
            async |tab: &mut Tab| {
                let loader = tab.goto("/index.html").await?["loaderId"].take();
                for name in ["init", "DOMContentLoaded", "load"] {
                    expect(name, &tab.lifecycle(name).await?.params, json!({"loaderId": loader}))?;
                }
                Ok(())
            },
        ),
        required(
            "load_events",
            Client("scripts for chrome-remote-interface, as in its README, navigate and then wait for loadEventFired"),
            "A navigation sends domContentEventFired and then loadEventFired, by when the document is complete.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                expect_order(&[
                    &tab.event("Page.domContentEventFired").await?,
                    &tab.event("Page.loadEventFired").await?,
                ])?;
                tab.expect_value("[document.readyState, clicks]", json!(["complete", 0])).await
            },
        ),
        required(
            "network_idle",
            Client("Puppeteer's `networkidle0` and `networkidle2` wait for these lifecycle events"),
            "A page with no requests left sends `networkAlmostIdle` and `networkIdle`.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                tab.lifecycle("networkAlmostIdle").await?;
                tab.lifecycle("networkIdle").await.map(drop)
            },
        ),
        required(
            "lifecycle_is_replayed",
            Client("Playwright's waitForLoadState on a page that it connected to waits for a `load` that is past"),
            "Turning lifecycle events on reports those that the document has had already.",
            async |tab: &mut Tab| {
                tab.call("Page.setLifecycleEventsEnabled", json!({"enabled": false})).await?;
                tab.goto("/index.html").await?;
                tab.forget_events().await?;
                tab.call("Page.setLifecycleEventsEnabled", json!({"enabled": true})).await?;
                tab.lifecycle("load").await.map(drop)
            },
        ),
        advisory(
            "disable_stops_events",
            Schema("Page.disable"),
            "After Page.disable, a navigation is not reported.",
            async |tab: &mut Tab| {
                tab.call("Page.disable", json!({})).await?;
                let navigation = tab.start_navigation("/index.html").await?;
                tab.result(&navigation).await?;
                tab.expect_no_event(NAVIGATED, "after Page.disable", |_| true).await
            },
        ),
    ]
}
