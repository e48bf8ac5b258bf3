//! Making a value that fits the schema.

use std::cell::Cell;

use serde_json::{Value, json};

use super::{Base, Model, Shape};

/// In a user's own protocol file, a type may require itself.
const MAX_EXAMPLE_OBJECTS: usize = 64;

impl Model {
    /// The simplest object with all the required fields.
    pub fn example(&self, fields: &[Shape]) -> Value {
        self.example_within(fields, &Cell::new(MAX_EXAMPLE_OBJECTS))
    }

    fn example_within(&self, fields: &[Shape], objects_left: &Cell<usize>) -> Value {
        let Some(left) = objects_left.get().checked_sub(1) else { return json!({}) };
        objects_left.set(left);
        let required = fields.iter().filter(|field| !field.optional);
        let value = |shape: &Shape| match shape.base {
            Base::Any | Base::Object => self.example_within(&shape.properties, objects_left),
            Base::Array => json!([]),
            Base::Boolean => json!(false),
            Base::Integer | Base::Number => json!(0),
            Base::String => json!(shape.choices.first().map_or("", String::as_str)),
        };
        Value::Object(required.map(|field| (field.name.clone(), value(self.resolve(field)))).collect())
    }
}
