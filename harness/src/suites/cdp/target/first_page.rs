//! The page that a browser has open at its start, in which agents and `connectOverCDP` users begin.

use super::targets::*;
use crate::case::context::Cx;
use crate::suites::cdp::tab::Tab;

pub fn cases() -> Vec<Case> {
    let cases = [
        required(
            "listed_first_page_is_usable",
            Client("agent stacks attach to the first page of Target.getTargets"),
            "A page that a new server lists can be attached to, navigated and evaluated in.",
            async |cx: &mut Cx| {
                let mut peer = new_browser(cx).await?;
                let listed = peer.call("Target.getTargets", json!({})).await?;
                let page =
                    items(&listed["targetInfos"]).iter().find(|target| target["type"] == "page").ok_or(no_page())?;
                peer.enter_page(page["targetId"].as_str().unwrap_or_default()).await?;
                expect_usable(peer, cx).await
            },
        ),
        required(
            "auto_attached_first_page_is_usable",
            Client("Playwright's contexts()[0].pages()[0] is the first page that is attached"),
            "A page that a new server attaches by itself can be navigated and evaluated in.",
            async |cx: &mut Cx| {
                let mut peer = new_browser(cx).await?;
                auto_attach(&mut peer, json!({"waitForDebuggerOnStart": true})).await?;
                peer.fence().await?;
                let is_page = |attached: &Value| attached["targetInfo"]["type"] == "page";
                if !peer.has_seen(ATTACHED, is_page) {
                    return Err(no_page());
                }
                (peer.session, peer.kind) = (Some(session_of(peer.event_where(ATTACHED, is_page).await?)), Kind::Page);
                peer.act("Runtime.runIfWaitingForDebugger", json!({})).await?;
                expect_usable(peer, cx).await
            },
        ),
    ];
    cases.map(|case| case.about("Page.navigate").needing(Kind::Page)).into()
}

async fn new_browser(cx: &Cx) -> Outcome<Peer> {
    if !cx.link_offering(Kind::Page).await?.surface.offers(Kind::Page) {
        return Err(Stop::lacks_kind(Kind::Page));
    }
    cx.held_link().await?.browser().await
}

fn no_page() -> Stop {
    Stop::unsupported("the server starts with no page")
}

async fn expect_usable(peer: Peer, cx: &Cx) -> Outcome {
    let usable = async {
        let mut tab = Tab::on(Page::new(peer, cx)?).await?;
        tab.goto("/second.html").await?;
        tab.expect_value("document.title", json!("Second")).await
    };
    usable.await.map_err(|stop| stop.at("in the page that was open at the start"))
}
