//! Values as `RemoteObject`s, and the handles by which a client names them afterwards.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::value::RawValue;

use super::envelope::{Answer, Refusal};
use super::preview::preview;
use super::protocol::runtime::{CallArgument, RemoteObject, RemoteObjectSubtype, RemoteObjectType};
use super::session::Agent;
use super::wire::to_json;
use crate::engine::{JsonError, Kind, Subtype, Thrown, Value, quote};

pub type Group = Option<Rc<str>>;

#[derive(Default)]
pub struct Handles {
    last: u64,
    held: HashMap<u64, (Handle, Group)>,
    groups: HashMap<Rc<str>, Vec<u64>>,
}

#[derive(Clone)]
pub enum Handle {
    Value(Value),
    /// A scope of a frame of the current stop, which is read when it is asked for.
    Scope {
        frame: usize,
        scope: usize,
    },
}

/// How a client wants a value.
#[derive(Clone, Default)]
pub struct Shape {
    pub group: Group,
    pub by_value: bool,
    pub with_preview: bool,
    /// How many levels to serialize with their types, besides the handle.
    pub deep: Option<usize>,
}

impl Handles {
    pub fn release_group(&mut self, group: &str) {
        self.groups.remove(group).into_iter().flatten().for_each(|id| _ = self.held.remove(&id));
    }

    pub fn clear(&mut self) {
        *self = Self { last: self.last, ..Self::default() };
    }
}

impl Shape {
    pub fn new(group: Option<&str>, by_value: Option<bool>, with_preview: Option<bool>) -> Self {
        Self {
            group: group.map(Into::into),
            by_value: by_value == Some(true),
            with_preview: with_preview == Some(true),
            deep: None,
        }
    }

    pub fn in_group(group: &str) -> Self {
        Self::new(Some(group), None, None)
    }
}

impl Agent<'_> {
    /// By reference, whatever the shape says.
    pub fn remote(&self, value: &Value, shape: &Shape) -> RemoteObject {
        let mut remote = describe(value);
        if value.is_object() || value.kind() == Kind::Symbol {
            remote.object_id = Some(self.hold(Handle::Value(value.clone()), &shape.group));
        }
        remote.preview = (shape.with_preview && matches!(value.kind(), Kind::Object(_))).then(|| preview(value));
        remote
    }

    /// As the shape says. Copying a value runs its getters, and can fail.
    pub fn deliver(&self, value: &Value, shape: &Shape) -> Answer<RemoteObject> {
        if let Some(depth) = shape.deep {
            let deep_serialized_value = Some(self.controller.quietly(|| super::deep::serialize(value, depth))?);
            return Ok(RemoteObject { deep_serialized_value, ..self.remote(value, shape) });
        } else if !shape.by_value || !value.is_object() && value.kind() != Kind::Symbol {
            return Ok(self.remote(value, shape));
        }
        let json = self.controller.quietly(|| value.to_json()).map_err(|error| match error {
            JsonError::TooDeep => "Object reference chain is too long",
            JsonError::Thrown(Thrown::Terminated) => "Execution was terminated",
            JsonError::TooLong | JsonError::NotData | JsonError::Thrown(_) => "Object couldn't be returned by value",
        })?;
        let json = RawValue::from_string(json).map_err(|error| error.to_string())?;
        Ok(RemoteObject { r#type: type_of(value).0, value: Some(json), ..RemoteObject::default() })
    }

    pub fn hold(&self, handle: Handle, group: &Group) -> String {
        let handles = &mut *self.session.handles.borrow_mut();
        handles.last += 1;
        handles.held.insert(handles.last, (handle, group.clone()));
        group.iter().for_each(|group| handles.groups.entry(group.clone()).or_default().push(handles.last));
        format!("{}.{}.{}", u64::from(self.session.client), self.context_id(), handles.last)
    }

    pub fn handle(&self, id: &str) -> Answer<(Handle, Group)> {
        self.session.handles.borrow().held.get(&self.handle_number(id)?).cloned().ok_or_else(no_such_object)
    }

    /// A scope becomes an object that holds a copy of its variables.
    pub fn resolve(&self, id: &str) -> Answer<(Value, Group)> {
        match self.handle(id)? {
            (Handle::Value(value), group) => Ok((value, group)),
            (Handle::Scope { frame, scope }, group) => {
                let variables =
                    self.scope_variables(frame, scope)?.into_iter().filter_map(|(name, value)| Some((name, value?)));
                Ok((self.controller.engine().record(variables).map_err(|_| no_such_object())?, group))
            }
        }
    }

    pub fn release(&self, id: &str) -> Answer {
        let (number, handles) = (self.handle_number(id)?, &mut *self.session.handles.borrow_mut());
        let group = handles.held.remove(&number).and_then(|(_, group)| handles.groups.get_mut(&group?));
        group.into_iter().for_each(|members| _ = members.binary_search(&number).map(|at| members.remove(at)));
        Ok(())
    }

    pub fn argument(&self, argument: &CallArgument) -> Answer<Value> {
        let engine = self.controller.engine();
        let value = match (&argument.object_id, &argument.value, argument.unserializable_value.as_deref()) {
            (Some(id), ..) => return Ok(self.resolve(id)?.0),
            (_, Some(json), _) => engine.parse_json(json.get()).ok(),
            (.., Some(text @ ("NaN" | "Infinity" | "-Infinity" | "-0"))) => {
                text.parse().ok().map(|number| engine.number(number))
            }
            (.., Some(text)) => text.strip_suffix('n').and_then(|digits| engine.big_int(digits).ok()),
            _ => Some(engine.undefined()),
        };
        value.ok_or_else(|| "Couldn't parse value object in call argument".into())
    }

    fn handle_number(&self, id: &str) -> Answer<u64> {
        let parts: Result<Vec<u64>, _> = id.split('.').map(str::parse).collect();
        match parts.as_deref() {
            Ok(&[client, _, _]) if client != u64::from(self.session.client) => Err(no_such_object()),
            Ok(&[_, context, number]) => self.check_context(Some(context as i64), None).map(|()| number),
            _ => Err("Invalid remote object id".into()),
        }
    }
}

/// Everything but the handle and the preview.
pub fn describe(value: &Value) -> RemoteObject {
    let (r#type, subtype) = type_of(value);
    let bare = RemoteObject { r#type, subtype, ..RemoteObject::default() };
    let description = value.description();
    match value.kind() {
        Kind::Undefined => bare,
        Kind::Null => RemoteObject { value: Some(to_json(&())), ..bare },
        Kind::Boolean(truth) => RemoteObject { value: Some(to_json(&truth)), ..bare },
        Kind::String => RemoteObject { value: RawValue::from_string(quote(description)).ok(), ..bare },
        Kind::Number(number) if number.is_finite() && description != "-0" => RemoteObject {
            value: RawValue::from_string(description.clone()).ok(),
            description: Some(description),
            ..bare
        },
        Kind::Number(_) | Kind::BigInt => {
            RemoteObject { unserializable_value: Some(description.clone()), description: Some(description), ..bare }
        }
        Kind::Symbol => RemoteObject { description: Some(description), ..bare },
        Kind::Function | Kind::Object(_) => {
            RemoteObject { class_name: Some(value.class_name()), description: Some(description), ..bare }
        }
    }
}

pub fn type_of(value: &Value) -> (RemoteObjectType, Option<RemoteObjectSubtype>) {
    use {RemoteObjectSubtype as Wire, RemoteObjectType as Type};
    let subtype = |subtype| match subtype {
        Subtype::Array => Wire::Array,
        Subtype::RegExp => Wire::Regexp,
        Subtype::Date => Wire::Date,
        Subtype::Map => Wire::Map,
        Subtype::Set => Wire::Set,
        Subtype::WeakMap => Wire::Weakmap,
        Subtype::WeakSet => Wire::Weakset,
        Subtype::Iterator => Wire::Iterator,
        Subtype::Generator => Wire::Generator,
        Subtype::Error => Wire::Error,
        Subtype::Proxy => Wire::Proxy,
        Subtype::Promise => Wire::Promise,
        Subtype::TypedArray => Wire::Typedarray,
        Subtype::ArrayBuffer => Wire::Arraybuffer,
        Subtype::DataView => Wire::Dataview,
    };
    match value.kind() {
        Kind::Undefined => (Type::Undefined, None),
        Kind::Null => (Type::Object, Some(Wire::Null)),
        Kind::Boolean(_) => (Type::Boolean, None),
        Kind::Number(_) => (Type::Number, None),
        Kind::String => (Type::String, None),
        Kind::BigInt => (Type::Bigint, None),
        Kind::Symbol => (Type::Symbol, None),
        Kind::Function => (Type::Function, None),
        Kind::Object(kind) => (Type::Object, kind.map(subtype)),
    }
}

fn no_such_object() -> Refusal {
    "Could not find object with given id".into()
}
