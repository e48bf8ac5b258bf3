//! Navigations that fail or are cut short, which is where servers fall silent.

use crate::suites::cdp::tab::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "failed_navigation_is_reported",
            Client("goto of Puppeteer and Playwright rejects on errorText or an error, and otherwise waits for a load"),
            "A navigation whose connection is dropped is answered as failed, and the next one works.",
            async |tab: &mut Tab| {
                expect_failure(tab, "/drop").await?;
                // A browser may go on to load an error page of its own, so this waits for the URL.
                let url = tab.url("/second.html");
                tab.call("Page.navigate", json!({"url": url})).await?;
                tab.event_where(NAVIGATED, |navigated| navigated["frame"]["url"] == url).await.map(drop)
            },
        ),
        required(
            "invalid_url_is_reported",
            Client("goto of Puppeteer and Playwright rejects on errorText or an error, and otherwise waits for a load"),
            "A navigation to something that is no URL is answered as failed.",
            async |tab: &mut Tab| expect_failure(tab, "http://").await,
        ),
        required(
            "error_status_still_loads",
            Client("goto of Puppeteer and Playwright gives the response of a page with an error status"),
            "A page that comes with the status 404 loads like any other.",
            async |tab: &mut Tab| {
                tab.goto("/missing").await?;
                tab.expect_value("document.documentElement.textContent.trim()", json!("Not found")).await
            },
        ),
        required(
            "no_content_ends_navigation",
            Client("goto of Puppeteer and Playwright rejects on errorText or an error, and otherwise waits for a load"),
            "A navigation that gets the status 204 is answered as failed, or else loads a document.",
            async |tab: &mut Tab| {
                let navigation = tab.start_navigation("/empty").await?;
                match tab.reply(&navigation).await?.result {
                    Ok(result) if !has_failed(&result) => tab.loaded().await,
                    _ => Ok(()),
                }
            },
        ),
        required(
            "interrupted_navigation_is_answered",
            Client("Puppeteer and Playwright wait for the reply to each Page.navigate"),
            "A navigation that hangs gives way to the next, and both commands are answered.",
            async |tab: &mut Tab| {
                let (hanging, url) = (tab.start_navigation("/hang").await?, tab.url("/second.html"));
                tab.call("Page.navigate", json!({"url": url})).await?;
                tab.event_where(NAVIGATED, |navigated| navigated["frame"]["url"] == url).await?;
                tab.reply(&hanging).await.map(drop).map_err(|stop| stop.at("for the navigation that gave way"))
            },
        )
        .may_crash(),
        required(
            "navigation_ends_pending_evaluation",
            Client("Puppeteer and Playwright wait for the reply to an evaluation, to report that its context went"),
            "An evaluation that awaits a promise is answered when its document goes.",
            async |tab: &mut Tab| {
                tab.goto("/form.html").await?;
                let forever = json!({"expression": "globalThis.kept = new Promise(() => {})", "awaitPromise": true});
                let pending = tab.start("Runtime.evaluate", forever).await?;
                tab.goto("/second.html").await?;
                tab.reply(&pending).await.map(drop)
            },
        ),
        required(
            "failures_are_answered",
            Client("Puppeteer and Playwright name frames and requests that may have just gone"),
            "A command with an unknown frame, script, history entry, dialog, request or node gets a reply.",
            async |tab: &mut Tab| {
                let commands = vec![
                    ("Page.createIsolatedWorld", json!({"frameId": "unknown"})),
                    ("Page.removeScriptToEvaluateOnNewDocument", json!({"identifier": "987654321"})),
                    ("Page.navigateToHistoryEntry", json!({"entryId": 987_654_321})),
                    ("Page.handleJavaScriptDialog", json!({"accept": true})),
                    ("Network.getResponseBody", json!({"requestId": "unknown"})),
                    ("DOM.resolveNode", json!({"backendNodeId": 987_654_321})),
                    ("Page.navigate", json!({"url": "about:blank", "frameId": "unknown"})),
                ];
                tab.attempt_all(commands).await.map(drop)
            },
        ),
    ]
}

async fn expect_failure(tab: &mut Tab, path: &str) -> Outcome {
    let navigation = tab.start_navigation(path).await?;
    match tab.reply(&navigation).await?.result {
        Err(refusal) if refusal.is_not_found() => Err(Stop::lacks_method(Kind::Page, "Page.navigate")),
        Err(_) => Ok(()),
        Ok(result) => ensure(has_failed(&result), format!("the navigation to {path} was answered with no errorText")),
    }
}
