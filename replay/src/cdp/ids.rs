//! Finding the ids in a message by the schema.

use debugspec_handshakes::needs;
use debugspec_harness::schema::{Base, Model, Place, Shape, Step};
use serde_json::Value;

use super::lists::Lists;
use super::path::{Path, descend};

/// The main frame of a page has the id of its target, so the two are one kind.
pub const TARGET: &str = "Target.TargetID";
pub const SESSION: &str = "Target.SessionID";
pub const CONTEXT: &str = "Runtime.ExecutionContextId";
pub const UNIQUE_CONTEXT: &str = "a context's unique id";
pub const OBJECT: &str = "Runtime.RemoteObjectId";
const BACKEND_NODE: &str = "DOM.BackendNodeId";
/// A field that only its name marks as an id, such as `searchId`. It is one if a server gave the value first.
pub const OPAQUE: &str = "id";

/// One id in a recorded message.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    /// The name of its type.
    pub kind: String,
    pub path: Path,
    pub value: Value,
}

/// Whether an id of this kind means the same on every session.
pub fn is_global(kind: &str) -> bool {
    matches!(kind, TARGET | SESSION | "Network.LoaderId" | "Browser.BrowserContextID" | "Browser.WindowID")
}

/// Whether it means the same on every session of one target.
pub fn is_of_the_target(kind: &str) -> bool {
    matches!(kind, BACKEND_NODE | CONTEXT | UNIQUE_CONTEXT | OPAQUE | "Network.RequestId" | "Runtime.ScriptId")
}

pub fn is_node(kind: &str) -> bool {
    matches!(kind, BACKEND_NODE | "DOM.NodeId" | "Accessibility.AXNodeId")
}

/// Servers say that there is none by 0, or by an empty string.
pub fn is_id(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty()) || value.as_i64().is_some_and(|id| id != 0)
}

/// The ids in `object`, which has the given fields. Field names mislead, so the types decide where there are any.
pub fn slots(model: &Model, owner: &str, fields: &[Shape], object: &Value) -> Vec<Slot> {
    let (mut found, mut lists) = (Vec::new(), Lists::new(object));
    let mut add = |kind: &str, steps: &[Step], value: &Value| {
        if is_id(value) {
            found.push(Slot { kind: kind.into(), path: Path::new(&mut lists, steps), value: value.clone() });
        }
    };
    model.walk(owner, fields, object, &mut |place| match (place.value, kind_at(model, place)) {
        (Some(value), Some(kind)) => add(kind, place.path, value),
        // The schema leaves the contents of these open.
        (Some(value), None)
            if place.field == "auxData" || (place.owner, place.field) == ("Runtime.DeepSerializedValue", "value") =>
        {
            descend(value, &mut place.path.to_vec(), &mut |steps, value| match steps.last() {
                Some(Step::Key("frameId")) => add(TARGET, steps, value),
                Some(Step::Key("backendNodeId")) => add(BACKEND_NODE, steps, value),
                _ => {}
            });
        }
        _ => {}
    });
    found
}

fn kind_at<'a>(model: &'a Model, place: &Place<'_, 'a>) -> Option<&'a str> {
    let Some(name) = place.shape.reference.as_deref() else {
        // The schema gives these no type of their own.
        let can_be_id = matches!(place.shape.base, Base::String | Base::Integer) && place.shape.choices.is_empty();
        return match (place.owner, place.field) {
            (_, "uniqueId" | "uniqueIds" | "uniqueContextId" | "executionContextUniqueId") => Some(UNIQUE_CONTEXT),
            ("Page.NavigationEntry", "id") | ("Page.navigateToHistoryEntry", "entryId") => Some("a history entry's id"),
            // The client numbers its own fingers.
            ("Input.TouchPoint", _) => None,
            (_, field)
                if can_be_id && (matches!(field, "id" | "guid") || field.trim_end_matches('s').ends_with("Id")) =>
            {
                Some(OPAQUE)
            }
            _ => None,
        };
    };
    needs::is_id(model, place.shape).then_some(if name == "Page.FrameId" { TARGET } else { name })
}
