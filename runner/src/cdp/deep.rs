//! Deep serialization: a value with the type of each of its members, as WebDriver BiDi writes it.

use std::collections::HashMap;

use serde_json::{Value as Json, json};

use super::envelope::Answer;
use super::protocol::runtime::DeepSerializedValue;
use super::remote::type_of;
use super::wire::to_json;
use crate::engine::{Kind, Subtype, Value};

/// Less than for a plain copy, because each level takes several of JSON.
const MAX_DEPTH: usize = 200;
const MAX_MEMBERS: usize = 1_000_000;

/// Runs getters. Objects below `depth` get only their type.
pub fn serialize(value: &Value, depth: usize) -> Answer<DeepSerializedValue> {
    let mut walk = Walk { depth, ..Walk::default() };
    let mut json = walk.visit(value, &mut String::new(), 0)?;
    for (pointer, number) in walk.seen.into_values().filter_map(|(_, pointer, number)| Some((pointer, number?))) {
        json.pointer_mut(&pointer).into_iter().for_each(|first| first["weakLocalObjectReference"] = number.into());
    }
    Ok(serde_json::from_str(to_json(&json).get()).map_err(|error| error.to_string())?)
}

#[derive(Default)]
struct Walk {
    depth: usize,
    members: usize,
    repeats: usize,
    /// Each object, where it first appears, and its number if it appears again.
    seen: HashMap<usize, (Value, String, Option<usize>)>,
}

impl Walk {
    /// `pointer` is where the result will stand in the whole.
    fn visit(&mut self, value: &Value, pointer: &mut String, depth: usize) -> Answer<Json> {
        self.members += 1;
        if depth > MAX_DEPTH || self.members > MAX_MEMBERS {
            return Err("The value is too large to serialize".into());
        }
        let (kind, subtype) = type_of(value);
        let mut json = match value.kind() {
            Kind::Object(Some(Subtype::Iterator | Subtype::DataView)) => json!({ "type": kind }),
            _ => json!({ "type": subtype.map_or(json!(kind), |subtype| json!(subtype)) }),
        };
        if let Some(address) = value.address() {
            if let Some((.., number)) = self.seen.get_mut(&address) {
                self.repeats += usize::from(number.is_none());
                json["weakLocalObjectReference"] = (*number.get_or_insert(self.repeats)).into();
                return Ok(json);
            }
            self.seen.insert(address, (value.clone(), pointer.clone(), None));
        }
        let text = || value.description();
        json["value"] = match value.kind() {
            Kind::Boolean(truth) => truth.into(),
            Kind::Number(_) => {
                text().parse().ok().filter(|_| text() != "-0").map_or_else(|| text().into(), Json::Number)
            }
            Kind::String => text().into(),
            Kind::BigInt => text().trim_end_matches('n').into(),
            Kind::Object(Some(Subtype::Date)) => value.iso_date().into(),
            Kind::Object(Some(Subtype::RegExp)) => text()[1..]
                .rsplit_once('/')
                .map(|(pattern, flags)| json!({ "pattern": pattern, "flags": flags }))
                .into(),
            Kind::Object(None | Some(Subtype::Array | Subtype::Map | Subtype::Set)) if depth < self.depth => {
                self.members_of(value, pointer, depth + 1)?.into()
            }
            _ => return Ok(json),
        };
        Ok(json)
    }

    fn members_of(&mut self, object: &Value, pointer: &mut String, depth: usize) -> Answer<Vec<Json>> {
        let mut member = |value: &Value, path: String| {
            let length = pointer.len();
            pointer.extend(["/value/", &path]);
            let json = self.visit(value, pointer, depth);
            pointer.truncate(length);
            json
        };
        let get = |name: &str| object.get(name).map_err(|_| "A getter threw during deep serialization");
        if let Some(entries) = object.entries(MAX_MEMBERS) {
            let entry = |(at, (key, value)): (usize, (Option<Value>, Value))| match key {
                Some(key) if key.kind() == Kind::String => {
                    Ok(json!([key.description(), member(&value, format!("{at}/1"))?]))
                }
                Some(key) => Ok(json!([member(&key, format!("{at}/0"))?, member(&value, format!("{at}/1"))?])),
                None => member(&value, at.to_string()),
            };
            entries.into_iter().enumerate().map(entry).collect()
        } else if let Some(length) = object.size() {
            (0..length).map(|at| member(&get(&at.to_string())?, at.to_string())).collect()
        } else {
            let names = object.own_properties().filter(|it| it.enumerable && it.symbol.is_none()).map(|it| it.name);
            names.enumerate().map(|(at, name)| Ok(json!([name, member(&get(&name)?, format!("{at}/1"))?]))).collect()
        }
    }
}
