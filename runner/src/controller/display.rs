//! Values as one line of text for people, made without running any of a script's code.

use crate::engine::{Kind, Stored, Subtype, Value};

const MAX_DEPTH: usize = 2;
const MAX_ITEMS: usize = 100;

/// A string stands bare, and other values much as Node prints them.
pub fn display(value: &Value) -> String {
    if value.kind() == Kind::String { value.description() } else { literal(value, 0) }
}

/// One level of a value, with a string in quotes.
pub fn brief(value: &Value) -> String {
    literal(value, MAX_DEPTH)
}

/// The arguments of a console call, with `%s` and its kin filled in.
pub fn format_arguments(mut arguments: &[Value]) -> String {
    let Some(first) = arguments.split_off_first() else { return String::new() };
    let mut text = display(first);
    if first.kind() == Kind::String && !arguments.is_empty() {
        let template = std::mem::take(&mut text);
        let mut characters = template.chars().peekable();
        while let Some(character) = characters.next() {
            let is_filled =
                |&next: &char| character == '%' && (next == '%' || "sdifoOc".contains(next) && !arguments.is_empty());
            match characters.next_if(is_filled) {
                None | Some('%') => text.push(character),
                Some(specifier) => text.extend(arguments.split_off_first().map(|argument| fill(specifier, argument))),
            }
        }
    }
    text.extend(arguments.iter().map(|argument| format!(" {}", display(argument))));
    text
}

fn fill(specifier: char, argument: &Value) -> String {
    match (specifier, argument.kind()) {
        ('c', _) => String::new(),
        ('i', Kind::Number(number)) if number.is_finite() => number.trunc().to_string(),
        _ => display(argument),
    }
}

fn literal(value: &Value, depth: usize) -> String {
    let nested = |value: &Value| literal(value, depth + 1);
    let (open, items, close): (String, Vec<String>, _) = match value.kind() {
        Kind::String => return format!("'{}'", value.description().replace('\n', "\\n")),
        Kind::Function => {
            let name =
                value.own_property("name").and_then(|name| name.value().map(display)).filter(|name| !name.is_empty());
            return name.map_or("[Function (anonymous)]".into(), |name| format!("[Function: {name}]"));
        }
        Kind::Object(Some(Subtype::Error)) if depth > 0 => return format!("[{}]", value.headline()),
        Kind::Object(None | Some(Subtype::Array | Subtype::TypedArray | Subtype::Map | Subtype::Set))
            if depth > MAX_DEPTH =>
        {
            return format!("[{}]", value.class_name());
        }
        Kind::Object(Some(subtype @ (Subtype::Array | Subtype::TypedArray))) => {
            let item = |index: u64| value.own_property(&index.to_string()).and_then(|item| item.value().map(nested));
            let items =
                (0..value.size().unwrap_or(0)).take(MAX_ITEMS + 1).map(|index| item(index).unwrap_or("<empty>".into()));
            (if subtype == Subtype::Array { "[".into() } else { value.description() + " [" }, items.collect(), "]")
        }
        Kind::Object(Some(Subtype::Map | Subtype::Set)) => {
            let entry = |(key, value): (Option<Value>, Value)| {
                key.map(|key| nested(&key) + " => ").unwrap_or_default() + &nested(&value)
            };
            (value.description() + " {", value.entries(MAX_ITEMS + 1).into_iter().flatten().map(entry).collect(), "}")
        }
        Kind::Object(None) => {
            let properties = value.own_properties().filter(|property| property.enumerable).take(MAX_ITEMS + 1);
            let items = properties.map(|property| match &property.stored {
                Stored::Data { value, .. } => format!("{}: {}", property.name, nested(value)),
                _ => format!("{}: [Getter]", property.name),
            });
            (
                Some(value.class_name()).filter(|name| name != "Object").map_or("{".into(), |name| name + " {"),
                items.collect(),
                "}",
            )
        }
        _ => return value.description(),
    };
    match items.len() {
        0 => open + close,
        1..=MAX_ITEMS => format!("{open} {} {close}", items.join(", ")),
        _ => format!("{open} {}, ... {close}", items[..MAX_ITEMS].join(", ")),
    }
}
