//! `Runtime.getProperties`.

use std::collections::HashSet;

use super::envelope::Answer;
use super::protocol::runtime::*;
use super::remote::{Handle, Shape};
use super::session::Agent;
use super::wire::to_json;
use crate::engine::{Property, Stored, Value};

impl Agent<'_> {
    pub fn runtime_get_properties(&self, params: GetPropertiesParams) -> Answer<GetPropertiesReturns> {
        let (handle, group) = self.handle(&params.object_id)?;
        let shape = Shape::new(group.as_deref(), None, params.generate_preview);
        let only_accessors = params.accessor_properties_only == Some(true);
        let object = match handle {
            Handle::Value(object) if object.is_object() => object,
            Handle::Value(_) => return Err("Value with given id is not an object".into()),
            Handle::Scope { frame, scope } => {
                let variables =
                    self.scope_variables(frame, scope)?.into_iter().filter(|_| !only_accessors).map(|(name, value)| {
                        let stored =
                            value.map_or(Stored::Uninitialized, |value| Stored::Data { value, writable: true });
                        self.descriptor(
                            Property { name, symbol: None, stored, enumerable: true, configurable: true },
                            true,
                            &shape,
                        )
                    });
                return Ok(GetPropertiesReturns { result: variables.collect(), ..GetPropertiesReturns::default() });
            }
        };

        let is_wanted = |property: &Property| {
            (!only_accessors || matches!(property.stored, Stored::Accessor { .. }))
                && !(params.non_indexed_properties_only == Some(true) && property.is_index())
        };
        let (mut result, mut seen) = (Vec::new(), HashSet::new());
        for (depth, holder) in
            object.ancestry().take(if params.own_properties == Some(true) { 1 } else { usize::MAX }).enumerate()
        {
            let visible =
                holder.own_properties().filter(|it| depth == 0 && it.symbol.is_some() || seen.insert(it.name.clone()));
            result.extend(visible.filter(is_wanted).map(|property| self.descriptor(property, depth == 0, &shape)));
        }
        let private = object.private_properties().filter(is_wanted).map(|property| {
            let PropertyDescriptor { name, value, get, set, .. } = self.descriptor(property, true, &shape);
            PrivatePropertyDescriptor { name, value, get, set }
        });
        Ok(GetPropertiesReturns {
            result,
            private_properties: Some(private.collect::<Vec<_>>()).filter(|private| !private.is_empty()),
            internal_properties: Some(self.internals(&object, &shape, only_accessors))
                .filter(|internals| !internals.is_empty()),
            exception_details: None,
        })
    }

    fn descriptor(&self, property: Property, is_own: bool, shape: &Shape) -> PropertyDescriptor {
        let Property { name, symbol, stored, enumerable, configurable } = property;
        let remote = |value: &Value| Some(self.remote(value, shape));
        let symbol = symbol.as_ref().and_then(remote);
        let bare = PropertyDescriptor {
            name,
            symbol,
            enumerable,
            configurable,
            is_own: Some(is_own),
            ..PropertyDescriptor::default()
        };
        match stored {
            Stored::Data { value, writable } => {
                PropertyDescriptor { value: remote(&value), writable: Some(writable), ..bare }
            }
            Stored::Accessor { getter, setter } => {
                PropertyDescriptor { get: remote(&getter), set: remote(&setter), ..bare }
            }
            Stored::Uninitialized => bare,
        }
    }

    fn internals(&self, object: &Value, shape: &Shape, only_accessors: bool) -> Vec<InternalPropertyDescriptor> {
        if only_accessors {
            return Vec::new();
        }
        let engine = self.controller.engine();
        let entry = |(key, value): (Option<Value>, Value)| {
            engine.record(key.map(|key| ("key", key)).into_iter().chain([("value", value)])).ok()
        };
        let entries =
            object.entries(usize::MAX).and_then(|entries| engine.array(entries.into_iter().filter_map(entry)).ok());
        let prototype = object.prototype().map(|prototype| ("[[Prototype]]", prototype));
        let values =
            prototype.into_iter().chain(object.internals()).chain(entries.map(|entries| ("[[Entries]]", entries)));
        // V8 gives this the subtype `internal#location`, which the protocol does not list.
        let location = engine.definition(object).map(|(location, _)| RemoteObject {
            value: Some(to_json(&super::scripts::location(&location))),
            description: Some("Object".into()),
            ..RemoteObject::default()
        });
        let shape = Shape { with_preview: false, ..shape.clone() };
        let internals = location.map(|location| ("[[FunctionLocation]]", location)).into_iter();
        let internals = internals.chain(values.map(|(name, value)| (name, self.remote(&value, &shape))));
        internals.map(|(name, value)| InternalPropertyDescriptor { name: name.into(), value: Some(value) }).collect()
    }
}
