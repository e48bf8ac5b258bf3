//! Responses that are held before the page gets them.

use super::holding::*;
use crate::run::routes::{self, TEXT};

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "response_stage_has_the_head",
            Schema(PAUSED),
            "At the response stage a request is held with the site's status and headers, and then goes on unchanged.",
            async |tab: &mut Tab| {
                let paused = hold_response(tab, "/cases/text").await?;
                find("responseHeaders", &paused["responseHeaders"], json!({"value": "tea"}))?;
                tab.expect_release("Fetch.continueRequest", &paused, json!({}), json!({"text": TEXT})).await
            },
        ),
        required(
            "held_response_has_its_body",
            Schema("Fetch.getResponseBody"),
            "The body of a held response can be read, and replaced.",
            async |tab: &mut Tab| {
                let paused = hold_response(tab, "/cases/gzip").await?;
                let body = tab.decide("Fetch.getResponseBody", &paused, json!({})).await?;
                expect_bytes("the body", &body_of(&body, "body")?, TEXT)?;
                let response = json!({"responseCode": 200, "responseHeaders": [], "body": to_base64("chai")});
                tab.expect_release("Fetch.fulfillRequest", &paused, response, json!({"text": "chai"})).await
            },
        ),
        required(
            "continued_response_has_new_head",
            Schema("Fetch.continueResponse"),
            "A response goes on with the status and headers that the client gives, and with the site's body.",
            async |tab: &mut Tab| {
                let paused = hold_response(tab, "/cases/text").await?;
                let head = json!({"responseCode": 202, "responseHeaders": [{"name": "X-Drink", "value": "chai"}]});
                tab.expect_release(
                    "Fetch.continueResponse",
                    &paused,
                    head,
                    json!({"status": 202, "drink": "chai", "text": TEXT}),
                )
                .await
            },
        ),
        required(
            "body_is_read_as_stream",
            Schema("IO.read"),
            "The body of a held response can be read in pieces to its end, and the stream is gone once it is closed.",
            async |tab: &mut Tab| {
                let paused = hold_response(tab, "/cases/bytes").await?;
                let stream = tab.decide("Fetch.takeResponseBodyAsStream", &paused, json!({})).await?["stream"].take();
                expect_bytes("the stream", &tab.read_stream(&stream, Some(100)).await?, routes::every_byte())?;
                tab.refusal("IO.read", json!({"handle": stream})).await.map(drop).blaming("IO.close")
            },
        ),
    ]
}

async fn hold_response(tab: &mut Tab, path: &str) -> Outcome<Value> {
    tab.intercept(json!({"requestStage": "Response"})).await?;
    tab.start_fetch(path, json!({})).await?;
    let waiting = tab.start("Runtime.evaluate", json!({"expression": "fetched", "awaitPromise": true})).await?;
    let paused = tab.event_or_reply(PAUSED, &waiting).await?.map(|paused| paused.params).unwrap_or_default();
    let status = json!({"responseStatusCode": paused["responseStatusCode"]});
    expect_effect("Fetch.enable", "the pause at the response stage", &status, json!({"responseStatusCode": 200}))?;
    Ok(paused)
}
