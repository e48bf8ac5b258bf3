//! What a child frame does to the page around it, and frames that come later or lie deeper.

use crate::suites::cdp::tab::*;

const ATTACHED: &str = "Page.frameAttached";

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "child_navigation_keeps_page",
            Client("Puppeteer and Playwright drop every context they know on executionContextsCleared"),
            "A child frame's navigation ends only that frame's context, and is not reported as a load of the page.",
            async |tab: &mut Tab| {
                let child = tab.host_child().await?;
                let (main, handle) = (context_id(&tab.main_context().await?), tab.handle("({})").await?);
                tab.forget_events().await?;
                tab.value_of("new Promise(done => { frame.onload = () => done(); frame.src = '/index.html'; })")
                    .await?;
                let when = "when only a child frame navigated";
                for event in [CLEARED, "Page.loadEventFired", "Page.domContentEventFired"] {
                    tab.expect_no_event(event, when, |_| true).await?;
                }
                tab.expect_no_event("Runtime.executionContextDestroyed", when, |ended| {
                    ended["executionContextId"] == main
                })
                .await?;
                tab.expect_no_event(NAVIGATED, when, |navigated| navigated["frame"]["id"] != child).await?;
                ensure(tab.holds(&handle).await?, "a handle of the main frame ended when a child frame navigated")?;
                let context = context_id(&tab.last_context("for the child frame", is_default_of(&child)).await?);
                tab.expect_in(&context, "location.pathname", json!("/index.html")).await
            },
        )
        .about(CONTEXT_CREATED)
        .owning(rule::CLEARED_FOR_CHILD),
        required(
            "frames_nest",
            Schema(ATTACHED),
            "A frame inside a frame that a script adds names that frame as its parent, in its event and in the tree.",
            async |tab: &mut Tab| {
                tab.goto("/second.html").await?;
                add_frame(tab, "src: '/cases/host.html'").await?;
                let main = tab.frame.clone();
                let outer = tab.expect_event(ATTACHED, json!({"parentFrameId": main})).await?["frameId"].take();
                let inner = tab.expect_event(ATTACHED, json!({"parentFrameId": outer})).await?["frameId"].take();
                let nested =
                    json!({"frame": {"id": outer}, "childFrames": [{"frame": {"id": inner, "parentId": outer}}]});
                expect("the frame tree", &tab.frame_tree().await?, json!({"childFrames": [nested]}))
                    .blaming("Page.getFrameTree")
            },
        ),
        required(
            "frame_has_its_name",
            Client("page.frame(name) of Playwright and frame.name() of Puppeteer read it from frameNavigated"),
            "A child frame is reported with the name of its iframe element.",
            async |tab: &mut Tab| {
                let (child, url) = (tab.host_child().await?, tab.url("/second.html"));
                let navigated =
                    tab.event_where(NAVIGATED, |it| it["frame"]["id"] == child && it["frame"]["url"] == url).await?;
                expect(NAVIGATED, &navigated.params, json!({"frame": {"name": "guest"}}))
            },
        )
        .about(NAVIGATED),
        required(
            "inline_frame_has_a_context",
            Schema(CONTEXT_CREATED),
            "A frame whose document comes from srcdoc is attached, and has a context that evaluates there.",
            async |tab: &mut Tab| {
                tab.goto("/second.html").await?;
                add_frame(tab, "srcdoc: '<title>Inline</title>'").await?;
                let child = tab.event(ATTACHED).await?.params["frameId"].take();
                let context = context_id(&tab.last_context("for the child frame", is_default_of(&child)).await?);
                tab.expect_in(&context, "document.title", json!("Inline")).await
            },
        ),
        required(
            "loading_starts_and_stops",
            Client("chromedp and rod follow a frame by frameStartedLoading and frameStoppedLoading"),
            "A page and its child frame each start and stop loading, in that order.",
            async |tab: &mut Tab| {
                for frame in [tab.host_child().await?, tab.frame.clone()] {
                    let is_own = |event: &Value| event["frameId"] == frame;
                    let started = tab.event_where("Page.frameStartedLoading", is_own).await?;
                    expect_order(&[&started, &tab.event_where("Page.frameStoppedLoading", is_own).await?])?;
                }
                Ok(())
            },
        )
        .about("Page.frameStoppedLoading"),
    ]
}

/// Adds an iframe with these properties, and waits until it has loaded.
async fn add_frame(tab: &mut Tab, properties: &str) -> Outcome {
    let frame = format!("Object.assign(document.createElement('iframe'), {{onload: () => done(), {properties}}})");
    tab.value_of(&format!("new Promise(done => document.body.append({frame}))")).await.map(drop)
}
