//! What an elided recording has to keep, so that a replay can still check each assertion.

use std::collections::{HashMap, HashSet};

use debugspec_harness::secrets::InlinedCall;
use serde_json::Value;

use crate::elide::ASSERT;
use crate::{Content, Entry, Part};

/// The positions of the entries that keep their scripts and values.
///
/// These are the commands that assert, their replies, and the commands that made the objects which they use.
pub(crate) fn needed_whole(entries: &[Entry]) -> HashSet<usize> {
    let (mut whole, mut pending) = (HashSet::new(), Vec::new());
    let (mut outstanding, mut makers, mut uses) = (HashMap::new(), HashMap::new(), HashMap::new());
    for (position, entry) in entries.iter().enumerate() {
        let (Content::Send { connection, message } | Content::Receive { connection, message }) = &entry.content else {
            continue;
        };
        let on_session = |id: &Value| (*connection, message["sessionId"].as_str(), id.to_string());
        match entry.content.part() {
            Part::Command { id, params, .. } => {
                let asserts = params.to_string().contains(ASSERT);
                outstanding.insert(on_session(id), (position, asserts));
                let used = handles(params).into_iter().filter_map(|handle| makers.get(&on_session(handle)).copied());
                uses.insert(position, used.collect::<Vec<usize>>());
                if asserts && params["functionDeclaration"].as_str().and_then(standing_alone).is_none() {
                    pending.push(position);
                }
            }
            Part::Reply { id, body, .. } => {
                let Some((command, asserts)) = outstanding.remove(&on_session(id)) else { continue };
                whole.extend(asserts.then_some(position));
                makers.extend(handles(body).into_iter().map(|handle| (on_session(handle), command)));
            }
            Part::Event { .. } | Part::Other => {}
        }
    }
    while let Some(command) = pending.pop() {
        whole.insert(command);
        pending.extend(uses.remove(&command).unwrap_or_default());
    }
    whole
}

/// What follows the mark in the parameters of a command, if they have one.
pub fn asserted_in(params: &Value) -> Option<String> {
    params.to_string().split_once(ASSERT).map(|(_, rest)| rest.into())
}

/// The asserted expression in one of Playwright's calls, if it can run without Playwright's own script around it.
pub(crate) fn standing_alone(declaration: &str) -> Option<String> {
    let call = InlinedCall::of(declaration)?;
    call.expression().filter(|expression| expression.contains(ASSERT)).map(Into::into)
}

/// The ids of the objects and nodes in a value.
fn handles(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(handles).collect(),
        Value::Object(fields) => {
            let is_handle = |key: &str| matches!(key, "objectId" | "backendNodeId" | "nodeId");
            fields.iter().flat_map(|(key, field)| if is_handle(key) { vec![field] } else { handles(field) }).collect()
        }
        _ => Vec::new(),
    }
}
