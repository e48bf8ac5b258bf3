//! The document, and descriptions of its nodes.

use std::collections::HashSet;

use crate::suites::cdp::nodes::*;

pub fn cases() -> Vec<Case> {
    vec![
        required("document_is_whole", Schema("DOM.getDocument"),
            "With a depth of -1, the document has every element with its attributes and text, each under ids of its own.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let root = tab.document(json!({"depth": -1})).await?;
                expect("the root", &root, json!({"nodeType": 9, "nodeName": "#document"}))?;
                let text = json!([{"nodeType": 3, "nodeValue": "Sencha"}]);
                let attributes = ["id", "sencha", "class", "tea", "data-price", "3"];
                let sencha = json!({"nodeType": 1, "nodeName": "LI", "localName": "li", "attributes": attributes, "children": text});
                expect("#sencha", in_tree(&root, "sencha")?, sencha)?;
                for key in ["nodeId", "backendNodeId"] {
                    let mut seen = HashSet::new();
                    ensure(descendants(&root).iter().all(|node| seen.insert(&node[key])), format!("two nodes have one {key}"))?;
                }
                Ok(())
            },
        ).owning("DOM.getDocument"),
        required("document_follows_navigation", Schema("DOM.getDocument"),
            "After a navigation, the document and its queries are those of the new page.",
            async |tab: &mut Tab| {
                tab.goto("/index.html").await?;
                tab.node_id("button").await?;
                tab.goto(SHOP).await?;
                in_tree(&tab.document(json!({"depth": -1})).await?, "title")?;
                let title = tab.node_id("title").await?;
                tab.expect_element(json!({"nodeId": title}), "title").await
            },
        ),
        required("navigation_is_announced", Client("chromedp asks for the document again only on DOM.documentUpdated"),
            "With DOM enabled, a new document is announced by documentUpdated.",
            async |tab: &mut Tab| {
                tab.enable("DOM").await?;
                tab.goto("/index.html").await?;
                tab.root().await?;
                tab.goto(SHOP).await?;
                tab.event("DOM.documentUpdated").await.map(drop)
            },
        ).about("DOM.documentUpdated"),
        required("children_come_on_request", Schema("DOM.requestChildNodes"),
            "The children of a node that the client has only the top of come in setChildNodes.",
            async |tab: &mut Tab| {
                tab.enable("DOM").await?;
                tab.goto(SHOP).await?;
                let menu = tab.node_id("menu").await?;
                tab.act("DOM.requestChildNodes", json!({"nodeId": menu, "depth": -1, "pierce": false})).await?;
                let set = tab.event_where("DOM.setChildNodes", |set| set["parentId"] == menu).await?;
                expect(set.method, &set.params["nodes"], json!([{"nodeName": "LI"}, {"nodeName": "LI"}]))
            },
        ),
        required("shadow_root_is_pierced", Schema("DOM.getDocument"),
            "With pierce, the host of a shadow root has that root and its content.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let root = tab.document(json!({"depth": -1, "pierce": true})).await?;
                let host = in_tree(&root, "host")?;
                expect("#host", host, json!({"shadowRoots": [{"nodeType": 11, "shadowRootType": "open"}]}))?;
                in_tree(host, "inner").map(drop)
            },
        ),
        required("frame_is_pierced", Schema("DOM.getDocument"),
            "With pierce, an iframe of the same origin has its document.",
            async |tab: &mut Tab| {
                tab.goto("/frames.html").await?;
                in_tree(&tab.document(json!({"depth": -1, "pierce": true})).await?, "button").map(drop)
            },
        ),
        required("node_is_described", Schema("DOM.describeNode"),
            "A node is described with its name, its attributes and the children asked for, however it is named.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let children = json!([{"localName": "li"}, {"localName": "li"}]);
                let menu = json!({"node": {"nodeName": "UL", "attributes": ["id", "menu"], "children": children}});
                for reference in tab.references("menu").await? {
                    let params = merged(reference, json!({"depth": 1, "pierce": true}));
                    tab.expect_result("DOM.describeNode", params, menu.clone()).await?;
                }
                Ok(())
            },
        ).owning("DOM.describeNode"),
        required("iframe_names_its_frame", Client("contentFrame of Puppeteer and Playwright reads the frameId of the described element"),
            "The description of an iframe has the id of the frame inside it.",
            async |tab: &mut Tab| {
                let child = tab.host_child().await?;
                let params = json!({"objectId": tab.handle(&element("frame")).await?});
                tab.expect_result("DOM.describeNode", params, json!({"node": {"frameId": child}})).await.map(drop)
            },
        ).about("DOM.describeNode"),
        required("frame_has_its_owner", Schema("DOM.getFrameOwner"),
            "The owner of a child frame is its iframe element.",
            async |tab: &mut Tab| {
                let child = tab.host_child().await?;
                let owner = tab.call("DOM.getFrameOwner", json!({"frameId": child})).await?;
                tab.expect_element(json!({"backendNodeId": owner["backendNodeId"]}), "frame").await
            },
        ),
        required("attributes_are_listed", Schema("DOM.getAttributes"),
            "The attributes of an element are its present ones, as names and values in turn.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let node = tab.node_id("matcha").await?;
                tab.remote("matcha.title = 'grün'").await?;
                let attributes = json!({"attributes": ["id", "matcha", "class", "tea", "title", "grün"]});
                tab.expect_result("DOM.getAttributes", json!({"nodeId": node}), attributes).await.map(drop)
            },
        ),
        required("outer_html", Schema("DOM.getOuterHTML"),
            "The HTML of an element is what the page gives, however it is named, and that of the document holds it.",
            async |tab: &mut Tab| {
                const TITLE: &str = "<h1 id=\"title\">Grüner Tee</h1>";
                tab.goto(SHOP).await?;
                for reference in tab.references("title").await? {
                    tab.expect_result("DOM.getOuterHTML", reference, json!({"outerHTML": TITLE})).await?;
                }
                let root = tab.root().await?;
                expect_text("the document", &tab.call("DOM.getOuterHTML", json!({"nodeId": root})).await?["outerHTML"], TITLE)
            },
        ),
        advisory("outer_html_leaves_out_shadow", Schema("DOM.getOuterHTML"),
            "The HTML of an element does not hold its shadow tree, unless that is asked for.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let params = json!({"objectId": tab.handle("host").await?});
                let html = json!({"outerHTML": tab.value_of("host.outerHTML").await?});
                tab.expect_result("DOM.getOuterHTML", params, html).await.map(drop)
            },
        ),
        required("listeners_are_listed", Schema("DOMDebugger.getEventListeners"),
            "The listeners of an element are listed with their type.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let (params, click) = (json!({"objectId": tab.handle("order").await?}), json!([{"type": "click"}]));
                tab.expect_result("DOMDebugger.getEventListeners", params, json!({"listeners": click})).await.map(drop)
            },
        ),
    ]
}
