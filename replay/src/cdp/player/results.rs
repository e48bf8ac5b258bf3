//! Whether a command that succeeded gave what it should.

use debugspec_handshakes::elide;
use debugspec_harness::case::failure::{CauseKind, Diff, Failure};
use debugspec_harness::case::outcome;
use debugspec_harness::{json, text};
use serde_json::Value;

use crate::cdp::compile::{has_thrown, is_document};
use crate::cdp::lists::Lists;
use crate::cdp::plan::{Planned, Sign};
use crate::cdp::{stand_in, values};

pub enum Wrong {
    /// It tells of nothing, where the page has something.
    Hollow {
        field: String,
        failure: Failure,
    },
    /// A script did not give what it has to. `sight` says what it gave, with no word of the method.
    Value {
        sight: String,
        failure: Failure,
    },
    /// A script did not give what it did in the recording, which the client may not mind.
    Doubtful(String),
    Other(Failure),
}

pub fn wrong(planned: &Planned, result: &Value) -> Option<Wrong> {
    let method = planned.method.as_str();
    let failure = |detail: &str, words: String| {
        Failure::new(words).because(CauseKind::WrongValue, Some(method)).with_detail(detail)
    };
    let other = |detail: &str, words: String| {
        let script = script(planned).map(|script| format!("\nthe script: {script}")).unwrap_or_default();
        Some(Wrong::Other(failure(detail, words + &script)))
    };
    if has_thrown(result) {
        let details = &result["exceptionDetails"];
        let thrown =
            text::clip(&json::to_string(details["exception"].get("description").unwrap_or(&details["text"])), 200);
        return match result["errorText"].as_str() {
            _ if planned.may_throw => None,
            Some(error) => other(error, format!("{method} failed with {error}")),
            None => {
                other(thrown.split("\\n").next().unwrap_or_default(), format!("the script of {method} threw {thrown}"))
            }
        };
    }
    if let Some((field, words)) =
        planned.substance.as_ref().filter(|_| !planned.may_fail).and_then(|it| it.missing_from(result))
    {
        let failure = failure(field, format!("{method} {words}, where the page has something to give"));
        return Some(Wrong::Hollow { field: field.into(), failure });
    }
    if is_not_the_png_asked_for(planned, result) {
        return other("data", format!("{method} gave no PNG image"));
    }
    if is_a_handle_for_a_value(planned, result) {
        return other("returnByValue", format!("{method} ignored returnByValue"));
    }
    if planned.gives_document.zip(is_document(result)).is_some_and(|(recorded, live)| recorded != live) {
        return other("object", format!("{method} gave another node than the one that the id was given for"));
    }
    let (wanted, live, is_certain) = wrong_value(planned, result)?;
    let brief = |value: &Value| text::clip(&json::render(value), 120);
    let given = live.as_ref().map_or("nothing".into(), brief);
    let sight =
        format!("{} gives {given}, expected {}", script(planned).unwrap_or("its script".into()), brief(&wanted));
    let diff = Diff::new("result.value", json::to_pretty(&wanted), live.as_ref());
    Some(match format!("{method}: {sight}") {
        words if is_certain => Wrong::Value { failure: failure("value", words).with_diff(diff), sight },
        words => Wrong::Doubtful(words),
    })
}

/// What a script should have given, what it gave, and whether the client is sure to mind.
fn wrong_value(planned: &Planned, result: &Value) -> Option<(Value, Option<Value>, bool)> {
    if let Some(wanted) = &planned.value {
        let live = result["result"].get("value");
        return outcome::expect("", live.unwrap_or(&Value::Null), wanted.clone())
            .is_err()
            .then(|| (wanted.clone(), live.cloned(), true));
    }
    let value = (!planned.signs.is_empty() && !planned.may_throw).then(|| values::of_script(result))?;
    let mut lists = Lists::new(&value);
    planned.signs.iter().find_map(|Sign { place, wanted, is_certain }| {
        let live = place.find(&mut lists);
        let contains =
            |live: &Value| live.as_str().zip(wanted.as_str()).is_some_and(|(live, wanted)| live.contains(wanted));
        (!live.is_some_and(|live| live == wanted || contains(live)))
            .then(|| (wanted.clone(), live.cloned(), *is_certain))
    })
}

/// Enough of it to know it by.
fn script(planned: &Planned) -> Option<String> {
    let arguments = json::items(&planned.params["arguments"]).iter().filter_map(|argument| argument["value"].as_str());
    let texts: Vec<_> = stand_in::scripts(&planned.params).chain(arguments).map(stand_in::unwrapped).collect();
    let asserted =
        texts.iter().find_map(|text| Some(text.split_once(elide::ASSERT)?.1)).filter(|rest| !rest.trim().is_empty());
    let script = asserted.or(texts.first().map(String::as_str))?.split("//# sourceURL").next()?;
    // A driver's `eventually` puts a loop around the expression.
    let polled = script.split_once("const value = ").and_then(|(_, rest)| rest.split_once("; if (value === "));
    let words: Vec<_> = polled.map_or(script, |(expression, _)| expression).split_whitespace().take(40).collect();
    Some(format!("`{}`", text::clip(&words.join(" "), 200)))
}

fn is_a_handle_for_a_value(planned: &Planned, result: &Value) -> bool {
    let object = &result["result"];
    planned.params["returnByValue"] == true && object["objectId"].is_string() && object.get("value").is_none()
}

fn is_not_the_png_asked_for(planned: &Planned, result: &Value) -> bool {
    const SIGNATURE_IN_BASE64: &str = "iVBORw0KGg";
    planned.method == "Page.captureScreenshot"
        && planned.params["format"] == "png"
        && result["data"]
            .as_str()
            .is_some_and(|data| !data.starts_with(SIGNATURE_IN_BASE64) && elide::parts(data).is_none())
}
