//! The three ways to name a node of a page, for the suites that read or change nodes.

pub(super) use super::tab::*;

pub(super) const SHOP: &str = "/cases/dom.html";

impl Tab {
    /// The `nodeId` of the document. Asking for a document again may end all ids, so it is asked for once.
    pub(super) async fn root(&mut self) -> Outcome<Value> {
        if self.root.is_none() {
            self.document(json!({})).await?;
        }
        Ok(self.root.clone().unwrap_or_default())
    }

    pub(super) async fn document(&mut self, options: Value) -> Outcome<Value> {
        let root = self.call("DOM.getDocument", options).await?["root"].take();
        ensure(is_node_id(&root["nodeId"]), "the document has no nodeId").blaming("DOM.getDocument")?;
        self.root = Some(root["nodeId"].clone());
        Ok(root)
    }

    /// The `nodeId` of the element with this id.
    pub(super) async fn node_id(&mut self, id: &str) -> Outcome<Value> {
        let query = json!({"nodeId": self.root().await?, "selector": format!("#{id}")});
        let node = self.call("DOM.querySelector", query).await?["nodeId"].take();
        ensure(is_node_id(&node), format!("#{id} is in the page, and was not found")).blaming("DOM.querySelector")?;
        Ok(node)
    }

    pub(super) async fn backend_id(&mut self, id: &str) -> Outcome<Value> {
        let object = self.handle(&element(id)).await?;
        let node = self.call("DOM.describeNode", json!({"objectId": object})).await?["node"]["backendNodeId"].take();
        ensure(is_node_id(&node), format!("#{id} has no backendNodeId")).blaming("DOM.describeNode")?;
        Ok(node)
    }

    /// Parameters that name an element: by its handle, and by each kind of id that the server can give.
    pub(super) async fn references(&mut self, id: &str) -> Outcome<Vec<Value>> {
        let mut references = vec![json!({"objectId": self.handle(&element(id)).await?})];
        references.extend(optional(self.backend_id(id).await)?.map(|node| json!({"backendNodeId": node})));
        // A query of the page does not reach into its frames.
        if !self.varies(Variation::InChildFrame) {
            references.extend(optional(self.node_id(id).await)?.map(|node| json!({"nodeId": node})));
        }
        Ok(references)
    }

    /// Requires a reference to lead to the element with this id.
    pub(super) async fn expect_element(&mut self, reference: Value, id: &str) -> Outcome {
        let what = format!("the id of the element that {reference} names");
        let resolved = self.try_call("DOM.resolveNode", reference.clone()).await?;
        let object = match resolved {
            Err(refusal) if refusal.is_not_found() => return Err(Stop::lacks_method(self.kind, "DOM.resolveNode")),
            Err(refusal) => {
                return Err(Stop::failed(format!("{reference} names no node: DOM.resolveNode gave {refusal}")));
            }
            Ok(resolved) => field("the node", &resolved["object"], "objectId").blaming("DOM.resolveNode")?,
        };
        expect(what, &self.call_on(&object, "function () { return this.id; }", json!({})).await?["value"], json!(id))
    }

    /// The `x`, `y`, `width` and `height` of an element, by the page's own word.
    pub(super) async fn rectangle(&mut self, id: &str) -> Outcome<Value> {
        self.value_of(&format!("(it => [it.x, it.y, it.width, it.height])({}.getBoundingClientRect())", element(id)))
            .await
    }
}

/// Nothing, if the server lacks a method for it.
fn optional<T>(outcome: Outcome<T>) -> Outcome<Option<T>> {
    match outcome {
        Err(Stop::Unsupported(_)) => Ok(None),
        other => other.map(Some),
    }
}

pub(super) fn is_node_id(id: &Value) -> bool {
    id.as_i64().is_some_and(|id| id > 0)
}

/// A node and all below it, those in shadow roots and frames included.
pub(super) fn descendants(node: &Value) -> Vec<&Value> {
    let below = items(&node["children"]).iter().chain(items(&node["shadowRoots"])).chain(node.get("contentDocument"));
    std::iter::once(node).chain(below.filter(|it| it.is_object()).flat_map(descendants)).collect()
}

/// The element with this id in a tree.
pub(super) fn in_tree<'a>(tree: &'a Value, id: &str) -> Outcome<&'a Value> {
    let has_id = |node: &&Value| items(&node["attributes"]).chunks(2).any(|pair| pair == ["id", id]);
    descendants(tree).into_iter().find(has_id).ok_or_else(|| Stop::failed(format!("the tree lacks the element #{id}")))
}
