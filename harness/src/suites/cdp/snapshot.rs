//! `cdp::snapshot`: the whole page in one reply, as agents read it.

use super::nodes::*;

const CAPTURE: &str = "DOMSnapshot.captureSnapshot";

pub fn cases() -> Vec<Case> {
    let cases = [
        required("nodes_agree_with_page", Schema(CAPTURE),
            "A snapshot has the page's URL, title and elements, each with its parent, its text and the backendNodeId of DOM.",
            async |tab: &mut Tab| {
                let snapshot = Snapshot::of(tab, SHOP, "").await?;
                let (document, nodes) = (snapshot.document(), &snapshot.document()["nodes"]);
                let head = json!(["documentURL", "title", "frameId"].map(|key| snapshot.text(&document[key])));
                expect("the URL, title and frame", &head, json!([tab.url(SHOP), "Tea shop", tab.frame]))?;
                let (menu, sencha) = (snapshot.index_of("menu")?, snapshot.index_of("sencha")?);
                expect("the name of #sencha", snapshot.text(&nodes["nodeName"][sencha]), json!("LI"))?;
                expect("the parent of #sencha", &nodes["parentIndex"][sencha], json!(menu))?;
                let mut values = items(&nodes["parentIndex"]).iter().zip(items(&nodes["nodeValue"]));
let has_text = values.any(|(parent, value)| *parent == sencha && snapshot.text(value) == "Sencha");
ensure(has_text, "#sencha has no child with its text")?;
                expect("the backendNodeId of #sencha", &nodes["backendNodeId"][sencha], tab.backend_id("sencha").await?)
            },
        ).owning(CAPTURE),
        required("fields_have_present_state", Schema(CAPTURE),
            "A snapshot has what was typed into a field, and whether a box is checked.",
            async |tab: &mut Tab| {
                let snapshot = Snapshot::of(tab, SHOP, &format!("{}.value = 'Ann'; milk.checked = true", element("name"))).await?;
                let nodes = &snapshot.document()["nodes"];
                let value = position(&nodes["inputValue"]["index"], snapshot.index_of("name")?, "inputValue")?;
                expect("the value of #name", snapshot.text(&nodes["inputValue"]["value"][value]), json!("Ann"))?;
                position(&nodes["inputChecked"]["index"], snapshot.index_of("milk")?, "inputChecked").map(drop)
            },
        ),
        required("layout_agrees_with_page", Client("browser-use decides by a snapshot's bounds and styles which elements a model sees"),
            "An element has the bounds that the page gives for it, and the styles that were asked for, in that order.",
            async |tab: &mut Tab| {
                let snapshot = Snapshot::of(tab, SHOP, "").await?;
                let layout = &snapshot.document()["layout"];
                let order = position(&layout["nodeIndex"], snapshot.index_of("order")?, "the layout")?;
                expect_near("the bounds of #order", &layout["bounds"][order], &tab.rectangle("order").await?)?;
                let styles: Vec<_> = items(&layout["styles"][order]).iter().map(|style| snapshot.text(style)).collect();
                expect("the styles of #order", &json!(styles), json!(["visible", "block"]))
            },
        ).about(CAPTURE),
        required("frames_and_shadow_roots_are_included", Schema(CAPTURE),
            "A snapshot has the content of shadow roots, and a document for each child frame of the same origin.",
            async |tab: &mut Tab| {
                Snapshot::of(tab, SHOP, "").await?.index_of("inner")?;
                let snapshot = Snapshot::of(tab, "/cases/host.html", "").await?;
                let owners = &snapshot.document()["nodes"]["contentDocumentIndex"];
                let child = &owners["value"][position(&owners["index"], snapshot.index_of("frame")?, "contentDocumentIndex")?];
                let title = &snapshot.0["documents"][child.as_u64().unwrap_or_default() as usize]["title"];
                expect("the title of the frame's document", snapshot.text(title), json!("Second"))
            },
        ),
    ];
    suite("cdp::snapshot", cases)
}

struct Snapshot(Value);

impl Snapshot {
    /// Loads a page, runs a script in it, and captures it with the options that agents use.
    async fn of(tab: &mut Tab, path: &str, script: &str) -> Outcome<Self> {
        tab.goto(path).await?;
        tab.remote(script).await?;
        let options = json!({
            "computedStyles": ["visibility", "display"], "includePaintOrder": true, "includeDOMRects": true,
            "includeBlendedBackgroundColors": false, "includeTextColorOpacities": false,
        });
        tab.call(CAPTURE, options).await.map(Self)
    }

    fn document(&self) -> &Value {
        &self.0["documents"][0]
    }

    fn text(&self, index: &Value) -> &Value {
        &self.0["strings"][index.as_u64().map_or(usize::MAX, |index| index as usize)]
    }

    /// The place among the nodes of the element with this id.
    fn index_of(&self, id: &str) -> Outcome<usize> {
        let is_id = |pair: &[Value]| pair.iter().map(|index| self.text(index)).eq(["id", id].iter());
        let found =
            items(&self.document()["nodes"]["attributes"]).iter().position(|all| items(all).chunks(2).any(is_id));
        found.ok_or_else(|| Stop::failed(format!("the snapshot lacks the element #{id}")))
    }
}

/// The place of a node in a table that lists only some nodes.
fn position(indexes: &Value, node: usize, table: &str) -> Outcome<usize> {
    items(indexes)
        .iter()
        .position(|index| *index == node)
        .ok_or_else(|| Stop::failed(format!("{table} lacks the node {node}")))
}
