//! The short look inside an object that a console shows before it is expanded.

use serde::de::DeserializeOwned;

use super::protocol::runtime::{EntryPreview, ObjectPreview, PropertyPreview, PropertyPreviewType};
use super::remote::type_of;
use super::wire::{Serialize, to_json};
use crate::engine::{Kind, Property, Stored, Subtype, Value};

/// As in V8.
const MAX_NAMES: usize = 5;
const MAX_INDICES: usize = 100;
const MAX_TEXT: usize = 100;

pub fn preview(value: &Value) -> ObjectPreview {
    let mut preview = preview_properties(value);
    let mut entries = value.entries(MAX_NAMES + 1).unwrap_or_default();
    preview.overflow |= entries.len() > MAX_NAMES;
    entries.truncate(MAX_NAMES);
    let entry = |(key, value): &(Option<Value>, Value)| EntryPreview {
        key: key.as_ref().map(preview_properties),
        value: preview_properties(value),
    };
    preview.entries = (!entries.is_empty()).then(|| entries.iter().map(entry).collect());
    preview
}

/// For `console.table`, whose rows must show their own properties.
pub fn preview_table(value: &Value) -> ObjectPreview {
    let mut table = preview(value);
    for row in &mut table.properties {
        let value = value.own_property(&row.name).and_then(|row| row.value().filter(|row| row.is_object()).cloned());
        row.value_preview = value.as_ref().map(preview_properties);
    }
    table
}

fn preview_properties(value: &Value) -> ObjectPreview {
    let (r#type, subtype) = type_of(value);
    let description = Some(if value.is_object() { value.description() } else { abbreviated(value) });
    let mut preview =
        ObjectPreview { r#type: alike(r#type), subtype: alike(subtype), description, ..ObjectPreview::default() };
    let target = std::iter::successors(Some(value.clone()), |proxy| Some(proxy.proxy_parts()?.0)).last();
    let Some(object) = target.filter(|target| matches!(target.kind(), Kind::Object(_))) else { return preview };

    let is_list = object.is(Subtype::Array) || object.is(Subtype::TypedArray);
    // Listing every key of a long array would take longer than all else.
    let long_list = (is_list && object.size() > Some(MAX_INDICES as u64)).then_some(0..MAX_INDICES);
    preview.overflow = long_list.is_some();
    let properties: Box<dyn Iterator<Item = Property>> = match long_list {
        Some(indices) => Box::new(indices.filter_map(|index| object.own_property(&index.to_string()))),
        None => Box::new(
            object.own_properties().filter(|it| !(is_list && it.name == "length")).chain(object.private_properties()),
        ),
    };
    let internals =
        object.internals().into_iter().map(|(name, value)| (false, property_preview(name.into(), Some(&value))));
    let shown = properties.filter(|property| !matches!(property.stored, Stored::Uninitialized));
    let (mut indices, mut names) = (0, 0);
    for (is_index, property) in
        internals.chain(shown.map(|it| (it.is_index(), property_preview(it.name.clone(), it.value()))))
    {
        let (count, most) = if is_index { (&mut indices, MAX_INDICES) } else { (&mut names, MAX_NAMES) };
        *count += 1;
        if *count > most {
            preview.overflow = true;
            break;
        }
        preview.properties.push(property);
    }
    preview
}

/// Without a value, it is an accessor.
fn property_preview(name: String, value: Option<&Value>) -> PropertyPreview {
    let Some(value) = value else {
        return PropertyPreview { name, r#type: PropertyPreviewType::Accessor, ..PropertyPreview::default() };
    };
    let (r#type, subtype) = type_of(value);
    let text = if value.kind() == Kind::Function { String::new() } else { abbreviated(value) };
    PropertyPreview { name, r#type: alike(r#type), subtype: alike(subtype), value: Some(text), value_preview: None }
}

fn abbreviated(value: &Value) -> String {
    let text = value.description();
    let (head, tail) = (text.char_indices().nth(MAX_TEXT / 2), text.char_indices().nth_back(MAX_TEXT / 2 - 2));
    match head.zip(tail).filter(|_| text.chars().nth(MAX_TEXT).is_some()) {
        Some(((head, _), (tail, _))) => format!("{}…{}", &text[..head], &text[tail..]),
        None => text,
    }
}

/// The protocol spells out the same enums in three places.
fn alike<T: DeserializeOwned>(variant: impl Serialize) -> T {
    serde_json::from_str(to_json(&variant).get()).expect("the previews' enums include RemoteObject's")
}
