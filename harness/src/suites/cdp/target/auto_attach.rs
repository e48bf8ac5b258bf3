//! Sessions that the server opens by itself.
//!
//! On the browser's session, auto-attach reaches every target and can hold new ones at their start. So those cases are
//! `may_crash`, which keeps them off a server that debugspec did not start.

use tokio::time::Instant;

use super::targets::*;
use crate::suites::cdp::tab::Tab;

pub fn cases() -> Vec<Case> {
    let on_browser = [
        required(
            "auto_attach_reaches_existing_targets",
            Client("Puppeteer and Playwright take the targets that were attached by then for all there are"),
            "setAutoAttach attaches a target that is there already, before the reply to the command after it.",
            async |peer: &mut Browser| {
                let target = peer.any_target().await?;
                auto_attach(peer, json!({})).await?;
                peer.fence().await?;
                ensure(peer.has_seen(ATTACHED, about(&target)), "a target that was there already was not attached")?;
                let session = session_of(peer.event_where(ATTACHED, about(&target)).await?);
                expect("`1 + 1`", &peer.value_in(&session, "1 + 1").await?, json!(2))
            },
        ),
        required(
            "auto_attach_comes_before_create_reply",
            Client("Playwright's newPage looks the page up as soon as createTarget is answered"),
            "With auto-attach on, a new page is attached before the reply to createTarget.",
            async |peer: &mut WebBrowser| {
                auto_attach(peer, json!({"waitForDebuggerOnStart": true})).await?;
                let (created, reply) = peer.exchange("Target.createTarget", json!({"url": "about:blank"})).await?;
                let attached =
                    peer.event_where(ATTACHED, about(created["targetId"].as_str().unwrap_or_default())).await?;
                expect_order(&[&attached, &reply])
            },
        ),
        required(
            "auto_attached_page_has_browser_context",
            Client("Playwright detaches from a target that has no browserContextId or is not of type page"),
            "A page is attached with the type `page` and a browserContextId, in the default context too.",
            async |peer: &mut WebBrowser| {
                peer.use_default_context();
                auto_attach(peer, json!({})).await?;
                let target = peer.create_page().await?;
                let info = &peer.event_where(ATTACHED, about(&target)).await?.params["targetInfo"];
                expect("targetInfo", info, json!({"type": "page"}))?;
                ensure(
                    info["browserContextId"].as_str().is_some_and(|id| !id.is_empty()),
                    "targetInfo has no browserContextId",
                )
            },
        ),
        required(
            "auto_attach_attaches_once",
            Client("Playwright sends setAutoAttach on each new session, and asserts on a duplicate target"),
            "setAutoAttach on a target's own session succeeds, and does not attach that target again.",
            async |peer: &mut Browser| {
                auto_attach(peer, json!({})).await?;
                let target = peer.any_target().await?;
                peer.session = Some(session_of(peer.event_where(ATTACHED, about(&target)).await?));
                auto_attach(peer, json!({"waitForDebuggerOnStart": true})).await?;
                peer.fence().await?;
                let again = peer.backlog().any(|event| event.method == ATTACHED && about(&target)(&event.params));
                if again { Err(unwanted(ATTACHED, "a second time for one target")) } else { Ok(()) }
            },
        )
        .breaks("playwright::*")
        .breaks("puppeteer::*"),
        required(
            "waiting_page_runs_when_told",
            Client("Puppeteer and Playwright set a page up while it waits, and then send runIfWaitingForDebugger"),
            "A page that is attached as waitingForDebugger answers its set-up, and can navigate once it is told to run.",
            async |peer: &mut WebBrowser| {
                auto_attach(peer, json!({"waitForDebuggerOnStart": true})).await?;
                let target = peer.create_page().await?;
                let attached = peer.event_where(ATTACHED, about(&target)).await?;
                if attached.params["waitingForDebugger"] != true {
                    return Err(Stop::unsupported("the page does not claim waitingForDebugger"));
                }
                peer.session = Some(session_of(attached));
                // Neither client waits for a reply before it lets the page run.
                let set_up =
                    [peer.start("Page.enable", json!({})).await?, peer.start("Runtime.enable", json!({})).await?];
                peer.call("Runtime.runIfWaitingForDebugger", json!({})).await?;
                for command in &set_up {
                    peer.result(command).await?;
                }
                let url = format!("{}/index.html", peer.origin);
                peer.call("Page.navigate", json!({"url": url})).await?;
                peer.event_where("Page.frameNavigated", |navigated| navigated["frame"]["url"] == url).await.map(drop)
            },
        ),
        required(
            "auto_attach_with_pages_excluded",
            Client("Puppeteer excludes `page` on the browser's session, and expects each page below its `tab`"),
            "With Puppeteer's filter a new page is still attached, below its tab or, without tabs, directly.",
            async |peer: &mut WebBrowser| {
                auto_attach(peer, json!({"filter": [{"type": "page", "exclude": true}, {}]})).await?;
                let target = peer.create_page().await?;
                let deadline = peer.link.deadline();
                while Instant::now() < deadline {
                    let attached = peer.any_event(ATTACHED, |_| true).await?;
                    if about(&target)(&attached.params) {
                        return Ok(());
                    } else if attached.params["targetInfo"]["type"] == "tab" {
                        peer.session = Some(session_of(attached));
                        auto_attach(peer, json!({"filter": [{}]})).await?;
                    }
                }
                Err(Stop::failed("other targets were attached, and the new page was not"))
            },
        ),
        advisory(
            "auto_attach_filter",
            Schema("Target.setAutoAttach"),
            "A target that the filter does not match is not attached.",
            async |peer: &mut Browser| {
                auto_attach(peer, json!({"filter": [{"type": "shared_worker"}]})).await?;
                let target = peer.any_target().await?;
                peer.expect_no_event(ATTACHED, "for a target that the filter leaves out", about(&target)).await
            },
        ),
        advisory(
            "auto_attach_can_be_turned_off",
            Schema("Target.setAutoAttach"),
            "With auto-attach off again, a new target is not attached.",
            async |peer: &mut Browser| {
                auto_attach(peer, json!({})).await?;
                auto_attach(peer, json!({"autoAttach": false})).await?;
                let target = peer.own_target().await?;
                peer.expect_no_event(ATTACHED, "with auto-attach off", about(&target)).await
            },
        ),
    ];
    let on_page = advisory(
        "worker_is_attached_below_its_page",
        Client("Puppeteer's page.workers() and Playwright's `worker` event come from auto-attach on the page"),
        "With auto-attach on a page's session, its worker is attached there, and detached when it ends.",
        async |page: &mut Tab| {
            page.goto("/second.html").await?;
            page.need_global("Worker").await?;
            auto_attach(page, json!({})).await?;
            page.remote("void (globalThis.worker = new Worker('data:text/javascript,'))").await?;
            let attached = page.event_where(ATTACHED, |attached| attached["targetInfo"]["type"] == "worker").await?;
            page.remote("worker.terminate()").await?;
            expect(DETACHED, &page.event(DETACHED).await?.params, json!({"sessionId": session_of(attached)}))
        },
    );
    on_browser.into_iter().map(Case::may_crash).chain([on_page]).collect()
}
