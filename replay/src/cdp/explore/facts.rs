//! Comparing what two messages say. Ids, order and spelling are each server's own, and only some fields hurt a client.

use std::collections::BTreeMap;

use debugspec_handshakes::needs;
use debugspec_harness::case::failure::Diff;
use debugspec_harness::schema::{Base, Model, Shape, Step};
use debugspec_harness::{json, secrets, text};
use serde_json::Value;

use crate::cdp::{ids, values};
use crate::verdicts::needs::is_field_needed;

/// The fields that say what the page or the program holds. A server has to give the reference's values, and no others.
#[rustfmt::skip]
const EXACT: &[&str] = &[
    "Runtime.RemoteObject.type", "Runtime.RemoteObject.subtype", "Runtime.RemoteObject.value",
    "Runtime.RemoteObject.unserializableValue", "Runtime.PropertyDescriptor.name", "Runtime.ExceptionDetails.exceptionId",
    "Network.Cookie.name", "Network.Cookie.value", "Network.Cookie.httpOnly", "Network.Cookie.path",
    "Network.getResponseBody.body", "Network.getRequestPostData.postData", "Network.setCookie.success",
    "Fetch.getResponseBody.body", "IO.read.data", "DOMStorage.getDOMStorageItems.entries",
    "DOM.getOuterHTML.outerHTML", "DOM.getAttributes.attributes", "DOM.querySelector.nodeId", "DOM.querySelectorAll.nodeIds",
    "DOM.performSearch.resultCount", "DOM.getSearchResults.nodeIds", "CSS.getStyleSheetText.text",
    "Page.Frame.url", "Page.captureScreenshot.data", "Page.printToPDF.data", "Page.getResourceContent.content",
    "Debugger.getScriptSource.scriptSource", "Debugger.SearchMatch.lineNumber", "Debugger.CallFrame.functionName",
];

/// The same, but a server may give more.
#[rustfmt::skip]
const AT_LEAST: &[&str] = &[
    "Runtime.RemoteObject.objectId", "Runtime.PropertyPreview.name", "Runtime.DeepSerializedValue.type",
    "Runtime.consoleAPICalled.type", "Runtime.bindingCalled.name", "Runtime.bindingCalled.payload",
    "DOM.Node.nodeId", "DOM.Node.backendNodeId", "DOM.Node.localName", "DOM.Node.attributes", "DOM.Node.frameId",
    "DOM.attributeModified.name", "DOM.attributeModified.value", "DOM.characterDataModified.characterData",
    "Network.Request.url", "Network.Request.method", "Network.Request.postData", "Network.Response.url",
    "Network.Response.status", "Network.WebSocketFrame.payloadData", "Fetch.requestPaused.responseStatusCode",
    "Page.Frame.parentId", "Page.NavigationEntry.url", "Page.navigate.errorText", "Page.navigatedWithinDocument.url",
    "Page.lifecycleEvent.name", "Page.javascriptDialogOpening.message", "Page.javascriptDialogOpening.type",
    "Page.javascriptDialogClosed.result", "Page.printToPDF.stream", "Target.TargetInfo.type",
    "Debugger.Location.lineNumber", "Debugger.paused.hitBreakpoints", "Debugger.paused.reason",
    "Runtime.compileScript.scriptId", "CSS.CSSStyle.cssText", "CSS.SelectorList.text",
];

/// What stands for any id.
const AN_ID: &str = "an id";

/// The values in some messages, by the field of the message that they are under and the field that declares them.
#[derive(Default)]
pub struct Facts {
    values: BTreeMap<(String, String), Vec<Value>>,
    /// The messages' own fields that a client can count on, with whether any has something in it.
    filled: BTreeMap<String, bool>,
}

/// One field in which a message is not as the reference's.
pub struct Mismatch {
    pub words: String,
    pub diff: Diff,
    pub hurts: bool,
}

impl Facts {
    pub fn of<'a>(model: &Model, owner: &str, fields: &[Shape], messages: impl Iterator<Item = &'a Value>) -> Self {
        let mut facts = Self::default();
        for message in messages {
            for field in
                fields.iter().filter(|field| !field.deprecated && !field.experimental && field.name != "timestamp")
            {
                if let Some(value) = message.get(&field.name).or((!field.optional).then_some(&Value::Null)) {
                    *facts.filled.entry(field.name.clone()).or_default() |= has_substance(value);
                }
            }
            model.walk(owner, fields, message, &mut |place| {
                let (shape, Some(Step::Key(top))) = (model.resolve(place.shape), place.path.first()) else { return };
                // The parts of a list or an object have places of their own. A stack's lines are of the engine's making.
                let is_whole = shape.items.is_none() && shape.properties.is_empty();
                let is_incidental = place
                    .path
                    .iter()
                    .any(|it| matches!(it, Step::Key("functionLocation" | "startLocation" | "endLocation")));
                let is_of_a_preview =
                    place.path.contains(&Step::Key("preview")) && !has_plain_preview(message, place.path);
                let Some(value) = place.value.filter(|_| is_whole && !is_incidental && !is_of_a_preview) else {
                    return;
                };
                let is_id =
                    needs::is_id(model, place.shape) || place.field.ends_with("Id") || place.field == "hitBreakpoints";
                let value = match is_id {
                    true if !ids::is_id(value) => return,
                    true => AN_ID.into(),
                    false if value.is_null() && shape.base != Base::Any => return,
                    // Releases of V8 differ in what they call a step, and a step that meets a breakpoint.
                    false if (place.owner, place.field) == ("Debugger.paused", "reason") => {
                        if value == "exception" || value == "promiseRejection" { value.clone() } else { "other".into() }
                    }
                    false => normal(value),
                };
                facts
                    .values
                    .entry(((*top).into(), format!("{}.{}", place.owner, place.field)))
                    .or_default()
                    .push(value);
            });
        }
        facts
    }

    /// The worst way in which `live` falls short of these. With `may_have_more`, it may be of more messages.
    pub fn mismatch(&self, live: &Self, may_have_more: bool) -> Option<Mismatch> {
        let hollow =
            self.filled.iter().find(|(field, is_filled)| **is_filled && live.filled.get(*field) == Some(&false));
        if let Some((field, _)) = hollow.filter(|_| !may_have_more) {
            let (words, diff) = (format!("has nothing in {field}"), Diff::new(field, "something", None));
            return Some(Mismatch { words, diff, hurts: true });
        }
        let keys = self.values.keys().chain(live.values.keys().filter(|key| !self.values.contains_key(key)));
        let mismatches = keys.filter_map(|key @ (top, declared)| {
            let [wanted, given] = [self, live].map(|facts| facts.values.get(key).map_or(&[][..], Vec::as_slice));
            let is_exact = EXACT.contains(&&**declared);
            let differs = if is_exact && !may_have_more {
                !is_same_multiset(wanted, given)
            } else if is_exact || AT_LEAST.contains(&&**declared) {
                !wanted.iter().all(|value| given.iter().any(|other| is_same(value, other)))
            } else {
                given.is_empty()
            };
            let hurts = is_exact || AT_LEAST.contains(&&**declared) || is_field_needed(declared);
            differs.then(|| describe(top, declared, wanted, given, hurts))
        });
        mismatches.min_by_key(|mismatch| !mismatch.hurts)
    }
}

/// Equal values, where either may have had a secret taken out.
pub fn is_same(one: &Value, other: &Value) -> bool {
    one == other || [one, other].iter().any(|value| json::render(value).contains(secrets::REDACTED))
}

pub fn brief(value: &Value) -> String {
    text::clip(&json::render(value), 100)
}

fn describe(top: &str, declared: &str, wanted: &[Value], given: &[Value], hurts: bool) -> Mismatch {
    let field = declared.rsplit('.').next().unwrap_or_default();
    let place = if field == top { top.into() } else { format!("{field} in {top}") };
    let whole = |values: &[Value]| match values {
        [] => None,
        [one] => Some(one.clone()),
        several => Some(Value::from(several)),
    };
    let (wanted, given) = (whole(wanted), whole(given));
    let words = match (&wanted, &given) {
        (Some(_), None) => format!("has no {place}, which the reference gives"),
        (None, Some(given)) => format!("has {} for {place}, and the reference has none", brief(given)),
        _ => {
            let [wanted, given] = [&wanted, &given].map(|value| value.as_ref().map(brief).unwrap_or_default());
            format!("has {given} for {place}, and the reference has {wanted}")
        }
    };
    let diff = Diff::new(place, wanted.as_ref().map_or("nothing".into(), json::to_pretty), given.as_ref());
    Mismatch { words, diff, hurts }
}

fn is_same_multiset(one: &[Value], other: &[Value]) -> bool {
    let count = |values: &[Value], value: &Value| values.iter().filter(|it| is_same(it, value)).count();
    one.len() == other.len() && one.iter().all(|value| count(one, value) <= count(other, value))
}

/// Engines show an error, a promise or a map each in their own way.
fn has_plain_preview(message: &Value, path: &[Step]) -> bool {
    let object =
        path.iter().take_while(|step| **step != Step::Key("preview")).fold(message, |value, step| match step {
            Step::Key(key) => &value[key],
            Step::Index(index) => &value[index],
        });
    object["subtype"].is_null() || object["subtype"] == "array"
}

/// Whether there is a text, a number or a list in it that is not empty. A truth is never hollow.
fn has_substance(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().any(|field| !field.is_boolean() && has_substance(field)),
        Value::Null => false,
        other => !values::is_empty(other),
    }
}

/// With one spelling of each number. A point is where each server has put its element.
fn normal(value: &Value) -> Value {
    match value {
        Value::Number(number) => number
            .as_f64()
            .filter(|it| it.fract() == 0.0 && it.abs() < 1e15)
            .map_or(value.clone(), |it| (it as i64).into()),
        Value::Array(items) => items.iter().map(normal).collect(),
        Value::Object(fields) if fields.contains_key("x") && fields.contains_key("y") => "a point".into(),
        Value::Object(fields) => {
            Value::Object(fields.iter().map(|(key, field)| (key.clone(), normal(field))).collect())
        }
        other => other.clone(),
    }
}
