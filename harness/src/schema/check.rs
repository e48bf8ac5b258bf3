//! Walking a value beside its shape: to find where it breaks the schema, and to make a value that does not.

use std::cell::Cell;

use serde_json::{Value, json};

use super::{Base, Model, Shape};
use crate::outcome::Diff;
use crate::{json, text};

/// More would only repeat one mistake for each item of a long list.
const MAX_BREACHES: usize = 16;
/// In a user's own protocol file, a type may require itself.
const MAX_EXAMPLE_OBJECTS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Breach {
    /// The type and field at fault, such as `Page.Frame.loaderId`, wherever in the message they are.
    pub field: String,
    pub message: String,
    pub diff: Diff,
}

pub fn render_path(path: &[Step]) -> String {
    let steps = path.iter().map(|step| match step {
        Step::Key(key) => format!(".{key}"),
        Step::Index(index) => format!("[{index}]"),
    });
    steps.collect::<String>().trim_start_matches('.').to_owned()
}

impl Model {
    /// Where `object`, the result or parameters of `owner`, does not fit `fields`. Fields beyond those are allowed.
    pub fn check(&self, owner: &str, fields: &[Shape], object: &Value) -> Vec<Breach> {
        let mut breaches: Vec<Breach> = Vec::new();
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
                breaches.push(Breach { field, message, diff: Diff::new(path, wanted, place.value) });
            }
        });
        breaches
    }

    /// Visits each field that the schema declares, present or not, and each item of an array.
    pub fn walk<'a>(
        &'a self,
        owner: &'a str,
        fields: &'a [Shape],
        object: &'a Value,
        visit: &mut dyn FnMut(&Place<'_, 'a>),
    ) {
        self.walk_fields(owner, fields, object, &mut Vec::new(), visit);
    }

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

    fn walk_fields<'a>(
        &'a self,
        owner: &'a str,
        fields: &'a [Shape],
        object: &'a Value,
        path: &mut Vec<Step<'a>>,
        visit: &mut dyn FnMut(&Place<'_, 'a>),
    ) {
        for field in fields {
            path.push(Step::Key(&field.name));
            self.walk_value((owner, &field.name), field, object.get(&field.name), path, visit);
            path.pop();
        }
    }

    fn walk_value<'a>(
        &'a self,
        (owner, field): (&'a str, &'a str),
        shape: &'a Shape,
        value: Option<&'a Value>,
        path: &mut Vec<Step<'a>>,
        visit: &mut dyn FnMut(&Place<'_, 'a>),
    ) {
        visit(&Place { owner, field, path, shape, value });
        let resolved = self.resolve(shape);
        match (value, &resolved.items) {
            (Some(Value::Array(items)), Some(item_shape)) => {
                for (index, item) in items.iter().enumerate() {
                    path.push(Step::Index(index));
                    self.walk_value((owner, field), item_shape, Some(item), path, visit);
                    path.pop();
                }
            }
            (Some(object @ Value::Object(_)), _) => {
                self.walk_fields(
                    shape.reference.as_deref().unwrap_or(owner),
                    &resolved.properties,
                    object,
                    path,
                    visit,
                );
            }
            _ => {}
        }
    }
}

/// One stop of [`Model::walk`].
pub struct Place<'p, 'a> {
    /// The type, command or event that declares the field.
    pub owner: &'a str,
    pub field: &'a str,
    pub path: &'p [Step<'a>],
    /// As declared, before any reference is followed.
    pub shape: &'a Shape,
    pub value: Option<&'a Value>,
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
            value.is_string() && (shape.choices.is_empty() || shape.choices.iter().any(|choice| value == choice))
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
