//! Scripts to send in place of those that were elided. Each gives what the recorded one gave, and does nothing else.

use std::collections::HashMap;

use debugspec_handshakes::elide::{self, ASSERT, SCRIPT_KEYS};
use debugspec_harness::{json, secrets};
use serde_json::Value;

/// A recording may claim any length.
const MAX_PADDING: usize = 4 << 20;

const EVAL: &str = "(0, eval)(";

/// The recorded result of `Runtime.getProperties` for each object id.
pub type Properties<'a> = HashMap<&'a str, &'a Value>;

/// Whether a command runs a script whose effect is the recorded one, and not a stand-in with none.
pub fn has_effect(params: &Value) -> bool {
    scripts(params).all(|script| elide::parts(script).is_none_or(|(_, own)| !own.is_empty()))
}

/// The value that a script has to give again: that of an expression marked as asserted, or of a stand-in.
pub fn required_value(params: &Value, result: &Value) -> Option<Value> {
    let is_asserted = |text: &str| text.contains(ASSERT);
    let mut arguments =
        params["arguments"].as_array().into_iter().flatten().filter_map(|argument| argument["value"].as_str());
    let required = scripts(params).any(is_asserted) || arguments.any(is_asserted) || !has_effect(params);
    let value = &result["result"]["value"];
    let is_plain = value.is_number()
        || value.is_boolean()
        || value.as_str().is_some_and(|text| elide::parts(text).is_none() && !text.contains(secrets::REDACTED));
    // The frontend tries what is being typed with `throwOnSideEffect`, and a server may refuse whatever it cannot judge.
    (required && is_plain && result.get("exceptionDetails").is_none() && params["throwOnSideEffect"] != true)
        .then(|| value.clone())
}

/// Replaces each elided script in `params` by one of the same length that gives the recorded `result`.
pub fn fill(params: &mut Value, result: &Value, properties: &Properties) {
    for key in SCRIPT_KEYS {
        let Some((length, own)) = params.get(key).and_then(Value::as_str).and_then(elide::parts) else { continue };
        let expression = match own {
            "" if result.get("exceptionDetails").is_some() => "(() => { throw new Error('stand-in'); })()".into(),
            "" if key == "functionDeclaration" && is_a_box(&result["result"]["value"]) => {
                measuring(&result["result"]["value"])
            }
            "" => expression(&result["result"], properties, true),
            own => format!("{EVAL}{})", json::to_string(&own)),
        };
        let script =
            if key == "functionDeclaration" { format!("function () {{ return {expression}; }}") } else { expression };
        // Servers cap the size of a message, so the size is part of what a client needs.
        let padding = " ".repeat(length.min(MAX_PADDING).saturating_sub(script.len()));
        params[key] = Value::String(script + &padding);
    }
}

/// The scenario's own expression if a script is a stand-in that runs one, and otherwise the script.
pub fn unwrapped(script: &str) -> String {
    let quoted = script.strip_prefix("function () { return ").and_then(|rest| rest.strip_prefix(EVAL));
    let own = quoted.and_then(|rest| json::parse_as(rest.trim_end().strip_suffix("); }")?).ok());
    own.unwrap_or_else(|| script.into())
}

/// Has a stand-in call a binding, as the script that it stands for did.
pub fn add_call(params: &mut Value, binding: &Value, payload: &Value) {
    let call = format!("globalThis[{}]?.({})", json::to_string(binding), json::to_string(payload));
    if let Some(Value::String(function)) = params.get_mut("functionDeclaration") {
        *function = function.replacen('{', &format!("{{ {call};"), 1);
    } else if let Some(Value::String(expression)) = params.get_mut("expression") {
        expression.insert_str(0, &format!("{call}, "));
    }
}

pub fn scripts(params: &Value) -> impl Iterator<Item = &str> {
    SCRIPT_KEYS.iter().filter_map(|key| params[key].as_str())
}

/// Whether a value is one box, as `getBoundingClientRect` gives it, or a list of just one. It may have other fields too.
fn is_a_box(value: &Value) -> bool {
    ["x", "y", "width", "height"].iter().all(|key| only_item(value)[key].is_number())
}

fn only_item(value: &Value) -> &Value {
    if let [only] = json::items(value) { only } else { value }
}

/// The live box of the element that a function is given, since the client would click in that one.
fn measuring(recorded: &Value) -> String {
    let live = format!("({{ ...{}, x, y, width, height }})", only_item(recorded));
    let live = if recorded.is_array() { format!("[{live}]") } else { live };
    let element = "[...arguments, this].find((it) => it?.getBoundingClientRect)";
    format!(
        "[{element}?.getBoundingClientRect()].filter(Boolean).map(({{ x, y, width, height }}) => {live})[0] ?? {recorded}"
    )
}

/// An expression for something like a recorded `Runtime.RemoteObject`.
fn expression(object: &Value, properties: &Properties, with_properties: bool) -> String {
    if let Some(value) = object.get("value") {
        return format!("({})", json::to_string(value));
    }
    let text = |key: &str| object[key].as_str().unwrap_or_default();
    let base = match (text("type"), text("subtype")) {
        ("object", "node") if text("className").ends_with("Document") => return "document".into(),
        ("object", "node") => {
            // The description of an element, such as `button#buy`, is a selector for it.
            let is_simple =
                text("description").chars().all(|letter| letter.is_ascii_alphanumeric() || "#._-".contains(letter));
            let selector = if is_simple && text("description").starts_with(char::is_alphabetic) {
                text("description")
            } else {
                "body"
            };
            return format!("(document.querySelector('{selector}') || document.documentElement)");
        }
        ("object", "array") => "[]",
        ("object", _) => "{}",
        ("function", _) => "function () {}",
        _ => return "undefined".into(),
    };
    let listed =
        properties.get(text("objectId")).filter(|_| with_properties).and_then(|listed| listed["result"].as_array());
    let field = |property: &Value| {
        format!("{}: {}", json::to_string(&property["name"]), expression(&property["value"], properties, false))
    };
    let fields: Vec<_> =
        listed.into_iter().flatten().filter(|property| property["enumerable"] == true).map(field).collect();
    if fields.is_empty() { format!("({base})") } else { format!("Object.assign({base}, {{{}}})", fields.join(", ")) }
}
