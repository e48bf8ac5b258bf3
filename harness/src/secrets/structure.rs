//! Redacting JSON by its structure: a message of either protocol, or a document inside one.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

use super::InlinedCall;
use super::names::{self, Hint, Place};
use super::text::{Role, Scrubber};

/// The parameters that hold a script.
pub const SCRIPT_KEYS: [&str; 4] = ["expression", "functionDeclaration", "source", "scriptSource"];

/// Those under which a protocol has what somebody wrote, and never a word of its own.
const TEXT_KEYS: &str = "args attributes description message nodeValue output promptText result text title value";

impl Scrubber<'_> {
    pub fn message(&mut self, message: &mut Value) {
        let name = message["method"].as_str().or(message["command"].as_str()).unwrap_or_default().to_owned();
        if let Some(params) = message.get_mut("params").and_then(Value::as_object_mut) {
            if name.ends_with(".setCookie") {
                self.pair(params, Place::Data, Some(Hint::Private));
            } else if name.starts_with("DOMStorage.") {
                self.pair(params, Place::Data, Some(Hint::Suspect));
            }
        }
        let body_length = |message: &Value| message["params"]["body"].as_str().map(str::len);
        let before = body_length(message);
        if let ("launch" | "attach", Some(configuration)) = (name.as_str(), message.get_mut("arguments")) {
            self.value(configuration, "", Place::Data);
        }
        self.value(message, "", Place::Protocol);
        if body_length(message) != before {
            correct_length(&mut message["params"]);
        }
    }

    /// `key` is that of the value, or of the list that it is in.
    pub fn value(&mut self, value: &mut Value, key: &str, place: Place) {
        match value {
            Value::String(_) if place == Place::Protocol && is_structural(key) => {}
            Value::String(text) => match names::hint(key, place).filter(|_| !key.starts_with("__")) {
                Some(hint) => self.hinted(text, hint),
                None if SCRIPT_KEYS.contains(&key) => self.script(text),
                None if place == Place::Protocol && !names::is_among(TEXT_KEYS, key) => {
                    self.string(text, Role::Keyword)
                }
                None => self.string(text, Role::Text),
            },
            Value::Number(number) if place == Place::Data && is_secret_number(key) => {
                let mut text = number.to_string();
                self.hinted(&mut text, Hint::Secret);
                *value = text.into();
            }
            Value::Array(items) => self.list(items, key, place),
            Value::Object(fields) => self.object(fields, key, place),
            _ => {}
        }
    }

    /// A command line, or anything else in which a word may name the next.
    pub fn words(&mut self, words: &mut [Value]) {
        for at in 1..words.len() {
            let hint = words[at - 1].as_str().and_then(names::hint_of_flag);
            if let (Some(hint), Value::String(word)) = (hint, &mut words[at])
                && !word.starts_with("--")
            {
                self.hinted(word, hint);
            }
        }
    }

    /// Hides a value whatever wraps it: a remote object, or a client's own serialization.
    pub fn wrapped(&mut self, value: &mut Value, hint: Hint) {
        match value {
            Value::String(text) => self.hinted(text, hint),
            Value::Object(fields) => {
                let inner = fields.iter_mut().filter(|(key, _)| matches!(key.as_str(), "value" | "s"));
                inner.filter(|(_, inner)| inner.is_string()).for_each(|(_, inner)| self.wrapped(inner, hint));
            }
            _ => {}
        }
    }

    fn script(&mut self, script: &mut String) {
        let scrub = |parts: &mut [Value]| {
            for part in parts {
                self.value(part, if part.is_string() { "expression" } else { "" }, Place::Data);
            }
        };
        if !InlinedCall::edit(script, scrub) {
            self.string(script, Role::Script);
        }
    }

    fn list(&mut self, items: &mut [Value], key: &str, place: Place) {
        self.words(items);
        match (key, &mut *items) {
            ("attributes", _) => self.named_in_turn(items, 2, |item| item.as_str(), |item| Some(item)),
            // Playwright's form of an object.
            ("o", _) => self.named_in_turn(items, 1, |item| item["k"].as_str(), |item| item.get_mut("v")),
            (_, [Value::String(name), Value::String(text)]) if key == "entries" || place != Place::Protocol => {
                let hint = names::hint(name, Place::Data).or((key == "entries").then_some(Hint::Suspect));
                hint.filter(|_| !name.starts_with(['#', '-'])).into_iter().for_each(|hint| self.hinted(text, hint));
            }
            _ => {}
        }
        for item in items {
            match item {
                Value::String(text) if is_environment(key, place) && text.contains('=') => {
                    let (name, value) = text.split_once('=').expect("it has one");
                    let mut value = value.to_owned();
                    self.hinted(&mut value, hint_of_variable(name));
                    *text = format!("{name}={value}");
                }
                item => self.value(item, key, place),
            }
        }
    }

    /// A list in which a `value` is a secret if the `name`, `id` or `type` beside it says so.
    fn named_in_turn(
        &mut self,
        items: &mut [Value],
        step: usize,
        label: fn(&Value) -> Option<&str>,
        content: fn(&mut Value) -> Option<&mut Value>,
    ) {
        let mut hint = None;
        for item in items.chunks_exact_mut(step) {
            if matches!(label(&item[0]), Some("name" | "id" | "type")) {
                let name = content(&mut item[step - 1]).and_then(|name| name.as_str());
                hint = hint.or(name.and_then(|name| names::hint(name, Place::Data)));
            }
        }
        for item in items.chunks_exact_mut(step).filter(|item| matches!(label(&item[0]), Some("value" | "content"))) {
            content(&mut item[step - 1]).into_iter().zip(hint).for_each(|(value, hint)| self.wrapped(value, hint));
        }
    }

    fn object(&mut self, fields: &mut Map<String, Value>, key: &str, place: Place) {
        let is_pair = ["name", "key", "k"].iter().any(|label| fields.get(*label).is_some_and(Value::is_string))
            && ["value", "v", "newValue"].iter().any(|label| fields.contains_key(*label));
        let are_headers = key == "headers" || key.ends_with("Headers");
        let are_cookies = matches!(key, "cookie" | "cookies");
        if is_pair {
            let least = match key {
                "localStorage" | "sessionStorage" => Some(Hint::Suspect),
                _ => (are_cookies || is_environment(key, place)).then_some(Hint::Private),
            };
            self.pair(fields, if are_headers { Place::Header } else { Place::Data }, least);
        }
        for (name, field) in &mut *fields {
            match field {
                Value::String(text)
                    if !is_pair && (is_environment(key, place) || (are_cookies && place == Place::Data)) =>
                {
                    self.hinted(text, hint_of_variable(name));
                }
                // Here it labels a value, and is none.
                Value::String(text) if is_pair && name == "key" => self.string(text, Role::Keyword),
                _ if are_headers && !is_pair => self.value(field, name, Place::Header),
                Value::Array(_) | Value::Object(_) if name == "value" && field["objectId"].is_null() => {
                    self.value(field, name, if field["type"].is_string() && is_pair { place } else { Place::Data })
                }
                _ => self.value(field, name, place),
            }
        }
        if place != Place::Protocol && fields.keys().any(|name| self.sweep_key(name).is_some()) {
            let renamed = |(name, field): (String, Value)| (self.sweep_key(&name).unwrap_or(name), field);
            *fields = std::mem::take(fields).into_iter().map(renamed).collect();
        }
    }

    fn sweep_key(&self, name: &str) -> Option<String> {
        (name.len() >= 12).then(|| self.sweep(name)).flatten()
    }

    /// An object that has a name and a value. `least` is the hint that its place gives, whatever the name.
    fn pair(&mut self, fields: &mut Map<String, Value>, place: Place, least: Option<Hint>) {
        let name = ["name", "key", "k"].iter().find_map(|label| fields.get(*label)?.as_str()).unwrap_or_default();
        let hint = match least {
            Some(Hint::Private) => Some(hint_of_variable(name)),
            _ => names::hint(name, place).or(least),
        };
        for (label, value) in fields {
            if let (Some(hint), "value" | "v" | "newValue" | "oldValue") = (hint, label.as_str()) {
                self.wrapped(value, hint);
            }
        }
    }
}

/// The value of an environment variable or a cookie goes whatever its name.
pub fn hint_of_variable(name: &str) -> Hint {
    let is_secret = names::hint(name, Place::Data) == Some(Hint::Secret) && name != "PWD";
    if is_secret { Hint::Secret } else { Hint::Private }
}

/// A replay needs these as they are.
fn is_structural(key: &str) -> bool {
    matches!(key, "id" | "method" | "type" | "subtype" | "command" | "event")
        || key.ends_with("Id")
        || key.ends_with("Ids")
}

/// CDP's own `environmentVariables` are those of CSS.
fn is_environment(key: &str, place: Place) -> bool {
    matches!(key, "env" | "environment" | "envVars") || (key == "environmentVariables" && place != Place::Protocol)
}

/// A number under `tokens` is a count.
fn is_secret_number(key: &str) -> bool {
    ["password", "passcode", "pin", "otp", "cvv", "cvc"].iter().any(|name| key.eq_ignore_ascii_case(name))
}

/// Makes the `Content-Length` of a response that a client invents agree with its redacted body.
fn correct_length(params: &mut Value) {
    let Some(body) = params["body"].as_str().and_then(|body| BASE64_STANDARD.decode(body).ok()) else { return };
    for header in params.get_mut("responseHeaders").and_then(Value::as_array_mut).into_iter().flatten() {
        if header["name"].as_str().is_some_and(|name| name.eq_ignore_ascii_case("content-length")) {
            header["value"] = body.len().to_string().into();
        }
    }
}
