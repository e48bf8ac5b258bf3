//! The requests of a page.

use crate::suites::cdp::requests::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "document_request_is_the_navigation",
            Client(
                "goto of Puppeteer and Playwright gives the response of the Document request whose id is the loaderId",
            ),
            "The request for a document has the type Document, its frame, and the loaderId as its requestId.",
            async |tab: &mut Tab| {
                tab.enable("Network").await?;
                let loader = tab.goto("/index.html").await?["loaderId"].take();
                let expected =
                    json!({"type": "Document", "frameId": tab.frame, "loaderId": loader, "requestId": loader});
                expect(SENT, &request(tab, "/index.html").await?.params, expected)
            },
        ),
        required(
            "request_events_come_in_order",
            Client("Puppeteer and Playwright drop a response for a request that they do not know or have finished"),
            "A request is sent, answered and finished in that order, under one id that no other request has.",
            async |tab: &mut Tab| {
                tab.enable("Network").await?;
                tab.goto("/index.html").await?;
                tab.value_of("fetch('/missing').then(response => response.text())").await?;
                let (document, fetched) = (request(tab, "/index.html").await?, request(tab, "/missing").await?);
                ensure(document.params["requestId"] != fetched.params["requestId"], "two requests have the same id")?;
                for (sent, status) in [(document, 200), (fetched, 404)] {
                    let received = follow(tab, &sent, RECEIVED).await?;
                    expect(
                        RECEIVED,
                        &received.params["response"],
                        json!({"status": status, "url": sent.params["request"]["url"]}),
                    )?;
                    expect_order(&[&sent, &received, &follow(tab, &sent, FINISHED).await?])?;
                }
                Ok(())
            },
        ),
        required(
            "promised_extra_info_comes",
            Client("Puppeteer holds back a response with hasExtraInfo until responseReceivedExtraInfo comes"),
            "Each response and redirect that claims extra info has its responseReceivedExtraInfo.",
            async |tab: &mut Tab| {
                tab.enable("Network").await?;
                tab.goto("/redirect").await?;
                let sent = request(tab, "/second.html").await?;
                let received = follow(tab, &sent, RECEIVED).await?;
                for claim in [&sent.params["redirectHasExtraInfo"], &received.params["hasExtraInfo"]] {
                    if claim == true {
                        follow(tab, &sent, "Network.responseReceivedExtraInfo").await?;
                    }
                }
                Ok(())
            },
        ),
        required(
            "redirect_keeps_its_request",
            Client("Puppeteer and Playwright build the redirect chain from redirectResponse under one requestId"),
            "A redirect sends requestWillBeSent again, with the same id and the response that caused it.",
            async |tab: &mut Tab| {
                tab.enable("Network").await?;
                tab.goto("/redirect").await?;
                let first = request(tab, "/redirect").await?.params;
                let expected = json!({"requestId": first["requestId"], "redirectResponse": {"status": 302}});
                expect("the request after the redirect", &request(tab, "/second.html").await?.params, expected)
            },
        ),
        required(
            "failed_request_is_reported",
            Client("Puppeteer and Playwright count a request as in flight until it finishes or fails"),
            "A fetch or a navigation whose connection is dropped ends with loadingFailed.",
            async |tab: &mut Tab| {
                tab.enable("Network").await?;
                tab.goto("/index.html").await?;
                tab.value_of("fetch('/drop').catch(() => {})").await?;
                let fetched = request(tab, "/drop").await?;
                follow(tab, &fetched, "Network.loadingFailed").await?;
                tab.start_navigation("/drop?again").await?;
                let document = request(tab, "/drop?again").await?;
                follow(tab, &document, "Network.loadingFailed").await.map(drop)
            },
        ),
        required(
            "response_body",
            Schema("Network.getResponseBody"),
            "Once a request has finished, getResponseBody gives its body, as text or in base64.",
            async |tab: &mut Tab| {
                tab.enable("Network").await?;
                tab.goto("/missing").await?;
                let sent = request(tab, "/missing").await?;
                follow(tab, &sent, FINISHED).await?;
                let body = tab.call("Network.getResponseBody", json!({"requestId": sent.params["requestId"]})).await?;
                let expected = if body["base64Encoded"] == true { "Tm90IGZvdW5k" } else { "Not found" };
                expect("Network.getResponseBody", &body, json!({"body": expected}))
            },
        ),
        required(
            "extra_headers_are_sent",
            Schema("Network.setExtraHTTPHeaders"),
            "Extra headers go out with the next request.",
            async |tab: &mut Tab| {
                tab.enable("Network").await?;
                tab.call("Network.setExtraHTTPHeaders", json!({"headers": {"X-Drink": "green tea"}})).await?;
                expect_text("the headers that the site got", &tab.headers_sent().await?, "green tea")
            },
        ),
        required(
            "user_agent_is_overridden",
            Schema("Emulation.setUserAgentOverride"),
            "An overridden user agent is the one that the site and the page's scripts see.",
            async |tab: &mut Tab| {
                tab.call("Emulation.setUserAgentOverride", json!({"userAgent": "Teapot/1.0"})).await?;
                expect_text("the headers that the site got", &tab.headers_sent().await?, "Teapot/1.0")?;
                tab.expect_value("navigator.userAgent", json!("Teapot/1.0")).await
            },
        ),
    ]
}

impl Tab {
    async fn headers_sent(&mut self) -> Outcome<Value> {
        self.goto("/headers").await?;
        self.value_of("document.documentElement.textContent").await
    }
}
