//! Looking things up in what `debugspec protocol bump` generates the typed layer from: the manifest and the model.

use serde_json::Value;

pub fn names<'a>(manifest: &'a Value, kind: &str, list: &str) -> Vec<&'a str> {
    items(&manifest[kind][list]).iter().map(|name| name.as_str().unwrap()).collect()
}

/// A command, event or type, such as `("commands", "Runtime.evaluate")`.
pub fn find<'a>(model: &'a Value, section: &str, path: &str) -> Option<&'a Value> {
    let (domain, name) = path.split_once('.')?;
    let domain = items(&model["domains"]).iter().find(|candidate| candidate["domain"] == domain)?;
    items(&domain[section]).iter().find(|item| item["name"] == name || item["id"] == name)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
