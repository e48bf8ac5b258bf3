//! Two sessions on one connection, as clients with a raw session beside their own have them.

use super::targets::*;
use crate::suites::cdp::tab::Tab;

pub fn cases() -> Vec<Case> {
    vec![
        required("equal_ids_on_two_sessions", Client("PuppeteerSharp counts ids for each session"),
            "Commands with one id, in flight on a session and on the browser's, each get their own reply.",
            async |peer: &mut Browser| {
                let target = peer.any_target().await?;
                let session = peer.attach(&target).await?;
                let inner = peer.command("Runtime.evaluate", json!({"expression": "6 * 7"})).on(Some(&session));
                let outer = Command { id: inner.id, ..peer.command("Target.getTargets", json!({})) };
                for command in [&inner, &outer] {
                    peer.announce(command);
                }
                peer.send_texts(&[inner.text(), outer.text()]).await?;
                field("the browser's reply", &peer.result(&outer).await?, "targetInfos")?;
                // A server with no default context may refuse it, which is its own reply too.
                let evaluated = peer.reply(&inner).await?.result;
                evaluated.map_or(Ok(()), |result| expect("the session's reply", &result["result"], json!({"value": 42})))
            },
        ).about("Runtime.evaluate"),
        required("second_session_has_its_own_domains", Client("createCDPSession of Puppeteer and Playwright enables domains beside the client's own session"),
            "Two sessions on a page each get the events of the domains that they enabled, and one's leaving changes nothing for the other.",
            async |tab: &mut Tab| {
                const SENT: &str = "Network.requestWillBeSent";
                let (own, target) = (tab.session.clone(), tab.target_id()?);
                let attached = tab.call_browser("Target.attachToTarget", json!({"targetId": target, "flatten": true})).await?;
                let other = attached["sessionId"].as_str().unwrap_or_default().to_owned();
                ensure(own.as_ref() != Some(&other), "the second session has the id of the first")?;
                tab.enable("Network").await?;
                tab.call_session(&other, "Network.enable", json!({})).await?;
                tab.goto("/second.html").await?;
                tab.event(SENT).await.map_err(|stop| stop.at("on the first session"))?;
                tab.any_event(SENT, |sent| sent.session.as_ref() == Some(&other)).await.map_err(|stop| stop.at("on the second session"))?;
                tab.call_browser("Target.detachFromTarget", json!({"sessionId": other})).await?;
                tab.goto("/index.html").await?;
                tab.event(SENT).await.map(drop).map_err(|stop| stop.at("after the other session left"))
            },
        ).about("Target.attachToTarget"),
        required("target_is_activated", Schema("Target.activateTarget"),
            "A page that is activated is visible.",
            async |tab: &mut Tab| {
                tab.goto("/second.html").await?;
                let target = tab.target_id()?;
                tab.cover().await?;
                tab.call_browser("Target.activateTarget", json!({"targetId": target})).await?;
                tab.await_effect("Target.activateTarget", "document.visibilityState", json!("visible")).await
            },
        ),
        required("context_goes_with_its_client", Schema("Target.createBrowserContext"),
            "A browser context with disposeOnDetach is gone once its client has left.",
            async |peer: &mut WebBrowser| {
                let mut leaving = peer.link.browser().await?;
                let context = leaving.call("Target.createBrowserContext", json!({"disposeOnDetach": true})).await?["browserContextId"].take();
                drop(leaving);
                let is_gone = async |peer: &mut Peer| {
                    Ok(!items(&peer.call("Target.getBrowserContexts", json!({})).await?["browserContextIds"]).contains(&context))
                };
                peer.poll("the context is still listed after its client left", is_gone).await
            },
        ),
    ]
}
