//! Requests that the client holds, answers or fails.

use crate::suites::cdp::requests::*;

const PAUSED: &str = "Fetch.requestPaused";

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "intercepted_request_continues",
            Client("Puppeteer and Playwright pair requestPaused with requestWillBeSent by its networkId"),
            "A paused request names its Network request, and loads when it is continued.",
            async |tab: &mut Tab| {
                let (navigation, paused) = intercept(tab).await?;
                tab.call("Fetch.continueRequest", json!({"requestId": paused["requestId"]})).await?;
                tab.result(&navigation).await?;
                tab.loaded().await?;
                expect(PAUSED, &paused, json!({"networkId": request(tab, "/second.html").await?.params["requestId"]}))?;
                tab.expect_value("document.title", json!("Second")).await
            },
        ),
        required(
            "intercepted_request_is_fulfilled",
            Schema("Fetch.fulfillRequest"),
            "A paused request that the client fulfils gets the client's body.",
            async |tab: &mut Tab| {
                let (navigation, paused) = intercept(tab).await?;
                let headers = json!([{"name": "Content-Type", "value": "text/html"}]);
                let response = json!({"responseCode": 200, "responseHeaders": headers, "body": TITLE_MADE_UP});
                tab.call("Fetch.fulfillRequest", merged(response, json!({"requestId": paused["requestId"]}))).await?;
                tab.result(&navigation).await?;
                tab.loaded().await?;
                tab.expect_value("document.title", json!("Made up")).await
            },
        ),
        required(
            "intercepted_request_is_failed",
            Schema("Fetch.failRequest"),
            "A navigation whose request the client fails is answered as failed.",
            async |tab: &mut Tab| {
                let (navigation, paused) = intercept(tab).await?;
                tab.call("Fetch.failRequest", json!({"requestId": paused["requestId"], "errorReason": "Failed"}))
                    .await?;
                let succeeded = tab.reply(&navigation).await?.result.is_ok_and(|result| !has_failed(&result));
                ensure(!succeeded, "the navigation was answered with no errorText")
            },
        ),
    ]
}

/// `<title>Made up</title>` in base64.
const TITLE_MADE_UP: &str = "PHRpdGxlPk1hZGUgdXA8L3RpdGxlPg==";

/// Starts a navigation, and gives it with the parameters of its paused request.
async fn intercept(tab: &mut Tab) -> Outcome<(Command, Value)> {
    tab.enable("Network").await?;
    tab.enable_with("Fetch", json!({"patterns": [{"urlPattern": "*"}]})).await?;
    let navigation = tab.start_navigation("/second.html").await?;
    Ok((navigation, tab.event(PAUSED).await?.params))
}
