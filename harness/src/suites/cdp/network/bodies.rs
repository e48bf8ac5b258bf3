//! The bodies of requests and of responses.

use crate::run::routes::{self, SCRIPT, TEXT};
use crate::suites::cdp::requests::*;

const BODY: &str = "Network.getResponseBody";

pub fn cases() -> Vec<Case> {
    type Body = fn() -> Vec<u8>;
    let bodies: [(_, _, _, Body); 5] = [
        ("text_body", "/cases/text", "is text beyond ASCII", || TEXT.into()),
        ("binary_body", "/cases/bytes", "is not text", routes::every_byte),
        ("empty_body", "/cases/nothing", "is empty", Vec::new),
        ("large_body", "/cases/large", "has over a megabyte", || routes::large_text().into()),
        ("compressed_body", "/cases/gzip", "came compressed", || TEXT.into()),
    ];
    let bodies = bodies.map(|(name, path, kind, body)| {
        let requirement = format!("The body of a script's request is given as the script got it, when it {kind}.");
        required(name, Schema(BODY), requirement, async move |tab: &mut Tab| {
            tab.watch_requests().await?;
            tab.value_of(&format!("fetch('{path}').then(it => it.arrayBuffer()).then(() => {{}})")).await?;
            expect_body(tab, path, body()).await
        })
    });
    let others = [
        required(
            "each_request_keeps_its_body",
            Schema(BODY),
            "The bodies of a document, its script and an XMLHttpRequest are all there after the last has finished.",
            async |tab: &mut Tab| {
                tab.enable("Network").await?;
                tab.goto("/cases/resources.html").await?;
                tab.value_of(&xhr("/cases/text")).await?;
                expect_body(tab, "/cases/text", TEXT).await?;
                expect_body(tab, "/cases/script.js", SCRIPT).await?;
                expect_body(
                    tab,
                    "/cases/resources.html",
                    debugspec_fixtures::page("cases/resources.html").unwrap_or_default(),
                )
                .await
            },
        ),
        required(
            "post_data_is_reported",
            Client("request.postData() of Puppeteer and Playwright comes from requestWillBeSent"),
            "A request with a body is reported with its method, its headers and that body.",
            async |tab: &mut Tab| {
                let sent = post(tab).await?.params["request"].take();
                expect(SENT, &sent, json!({"method": "POST", "hasPostData": true, "postData": TEXT}))?;
                expect("the header X-Drink", &header(&sent["headers"], "x-drink"), json!("tea"))
            },
        )
        .about(SENT),
        required(
            "post_data_is_in_entries",
            Client("Playwright reads the body of a request only from postDataEntries"),
            "The body of a request is also in postDataEntries, in base64.",
            async |tab: &mut Tab| {
                let sent = post(tab).await?;
                let entries =
                    items(&sent.params["request"]["postDataEntries"]).iter().map(|entry| from_base64(&entry["bytes"]));
                expect_bytes("postDataEntries", &entries.collect::<Outcome<Vec<_>>>()?.concat(), TEXT)
            },
        )
        .about(SENT),
        required(
            "post_data_on_request",
            Schema("Network.getRequestPostData"),
            "The body of a request can be asked for by its id.",
            async |tab: &mut Tab| {
                let sent = post(tab).await?;
                let data =
                    tab.call("Network.getRequestPostData", json!({"requestId": sent.params["requestId"]})).await?;
                expect_bytes("the post data", &body_of(&data, "postData")?, TEXT)
            },
        ),
        required(
            "resource_is_loaded_as_stream",
            Schema("Network.loadNetworkResource"),
            "A resource that the client asks for, as DevTools does for a source map, comes as a stream of its body.",
            async |tab: &mut Tab| {
                tab.watch_requests().await?;
                let options = json!({"disableCache": true, "includeCredentials": false});
                let params = json!({"frameId": tab.frame, "url": tab.url("/cases/text"), "options": options});
                let loaded = json!({"resource": {"success": true, "httpStatusCode": 200}});
                let loaded = tab.expect_result("Network.loadNetworkResource", params, loaded).await?;
                expect_bytes("the stream", &tab.read_stream(&loaded["resource"]["stream"], None).await?, TEXT)
                    .blaming("IO.read")
            },
        ),
    ];
    bodies.into_iter().chain(others).collect()
}

async fn expect_body(tab: &mut Tab, path: &str, expected: impl AsRef<[u8]>) -> Outcome {
    let sent = request(tab, path).await?;
    follow(tab, &sent, FINISHED).await?;
    let result = tab.call(BODY, json!({"requestId": sent.params["requestId"]})).await?;
    expect_bytes(&format!("the body of {path}"), &body_of(&result, "body")?, expected)
}

async fn post(tab: &mut Tab) -> Outcome<Event> {
    tab.watch_requests().await?;
    tab.fetch("/cases/echo", json!({"method": "POST", "headers": {"X-Drink": "tea"}, "body": TEXT})).await?;
    request(tab, "/cases/echo").await
}
