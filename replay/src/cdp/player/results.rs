//! Whether a command that succeeded gave what it should.

use debugspec_handshakes::elide;
use debugspec_harness::case::failure::Failure;
use debugspec_harness::case::outcome::{self, Stop};
use debugspec_harness::{json, text};
use serde_json::Value;

use crate::cdp::compile::{has_thrown, is_document};
use crate::cdp::plan::Planned;
use crate::cdp::stand_in;

pub fn wrong_result(planned: &Planned, result: &Value) -> Option<Stop> {
    let method = &planned.method;
    let wrong = |detail: &str, message: String| Stop::from(Failure::new(message).with_detail(detail));
    let mut stop = match (&planned.value, result["errorText"].as_str()) {
        _ if has_thrown(result) && planned.may_throw => return None,
        (_, Some(error)) if has_thrown(result) => wrong(error, format!("{method} failed with {error}")),
        _ if has_thrown(result) => {
            let details = &result["exceptionDetails"];
            let thrown =
                text::clip(&json::to_string(details["exception"].get("description").unwrap_or(&details["text"])), 200);
            wrong(thrown.split("\\n").next().unwrap_or_default(), format!("the script of {method} threw {thrown}"))
        }
        _ if is_not_the_png_asked_for(planned, result) => wrong("data", format!("{method} gave no PNG image")),
        _ if is_a_handle_for_a_value(planned, result) => {
            wrong("returnByValue", format!("{method} ignored returnByValue"))
        }
        _ if planned.gives_document.zip(is_document(result)).is_some_and(|(recorded, live)| recorded != live) => {
            wrong("object", format!("{method} gave another node than the one that the id was given for"))
        }
        (value, _) => {
            outcome::expect(method, result, serde_json::json!({"result": {"value": value.as_ref()?}})).err()?
        }
    };
    if let Stop::Failed(failure) = &mut stop {
        failure.cause.subject = Some(method.clone());
        if let Some(script) = stand_in::scripts(&planned.params).next() {
            let first_line = text::clip(script.lines().next().unwrap_or_default().trim_end(), 300);
            failure.message += &format!("\nthe script: {first_line}");
        }
    }
    Some(stop)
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
