//! Finding the ids in a message by the schema, and finding the same places in another server's message.

use debugspec_handshakes::needs;
use debugspec_harness::schema::{Model, Place, Shape, Step};
use serde_json::Value;

/// The main frame of a page has the id of its target, so the two are one kind.
pub const TARGET: &str = "Target.TargetID";
pub const SESSION: &str = "Target.SessionID";
pub const CONTEXT: &str = "Runtime.ExecutionContextId";
pub const UNIQUE_CONTEXT: &str = "a context's unique id";

/// One id in a recorded message.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    /// The name of its type.
    pub kind: String,
    pub path: Path,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Path(Vec<Key>);

#[derive(Clone, Debug, PartialEq)]
enum Key {
    Field(String),
    Index(usize),
    /// Servers list properties, targets and history entries in orders of their own, so an item is known by a field.
    Item {
        index: usize,
        field: &'static str,
        value: Value,
        nth: usize,
    },
}

/// Whether an id of this kind means the same on every session.
pub fn is_global(kind: &str) -> bool {
    matches!(kind, TARGET | SESSION | "Network.LoaderId" | "Browser.BrowserContextID" | "Browser.WindowID")
}

/// The ids in `object`, which has the given fields. Field names mislead, so the types decide.
pub fn slots(model: &Model, owner: &str, fields: &[Shape], object: &Value) -> Vec<Slot> {
    let mut found = Vec::new();
    model.walk(owner, fields, object, &mut |place| {
        if let ("auxData", Some(frame @ Value::String(_))) = (place.field, place.value.map(|data| &data["frameId"])) {
            let path = Path::new(object, &[place.path, &[Step::Key("frameId")]].concat());
            found.push(Slot { kind: TARGET.into(), path, value: frame.clone() });
        }
        let is_id = |value: &&Value| {
            value.as_str().is_some_and(|text| !text.is_empty()) || value.as_i64().is_some_and(|id| id != 0)
        };
        if let (Some(kind), Some(value)) = (kind_at(model, place), place.value.filter(is_id)) {
            found.push(Slot { kind: kind.into(), path: Path::new(object, place.path), value: value.clone() });
        }
    });
    found
}

impl Path {
    /// The id at this place in a live message.
    pub fn find<'a>(&self, live: &'a Value) -> Option<&'a Value> {
        let found = self.0.iter().try_fold(live, |value, key| match key {
            Key::Field(name) => value.get(name),
            Key::Index(index) => value.get(index),
            Key::Item { field, value: wanted, nth, .. } => {
                value.as_array()?.iter().filter(|item| item[field] == *wanted).nth(*nth)
            }
        });
        found.filter(|id| id.is_string() || id.is_number())
    }

    /// Puts `id` at this place in a copy of the recorded message.
    pub fn set(&self, recorded: &mut Value, id: Value) {
        let place = self.0.iter().try_fold(recorded, |value, key| match key {
            Key::Field(name) => value.get_mut(name),
            Key::Index(index) | Key::Item { index, .. } => value.get_mut(index),
        });
        if let Some(place) = place {
            *place = id;
        }
    }

    /// Whether it leads through no list, so that any server has the id at the same place.
    pub fn is_direct(&self) -> bool {
        self.0.iter().all(|key| matches!(key, Key::Field(_)))
    }

    /// Whether this is the path that a JSON pointer such as `/frame/id` spells.
    pub fn is(&self, pointer: &str) -> bool {
        let names = self.0.iter().map(|key| if let Key::Field(name) = key { name.as_str() } else { "" });
        names.eq(pointer.split('/').skip(1))
    }

    fn new(mut value: &Value, steps: &[Step]) -> Self {
        let mut key = |step: &Step| match *step {
            Step::Key(name) => {
                value = &value[name];
                Key::Field(name.into())
            }
            Step::Index(index) => {
                let items = value.as_array().map_or(&[][..], Vec::as_slice);
                value = &value[index];
                let field = match value {
                    item if item.get("targetId").is_some() => "type",
                    item if item.get("userTypedURL").is_some() => "url",
                    item if item.get("configurable").is_some() => "name",
                    item if item.get("object").is_some() && item.get("type").is_some() => "type",
                    _ => return Key::Index(index),
                };
                // No two properties have one name, which spares a long list the count.
                let earlier = if field == "name" { &[][..] } else { &items[..index] };
                let nth = earlier.iter().filter(|item| item[field] == value[field]).count();
                Key::Item { index, field, value: value[field].clone(), nth }
            }
        };
        Self(steps.iter().map(&mut key).collect())
    }
}

fn kind_at<'a>(model: &'a Model, place: &Place<'_, 'a>) -> Option<&'a str> {
    let Some(name) = place.shape.reference.as_deref() else {
        // The schema gives these no type of their own.
        return match (place.owner, place.field) {
            (_, "uniqueId" | "uniqueContextId" | "executionContextUniqueId") => Some(UNIQUE_CONTEXT),
            ("Page.NavigationEntry", "id") | ("Page.navigateToHistoryEntry", "entryId") => Some("a history entry's id"),
            _ => None,
        };
    };
    needs::is_id(model, place.shape).then_some(if name == "Page.FrameId" { TARGET } else { name })
}
