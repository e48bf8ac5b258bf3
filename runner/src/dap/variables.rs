//! Scopes, and the variables in them and in objects. Showing them runs none of a script's code.

use std::collections::HashSet;
use std::ops::Range;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::envelope::{Answer, Refusal, with};
use super::handles::{Handle, Origin};
use super::session::Agent;
use crate::controller::brief;
use crate::engine::{Frame, Kind, Property, Region, Stored, Subtype, Value, is_identifier, quote};

/// In characters.
const MAX_TEXT: usize = 10_000;
const MAX_CHILDREN: usize = 100_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Scopes {
    frame_id: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Variables {
    variables_reference: i64,
    filter: Option<Filter>,
    start: Option<usize>,
    count: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Filter {
    Indexed,
    Named,
}

struct Child {
    name: String,
    /// Or the words that stand in for it.
    value: Result<Value, &'static str>,
    path: Option<String>,
}

impl Agent<'_> {
    pub fn scopes(&self, Scopes { frame_id }: Scopes) -> Answer {
        let frame = self.session.handles.borrow().frame(frame_id)?;
        let listed = |name: &str, handle| {
            let reference = self.session.handles.borrow_mut().hold(handle);
            json!({ "name": name, "variablesReference": reference, "expensive": false })
        };
        let scope = |region| {
            let (name, hint) = match region {
                Region::Local => ("Locals", Some("locals")),
                Region::Closure => ("Closure", None),
                Region::Module => ("Module", None),
                Region::Script => ("Script", None),
                Region::Global => ("Global", None),
            };
            with(listed(name, Handle::Scope { frame, region }), json!({ "presentationHint": hint }))
        };
        let regions = self.in_frame(frame, |frame| Ok(frame.regions()))?;
        let mut scopes: Vec<_> = regions.into_iter().map(scope).collect();
        scopes.push(with(listed("Built-ins", Handle::BuiltIns { frame }), json!({ "expensive": true })));
        Ok(json!({ "scopes": scopes }))
    }

    /// Indexed children come first, and then the named ones.
    pub fn variables(&self, Variables { variables_reference, filter, start, count }: Variables) -> Answer {
        let start = start.unwrap_or(0);
        let count = count.filter(|&count| count > 0).unwrap_or(usize::MAX).min(MAX_CHILDREN);
        let (mut children, mut skipped) = (Vec::new(), start);
        let wants_names = |children: &[Child]| filter != Some(Filter::Indexed) && children.len() < count;
        let handle = self.session.handles.borrow().get(variables_reference);
        let (frame, named) = match (handle.as_ref().and_then(Handle::region), handle) {
            (Some((frame, _)), _) if !wants_names(&children) => (Some(frame), Vec::new()),
            (Some((index, region)), handle) => {
                let mut named = self.in_frame(index, |frame| Ok(self.in_region(frame, index, region)))?;
                let (engine, wants_built_ins) =
                    (self.controller.engine(), matches!(handle, Some(Handle::BuiltIns { .. })));
                named.retain(|child| region != Region::Global || engine.is_built_in(&child.name) == wants_built_ins);
                (Some(index), named)
            }
            (_, Some(Handle::Object { value, origin: Origin { frame, path } })) => {
                let length = length(&value).filter(|_| filter != Some(Filter::Named)).unwrap_or(0);
                children = self.items(&value, path.as_deref(), start..length.min(start.saturating_add(count)));
                skipped = start.saturating_sub(length);
                (frame, if wants_names(&children) { members(&value, path.as_deref()) } else { Vec::new() })
            }
            _ => return Err(stale(variables_reference)),
        };
        let page = children.into_iter().chain(named.into_iter().skip(skipped)).take(count);
        let variable = |Child { name, value, path }| {
            let variable = with(json!({ "name": name }), json!({ "evaluateName": path }));
            let absent = |words| json!({ "value": words, "variablesReference": 0 });
            with(variable, value.map_or_else(absent, |value| self.show("value", &value, Origin { frame, path })))
        };
        Ok(json!({ "variables": page.map(variable).collect::<Json>() }))
    }

    /// The fields that a variable and a result have in common, with the text under `field`.
    pub fn show(&self, field: &str, value: &Value, origin: Origin) -> Json {
        let hold = || self.session.handles.borrow_mut().hold(Handle::Object { value: value.clone(), origin });
        let type_name = self.session.dialect.get().wants_types().then(|| type_name(value));
        with(
            json!({ field: cut(brief(value)), "variablesReference": if value.is_object() { hold() } else { 0 } }),
            json!({ "type": type_name, "indexedVariables": length(value) }),
        )
    }

    fn in_region(&self, frame: &Frame, index: usize, region: Region) -> Vec<Child> {
        let inner: Vec<_> = Region::ALL.into_iter().take_while(|&inner| inner != region).collect();
        let hidden: HashSet<_> = frame.names_in(&inner).collect();
        let variable = |(name, value): (String, Option<Value>)| {
            let path = (is_identifier(&name) && !hidden.contains(&name)).then(|| name.clone());
            Child { name, value: value.ok_or("<unavailable>"), path }
        };
        let mut children: Vec<_> = frame.variables_in(&[region]).into_iter().map(variable).collect();
        if region == Region::Local {
            let this = frame.this();
            if this.kind() != Kind::Undefined && !this.is_same(&self.controller.engine().global()) {
                children.push(Child { name: "this".into(), value: Ok(this), path: Some("this".into()) });
            }
            let returned = self.controller.return_value().filter(|_| index == 0);
            children.extend(returned.map(|value| Child { name: "Return value".into(), value: Ok(value), path: None }));
        }
        children
    }

    fn items(&self, list: &Value, path: Option<&str>, range: Range<usize>) -> Vec<Child> {
        let Some(entries) = list.entries(range.end) else {
            let item = |name: String| match list.own_property(&name) {
                Some(property) => member(property, path),
                None => Child { name, value: Err("<empty>"), path: None },
            };
            return range.map(|index| item(index.to_string())).collect();
        };
        let entry = |(index, (key, value)): (usize, (Option<Value>, Value))| {
            let value = match key {
                Some(key) => self.controller.engine().record([("key", key), ("value", value)]),
                None => Ok(value),
            };
            Child { name: index.to_string(), value: value.map_err(|_| "<unavailable>"), path: None }
        };
        entries.into_iter().enumerate().skip(range.start).map(entry).collect()
    }
}

pub fn stale(reference: i64) -> Refusal {
    format!("There is no variable reference {reference} at this stop").into()
}

/// An object's class, or else what `typeof` says.
pub fn type_name(value: &Value) -> String {
    if matches!(value.kind(), Kind::Object(_)) { value.class_name() } else { value.type_of().into() }
}

pub fn cut(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(MAX_TEXT) {
        text.replace_range(end.., "…");
    }
    text
}

/// How many indexed children it has.
fn length(value: &Value) -> Option<usize> {
    let has_items =
        matches!(value.kind(), Kind::Object(Some(Subtype::Array | Subtype::TypedArray | Subtype::Map | Subtype::Set)));
    value.size().filter(|_| has_items).map(|size| size.min(i32::MAX as u64) as usize)
}

fn members(object: &Value, path: Option<&str>) -> Vec<Child> {
    let is_list = object.is(Subtype::Array) || object.is(Subtype::TypedArray);
    let own: Vec<_> = match length(object) {
        // Finding the other names would mean listing every index.
        Some(length) if is_list && length > MAX_CHILDREN => object.own_property("length").into_iter().collect(),
        _ => object.own_properties().filter(|property| !(is_list && property.is_index())).collect(),
    };
    let private = object.private_properties().map(|property| member(property, None));
    let internal = object.internals().into_iter().chain(object.prototype().map(|it| ("[[Prototype]]", it)));
    let internal = internal.map(|(name, value)| Child { name: name.into(), value: Ok(value), path: None });
    own.into_iter().map(|property| member(property, path)).chain(private).chain(internal).collect()
}

fn member(property: Property, holder: Option<&str>) -> Child {
    let path = holder.filter(|_| property.symbol.is_none()).map(|holder| match &property.name {
        index if property.is_index() => format!("{holder}[{index}]"),
        name if is_identifier(name) => format!("{holder}.{name}"),
        name => format!("{holder}[{}]", quote(name.clone())),
    });
    let value = match property.stored {
        Stored::Data { value, .. } => Ok(value),
        Stored::Accessor { getter, .. } => Err(if getter.is_callable() { "[Getter]" } else { "[Setter]" }),
        Stored::Uninitialized => Err("<unavailable>"),
    };
    Child { name: property.name, value, path }
}
