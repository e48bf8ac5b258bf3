//! The model of the Debug Adapter Protocol, from the definitions of its JSON Schema.
//!
//! An operation has one parameter, `arguments` or `body`, and returns one, `body`. So it describes a whole message.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::schema::{Base, Model, Operation, Shape};

/// The schema's own chains of `allOf` are three long. A cycle has to end somewhere.
const MAX_ANCESTORS: usize = 16;

pub(crate) fn add(model: &mut Model, definitions: &Map<String, Value>) {
    let schema = Schema { definitions };
    for (name, definition) in definitions {
        let field = |definition: &Value, key: &str| {
            let properties = schema.shape("", definition).properties;
            properties.into_iter().filter(|field| field.name == key).collect::<Vec<_>>()
        };
        let stem = |suffix| name.strip_suffix(suffix).filter(|stem| !stem.is_empty());
        if let Some(stem) = stem("Request") {
            let returns = definitions.get(&format!("{stem}Response")).map(|response| field(response, "body"));
            let (name, parameters) = (lower_first(stem), field(definition, "arguments"));
            let returns = returns.unwrap_or_default();
            model.commands.insert(name.clone(), Operation { name, parameters, returns, ..Operation::default() });
        } else if let Some(name) = stem("Event").map(lower_first) {
            let parameters = field(definition, "body");
            model.events.insert(name.clone(), Operation { name, parameters, ..Operation::default() });
        } else if !["Request", "Response", "Event", "ProtocolMessage"].iter().any(|suffix| name.ends_with(suffix)) {
            model.types.insert(name.clone(), schema.shape(name, definition));
        }
    }
}

struct Schema<'a> {
    definitions: &'a Map<String, Value>,
}

impl<'a> Schema<'a> {
    fn shape(&self, name: &str, definition: &'a Value) -> Shape {
        let mut shape =
            Shape { name: name.into(), reference: reference(definition).map(Into::into), ..Shape::default() };
        let mut parts = Vec::new();
        self.ancestry(definition, &mut parts);
        let required: Vec<_> = parts.iter().filter_map(|part| part["required"].as_array()).flatten().collect();
        for part in parts {
            // A choice of types allows anything.
            shape.base = Base::deserialize(&part["type"]).unwrap_or(shape.base);
            shape.choices = Vec::deserialize(&part["enum"]).unwrap_or_default();
            shape.items = part.get("items").map(|items| Box::new(self.inner("", items)));
            for (name, property) in part["properties"].as_object().into_iter().flatten() {
                let optional = required.iter().all(|required| *required != name);
                shape.properties.retain(|inherited| inherited.name != *name);
                shape.properties.push(Shape { optional, ..self.inner(name, property) });
            }
        }
        shape
    }

    /// A field or an item. Its `allOf` may name the type that holds it, so that is referred to and not copied in.
    fn inner(&self, name: &str, definition: &'a Value) -> Shape {
        match definition.pointer("/allOf/0") {
            Some(first) => self.inner(name, first),
            None => self.shape(name, definition),
        }
    }

    /// What a definition is made of, the most general part first.
    fn ancestry(&self, definition: &'a Value, parts: &mut Vec<&'a Value>) {
        let mut pending = vec![definition];
        while let Some(part) = pending.pop().filter(|_| parts.len() < MAX_ANCESTORS) {
            parts.insert(0, part);
            let named = |parent: &'a Value| reference(parent).and_then(|name| self.definitions.get(name));
            pending
                .extend(part["allOf"].as_array().into_iter().flatten().map(|parent| named(parent).unwrap_or(parent)));
        }
    }
}

fn reference(definition: &Value) -> Option<&str> {
    definition["$ref"].as_str()?.strip_prefix("#/definitions/")
}

fn lower_first(name: &str) -> String {
    let (first, rest) = name.split_at(name.ceil_char_boundary(1));
    first.to_lowercase() + rest
}
