//! `debugspec protocol`, and judging a server by another revision.

mod bump;
mod diff;
mod older;

use std::path::{Path, PathBuf};

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::Folder;

pub fn trials() -> Vec<Trial> {
    [bump::trials(), diff::trials(), older::trials()].into_iter().flatten().collect()
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// `cdp` or `dap`.
fn pinned(protocol: &str) -> Value {
    let file = in_repository(&format!("harness/protocol/{protocol}.json"));
    serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
}

/// The items of a list in a CDP model, such as `"Runtime/commands/evaluate/returns"`.
fn list<'a>(model: &'a mut Value, path: &str) -> &'a mut Vec<Value> {
    let step = |value: &'a mut Value, name: &str| match value {
        Value::Array(items) => items.iter_mut().find(|item| is_named(item, name)).expect(name),
        object => &mut object[name],
    };
    path.split('/').fold(&mut model["domains"], step).as_array_mut().expect(path)
}

fn remove(model: &mut Value, path: &str) {
    let (parent, name) = path.rsplit_once('/').unwrap();
    list(model, parent).extract_if(.., |item| is_named(item, name)).next().expect(path);
}

fn is_named(item: &Value, name: &str) -> bool {
    ["domain", "id", "name"].iter().any(|key| item[key] == name)
}

/// Puts a release of `devtools-protocol` in the folder's cache, so that npm is not asked for it.
fn release(folder: &Folder, version: &str, model: &Value) {
    let package = format!("cache/devtools-protocol@{version}/node_modules/devtools-protocol");
    folder.write(&format!("{package}/package.json"), json!({"version": version}).to_string());
    folder.write(&format!("{package}/json/browser_protocol.json"), json!({"domains": model["domains"]}).to_string());
    folder.write(&format!("{package}/json/js_protocol.json"), r#"{"domains": []}"#);
}
