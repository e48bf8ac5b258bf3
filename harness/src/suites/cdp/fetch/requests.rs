//! Requests that are held before they go out.

use super::holding::*;
use crate::run::routes::{self, CREDENTIALS, SCRIPT, TEXT};

const CONTINUE: &str = "Fetch.continueRequest";
const FULFIL: &str = "Fetch.fulfillRequest";

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "paused_request_is_described",
            Schema(PAUSED),
            "A paused request has its frame, method, headers and body, and names its Network request.",
            async |tab: &mut Tab| {
                tab.intercept(json!({})).await?;
                let paused = tab
                    .hold("/cases/echo", json!({"method": "PUT", "headers": {"X-Drink": "tea"}, "body": "hot"}))
                    .await?;
                let (id, sent) = (
                    request(tab, "/cases/echo").await?.params["requestId"].take(),
                    json!({"method": "PUT", "postData": "hot"}),
                );
                expect(
                    PAUSED,
                    &paused,
                    json!({"frameId": tab.frame, "networkId": id, "request": sent, "responseStatusCode": null}),
                )?;
                expect("the header X-Drink", &header(&paused["request"]["headers"], "x-drink"), json!("tea"))
            },
        ),
        required(
            "other_urls_pass",
            Schema("Fetch.enable"),
            "A request that does not match the urlPattern is not held.",
            async |tab: &mut Tab| {
                tab.intercept(json!({"urlPattern": "*/cases/ec?o"})).await?;
                tab.start_fetch("/cases/text", json!({})).await?;
                tab.fetched_after("Fetch.enable").await?;
                tab.hold("/cases/echo", json!({})).await.map(drop)
            },
        ),
        required(
            "other_types_pass",
            Schema("Fetch.enable"),
            "A request that does not have the pattern's resourceType is not held.",
            async |tab: &mut Tab| {
                tab.intercept(json!({"resourceType": "Script"})).await?;
                tab.start_fetch("/cases/text", json!({})).await?;
                tab.fetched_after("Fetch.enable").await.map(drop)
            },
        ),
        required(
            "script_of_a_document_is_held",
            Schema(PAUSED),
            "With no patterns every request is held, that for a script which blocks the parser too, and the page then loads.",
            async |tab: &mut Tab| {
                tab.enable("Fetch").await?;
                tab.start_navigation("/cases/resources.html").await?;
                let document = tab.paused("/cases/resources.html").await?;
                tab.decide(CONTINUE, &document, json!({})).await?;
                let script = tab.paused("/cases/script.js").await?;
                expect(
                    "the types",
                    &json!([document["resourceType"], script["resourceType"]]),
                    json!(["Document", "Script"]),
                )?;
                tab.decide(
                    FULFIL,
                    &script,
                    json!({"responseCode": 200, "body": to_base64(SCRIPT.replace("tea", "chai"))}),
                )
                .await?;
                tab.loaded().await?;
                tab.expect_effect(FULFIL, "globalThis.brewed", json!("chai")).await
            },
        ),
        required(
            "continued_request_is_unchanged",
            Schema(CONTINUE),
            "A request that is continued as it is reaches the site with its method, headers and body.",
            async |tab: &mut Tab| {
                let expected = json!({"method": "POST", "body": "hot", "headers": {"x-drink": "tea"}});
                expect_continued(tab, json!({}), expected).await
            },
        ),
        required(
            "continued_request_is_changed",
            Schema(CONTINUE),
            "The URL, method and body that the client gives are those that the site gets.",
            async |tab: &mut Tab| {
                let changes = json!({"url": tab.url("/cases/echo?iced"), "method": "PUT", "postData": to_base64(TEXT)});
                expect_continued(tab, changes, json!({"query": "iced", "method": "PUT", "body": TEXT})).await
            },
        ),
        required(
            "continued_request_has_new_headers",
            Schema(CONTINUE),
            "The headers that the client gives are sent in place of the script's.",
            async |tab: &mut Tab| {
                let changes = json!({"headers": [{"name": "X-Food", "value": "cake"}]});
                expect_continued(tab, changes, json!({"headers": {"x-food": "cake", "x-drink": null}})).await
            },
        ),
        required(
            "fulfilled_response_reaches_script",
            Schema(FULFIL),
            "A script gets the status, headers and body that the client gives, and Network reports that response.",
            async |tab: &mut Tab| {
                tab.intercept(json!({})).await?;
                let paused = tab.hold("/cases/echo", json!({})).await?;
                let headers = json!([{"name": "X-Drink", "value": "chai"}]);
                let response = json!({"responseCode": 201, "responsePhrase": "Created", "responseHeaders": headers, "body": to_base64(TEXT)});
                tab.expect_release(FULFIL, &paused, response, json!({"status": 201, "drink": "chai", "text": TEXT}))
                    .await?;
                let sent = request(tab, "/cases/echo").await?;
                expect(RECEIVED, &follow(tab, &sent, RECEIVED).await?.params["response"], json!({"status": 201}))
                    .blaming(RECEIVED)?;
                follow(tab, &sent, FINISHED).await.map(drop)
            },
        ),
        required(
            "fulfilled_body_may_be_binary_or_absent",
            Schema(FULFIL),
            "A body that is not text reaches the script byte for byte, and an empty one ends the request too.",
            async |tab: &mut Tab| {
                tab.intercept(json!({})).await?;
                for body in [routes::every_byte(), Vec::new()] {
                    tab.remote("var fetched = fetch('/cases/text').then(it => it.arrayBuffer()).then(it => [...new Uint8Array(it)])").await?;
                    let paused = tab.paused("/cases/text").await?;
                    tab.expect_release(
                        FULFIL,
                        &paused,
                        json!({"responseCode": 200, "body": to_base64(&body)}),
                        json!(body),
                    )
                    .await?;
                }
                Ok(())
            },
        ),
        required(
            "fulfilled_redirect_is_followed",
            Schema(FULFIL),
            "A redirect that the client makes up is followed.",
            async |tab: &mut Tab| {
                tab.intercept(json!({"urlPattern": "*/cases/echo"})).await?;
                let paused = tab.hold("/cases/echo", json!({})).await?;
                let redirect =
                    json!({"responseCode": 302, "responseHeaders": [{"name": "Location", "value": "/cases/text"}]});
                tab.expect_release(FULFIL, &paused, redirect, json!({"status": 200, "text": TEXT})).await
            },
        ),
        required(
            "redirect_is_held_again",
            Client("Puppeteer waits for a pause of its own for each step of a redirect"),
            "The request that a redirect leads to is held too.",
            async |tab: &mut Tab| {
                tab.intercept(json!({})).await?;
                let first = tab.hold("/cases/moved", json!({})).await?;
                tab.decide(CONTINUE, &first, json!({})).await?;
                let second = tab.paused("/cases/echo").await?;
                tab.expect_release(CONTINUE, &second, json!({}), json!({"status": 200})).await
            },
        )
        .about(PAUSED),
        required(
            "failed_request_rejects",
            Schema("Fetch.failRequest"),
            "A script's request that the client fails is rejected, and ends with loadingFailed.",
            async |tab: &mut Tab| {
                tab.intercept(json!({})).await?;
                let paused = tab.hold("/cases/text", json!({})).await?;
                tab.expect_release(
                    "Fetch.failRequest",
                    &paused,
                    json!({"errorReason": "Aborted"}),
                    json!({"failed": true}),
                )
                .await?;
                let sent = request(tab, "/cases/text").await?;
                follow(tab, &sent, FAILED).await.map(drop)
            },
        ),
        required(
            "requests_are_held_together",
            Schema(PAUSED),
            "Two requests are held at once under ids of their own, and may be answered in any order.",
            async |tab: &mut Tab| {
                tab.intercept(json!({})).await?;
                tab.remote(
                    "var fetched = Promise.all(['a', 'b'].map(it => fetch('/cases/text?' + it).then(it => it.text())))",
                )
                .await?;
                let (first, second) = (tab.paused("/cases/text?a").await?, tab.paused("/cases/text?b").await?);
                tab.decide(FULFIL, &second, json!({"responseCode": 200, "body": to_base64("b")})).await?;
                tab.expect_release(
                    FULFIL,
                    &first,
                    json!({"responseCode": 200, "body": to_base64("a")}),
                    json!(["a", "b"]),
                )
                .await
            },
        ),
        required(
            "disable_ends_interception",
            Schema("Fetch.disable"),
            "After Fetch.disable, requests are not held.",
            async |tab: &mut Tab| {
                tab.intercept(json!({})).await?;
                tab.act("Fetch.disable", json!({})).await?;
                tab.start_fetch("/cases/text", json!({})).await?;
                expect_effect(
                    "Fetch.disable",
                    "what the page got",
                    &tab.fetched_after("Fetch.disable").await?,
                    json!({"text": TEXT}),
                )
            },
        ),
        required(
            "credentials_answer_a_challenge",
            Schema("Fetch.continueWithAuth"),
            "A challenge is reported, and the request is repeated with the credentials that the client gives.",
            async |tab: &mut Tab| {
                let answer =
                    json!({"response": "ProvideCredentials", "username": CREDENTIALS.0, "password": CREDENTIALS.1});
                expect_challenge(tab, answer, json!({"status": 200, "text": TEXT})).await
            },
        ),
        required(
            "cancelled_challenge_gives_401",
            Schema("Fetch.continueWithAuth"),
            "When the client cancels a challenge, the script gets the site's 401.",
            async |tab: &mut Tab| {
                expect_challenge(tab, json!({"response": "CancelAuth"}), json!({"status": 401})).await
            },
        ),
    ]
}

async fn expect_continued(tab: &mut Tab, changes: Value, expected: Value) -> Outcome {
    tab.intercept(json!({"urlPattern": "*/cases/echo"})).await?;
    let paused =
        tab.hold("/cases/echo", json!({"method": "POST", "headers": {"X-Drink": "tea"}, "body": "hot"})).await?;
    tab.decide(CONTINUE, &paused, changes).await?;
    expect_effect(CONTINUE, "what the site got", &echoed(&tab.fetched_after(CONTINUE).await?), expected)
}

async fn expect_challenge(tab: &mut Tab, answer: Value, expected: Value) -> Outcome {
    const METHOD: &str = "Fetch.continueWithAuth";
    tab.watch_requests().await?;
    tab.enable_with("Fetch", json!({"handleAuthRequests": true, "patterns": [{"urlPattern": "*/cases/*"}]})).await?;
    // A browser remembers credentials by realm and by folder.
    let paused = tab.hold(&format!("/cases/auth/{}/", unique_name()), json!({})).await?;
    tab.decide(CONTINUE, &paused, json!({})).await?;
    let challenge = tab.expect_event("Fetch.authRequired", json!({"authChallenge": {"source": "Server"}})).await?;
    tab.expect_release(METHOD, &challenge, json!({"authChallengeResponse": answer}), expected).await
}
