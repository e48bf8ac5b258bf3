//! Going through the JSON of a schema.

use serde_json::{Map, Value};

/// `visit` also gets the key under which the object is.
pub fn for_each_object(value: &mut Value, key: &str, visit: &impl Fn(&str, &mut Map<String, Value>)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_object(item, key, visit)),
        Value::Object(object) => {
            visit(key, object);
            object.iter_mut().for_each(|(key, field)| for_each_object(field, key, visit));
        }
        _ => {}
    }
}
