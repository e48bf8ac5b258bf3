//! Navigations that succeed.

use crate::suites::cdp::tab::*;

const WITHIN: &str = "Page.navigatedWithinDocument";

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "navigate_loads_document",
            Schema("Page.navigate"),
            "After a navigation the page has the new document, and frameNavigated and the frame tree have its URL.",
            async |tab: &mut Tab| {
                for (path, title) in [("/index.html", "debugspec"), ("/second.html", "Second")] {
                    tab.goto(path).await?;
                    let expected = json!({"frame": {"id": tab.frame, "url": tab.url(path)}});
                    expect(NAVIGATED, &tab.event(NAVIGATED).await?.params, expected.clone())?;
                    expect("the frame tree", &tab.frame_tree().await?, expected)?;
                    tab.expect_value("document.title", json!(title)).await?;
                }
                Ok(())
            },
        ),
        required(
            "each_document_has_new_globals",
            Schema("Page.navigate"),
            "No global outlives its document, not even one of the blank page that a target starts with.",
            async |tab: &mut Tab| {
                for path in ["/second.html", "/second.html", "about:blank"] {
                    tab.remote("globalThis.leftOver = 1").await?;
                    tab.goto(path).await?;
                    tab.expect_effect("Page.navigate", "typeof leftOver", json!("undefined"))
                        .await
                        .map_err(|stop| stop.at(path))?;
                }
                Ok(())
            },
        ),
        required(
            "navigate_without_network",
            Client("Puppeteer and Playwright wait for the same events whatever the scheme of the URL"),
            "A data: URL and about:blank load as new documents too.",
            async |tab: &mut Tab| {
                for (url, title) in [("data:text/html,<title>inline</title>", "inline"), ("about:blank", "")] {
                    tab.goto(url).await.map_err(|stop| stop.at(url))?;
                    tab.expect_value("document.title", json!(title)).await?;
                }
                Ok(())
            },
        ),
        required(
            "loader_ids_agree",
            Client("Playwright calls a navigation interrupted if frameNavigated has another loaderId than the reply"),
            "The reply to a navigation and its frameNavigated have the same frame and loader.",
            async |tab: &mut Tab| {
                let result = tab.goto("/index.html").await?;
                let loader = field("the result of Page.navigate", &result, "loaderId")?;
                expect(
                    NAVIGATED,
                    &tab.event(NAVIGATED).await?.params,
                    json!({"frame": {"id": result["frameId"], "loaderId": loader}}),
                )
            },
        ),
        required(
            "each_document_has_a_new_loader",
            Client(
                "Puppeteer's goto waits until the `init` lifecycle event has a loaderId that the frame did not have",
            ),
            "Each navigation, even to the same URL, sends `init` with a new loaderId.",
            async |tab: &mut Tab| {
                let mut last = tab.frame_tree().await?["frame"]["loaderId"].clone();
                for _ in 0..2 {
                    tab.goto("/index.html").await?;
                    let loader = tab.lifecycle("init").await?.params["loaderId"].take();
                    ensure(loader != last, format!("two documents have the loaderId {loader}"))?;
                    last = loader;
                }
                Ok(())
            },
        ),
        required(
            "redirect_is_followed",
            Client("Puppeteer and Playwright take page.url() from frameNavigated"),
            "After a redirect, frameNavigated has the final URL.",
            async |tab: &mut Tab| {
                tab.goto("/redirect").await?;
                expect(
                    NAVIGATED,
                    &tab.event(NAVIGATED).await?.params,
                    json!({"frame": {"url": tab.url("/second.html")}}),
                )
            },
        ),
        required(
            "fragment_navigation",
            Client(
                "Puppeteer and Playwright wait for a new document if the reply has a loaderId, and else for this event",
            ),
            "A navigation to a fragment keeps the document, has no loaderId, and sends navigatedWithinDocument.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                tab.remote("clicks = 5").await?;
                let navigation = tab.start_navigation("/index.html#part").await?;
                expect("the result of Page.navigate", &tab.result(&navigation).await?, json!({"loaderId": null}))?;
                expect(
                    WITHIN,
                    &tab.event(WITHIN).await?.params,
                    json!({"frameId": tab.frame, "url": tab.url("/index.html#part")}),
                )?;
                tab.expect_value("clicks", json!(5)).await
            },
        ),
        required(
            "history_push_is_reported",
            Client("Puppeteer and Playwright follow the URL of a single-page application by this event"),
            "history.pushState sends navigatedWithinDocument with the new URL.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                tab.remote("history.pushState(null, '', '/pushed')").await?;
                expect(
                    WITHIN,
                    &tab.event(WITHIN).await?.params,
                    json!({"frameId": tab.frame, "url": tab.url("/pushed")}),
                )
            },
        ),
        required(
            "navigation_by_script_is_reported",
            Client("waitForNavigation of Puppeteer and Playwright waits for a navigation that the page starts"),
            "A navigation that a script starts has its frameNavigated and its load event.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                tab.forget_events().await?;
                tab.remote("setTimeout(() => { location.href = '/second.html'; })").await?;
                tab.loaded().await?;
                expect(
                    NAVIGATED,
                    &tab.event(NAVIGATED).await?.params,
                    json!({"frame": {"url": tab.url("/second.html")}}),
                )
            },
        ),
        required(
            "reload_makes_a_new_document",
            Schema("Page.reload"),
            "Page.reload loads the same URL again, with new globals.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                tab.remote("clicks = 5").await?;
                tab.forget_events().await?;
                tab.call("Page.reload", json!({})).await?;
                tab.loaded().await?;
                tab.expect_value("[location.pathname, clicks]", json!(["/index.html", 0])).await
            },
        ),
        required(
            "history_goes_back",
            Client("goBack of Puppeteer and Playwright navigates to the entry before currentIndex"),
            "The history lists the pages that were visited, and navigateToHistoryEntry returns to one.",
            async |tab: &mut Tab| {
                tab.goto("/form.html").await?;
                tab.goto("/second.html").await?;
                let (history, url) = (tab.call("Page.getNavigationHistory", json!({})).await?, tab.url("/form.html"));
                let previous =
                    &history["entries"][history["currentIndex"].as_u64().unwrap_or(0).saturating_sub(1) as usize];
                expect("the entry before the current one", previous, json!({"url": url}))?;
                tab.forget_events().await?;
                tab.call("Page.navigateToHistoryEntry", json!({"entryId": previous["id"]})).await?;
                expect(NAVIGATED, &tab.event(NAVIGATED).await?.params, json!({"frame": {"url": url}}))
            },
        ),
    ]
}
