//! What differs between two recordings, apart from ids, timing, order and how often a thing is said.

use std::collections::{BTreeMap, BTreeSet};

use debugspec_handshakes::needs::{Habit, Needs};
use debugspec_handshakes::{Content, Entry, Part};
use debugspec_harness::schema::{Base, Model, Shape};
use serde_json::Value;

/// All that a client asks for in one recording.
#[derive(Debug, Default)]
pub struct Usage {
    step: Option<String>,
    /// By method, or by HTTP method and path.
    requests: BTreeMap<String, Request>,
}

impl Usage {
    pub fn add(&mut self, model: &Model, entry: &Entry) {
        match &entry.content {
            Content::Step(name) => self.step = Some(name.clone()),
            Content::Http(http) => {
                // What follows, as in /json/close/ID or /json/new?URL, differs from run to run.
                let path: Vec<_> = http.path.split('?').next().unwrap_or_default().split('/').take(3).collect();
                self.request(format!("{} {}", http.method, path.join("/")));
            }
            Content::Send { .. } => {
                let Part::Command { name: method, params, .. } = entry.content.part() else { return };
                let dialect = model.protocol.dialect();
                let shapes = model.commands.get(method).map_or(&[][..], |command| dialect.parameters(model, command));
                parameters(model, shapes, params, "", &mut self.request(method.into()).parameters);
            }
            _ => {}
        }
    }

    fn request(&mut self, name: String) -> &mut Request {
        self.requests.entry(name).or_insert_with(|| Request { step: self.step.clone(), parameters: BTreeSet::new() })
    }
}

/// A line for each method and parameter that only one side has: `+` if that is `new`, and `-` if it is `old`.
pub fn usage(old: &Usage, new: &Usage) -> Vec<String> {
    let mut lines = Vec::new();
    for (sign, one, other) in [('+', new, old), ('-', old, new)] {
        for (name, request) in &one.requests {
            match (other.requests.get(name), &request.step) {
                (None, Some(step)) => lines.push(format!("{sign} {name}, first at step {step}")),
                (None, None) => lines.push(format!("{sign} {name}")),
                (Some(other), _) => {
                    let only_here = request.parameters.difference(&other.parameters);
                    lines.extend(only_here.map(|parameter| format!("{sign} {name}: parameter {parameter}")));
                }
            }
        }
    }
    lines
}

/// A line for each habit that only one side needs.
///
/// One that the other side did not measure counts only if that side never sends its method: otherwise nothing is known.
pub fn needs((old, old_usage): (&Needs, &Usage), (new, new_usage): (&Needs, &Usage)) -> Vec<String> {
    let mut lines = Vec::new();
    for (change, one, other, other_usage) in [("+ needs", new, old, old_usage), ("- needed", old, new, new_usage)] {
        let is_spared = |habit: &Habit| match habit {
            Habit::Method { method } if !other_usage.requests.contains_key(method) => true,
            habit => other.survives.contains(habit),
        };
        let only_here = one.needs.iter().filter(|need| is_spared(&need.habit));
        lines.extend(only_here.map(|need| format!("{change} {}, at step {}", need.habit, need.step)));
    }
    lines
}

#[derive(Debug)]
struct Request {
    step: Option<String>,
    parameters: BTreeSet<String>,
}

/// Names, and the values of switches and enums. Only what the schema describes is entered: the rest is the user's data.
fn parameters(model: &Model, shapes: &[Shape], object: &Value, prefix: &str, found: &mut BTreeSet<String>) {
    for (key, value) in object.as_object().into_iter().flatten() {
        let mut shape = shapes.iter().find(|shape| shape.name == *key).map(|shape| model.resolve(shape));
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        if let Some(items) = shape.and_then(|shape| shape.items.as_deref()) {
            shape = Some(model.resolve(items));
        }
        let path = format!("{prefix}{key}");
        let is_choice = shape.is_some_and(|shape| !shape.choices.is_empty());
        let is_data = shape.is_some_and(|shape| shape.base == Base::Any);
        if !is_data && (is_choice || value.is_boolean()) {
            found.extend(values.iter().map(|value| format!("{path} = {value}")));
            continue;
        }
        if let Some(shape) = shape.filter(|shape| !shape.properties.is_empty()) {
            values.iter().for_each(|value| parameters(model, &shape.properties, value, &format!("{path}."), found));
        }
        found.insert(path);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn usage_of(commands: &[(&str, Value)]) -> Usage {
        let mut usage = Usage::default();
        usage.add(
            &debugspec_harness::Protocol::default().model(),
            &Entry { millis: 0, content: Content::Step("goto".into()) },
        );
        for (method, params) in commands {
            let message = json!({"id": 1, "method": method, "params": params});
            usage.add(
                &debugspec_harness::Protocol::default().model(),
                &Entry { millis: 0, content: Content::Send { connection: 1, message } },
            );
        }
        usage
    }

    #[test]
    fn ids_data_order_and_repeats_make_no_difference() {
        let call = |id, data| ("Runtime.callFunctionOn", json!({"objectId": id, "arguments": [{"value": data}]}));
        let old = usage_of(&[("Page.enable", Value::Null), call("1", json!({"a": true}))]);
        let new = usage_of(&[call("2", json!(false)), call("3", json!({"b": 1})), ("Page.enable", json!({}))]);
        assert_eq!(usage(&old, &new), [""; 0]);
    }

    #[test]
    fn methods_parameters_and_switches_do() {
        let attach = |params| ("Target.setAutoAttach", params);
        let old = usage_of(&[("Log.enable", json!({})), attach(json!({"flatten": false, "filter": [{}]}))]);
        let new =
            usage_of(&[("Audits.enable", json!({})), attach(json!({"flatten": true, "filter": [{"type": "tab"}]}))]);
        assert_eq!(
            usage(&old, &new),
            [
                "+ Audits.enable, first at step goto",
                "+ Target.setAutoAttach: parameter filter.type",
                "+ Target.setAutoAttach: parameter flatten = true",
                "- Log.enable, first at step goto",
                "- Target.setAutoAttach: parameter flatten = false",
            ]
        );
    }
}
