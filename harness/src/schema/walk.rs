//! Walking a value beside its shape.

use serde_json::Value;

use super::{Model, Shape};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

pub fn render_path(path: &[Step]) -> String {
    let steps = path.iter().map(|step| match step {
        Step::Key(key) => format!(".{key}"),
        Step::Index(index) => format!("[{index}]"),
    });
    steps.collect::<String>().trim_start_matches('.').to_owned()
}

impl Model {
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
