//! A place in a recorded message, and the same place in another server's.

use debugspec_harness::schema::Step;
use serde_json::Value;

use super::lists::{Identity, Lists};

#[derive(Clone, Debug, PartialEq)]
pub struct Path(Vec<Key>);

#[derive(Clone, Debug, PartialEq)]
enum Key {
    Field(String),
    Item { index: usize, identity: Option<Identity> },
}

impl Path {
    pub fn new(recorded: &mut Lists, steps: &[Step]) -> Self {
        let (mut holder, mut value) = (&Value::Null, recorded.root);
        let key = |step: &Step| match *step {
            Step::Key(name) => {
                (holder, value) = (value, &value[name]);
                Key::Field(name.into())
            }
            Step::Index(index) => {
                let identity = recorded.identity(holder, value, index);
                value = &value[index];
                Key::Item { index, identity }
            }
        };
        Self(steps.iter().map(key).collect())
    }

    pub fn find<'a>(&self, live: &mut Lists<'a>) -> Option<&'a Value> {
        self.find_nth(live, None)
    }

    /// With `nth`, in the item that is that many after the first of its kind, whichever the recorded one was.
    pub fn find_nth<'a>(&self, live: &mut Lists<'a>, nth: Option<usize>) -> Option<&'a Value> {
        let (mut holder, mut value) = (&Value::Null, live.root);
        for key in &self.0 {
            value = match key {
                Key::Field(name) => {
                    holder = value;
                    value.get(name)?
                }
                Key::Item { index, identity: None } => value.get(index)?,
                Key::Item { identity: Some(identity), .. } => {
                    value.get(live.positions(holder, value, identity).get(nth.unwrap_or(identity.nth))?)?
                }
            };
        }
        Some(value)
    }

    /// This place in a copy of the recorded message.
    pub fn within<'a>(&self, recorded: &'a mut Value) -> Option<&'a mut Value> {
        self.0.iter().try_fold(recorded, |value, key| match key {
            Key::Field(name) => value.get_mut(name),
            Key::Item { index, .. } => value.get_mut(index),
        })
    }

    pub fn set(&self, recorded: &mut Value, id: Value) {
        if let Some(place) = self.within(recorded) {
            *place = id;
        }
    }

    /// That of the innermost item on the way that has one.
    pub fn identity(&self) -> Option<&Identity> {
        self.0.iter().rev().find_map(|key| if let Key::Item { identity, .. } = key { identity.as_ref() } else { None })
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
}

/// Visits a value and all that is in it. `steps` lead to the value.
pub fn descend<'a>(value: &'a Value, steps: &mut Vec<Step<'a>>, visit: &mut impl FnMut(&[Step<'a>], &'a Value)) {
    visit(steps, value);
    let fields = value.as_object().into_iter().flatten().map(|(key, field)| (Step::Key(key), field));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (Step::Index(index), item));
    for (step, inner) in fields.chain(items) {
        steps.push(step);
        descend(inner, steps, visit);
        steps.pop();
    }
}
