//! The events of requests and sockets.

use crate::suites::cdp::requests::*;

pub fn cases() -> Vec<Case> {
    vec![
        required("response_has_its_head", Schema(RECEIVED),
            "A response is reported with its status, status text, media type and headers.",
            async |tab: &mut Tab| {
                let response = response_to(tab, "/cases/text").await?;
                expect(RECEIVED, &response, json!({"status": 200, "statusText": "OK", "mimeType": "text/plain"}))?;
                expect("the header X-Drink", &header(&response["headers"], "x-drink"), json!("tea"))
            },
        ),
        required("repeated_header_is_kept", Client("Puppeteer and Playwright split a header's value at line breaks"),
            "Of a header that a response has twice, both values are reported.",
            async |tab: &mut Tab| {
                let response = response_to(tab, "/cases/twice").await?;
                let values = header(&response["headers"], "x-drink");
                ["tea", "milk"].into_iter().try_for_each(|value| expect_text("the header X-Drink", &values, value))
            },
        ).about(RECEIVED),
        required("header_is_text", Schema(RECEIVED),
"The value of a header is a string, even if the site's bytes are not UTF-8.",
async |tab: &mut Tab| {
let response = response_to(tab, "/cases/latin").await?;
expect_text("the header X-Drink", &header(&response["headers"], "x-drink"), " vert")
},
),
required("requests_have_their_types", Client("request.resourceType() of Puppeteer and Playwright decides what users block"),
            "The requests of a script element, fetch and XMLHttpRequest have the types Script, Fetch and XHR, and so do their responses.",
            async |tab: &mut Tab| {
                tab.enable("Network").await?;
                tab.goto("/cases/resources.html").await?;
                tab.fetch("/cases/text", json!({})).await?;
                tab.value_of(&xhr("/cases/gzip")).await?;
                for (path, kind) in [("/cases/script.js", "Script"), ("/cases/text", "Fetch"), ("/cases/gzip", "XHR")] {
                    let sent = request(tab, path).await?;
                    expect(format!("the request for {path}"), &sent.params, json!({"type": kind}))?;
                    let received = follow(tab, &sent, RECEIVED).await?;
                    expect(format!("the response to {path}"), &received.params, json!({"type": kind})).blaming(RECEIVED)?;
                }
                Ok(())
            },
        ).about(SENT),
        required("request_names_its_frame", Client("Playwright drops a request whose frame it does not know"),
            "A script's request has the frame and the loader of its document, and a requestId that is not that loader's.",
            async |tab: &mut Tab| {
                tab.enable("Network").await?;
                let loader = tab.goto("/index.html").await?["loaderId"].take();
                tab.fetch("/cases/text", json!({})).await?;
                let sent = request(tab, "/cases/text").await?.params;
                expect(SENT, &sent, json!({"frameId": tab.frame, "loaderId": loader}))?;
                ensure(sent["requestId"] != loader, "a script's request has the id of the navigation")
            },
        ).about(SENT),
        required("request_ends_once", Client("Puppeteer and Playwright count requests in flight to tell when the network is idle"),
            "Requests that are in flight together each have one start, one response and one end.",
            async |tab: &mut Tab| {
                tab.watch_requests().await?;
                tab.value_of("Promise.all([0, 1, 2].map(n => fetch('/cases/text?' + n).then(it => it.text())))").await?;
                for number in 0..3 {
                    let sent = request(tab, &format!("/cases/text?{number}")).await?;
                    follow(tab, &sent, RECEIVED).await?;
                    follow(tab, &sent, FINISHED).await?;
                    for event in [SENT, RECEIVED, FINISHED, FAILED] {
                        tab.expect_no_event(event, "for a request that has had it or has ended", |it| it["requestId"] == sent.params["requestId"]).await?;
                    }
                }
                Ok(())
            },
        ).about(FINISHED),
        required("aborted_request_ends", Schema(FAILED),
            "A request that its script aborts ends with loadingFailed.",
            async |tab: &mut Tab| {
                tab.watch_requests().await?;
                tab.remote("var control = new AbortController(); void fetch('/hang', control).catch(() => {})").await?;
                let sent = request(tab, "/hang").await?;
                tab.remote("control.abort()").await?;
                follow(tab, &sent, FAILED).await.map(drop)
            },
        ),
        required("redirect_of_script_request", Schema(SENT),
            "A script's request that is redirected is reported again under its id, with the response and the method that 307 keeps.",
            async |tab: &mut Tab| {
                tab.watch_requests().await?;
                tab.fetch("/cases/moved", json!({"method": "POST", "body": "tea"})).await?;
                let first = request(tab, "/cases/moved").await?.params;
                let redirect = json!({"status": 307, "url": tab.url("/cases/moved")});
                let expected = json!({"requestId": first["requestId"], "request": {"method": "POST"}, "redirectResponse": redirect});
                expect("the request after the redirect", &request(tab, "/cases/echo").await?.params, expected)
            },
        ),
        required("form_submission_is_a_navigation", Schema(SENT),
            "A form that is posted is reported as a Document request with its body, and loads the answer.",
            async |tab: &mut Tab| {
                tab.watch_requests().await?;
                tab.remote("document.body.innerHTML = '<form method=post action=/cases/echo><input name=drink value=tea></form>'").await?;
                tab.forget_events().await?;
                let _ = tab.try_call("Runtime.evaluate", json!({"expression": "document.forms[0].submit()"})).await?;
                tab.loaded().await?;
                let expected = json!({"type": "Document", "request": {"method": "POST", "postData": "drink=tea"}});
                expect(SENT, &request(tab, "/cases/echo").await?.params, expected)
            },
        ),
        required("web_socket_is_reported", Client("Playwright's `websocket` event and its frames come from these events"),
            "A WebSocket is reported from its creation to its close, with each message in either direction.",
            async |tab: &mut Tab| {
                tab.watch_requests().await?;
                tab.need_global("WebSocket").await?;
                let url = tab.url("/cases/socket").replacen("http", "ws", 1);
                let talk = "it.onopen = () => it.send('tea'); it.onmessage = () => it.close(); it.onclose = () => done();";
                tab.value_of(&format!("new Promise(done => {{ const it = new WebSocket('{url}'); {talk} }})")).await?;
                let id = tab.expect_event("Network.webSocketCreated", json!({"url": url})).await?["requestId"].take();
                let message = json!({"requestId": id, "response": {"opcode": 1, "payloadData": "tea"}});
                tab.expect_event("Network.webSocketWillSendHandshakeRequest", json!({"requestId": id})).await?;
                tab.expect_event("Network.webSocketHandshakeResponseReceived", json!({"response": {"status": 101}})).await?;
                tab.expect_event("Network.webSocketFrameSent", message.clone()).await?;
                tab.expect_event("Network.webSocketFrameReceived", message).await?;
                tab.expect_event("Network.webSocketClosed", json!({"requestId": id})).await.map(drop)
            },
        ).about("Network.webSocketFrameReceived"),
        advisory("server_event_is_reported", Schema("Network.eventSourceMessageReceived"),
            "A message of an EventSource is reported with its name, id and data.",
            async |tab: &mut Tab| {
                tab.watch_requests().await?;
                tab.need_global("EventSource").await?;
                tab.remote("var source = new EventSource('/cases/events'); source.onerror = () => source.close()").await?;
                let message = json!({"eventName": "brew", "eventId": "7", "data": "tea"});
                tab.expect_event("Network.eventSourceMessageReceived", message).await.map(drop)
            },
        ),
        required("disable_stops_events", Schema("Network.disable"),
            "After Network.disable, requests are not reported.",
            async |tab: &mut Tab| {
                tab.watch_requests().await?;
                tab.act("Network.disable", json!({})).await?;
                tab.forget_events().await?;
                tab.fetch("/cases/text", json!({})).await?;
                tab.expect_no_event(SENT, "after Network.disable", |_| true).await
            },
        ),
    ]
}

async fn response_to(tab: &mut Tab, path: &str) -> Outcome<Value> {
    tab.watch_requests().await?;
    tab.fetch(path, json!({})).await?;
    let sent = request(tab, path).await?;
    Ok(follow(tab, &sent, RECEIVED).await?.params["response"].take())
}
