//! Going from one name of a node to another.

use crate::suites::cdp::nodes::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "handle_gives_node_id",
            Schema("DOM.requestNode"),
            "The nodeId of a handle is the one that a query gives for that element.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let (node, object) = (tab.node_id("matcha").await?, tab.handle("matcha").await?);
                tab.expect_result("DOM.requestNode", json!({"objectId": object}), json!({"nodeId": node}))
                    .await
                    .map(drop)
            },
        ),
        required(
            "backend_ids_give_node_ids",
            Schema("DOM.pushNodesByBackendIdsToFrontend"),
            "Each backendNodeId is turned into the nodeId of the same element.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let nodes = json!({"nodeIds": [tab.node_id("order").await?, tab.node_id("title").await?]});
                let params =
                    json!({"backendNodeIds": [tab.backend_id("order").await?, tab.backend_id("title").await?]});
                tab.expect_result("DOM.pushNodesByBackendIdsToFrontend", params, nodes).await.map(drop)
            },
        ),
        required(
            "backend_id_is_lasting",
            Schema("DOM.BackendNodeId"),
            "An element keeps its backendNodeId when the page changes around it and the document is asked for again.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let before = tab.backend_id("matcha").await?;
                tab.remote("sencha.remove(); document.body.prepend(document.createElement('hr'))").await?;
                let root = tab.document(json!({"depth": -1})).await?;
                expect("#matcha", in_tree(&root, "matcha")?, json!({"backendNodeId": before}))?;
                tab.expect_element(json!({"backendNodeId": before}), "matcha").await
            },
        )
        .about("DOM.getDocument"),
        required(
            "node_resolves_in_named_world",
            Client("Puppeteer and Playwright move an element between worlds with resolveNode"),
            "With an executionContextId, the handle of a node is in that world, and without one in the page's.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                let (node, world) =
                    (tab.backend_id("button").await?, json!({"frameId": tab.frame, "worldName": "utility"}));
                let world = tab.call("Page.createIsolatedWorld", world).await?;
                for (place, sees) in [(world, "undefined"), (json!({}), "number")] {
                    let resolved = tab.call("DOM.resolveNode", merged(json!({"backendNodeId": node}), place)).await?;
                    let function = "function () { return [this.id, typeof clicks]; }";
                    let seen =
                        tab.call_on(&resolved["object"]["objectId"], function, json!({"returnByValue": true})).await?;
                    expect(
                        "the element's id, and the type of a global of the page",
                        &seen["value"],
                        json!(["button", sees]),
                    )?;
                }
                Ok(())
            },
        )
        .about("DOM.resolveNode"),
        advisory(
            "inspected_node_is_in_the_console",
            Schema("DOM.setInspectedNode"),
            "The inspected node is `$0` of the command line.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let node = tab.node_id("order").await?;
                tab.act("DOM.setInspectedNode", json!({"nodeId": node})).await?;
                let found =
                    tab.evaluate("typeof $0 === 'object' && $0.id", json!({"includeCommandLineAPI": true})).await?;
                expect_effect("DOM.setInspectedNode", "`$0.id`", &found["result"]["value"], json!("order"))
            },
        ),
    ]
}
