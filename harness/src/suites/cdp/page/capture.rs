//! Screenshots, PDF, and the sizes that clients work them out from.

use crate::suites::cdp::tab::*;

const SCREENSHOT: &str = "Page.captureScreenshot";
const PRINT: &str = "Page.printToPDF";

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "layout_metrics_agree",
            Schema("Page.getLayoutMetrics"),
            "The viewports have the size that the page gives for its window, on a new blank page and after a navigation.",
            async |tab: &mut Tab| {
                let metrics = json!({"width": 640, "height": 480, "deviceScaleFactor": 1, "mobile": false});
                let _ = tab.try_call("Emulation.setDeviceMetricsOverride", metrics).await?;
                expect_viewports(tab).await.map_err(|stop| stop.at("on a blank page"))?;
                tab.goto("/second.html").await?;
                expect_viewports(tab).await
            },
        ),
        advisory(
            "screenshot_has_viewport_size",
            Schema(SCREENSHOT),
            "A screenshot has the size of the viewport, times the scale factor.",
            async |tab: &mut Tab| {
                let metrics = json!({"width": 320, "height": 200, "deviceScaleFactor": 2, "mobile": false});
                tab.act("Emulation.setDeviceMetricsOverride", metrics).await?;
                tab.goto("/second.html").await?;
                expect_size(tab, json!({}), [640, 400]).await
            },
        )
        .needing_layout(),
        advisory(
            "screenshot_has_clip_size",
            Schema(SCREENSHOT),
            "A screenshot has the size of its clip, which may reach beyond the viewport as far as the content does.",
            async |tab: &mut Tab| {
                tab.goto("/cases/dom.html").await?;
                let content = tab.call("Page.getLayoutMetrics", json!({})).await?["cssContentSize"]["height"].as_f64();
                ensure(content > Some(3000.0), "cssContentSize is not as high as the page")
                    .blaming("Page.getLayoutMetrics")?;
                let clip = json!({"x": 10, "y": 20, "width": 50, "height": 2000, "scale": 1});
                expect_size(tab, json!({"clip": clip, "captureBeyondViewport": true}), [50, 2000]).await
            },
        )
        .needing_layout()
        .breaks("*::full_page_screenshot"),
        element_case("screenshot_has_element_size", false).breaks("playwright::element_screenshot"),
        element_case("screenshot_beyond_viewport_has_element_size", true).breaks("puppeteer::element_screenshot"),
        required(
            "screenshot_has_its_format",
            Schema(SCREENSHOT),
            "A screenshot that is asked for as JPEG is one, or is refused.",
            async |tab: &mut Tab| {
                tab.goto("/second.html").await?;
                let shot = tab.try_call(SCREENSHOT, json!({"format": "jpeg", "quality": 50})).await?;
                let shot = shot.map_err(|refusal| Stop::unsupported(format!("a JPEG was refused with {refusal}")))?;
                ensure(from_base64(&shot["data"])?.starts_with(b"\xFF\xD8\xFF"), "the data is not a JPEG image")
            },
        ),
        advisory(
            "screencast_sends_frames",
            Schema("Page.startScreencast"),
            "A screencast sends a picture of the page, which the client acknowledges.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                tab.act(
                    "Page.startScreencast",
                    json!({"format": "png", "maxWidth": 200, "maxHeight": 200, "everyNthFrame": 1}),
                )
                .await?;
                tab.remote("setInterval(() => button.textContent = Date.now(), 50)").await?;
                let frame = tab.event("Page.screencastFrame").await?.params;
                png_size(&from_base64(&frame["data"])?)?;
                tab.act("Page.screencastFrameAck", json!({"sessionId": frame["sessionId"]})).await?;
                tab.act("Page.stopScreencast", json!({})).await
            },
        )
        .needing_layout(),
        required(
            "pdf_is_a_document",
            Schema(PRINT),
            "A printed page is a whole PDF file in base64.",
            async |tab: &mut Tab| {
                tab.goto("/second.html").await?;
                expect_pdf(&from_base64(&tab.call(PRINT, json!({})).await?["data"])?)
            },
        ),
        required(
            "pdf_is_a_stream",
            Client("page.pdf() of Puppeteer and Playwright reads the file from a stream"),
            "With ReturnAsStream, the PDF file is read through IO.",
            async |tab: &mut Tab| {
                tab.goto("/second.html").await?;
                let printed = tab.call(PRINT, json!({"transferMode": "ReturnAsStream"})).await?;
                let stream = field(&format!("the result of {PRINT}"), &printed, "stream")?;
                expect_pdf(&tab.read_stream(&stream, None).await?).blaming("IO.read")
            },
        )
        .about(PRINT),
        advisory(
            "pdf_stream_ends_after_its_data",
            Client("rod drops the data of a read that has eof"),
            "The read that ends the stream of a PDF file has no data.",
            async |tab: &mut Tab| {
                tab.goto("/second.html").await?;
                let printed = tab.call(PRINT, json!({"transferMode": "ReturnAsStream"})).await?;
                let stream = field(&format!("the result of {PRINT}"), &printed, "stream")?;
                let last = tab.read_chunks(&stream, None).await?.pop().unwrap_or_default();
                ensure(last.is_empty(), "the read that has eof has data too").blaming("IO.read")
            },
        )
        .about(PRINT)
        .breaks("rod::pdf"),
    ]
}

fn element_case(name: &'static str, is_beyond_viewport: bool) -> Case {
    advisory(
        name,
        Client("the screenshot of an element is one with its box as the clip"),
        "A screenshot whose clip is the box of an element has the size of that box.",
        async move |tab: &mut Tab| {
            tab.goto("/index.html").await?;
            let clip = json!({"x": 0, "y": 0, "width": 400, "height": 400, "scale": 1});
            expect_size(tab, json!({"clip": clip, "captureBeyondViewport": is_beyond_viewport}), [400, 400]).await
        },
    )
    .needing_layout()
}

async fn expect_viewports(tab: &mut Tab) -> Outcome {
    let size = tab.value_of("[innerWidth, innerHeight]").await?;
    let metrics = tab.call("Page.getLayoutMetrics", json!({})).await?;
    ["cssLayoutViewport", "cssVisualViewport"].into_iter().try_for_each(|key| {
        expect_near(key, &json!([metrics[key]["clientWidth"], metrics[key]["clientHeight"]]), &size)
    })
}

async fn expect_size(tab: &mut Tab, options: Value, size: [u32; 2]) -> Outcome {
    let image = from_base64(&tab.call(SCREENSHOT, options).await?["data"])?;
    expect("the width and height of the screenshot", &json!(png_size(&image)?), json!(size))
}

fn png_size(image: &[u8]) -> Outcome<[u32; 2]> {
    let number = |at: usize| Some(u32::from_be_bytes(*image.get(at..)?.first_chunk()?));
    let size = number(16).zip(number(20)).filter(|_| image.starts_with(b"\x89PNG"));
    size.map(Into::into).ok_or(Stop::failed("the data is not a PNG image"))
}

fn expect_pdf(file: &[u8]) -> Outcome {
    ensure(file.starts_with(b"%PDF-") && file.trim_ascii_end().ends_with(b"%%EOF"), "the data is not a whole PDF file")
}
