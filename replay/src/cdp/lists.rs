//! Telling the items of a list apart by what they are. Servers list in orders of their own, and leave out different things.

use std::collections::HashMap;

use debugspec_harness::json::items;
use serde_json::Value;

/// What the items of a list are known by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scheme {
    Field(&'static str),
    /// Its type, and whether a page opened it.
    Target,
    /// Its name and its `id`.
    Node,
    RoleAndName,
    /// The same as a node, in the parallel lists of a DOM snapshot.
    SnapshotNode,
    SnapshotLayout,
}

/// An item of a list, as it can be looked for in another server's.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub scheme: Scheme,
    /// It reads as a description.
    pub key: String,
    /// Among the items with the same key.
    pub nth: usize,
}

/// The lists of one message. Each is read once, however many items are asked for.
pub struct Lists<'a> {
    pub root: &'a Value,
    read: HashMap<(*const Value, Scheme), Listing>,
}

#[derive(Default)]
struct Listing {
    identities: Vec<(String, usize)>,
    positions: HashMap<String, Vec<usize>>,
}

impl<'a> Lists<'a> {
    pub fn new(root: &'a Value) -> Self {
        Self { root, read: HashMap::new() }
    }

    /// `holder` is the object that has the list. There is none for an item that only its position tells apart.
    pub fn identity(&mut self, holder: &Value, list: &Value, index: usize) -> Option<Identity> {
        let has = |key| list[index].get(key).is_some();
        let scheme = match () {
            _ if has("targetId") || has("webSocketDebuggerUrl") => Scheme::Target,
            _ if has("userTypedURL") => Scheme::Field("url"),
            _ if has("configurable") => Scheme::Field("name"),
            _ if has("object") && has("type") => Scheme::Field("type"),
            _ if has("nodeName") => Scheme::Node,
            _ if has("ignored") => Scheme::RoleAndName,
            _ if std::ptr::eq(list, &holder["backendNodeId"]) && holder["nodeName"].is_array() => Scheme::SnapshotNode,
            _ if std::ptr::eq(list, &holder["bounds"]) && holder["nodeIndex"].is_array() => Scheme::SnapshotLayout,
            _ => return None,
        };
        let (key, nth) = self.listing(holder, list, scheme).identities.get(index)?.clone();
        Some(Identity { scheme, key, nth })
    }

    /// Those of the items that have the key of `identity`.
    pub fn positions(&mut self, holder: &Value, list: &Value, identity: &Identity) -> &[usize] {
        self.listing(holder, list, identity.scheme).positions.get(&identity.key).map_or(&[], Vec::as_slice)
    }

    fn listing(&mut self, holder: &Value, list: &Value, scheme: Scheme) -> &Listing {
        let root = self.root;
        self.read.entry((list, scheme)).or_insert_with(|| {
            let mut listing = Listing::default();
            for (index, key) in keys(root, holder, items(list), scheme).into_iter().enumerate() {
                let same = listing.positions.entry(key.clone()).or_default();
                listing.identities.push((key, same.len()));
                same.push(index);
            }
            listing
        })
    }
}

fn keys(root: &Value, holder: &Value, list: &[Value], scheme: Scheme) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or_default().trim().to_owned();
    let at = |index: &Value| index.as_u64().map_or(usize::MAX, |index| index as usize);
    let in_snapshot = |nodes: &Value, index: usize| {
        let string = |index: &Value| text(&root["strings"][at(index)]);
        node(&string(&nodes["nodeName"][index]), items(&nodes["attributes"][index]).iter().map(string).collect())
    };
    let document = items(&root["documents"]).iter().find(|document| std::ptr::eq(&document["layout"], holder));
    let key = |(index, item): (usize, &Value)| match scheme {
        Scheme::Field(field) => item[field].to_string(),
        Scheme::Target if item["openerId"].is_string() => format!("{} with an opener", text(&item["type"])),
        Scheme::Target => text(&item["type"]),
        Scheme::Node => node(&text(&item["nodeName"]), items(&item["attributes"]).iter().map(text).collect()),
        Scheme::RoleAndName => {
            format!("{} {:?}", text(&item["role"]["value"]).to_lowercase(), text(&item["name"]["value"]))
        }
        Scheme::SnapshotNode => in_snapshot(holder, index),
        Scheme::SnapshotLayout => {
            in_snapshot(document.map_or(&Value::Null, |it| &it["nodes"]), at(&holder["nodeIndex"][index]))
        }
    };
    list.iter().enumerate().map(key).collect()
}

/// Such as `input#name`.
fn node(name: &str, attributes: Vec<String>) -> String {
    let id = attributes.chunks_exact(2).find(|attribute| attribute[0] == "id");
    name.to_lowercase() + &id.map(|id| format!("#{}", id[1])).unwrap_or_default()
}
