//! Changing nodes, and hearing of changes.

use crate::suites::cdp::nodes::*;

pub fn cases() -> Vec<Case> {
    let edits = [
        (
            "attribute_is_set",
            "DOM.setAttributeValue",
            json!({"name": "data-price", "value": "4"}),
            "sencha.dataset.price",
            json!("4"),
        ),
        (
            "attribute_is_removed",
            "DOM.removeAttribute",
            json!({"name": "class"}),
            "sencha.hasAttribute('class')",
            json!(false),
        ),
        ("node_is_removed", "DOM.removeNode", json!({}), "menu.textContent", json!("Matcha")),
        (
            "html_is_replaced",
            "DOM.setOuterHTML",
            json!({"outerHTML": "<li>Chai</li>"}),
            "menu.textContent",
            json!("ChaiMatcha"),
        ),
    ];
    let edits = edits.map(|(name, method, params, expression, expected)| {
        required(
            name,
            Schema(method),
            format!("What {method} does to an element shows in the page."),
            async move |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let node = tab.node_id("sencha").await?;
                tab.act(method, merged(json!({"nodeId": node}), params.clone())).await?;
                tab.expect_effect(method, expression, expected.clone()).await
            },
        )
    });
    let others = [
        required("focus_moves", Schema("DOM.focus"),
            "A focused element is the active one, however it is named.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                for reference in tab.references("name").await? {
                    tab.remote("order.focus()").await?;
                    tab.act("DOM.focus", reference).await?;
                    tab.expect_effect("DOM.focus", "document.activeElement.id", json!("name")).await?;
                }
                Ok(())
            },
        ),
        required("files_are_set", Schema("DOM.setFileInputFiles"),
            "A file input gets the file with its name and content, and the page hears of the change.",
            async |tab: &mut Tab| {
                const METHOD: &str = "DOM.setFileInputFiles";
                tab.need_shared_files()?;
                let scratch = |cause| Stop::Error(format!("cannot write a file to upload: {cause}"));
                let folder = tempfile::tempdir().map_err(scratch)?;
                let file = folder.path().join("recipe.txt");
                std::fs::write(&file, "steep").map_err(scratch)?;
                tab.goto(SHOP).await?;
                let input = tab.handle("upload.onchange = () => globalThis.changed = true, upload").await?;
                tab.act(METHOD, json!({"objectId": input, "files": [file]})).await?;
                let files = "[Array.from(upload.files, file => file.name), globalThis.changed]";
                tab.await_effect(METHOD, files, json!([["recipe.txt"], true])).await?;
                tab.expect_effect(METHOD, "upload.files[0].text()", json!("steep")).await
            },
        ),
        required("file_chooser_is_intercepted", Schema("Page.setInterceptFileChooserDialog"),
            "With interception on, a click on a file input is reported with that input.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                tab.act("Page.setInterceptFileChooserDialog", json!({"enabled": true})).await?;
                tab.evaluate("upload.click()", json!({"userGesture": true})).await?;
                let expected = json!({"frameId": tab.frame, "mode": "selectSingle"});
                let opened = tab.expect_event("Page.fileChooserOpened", expected).await?;
                tab.expect_element(json!({"backendNodeId": opened["backendNodeId"]}), "upload").await
            },
        ),
        required("changes_are_reported", Client("chromedp and DevTools keep their copy of the document up to date by these events"),
            "What a script changes in nodes that the client has is reported: attributes, and children that come and go.",
            async |tab: &mut Tab| {
                tab.enable("DOM").await?;
                tab.goto(SHOP).await?;
                let root = tab.document(json!({"depth": -1})).await?;
                let id = |id| in_tree(&root, id).map(|node| &node["nodeId"]).blaming("DOM.getDocument");
                let (menu, sencha, matcha) = (id("menu")?, id("sencha")?, id("matcha")?);
                let added = json!({"parentNodeId": menu, "previousNodeId": matcha, "node": {"nodeName": "HR"}});
                for (script, event, expected) in [
                    ("sencha.title = 'hot'", "DOM.attributeModified", json!({"nodeId": sencha, "name": "title", "value": "hot"})),
                    ("sencha.removeAttribute('title')", "DOM.attributeRemoved", json!({"nodeId": sencha, "name": "title"})),
                    ("menu.append(document.createElement('hr'))", "DOM.childNodeInserted", added),
                    ("sencha.remove()", "DOM.childNodeRemoved", json!({"parentNodeId": menu, "nodeId": sencha})),
                ] {
                    tab.forget_events().await?;
                    tab.remote(script).await?;
                    tab.expect_event(event, expected).await?;
                }
                Ok(())
            },
        ).about("DOM.childNodeInserted"),
    ];
    edits.into_iter().chain(others).collect()
}
