//! Comparing a live result with a recorded one in kind, since no two servers give the very same.

use debugspec_harness::json;
use debugspec_harness::schema::Step;
use serde_json::Value;

use super::boxes;
use super::ids::is_id;
use super::path::descend;

/// A tree with more nodes than this is more than its root.
const FEW_NODES: usize = 3;

/// How much there is in a result that tells of a page.
#[derive(Clone, Debug, Default)]
pub struct Substance {
    /// The fields that are not empty.
    filled: Vec<String>,
    nodes: usize,
    has_area: bool,
}

impl Substance {
    pub fn of(result: &Value) -> Self {
        let fields = result.as_object().into_iter().flatten();
        let filled = fields.filter(|(_, value)| !is_empty(value)).map(|(key, _)| key.clone()).collect();
        let mut nodes = 0;
        descend(result, &mut Vec::new(), &mut |steps, value| {
            let field = steps.iter().rev().find(|step| matches!(step, Step::Key(_)));
            nodes +=
                usize::from(matches!(field, Some(Step::Key("backendNodeId" | "backendDOMNodeId"))) && is_id(value));
        });
        Self { filled, nodes, has_area: boxes::all_in(result).iter().any(|(_, rect)| rect.area() > 0.0) }
    }

    /// The field at fault and what is wrong with it, if a live result is hollow beside this one.
    pub fn missing_from(&self, live: &Value) -> Option<(&str, String)> {
        let (first, other) = (self.filled.first()?.as_str(), Self::of(live));
        // What the schema requires and a server leaves out altogether is the schema's concern.
        match self.filled.iter().find(|key| live.get(key).is_some_and(is_empty)) {
            Some(key) => Some((key, format!("gave {} for {key}", json::render(&live[key])))),
            None if other.filled.is_empty() => Some((first, "gave an empty result".into())),
            None if self.nodes > FEW_NODES && other.nodes <= 1 => {
                Some((first, "gave a tree with nothing in it".into()))
            }
            None if self.has_area && !other.has_area => Some((first, "gave no box with an area".into())),
            None => None,
        }
    }
}

/// Whether it is a list or a text with nothing in it, or 0.
pub fn is_empty(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty) || *value == "" || value.as_f64() == Some(0.0)
}

/// What a script gave, with the JSON in its strings read too.
pub fn of_script(result: &Value) -> Value {
    let object = &result["result"];
    let mut value = object.get("value").unwrap_or(&object["deepSerializedValue"]).clone();
    read_strings(&mut value);
    value
}

/// Whether it is how a client that polls is told to try again.
pub fn is_not_yet(result: &Value) -> bool {
    let (object, mut fields) = (&result["result"], result.as_object().into_iter().flat_map(|fields| fields.values()));
    let value = &object["value"];
    match object.get("type") {
        Some(_) if result["exceptionDetails"].is_object() => true,
        Some(_) if object.get("objectId").is_some() => false,
        Some(_) => {
            value.is_null() || *value == false || is_empty(value) || *value == "loading" || *value == "interactive"
        }
        None => !result.is_object() || fields.any(is_empty),
    }
}

fn read_strings(value: &mut Value) {
    match value {
        Value::String(text) if text.starts_with(['{', '[']) => {
            if let Ok(parsed) = json::parse(text) {
                *value = parsed;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(read_strings),
        Value::Object(fields) => fields.values_mut().for_each(read_strings),
        _ => {}
    }
}
