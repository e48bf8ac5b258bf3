//! The targets that a page brings about: popups, workers and frames of another origin.

use super::targets::*;
use crate::suites::cdp::profile::Profile;
use crate::suites::cdp::tab::{CONTEXT_CREATED, Tab, context_id, is_default_of};

pub fn cases() -> Vec<Case> {
    vec![
        required("popup_is_a_target", Client("the `popup` event of Puppeteer and Playwright needs a page whose openerId is the opener's"),
            "A window that a page opens is a page of its own, which names its opener and can be attached to.",
            async |tab: &mut Profile| {
                tab.goto("/second.html").await?;
                let opener = tab.target_id()?;
                tab.call_browser("Target.setDiscoverTargets", json!({"discover": true})).await?;
                tab.forget_events().await?;
                if tab.evaluate("!!globalThis.open?.('/index.html')", json!({"userGesture": true})).await?["result"]["value"] != true {
                    return Err(Stop::unsupported("the page cannot open a window"));
                }
                let is_popup = |created: &Event| created.params["targetInfo"]["openerId"] == opener;
                let created = tab.any_event("Target.targetCreated", is_popup).await.map_err(|stop| stop.at("for a popup, with its openerId"))?;
                let popup = created.params["targetInfo"]["targetId"].as_str().unwrap_or_default();
                expect("the popup", &created.params["targetInfo"], json!({"type": "page"}))?;
                tab.link.close_afterwards(popup);
                tab.session = None;
                tab.enter_page(popup).await?;
                let has_loaded = async |peer: &mut Peer| {
                    let title = peer.try_call("Runtime.evaluate", json!({"expression": "document.title"})).await?;
                    Ok(title.is_ok_and(|title| title["result"]["value"] == "debugspec"))
                };
                tab.poll("the popup's session does not evaluate in its document", has_loaded).await
            },
        ).about("Target.targetCreated"),
        required("worker_evaluates", Client("worker.evaluate() of Puppeteer and Playwright uses the first context of the worker's session"),
            "A worker that is attached has its URL, runs when it is told to, and evaluates in its own scope.",
            async |tab: &mut Tab| {
                tab.goto("/second.html").await?;
                tab.need_global("Worker").await?;
                auto_attach(tab, json!({"waitForDebuggerOnStart": true})).await?;
                tab.remote("void (globalThis.worker = new Worker('/cases/script.js'))").await?;
                let attached = tab.event_where(ATTACHED, |attached| attached["targetInfo"]["type"] == "worker").await;
                let attached = attached.map_err(|_| Stop::unsupported("no worker is attached, as cdp::target::worker_is_attached_below_its_page reports"))?;
                expect(ATTACHED, &attached.params["targetInfo"], json!({"url": tab.url("/cases/script.js")}))?;
                (tab.session, tab.context) = (Some(session_of(attached)), None);
                tab.enable("Runtime").await?;
                tab.act("Runtime.runIfWaitingForDebugger", json!({})).await?;
                tab.event(CONTEXT_CREATED).await?;
                tab.await_effect("Runtime.runIfWaitingForDebugger", "[typeof document, globalThis.brewed]", json!(["undefined", "tea"])).await
            },
        ).about(ATTACHED),
        required("frame_of_other_origin_is_reachable", Client("Puppeteer and Playwright find a frame's context on the page's session or on an iframe target's"),
            "A frame of another site has a context on the page's session, or is attached as an iframe whose target id is the frame's.",
            async |tab: &mut Tab| {
                let url = format!("{}/index.html", tab.other_origin()?);
                let child = tab.host_child().await?;
                auto_attach(tab, json!({})).await?;
                tab.forget_events().await?;
                tab.value_of(&format!("new Promise(done => {{ frame.onload = () => done(); frame.src = '{url}'; }})")).await?;
                let is_frame = |attached: &Value| attached["targetInfo"]["type"] == "iframe";
                let has_come = |peer: &mut Peer| (peer.has_seen(ATTACHED, is_frame) || peer.has_seen(CONTEXT_CREATED, is_default_of(&child))).then_some(());
                tab.wait(crate::case::failure::Awaited::event(ATTACHED).in_words("a target or a context for the frame"), has_come).await?;
                if tab.has_seen(ATTACHED, is_frame) {
                    let attached = tab.event_where(ATTACHED, is_frame).await?;
                    expect(ATTACHED, &attached.params["targetInfo"], json!({"targetId": child}))?;
                    (tab.session, tab.context) = (Some(session_of(attached)), None);
                    tab.enable("Runtime").await?;
                }
                let context = context_id(&tab.last_context("for the frame", is_default_of(&child)).await?);
                tab.expect_in(&context, "location.href", json!(url)).await
            },
        ).about(ATTACHED),
    ]
}
