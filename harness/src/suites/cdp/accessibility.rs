//! `cdp::accessibility`: the page by roles and names, as agents and locators read it.

use std::collections::HashSet;

use super::nodes::*;

const FULL_TREE: &str = "Accessibility.getFullAXTree";

/// Elements, with `@` where their label goes, and their roles.
const ROLES: &[(&str, &str)] = &[
    ("<input @ type=password>", "textbox"),
    ("<input @ type=email>", "textbox"),
    ("<input @ type=tel>", "textbox"),
    ("<input @ type=url>", "textbox"),
    ("<input @ type=search>", "searchbox"),
    ("<input @ type=number>", "spinbutton"),
    ("<input @ type=range>", "slider"),
    ("<input @ type=radio>", "radio"),
    ("<input @ type=submit>", "button"),
    ("<textarea @></textarea>", "textbox"),
    ("<select @><option>tea</select>", "combobox"),
    ("<ul @><li>tea</ul>", "list"),
    ("<nav @>tea</nav>", "navigation"),
    ("<main @>tea</main>", "main"),
    ("<form @>tea</form>", "form"),
    ("<div @ role=tab>tea</div>", "tab"),
];

pub fn cases() -> Vec<Case> {
    let cases = [
        required("roles_and_names", Schema(FULL_TREE),
            "Headings, buttons, links and fields have their roles, and names from their text, their label or aria-label.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let tree = tree(tab, json!({})).await?;
                [("RootWebArea", "Tea shop"), ("heading", "Grüner Tee"), ("button", "Order"), ("link", "More"), ("textbox", "Name"), ("checkbox", "Milk")]
                    .into_iter()
                    .try_for_each(|(role, name)| node(&tree, role, name).map(drop))
            },
        ).owning(FULL_TREE),
        required("common_elements_have_their_roles", Schema(FULL_TREE),
"Each kind of field, and each common element of structure, has the role that HTML gives it.",
async |tab: &mut Tab| {
tab.goto("/second.html").await?;
let labelled = |(index, (html, _)): (usize, &(&str, &str))| html.replacen('@', &format!("aria-label=n{index}"), 1);
let html: String = ROLES.iter().enumerate().map(labelled).collect();
tab.remote(&format!("document.body.innerHTML = {}", json!(html))).await?;
let tree = tree(tab, json!({})).await?;
ROLES.iter().enumerate().try_for_each(|(index, (html, role))| {
node(&tree, role, &format!("n{index}")).map(drop).map_err(|stop| stop.at(html.replace(" @", "")))
})
},
),
required("tree_is_connected", Client("Puppeteer builds its snapshot from the first node, by following childIds"),
            "The first node is the root, and the page's controls can be reached from it by childIds.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let tree = tree(tab, json!({})).await?;
                let (mut reached, mut next) = (HashSet::new(), vec![&tree[0]]);
                while let Some(parent) = next.pop() {
                    if reached.insert(&parent["nodeId"]) {
                        next.extend(items(&tree).iter().filter(|it| items(&parent["childIds"]).contains(&it["nodeId"])));
                    }
                }
                ensure(reached.contains(&node(&tree, "button", "Order")?["nodeId"]), "no childIds lead from the first node to the button")
            },
        ).about(FULL_TREE),
        required("nodes_lead_to_elements", Client("agents click what they found in the tree by its backendDOMNodeId"),
            "The backendDOMNodeId of a node is the backendNodeId of its element.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let tree = tree(tab, json!({})).await?;
                for (role, name, id) in [("button", "Order", "order"), ("link", "More", "more")] {
                    let backend = &node(&tree, role, name)?["backendDOMNodeId"];
                    tab.expect_element(json!({"backendNodeId": backend}), id).await?;
                    expect(format!("the backendDOMNodeId of #{id}"), backend, tab.backend_id(id).await?)?;
                }
                Ok(())
            },
        ).about(FULL_TREE),
        required("state_follows_page", Schema(FULL_TREE),
            "A second tree has the present names, values and states.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                tree(tab, json!({})).await?;
                tab.remote(&format!("{}.value = 'Ann'; milk.checked = true; order.textContent = 'Pay'", element("name"))).await?;
                let tree = tree(tab, json!({})).await?;
                node(&tree, "button", "Pay")?;
                expect("the field", node(&tree, "textbox", "Name")?, json!({"value": {"value": "Ann"}}))?;
                for (role, name, state, value) in [("checkbox", "Milk", "checked", json!("true")), ("button", "Refund", "disabled", json!(true))] {
                    let properties = &node(&tree, role, name)?["properties"];
                    find(&format!("the {role}"), properties, json!({"name": state, "value": {"value": value}}))?;
                }
                Ok(())
            },
        ),
        required("hidden_element_is_ignored", Schema(FULL_TREE),
            "An element with the attribute hidden or aria-hidden is left out, or marked as ignored.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                tab.remote("more.hidden = true; order.setAttribute('aria-hidden', 'true')").await?;
                let tree = tree(tab, json!({})).await?;
                node(&tree, "checkbox", "Milk")?;
                ensure(node(&tree, "link", "More").is_err(), "the tree has a link that is hidden")?;
                ensure(node(&tree, "button", "Order").is_err(), "the tree has a button that is aria-hidden")
            },
        ),
        required("tree_of_child_frame", Schema(FULL_TREE),
            "With a frameId, the tree is that frame's.",
            async |tab: &mut Tab| {
                let child = tab.host_child().await?;
                node(&tree(tab, json!({"frameId": child})).await?, "RootWebArea", "Second").map(drop)
            },
        ),
        required("query_by_role_and_name", Schema("Accessibility.queryAXTree"),
            "A query gives the nodes with that role and name, and no others.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                tab.enable("Accessibility").await?;
                let query = json!({"objectId": tab.handle("document").await?, "role": "button", "accessibleName": "Order"});
                let found = json!({"nodes": [{"backendDOMNodeId": tab.backend_id("order").await?}]});
                tab.expect_result("Accessibility.queryAXTree", query, found).await.map(drop)
            },
        ),
        required("partial_tree_has_its_node", Schema("Accessibility.getPartialAXTree"),
            "The partial tree of an element has that element's node.",
            async |tab: &mut Tab| {
                tab.goto(SHOP).await?;
                let params = json!({"objectId": tab.handle("order").await?, "fetchRelatives": false});
                node(&tab.call("Accessibility.getPartialAXTree", params).await?["nodes"], "button", "Order").map(drop)
            },
        ),
    ];
    suite("cdp::accessibility", cases)
}

async fn tree(tab: &mut Tab, options: Value) -> Outcome<Value> {
    Ok(tab.call(FULL_TREE, options).await?["nodes"].take())
}

fn node<'a>(tree: &'a Value, role: &str, name: &str) -> Outcome<&'a Value> {
    find("the tree", tree, json!({"ignored": false, "role": {"value": role}, "name": {"value": name}}))
}
