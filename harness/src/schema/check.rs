//! Finding where a value breaks the schema.

use serde_json::Value;

use super::{Base, Model, Shape, render_path};
use crate::case::failure::Diff;
use crate::{json, text};

/// More would only repeat one mistake for each item of a long list.
const MAX_BREACHES: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    /// The type and field at fault, such as `Page.Frame.loaderId`, wherever in the message they are.
    pub field: String,
    pub message: String,
    pub diff: Diff,
    /// It is a null in an optional field, which decoders take for no value.
    pub is_spare_null: bool,
}

impl Model {
    /// Where `object`, the result or parameters of `owner`, does not fit `fields`. Fields beyond those are allowed.
    pub fn check(&self, owner: &str, fields: &[Shape], object: &Value) -> Vec<Mismatch> {
        let mut breaches: Vec<Mismatch> = Vec::new();
        self.walk(owner, fields, object, &mut |place| {
            let shape = self.resolve(place.shape);
            let fits = place.value.map_or(place.shape.optional, |value| fits(shape, value));
            if fits || breaches.len() == MAX_BREACHES {
                return;
            }
            let field = format!("{}.{}", place.owner, place.field);
            if breaches.iter().all(|breach| breach.field != field) {
                let (path, wanted) = (render_path(place.path), describe(shape));
                let message = match place.value {
                    None => format!("the required field {path} is missing"),
                    Some(value) => format!("{path} is {}, expected {wanted}", text::clip(&json::to_string(value), 80)),
                };
                let is_spare_null = place.shape.optional && place.value.is_some_and(Value::is_null);
                breaches.push(Mismatch { field, message, diff: Diff::new(path, wanted, place.value), is_spare_null });
            }
        });
        breaches
    }
}

fn fits(shape: &Shape, value: &Value) -> bool {
    match shape.base {
        Base::Any => true,
        Base::Array => value.is_array(),
        Base::Boolean => value.is_boolean(),
        Base::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        Base::Number => value.is_number(),
        Base::Object => value.is_object(),
        Base::String => {
            // V8 gives its own objects subtypes such as `internal#location`, which DevTools reads and no list has.
            let is_internal = shape.name == "subtype" && value.as_str().is_some_and(|it| it.starts_with("internal#"));
            value.is_string()
                && (shape.choices.is_empty() || is_internal || shape.choices.iter().any(|choice| value == choice))
        }
    }
}

fn describe(shape: &Shape) -> String {
    let kind = match shape.base {
        Base::String if !shape.choices.is_empty() => {
            return format!("one of {}", text::clip(&shape.choices.join(", "), 200));
        }
        Base::Any => "any value",
        Base::Array => "an array",
        Base::Boolean => "a boolean",
        Base::Integer => "an integer",
        Base::Number => "a number",
        Base::Object => "an object",
        Base::String => "a string",
    };
    kind.to_owned()
}
