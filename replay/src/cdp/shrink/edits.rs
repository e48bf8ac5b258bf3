//! Ways to make one CDP command simpler.

use std::collections::HashMap;

use debugspec_handshakes::Message;
use debugspec_handshakes::elide::{self, SCRIPT_KEYS};
use debugspec_harness::protocols::cdp::methods;
use debugspec_harness::schema::{Model, Shape};
use serde_json::{Value, json};

use crate::cdp::{ids, stand_in};
use crate::shrink::edit::{self, Change, Edit, SHORT};

/// The schema calls these optional, but a correct server needs one of each pair, or does something else without them.
const NEEDED: &[&str] =
    &["deltaX", "deltaY", "domain", "filter", "flatten", "patterns", "scriptHash", "url", "urlRegex", "worldName"];
/// Ids for which a server has a default.
const SPARE_IDS: &[(&str, &str)] = &[
    ("Page.navigate", "frameId"),
    ("Runtime.evaluate", "contextId"),
    ("Runtime.evaluate", "uniqueContextId"),
    ("DOM.resolveNode", "executionContextId"),
    ("Target.createTarget", "browserContextId"),
    ("Browser.setDownloadBehavior", "browserContextId"),
];

pub fn first(model: &Model, command: &Message, is_at_fault: bool) -> Vec<Edit> {
    // An `Input` event of each type has fields that it cannot go without.
    let operation = model.commands.get(command.name).filter(|_| is_at_fault || !methods::is_input(command.name));
    let Some(operation) = operation else { return Vec::new() };
    let mut edits = edit::removals(command, &operation.parameters, |_, field| {
        field.is_none_or(|field| is_spare(model, command.name, field, command.body))
    });
    let rewrite: fn(&mut Value, &Value) = match command.name {
        _ if stand_in::scripts(command.body).next().is_none() => return edits,
        "Runtime.callFunctionOn" if !is_at_fault => self_contained,
        _ if with_stand_in(command.body, command.result()) == *command.body => return edits,
        _ => |message, result| message["params"] = with_stand_in(&message["params"], result),
    };
    edits.push(Edit { entry: command.entry, change: Change::Rewritten(rewrite) });
    edits
}

/// Whether a correct server does the same without this one of a command's `params`, for all that the schema shows.
pub fn is_spare(model: &Model, method: &str, field: &Shape, params: &Value) -> bool {
    let holds_id = || !ids::slots(model, method, std::slice::from_ref(field), params).is_empty();
    SPARE_IDS.contains(&(method, &field.name)) || (field.optional && !NEEDED.contains(&&*field.name) && !holds_id())
}

/// A stand-in of the script's length, for a bug that is in the size.
pub fn further(command: &Message) -> Vec<Edit> {
    let is_own = |script: &str| script.len() > SHORT && elide::parts(script).is_none();
    let change = Change::Rewritten(|message, _| elide_scripts(&mut message["params"], str::len));
    Vec::from_iter(stand_in::scripts(command.body).any(is_own).then_some(Edit { entry: command.entry, change }))
}

/// The same as a `Runtime.evaluate`, which needs no id.
fn self_contained(message: &mut Value, result: &Value) {
    message["params"] = with_stand_in(&json!({"expression": ""}), result);
    message["method"] = "Runtime.evaluate".into();
}

/// A script that gives the recorded result and does nothing else.
fn with_stand_in(params: &Value, result: &Value) -> Value {
    let mut params = params.clone();
    elide_scripts(&mut params, |_| 0);
    stand_in::fill(&mut params, result, &HashMap::new());
    if let Some(params) = params.as_object_mut() {
        params.shift_remove("arguments");
    }
    params
}

fn elide_scripts(params: &mut Value, length: fn(&str) -> usize) {
    for key in SCRIPT_KEYS {
        if let Some(Value::String(script)) = params.get_mut(key) {
            *script = elide::marker(length(script));
        }
    }
}
