//! Where nodes are. A server without layout may make boxes up, as long as the page tells of the same ones.

use crate::suites::cdp::nodes::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "box_agrees_with_page",
            Schema("DOM.getBoxModel"),
            "The border box of an element has the corners and size that getBoundingClientRect gives, however it is named.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let rectangle = tab.rectangle("order").await?;
                for reference in tab.references("order").await? {
                    let model = tab.call("DOM.getBoxModel", reference).await?["model"].take();
                    expect_near("the border box", &model["border"], &corners(&rectangle))?;
                    expect_near(
                        "the size",
                        &json!([model["width"], model["height"]]),
                        &json!([rectangle[2], rectangle[3]]),
                    )?;
                }
                Ok(())
            },
        ),
        required(
            "quads_agree_with_page",
            Schema("DOM.getContentQuads"),
            "The quad of an element has the corners that getBoundingClientRect gives, however it is named.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let rectangle = tab.rectangle("order").await?;
                for reference in tab.references("order").await? {
                    let quads = tab.call("DOM.getContentQuads", reference).await?;
                    expect_near("the first quad", &quads["quads"][0], &corners(&rectangle))?;
                }
                Ok(())
            },
        ),
        required(
            "location_finds_element",
            Schema("DOM.getNodeForLocation"),
            "The node at the middle of an element, by the page's own word, is that element.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let point = tab.middle_of("milk").await?;
                let [x, y] = ["x", "y"].map(|axis| point[axis].as_f64().unwrap_or_default() as i64);
                tab.root().await?;
                let found = tab.call("DOM.getNodeForLocation", json!({"x": x, "y": y})).await?;
                tab.expect_element(json!({"backendNodeId": found["backendNodeId"]}), "milk").await
            },
        ),
        advisory(
            "hidden_element_has_no_box",
            Client("chromedp takes an element with a box model to be visible"),
            "An element that is not displayed has no box model.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let params = json!({"objectId": tab.handle("sold").await?});
                tab.refusal("DOM.getBoxModel", params).await.map(drop)
            },
        )
        .about("DOM.getBoxModel")
        .needing_layout(),
        advisory(
            "element_scrolls_into_view",
            Schema("DOM.scrollIntoViewIfNeeded"),
            "An element far down is scrolled into the viewport, and its quad is then relative to that.",
            async |tab: &mut Tab| {
                const METHOD: &str = "DOM.scrollIntoViewIfNeeded";
                tab.goto(SHOP).await?;
                let far = json!({"objectId": tab.handle("far").await?});
                tab.act(METHOD, far.clone()).await?;
                tab.expect_effect(METHOD, "scrollY > 0 && far.getBoundingClientRect().y < innerHeight", json!(true))
                    .await?;
                let (quads, rectangle) = (tab.call("DOM.getContentQuads", far).await?, tab.rectangle("far").await?);
                expect_near("the first quad", &quads["quads"][0], &corners(&rectangle)).blaming("DOM.getContentQuads")
            },
        )
        .needing_layout(),
    ]
}

/// Clockwise from the top left.
fn corners(rectangle: &Value) -> Value {
    let [x, y, width, height] = [0, 1, 2, 3].map(|index| rectangle[index].as_f64().unwrap_or_default());
    json!([x, y, x + width, y, x + width, y + height, x, y + height])
}
