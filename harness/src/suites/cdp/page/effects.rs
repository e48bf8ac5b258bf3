//! Commands whose reply is `{}` or opaque, so that only the page can tell whether they did anything.

use crate::suites::cdp::tab::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "click_reaches_element",
            Client("click of Puppeteer and Playwright presses the mouse at the middle of the element's box"),
            "Pressing and releasing the mouse over an element clicks it once.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                tab.remote("var box = document.querySelector('button').getBoundingClientRect()").await?;
                let point = tab.value_of("({x: box.x + box.width / 2, y: box.y + box.height / 2})").await?;
                for kind in ["mousePressed", "mouseReleased"] {
                    let event = json!({"type": kind, "button": "left", "clickCount": 1});
                    tab.call("Input.dispatchMouseEvent", merged(event, point.clone())).await?;
                }
                tab.expect_value("clicks", json!(1)).await
            },
        ),
        required(
            "typing_reaches_field",
            Client("Puppeteer and Playwright type with dispatchKeyEvent, and with insertText what no key gives"),
            "A key with text, and inserted text, go into the focused field.",
            async |tab: &mut Tab| {
                tab.goto("/form.html").await?;
                tab.remote("document.querySelector('input').focus()").await?;
                let key = json!({"key": "a", "code": "KeyA", "windowsVirtualKeyCode": 65});
                tab.call("Input.dispatchKeyEvent", merged(key.clone(), json!({"type": "keyDown", "text": "a"})))
                    .await?;
                tab.call("Input.dispatchKeyEvent", merged(key, json!({"type": "keyUp"}))).await?;
                tab.call("Input.insertText", json!({"text": "é😀"})).await?;
                tab.expect_value("document.querySelector('input').value", json!("aé😀")).await
            },
        ),
        required(
            "viewport_is_overridden",
            Schema("Emulation.setDeviceMetricsOverride"),
            "The next document has the width and height that were set.",
            async |tab: &mut Tab| {
                let metrics = json!({"width": 640, "height": 480, "deviceScaleFactor": 1, "mobile": false});
                tab.call("Emulation.setDeviceMetricsOverride", metrics).await?;
                tab.goto("/index.html").await?;
                tab.expect_value("[innerWidth, innerHeight]", json!([640, 480])).await
            },
        ),
        required(
            "screenshot_is_a_png",
            Schema("Page.captureScreenshot"),
            "A screenshot is a PNG image in base64, with nothing before it.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                let shot = tab.call("Page.captureScreenshot", json!({"format": "png"})).await?;
                let start: String = shot["data"].as_str().unwrap_or_default().chars().take(PNG.len()).collect();
                expect("the start of the data", &json!(start), json!(PNG))
            },
        ),
        required(
            "set_document_content",
            Schema("Page.setDocumentContent"),
            "setDocumentContent replaces the document of the frame.",
            async |tab: &mut Tab| {
                tab.goto("/second.html").await?;
                let content = json!({"frameId": tab.frame, "html": "<title>Replaced</title>"});
                tab.call("Page.setDocumentContent", content).await?;
                tab.expect_value("document.title", json!("Replaced")).await
            },
        ),
        required(
            "node_handle_round_trip",
            Client("Puppeteer and Playwright know an element by its subtype, and move it by its backendNodeId"),
            "An element is a remote object of subtype node, and describeNode and resolveNode lead back to it.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                let button = tab.remote("document.querySelector('button')").await?;
                expect("an element", &button, json!({"subtype": "node"}))?;
                let node = tab.call("DOM.describeNode", json!({"objectId": button["objectId"]})).await?["node"].take();
                let resolved = tab.call("DOM.resolveNode", json!({"backendNodeId": node["backendNodeId"]})).await?;
                let id =
                    tab.call_on(&resolved["object"]["objectId"], "function () { return this.id; }", json!({})).await?;
                expect("the id of the resolved element", &id["value"], json!("button"))
            },
        ),
        required(
            "dialog_waits_for_client",
            Schema("Page.handleJavaScriptDialog"),
            "A prompt is announced, and gives the script the client's answer.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                tab.need_global("prompt").await?;
                let asking = tab.start("Runtime.evaluate", json!({"expression": "prompt('Drink?')"})).await?;
                let opening = tab.event("Page.javascriptDialogOpening").await?;
                expect(opening.method, &opening.params, json!({"type": "prompt", "message": "Drink?"}))?;
                tab.call("Page.handleJavaScriptDialog", json!({"accept": true, "promptText": "tea"})).await?;
                expect(
                    "the result of prompt()",
                    &tab.result(&asking).await.released_by("Page.handleJavaScriptDialog")?["result"],
                    json!({"value": "tea"}),
                )
            },
        ),
    ]
}

/// The signature of a PNG file and the start of its first chunk, in base64.
const PNG: &str = "iVBORw0KGgoAAAANSUhE";
