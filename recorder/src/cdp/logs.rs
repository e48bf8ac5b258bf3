//! CDP, as it stands in logs.

use debugspec_handshakes::elide::{self, SCRIPT_KEYS};
use debugspec_harness::wire::traffic::Side;
use serde_json::Value;

use super::Cdp;
use crate::import::{Cut, Form, Ledger, Logged, Logs};

/// The first commands of Playwright to Firefox, to WebKit and over WebDriver BiDi, which it logs as it does CDP.
const NOT_CDP: [&str; 3] = ["Browser.enable", "Playwright.enable", "session.new"];
/// What ChromeDriver shortens a string to, with the dots that it puts at the end.
const SHORTENED_BYTES: usize = 200;
const DOTS: &str = "...";

impl Logs for Cdp {
    fn forms(&self) -> &'static [Form] {
        &[Form::Playwright, Form::Puppeteer, Form::ProtocolMonitor, Form::Chromedp, Form::Rod, Form::Chromedriver]
    }

    fn sender(&self, message: &Value) -> Option<Side> {
        let is_name = |name: &str| name.starts_with(char::is_uppercase) && name.contains('.');
        let is_reply = message["id"].is_number() && (message["result"].is_object() || message["error"].is_object());
        match message["method"].as_str().is_some_and(is_name) {
            true if message["id"].is_number() && !is_reply => Some(Side::Client),
            true => Some(Side::Server),
            false => (is_reply && message["jsonrpc"].is_null()).then_some(Side::Server),
        }
    }

    fn parties(&self, form: Form) -> (Option<&'static str>, Option<&'static str>) {
        let client = match form {
            Form::Playwright => "playwright",
            Form::Puppeteer => "puppeteer",
            Form::ProtocolMonitor => "devtools",
            Form::JsDebug => "js-debug",
            Form::Chromedp => "chromedp",
            Form::Rod => "rod",
            Form::Chromedriver => "chromedriver",
            _ => return (None, None),
        };
        (Some(client), None)
    }

    fn names<'a>(&self, message: &'a Value) -> (Option<&'a str>, Option<&'a str>) {
        (None, message["result"]["product"].as_str().filter(|_| message["result"]["protocolVersion"].is_string()))
    }

    fn can_infer_envelope(&self) -> bool {
        true
    }

    fn objection(&self, Logged { origin, message, .. }: &Logged) -> Option<&'static str> {
        (origin.route.form == Form::Playwright && NOT_CDP.iter().any(|method| message["method"] == *method))
            .then_some("Playwright is talking to Firefox or WebKit here, and not in CDP: make the log with Chromium")
    }

    fn restore(&self, Logged { origin, message, cut }: &mut Logged, ledger: &Ledger) {
        match origin.route.form {
            // It logs the first eight characters of a session, none with a reply, and `data` with every error.
            Form::Rod if message.is_object() => {
                let session = match message["sessionId"].as_str() {
                    Some(start) => ledger.session_that_starts(start),
                    None if message.get("method").is_none() => ledger.session_that_awaits(&message["id"]),
                    None => None,
                };
                session.into_iter().for_each(|session| message["sessionId"] = session.into());
                if let Some(error) = message.get_mut("error").and_then(Value::as_object_mut) {
                    error.retain(|key, value| key != "data" || value != "");
                }
            }
            Form::Chromedriver if remove_dots(message, "", origin.from) => _ = cut.get_or_insert_with(Cut::default),
            _ => {}
        }
    }
}

/// Takes out the marks of what ChromeDriver left out of a value, which is the field `key`, and says whether there were any.
fn remove_dots(value: &mut Value, key: &str, from: Side) -> bool {
    match value {
        // The last byte before the dots may have been half a character.
        Value::String(text) if text.ends_with(DOTS) && text.len().abs_diff(SHORTENED_BYTES) < 3 => {
            text.truncate(text.len() - DOTS.len());
            if from == Side::Server || SCRIPT_KEYS.contains(&key) {
                *text = elide::marker(text.len());
            }
            true
        }
        Value::Array(items) => {
            let is_cut = items.len() > 1 && items.pop_if(|last| last == DOTS).is_some();
            items.iter_mut().fold(is_cut, |is_cut, item| remove_dots(item, key, from) | is_cut)
        }
        Value::Object(fields) => {
            let is_cut = fields.shift_remove("~~~").is_some();
            fields.iter_mut().fold(is_cut, |is_cut, (key, field)| remove_dots(field, key, from) | is_cut)
        }
        _ => false,
    }
}
