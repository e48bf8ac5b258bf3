//! The runner's manifest and the pinned model of the protocol.

use std::fs;

use serde_json::Value;

use super::in_crate;

pub fn manifest() -> Value {
    toml::from_str(&fs::read_to_string(in_crate("manifest.toml")).unwrap()).unwrap()
}

pub fn model() -> Value {
    serde_json::from_slice(&fs::read(in_crate("../harness/protocol/cdp.json")).unwrap()).unwrap()
}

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
