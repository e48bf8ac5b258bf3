//! Finding nodes.

use crate::case::Source::Other;
use crate::suites::cdp::nodes::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "query_finds_first_match",
            Schema("DOM.querySelector"),
            "A query gives the first match below the node that it starts from.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                for (start, selector, id) in
                    [(tab.root().await?, ".tea", "sencha"), (tab.node_id("menu").await?, "[id]", "sencha")]
                {
                    let found = tab.call("DOM.querySelector", json!({"nodeId": start, "selector": selector})).await?;
                    tab.expect_element(json!({"nodeId": found["nodeId"]}), id).await?;
                }
                Ok(())
            },
        ),
        required(
            "query_without_match",
            Client("chromedp asks again while the nodeId is 0, which is how it waits for an element"),
            "A query that matches nothing succeeds, with the nodeId 0 or an empty list.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let query = json!({"nodeId": tab.root().await?, "selector": ".coffee"});
                tab.expect_result("DOM.querySelector", query.clone(), json!({"nodeId": 0})).await?;
                tab.expect_result("DOM.querySelectorAll", query, json!({"nodeIds": []})).await.map(drop)
            },
        )
        .about("DOM.querySelector"),
        required(
            "query_all_is_in_order",
            Schema("DOM.querySelectorAll"),
            "A query for all gives each match below its node, in the order of the document.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let (root, menu) = (tab.root().await?, tab.node_id("menu").await?);
                for (start, ids) in [(root, &["sencha", "matcha", "special"][..]), (menu, &["sencha", "matcha"])] {
                    let found = tab.call("DOM.querySelectorAll", json!({"nodeId": start, "selector": ".tea"})).await?;
                    expect_elements(tab, &found["nodeIds"], ids).await?;
                }
                Ok(())
            },
        ),
        required(
            "found_node_was_announced",
            Client("chromedp looks a found node up among those that setChildNodes has brought"),
            "A node that a query gives has been sent to the client, and so has each node on the way to it from the document.",
            async |tab: &mut Tab| {
                tab.enable("DOM").await?;
                tab.goto(SHOP).await?;
                let (root, node) = (tab.document(json!({"depth": 1})).await?, tab.node_id("matcha").await?);
                let mut known: Vec<_> = descendants(&root).iter().map(|it| it["nodeId"].clone()).collect();
while !known.contains(&node) {
let set = tab.event("DOM.setChildNodes").await?.params;
ensure(known.contains(&set["parentId"]), "children came for a parent that the client has not been sent")?;
known.extend(items(&set["nodes"]).iter().flat_map(descendants).map(|it| it["nodeId"].clone()));
}
Ok(())
},
        )
        .about("DOM.setChildNodes")
        .owning("DOM.setChildNodes"),
        advisory(
            "bad_query_is_refused",
            Schema("DOM.querySelector"),
            "A selector that cannot be parsed, and a node that does not exist, are refused.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let queries = [
                    json!({"nodeId": tab.root().await?, "selector": "li["}),
                    json!({"nodeId": 987_654, "selector": "li"}),
                ];
                tab.expect_refusals(queries.map(|query| ("DOM.querySelector", query)).into()).await
            },
        ),
        advisory("missing_node_wording", Other("Chromium's wording, by which a client can tell a node that has gone from other failures"),
"A query from a node that is not there fails with -32000 `Could not find node with given id`.",
async |tab: &mut Tab| {
tab.root().await?;
let refusal = tab.refusal("DOM.querySelector", json!({"nodeId": 987_654, "selector": "li"})).await?;
expect("the error", &json!(refusal), json!({"code": -32000, "message": "Could not find node with given id"}))
},
).about("DOM.querySelector"),
required("search_by_selector",
            Schema("DOM.performSearch"),
            "A search for a selector counts its matches, and gives them by range until it is discarded.",
            async |tab: &mut Tab| {
                let search = search(tab, "#menu > li", &["sencha", "matcha"]).await?;
                let last =
                    tab.call("DOM.getSearchResults", json!({"searchId": search, "fromIndex": 1, "toIndex": 2})).await?;
                expect_elements(tab, &last["nodeIds"], &["matcha"]).await.blaming("DOM.getSearchResults")?;
                tab.act("DOM.discardSearchResults", json!({"searchId": search})).await
            },
        ),
        required(
            "search_by_xpath",
            Schema("DOM.performSearch"),
            "A search takes an XPath too.",
            async |tab: &mut Tab| search(tab, "//li[text()='Matcha']", &["matcha"]).await.map(drop),
        ),
    ]
}

/// Gives the id of the search.
async fn search(tab: &mut Tab, query: &str, ids: &[&str]) -> Outcome<Value> {
    tab.enable("DOM").await?;
    tab.goto(SHOP).await?;
    tab.root().await?;
    let params = json!({"query": query, "includeUserAgentShadowDOM": false});
    let search =
        tab.expect_result("DOM.performSearch", params, json!({"resultCount": ids.len()})).await?["searchId"].take();
    let found =
        tab.call("DOM.getSearchResults", json!({"searchId": search, "fromIndex": 0, "toIndex": ids.len()})).await?;
    expect_elements(tab, &found["nodeIds"], ids).await.blaming("DOM.getSearchResults").map(|()| search)
}

async fn expect_elements(tab: &mut Tab, nodes: &Value, ids: &[&str]) -> Outcome {
    ensure(items(nodes).len() == ids.len(), format!("the nodes found are {nodes}, expected those of {ids:?}"))?;
    for (node, id) in items(nodes).iter().zip(ids) {
        tab.expect_element(json!({"nodeId": node}), id).await?;
    }
    Ok(())
}
