//! Passwords that a client types, whole or key by key, or hands to a script.
//!
//! No command says what kind of field has the focus. But a client finds a field before it types there, and the
//! selector or the server's description of the element tells. Where nothing does, the text's own shape decides.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use super::known::{Form, Known};
use super::names::{self, Hint, Place};
use super::{InlinedCall, REDACTED, patterns};
use crate::json;

/// Anything longer is a library or a document, which may mention a password for any reason.
const SELECTOR_BYTES: usize = 400;
const SCRIPT_BYTES: usize = 2000;
/// Chromium refuses a key with more text.
const KEY_TEXT_BYTES: usize = 3;
const BACKSPACE: &str = "\u{8}";

#[derive(Debug, Default)]
pub struct Typing {
    strokes: Vec<Stroke>,
    /// Where the strokes that went into the present field start.
    open: usize,
    secret: Vec<Range<usize>>,
    field: Field,
    /// Whether anything has been typed since the field was found.
    is_used: bool,
    /// The text that takes the place of each stroke that goes, by the position of its message.
    replacements: HashMap<usize, &'static str>,
    /// The strokes before this one have their replacements.
    settled: usize,
    arguments: HashMap<usize, HashSet<String>>,
    /// The secrets that have been typed, for the owner to take.
    pub found: Vec<(String, Hint)>,
}

#[derive(Debug)]
struct Stroke {
    position: usize,
    /// Empty for a key that goes up.
    text: String,
    is_key: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Field {
    Secret,
    Plain,
    #[default]
    Unknown,
}

impl Typing {
    /// Says whether the command types.
    pub fn sent(&mut self, position: usize, method: &str, params: &Value) -> bool {
        let before = self.strokes.len();
        match (method, text_key(method).and_then(|key| params[key].as_str())) {
            ("Input.dispatchKeyEvent", text) => self.key(position, text.unwrap_or_default(), params),
            (_, Some(text)) => {
                let is_whole = text.chars().count() > 1;
                if is_whole {
                    self.close();
                }
                self.strokes.push(Stroke { position, text: text.into(), is_key: false });
                if is_whole {
                    self.close();
                }
            }
            ("Runtime.evaluate" | "Runtime.callFunctionOn" | "DOM.querySelector" | "DOM.performSearch", _) => {
                self.close();
                self.script(position, params);
            }
            ("Input.dispatchMouseEvent" | "Input.dispatchTouchEvent" | "DOM.focus" | "Page.navigate", _) => {
                self.close();
                if self.is_used || method == "Page.navigate" {
                    self.turn_to(Field::Unknown);
                }
            }
            _ => {}
        }
        self.strokes.len() > before
    }

    pub fn received(&mut self, message: &Value) {
        let (node, object) = (&message["result"]["node"], &message["result"]["result"]);
        if matches!(node["nodeName"].as_str(), Some("INPUT" | "TEXTAREA")) {
            self.describe(&node["attributes"].to_string());
        } else if message["method"] == "Page.javascriptDialogOpening" {
            self.describe(message["params"]["message"].as_str().unwrap_or_default());
        }
        let mut texts = Vec::new();
        strings(object, &mut texts);
        for text in texts.into_iter().filter(|text| text.len() < SELECTOR_BYTES) {
            if text.contains("<input") || text.contains("<textarea") || (text.starts_with("input#") && is_telling(text))
            {
                self.describe(text);
            }
        }
    }

    /// Ends the text in the present field.
    pub fn close(&mut self) {
        let run = self.open..self.strokes.len();
        let (text, _) = spell(&self.strokes[run.clone()]);
        self.open = run.end;
        if text.is_empty() {
            return;
        }
        if self.field.hides(&text) {
            self.secret.push(run);
            self.found.push((text, Hint::Secret));
        }
        self.is_used = true;
        if self.field == Field::Plain {
            self.field = Field::Unknown;
        }
    }

    /// Chooses the strokes that go. Together they type [`REDACTED`], so the field holds what the rest of the file says.
    pub fn settle(&mut self, known: &[&Known]) {
        let (text, owners) = spell(&self.strokes);
        let seen = known.iter().flat_map(|known| known.find(text.as_bytes())).filter(|(_, form)| *form != Form::Base64);
        let seen = seen.map(|(place, _)| owners[place.start]..owners[place.end - 1] + 1).filter(|run| run.len() > 1);
        // What is still being typed may yet turn out to be a secret.
        let open = Some(self.open..self.strokes.len()).filter(|_| self.field != Field::Plain);
        let mut runs: Vec<_> = self.secret.iter().cloned().chain(seen).chain(open).collect();
        runs.sort_by_key(|run| (run.start, std::cmp::Reverse(run.end)));
        self.replacements.clear();
        let mut done = 0;
        for run in runs.into_iter().filter(|run| !run.is_empty()) {
            if run.end > done {
                self.replace(run.start.max(done)..run.end);
                done = run.end;
            }
        }
        self.settled = self.strokes.len();
    }

    pub fn hide(&self, position: usize, command: &mut Value) {
        let key = text_key(command["method"].as_str().unwrap_or_default());
        let Some(params) = command.get_mut("params") else { return };
        if let Some(secrets) = self.arguments.get(&position) {
            let mut hide = |text: &mut String| {
                if secrets.contains(text) {
                    *text = REDACTED.into();
                }
            };
            json::for_each_string(params, &mut |text| {
                InlinedCall::edit(text, |parts| parts.iter_mut().for_each(|it| json::for_each_string(it, &mut hide)));
                hide(text);
            });
        }
        let is_unsettled = self.strokes[self.settled..].binary_search_by_key(&position, |it| it.position).is_ok();
        let replacement = self.replacements.get(&position).copied().or(is_unsettled.then_some(""));
        let (Some(text), Some(key), Some(params)) = (replacement, key, params.as_object_mut()) else { return };
        for telling in ["code", "keyIdentifier", "windowsVirtualKeyCode", "nativeVirtualKeyCode", "modifiers"] {
            params.shift_remove(telling);
        }
        for (name, text) in [(key, text), ("unmodifiedText", text), ("key", "Unidentified")] {
            params.get_mut(name).into_iter().for_each(|field| *field = text.into());
        }
    }

    fn replace(&mut self, run: Range<usize>) {
        let is_silent = |stroke: &&Stroke| stroke.text.is_empty();
        let types = |stroke: &&Stroke| !stroke.text.is_empty() && stroke.text != BACKSPACE;
        // A key is named when it goes down and up as well.
        let around = self.strokes[..run.start].iter().rev().take_while(is_silent);
        for stroke in
            around.chain(&self.strokes[run.clone()]).chain(self.strokes[run.end..].iter().take_while(is_silent))
        {
            self.replacements.insert(stroke.position, "");
        }
        let typed: Vec<_> = self.strokes[run].iter().filter(types).collect();
        let mut rest = REDACTED;
        for (index, stroke) in typed.iter().enumerate() {
            let share = rest.len().div_ceil(typed.len() - index);
            let piece;
            (piece, rest) = rest.split_at(if stroke.is_key { share.min(KEY_TEXT_BYTES) } else { share });
            self.replacements.insert(stroke.position, piece);
        }
    }

    fn key(&mut self, position: usize, text: &str, params: &Value) {
        const CONTROL_OR_META: u64 = 2 | 4;
        let (name, code) = (params["key"].as_str().unwrap_or_default(), params["windowsVirtualKeyCode"].as_u64());
        let is_shortcut = params["modifiers"].as_u64().is_some_and(|modifiers| modifiers & CONTROL_OR_META != 0);
        let is_character = name.chars().count() == 1 || matches!(code, Some(32 | 48..=90 | 96..=111 | 186..=222));
        let text = match (name, code) {
            ("Tab" | "Enter", _) | (_, Some(9 | 13)) => "\r",
            ("Backspace", _) | (_, Some(8)) if self.open < self.strokes.len() => {
                if params["type"] == "keyUp" {
                    ""
                } else {
                    BACKSPACE
                }
            }
            _ if text.is_empty() && (is_shortcut || !is_character) => return,
            _ if params["type"] == "keyUp" || params["type"] == "rawKeyDown" => "",
            _ => text,
        };
        if text.contains(['\r', '\n', '\t']) {
            self.close();
            self.turn_to(Field::Unknown);
        } else {
            self.strokes.push(Stroke { position, text: text.into(), is_key: true });
        }
    }

    fn script(&mut self, position: usize, params: &Value) {
        static STORES: LazyLock<Regex> =
            LazyLock::new(|| patterns::regex(r"\.value\s*=[^=]|\.fill\(|setItem\(|\.cookie\s*=[^=]|insertText"));
        let mut texts = Vec::new();
        strings(&params["arguments"], &mut texts);
        let (mut scripts, data): (Vec<_>, Vec<_>) =
            texts.into_iter().partition(|it| patterns::is_script(it.as_bytes()));
        let keys = ["functionDeclaration", "expression", "selector", "query"];
        scripts.extend(keys.iter().filter_map(|key| params[key].as_str()));
        // Puppeteer ends each script with the path of its caller.
        let scripts = scripts.into_iter().map(|script| script.split("//# sourceURL").next().unwrap_or(script));
        let scripts: Vec<_> = scripts.filter(|script| script.len() < SCRIPT_BYTES).collect();
        let is_told = scripts.iter().chain(&data).any(|text| text.len() < SELECTOR_BYTES && is_telling(text));
        if is_told {
            self.turn_to(Field::Secret);
        }
        let data: Vec<_> = data.into_iter().filter(|text| !names::is_empty(text)).collect();
        let mut secrets: Vec<&str> = scripts.iter().flat_map(|script| named_arguments(script, &data)).collect();
        let values = data.iter().filter(|text| !is_selector(text) && names::hint(text, Place::Protocol).is_none());
        if scripts.iter().any(|script| STORES.is_match(script.as_bytes())) {
            // Of a name and a password, the password comes last.
            secrets.extend(values.clone().next_back().filter(|text| self.field.hides(text)));
            secrets.extend(values.filter(|text| self.field != Field::Plain && Field::Unknown.hides(text)));
        } else if scripts.iter().any(|script| script.len() < SELECTOR_BYTES && is_telling(script)) {
            secrets.extend(values.filter(|text| Field::Unknown.hides(text)));
        }
        if !secrets.is_empty() {
            self.found.extend(secrets.iter().map(|secret| ((*secret).into(), Hint::Secret)));
            self.arguments.insert(position, secrets.into_iter().map(Into::into).collect());
        }
    }

    fn describe(&mut self, element: &str) {
        self.close();
        self.turn_to(match (is_telling(element), self.field) {
            (true, _) => Field::Secret,
            // The client holds both, and may type in either.
            (false, Field::Secret) if !self.is_used => Field::Unknown,
            (false, _) => Field::Plain,
        });
    }

    fn turn_to(&mut self, field: Field) {
        (self.field, self.is_used) = (field, false);
    }
}

impl Field {
    fn hides(self, text: &str) -> bool {
        let is_address = text.split_once('@').is_some_and(|(_, host)| host.contains('.'));
        let is_mixed = text.contains(char::is_alphabetic) && text.contains(|it: char| it.is_ascii_digit());
        let is_short_password = is_mixed && text.len() >= 6 && text.chars().all(|it| it.is_alphanumeric() || it == '!');
        self == Self::Secret
            || (self == Self::Unknown && !is_address && (is_short_password || names::looks_secret(text)))
    }
}

fn text_key(method: &str) -> Option<&'static str> {
    match method {
        "Input.dispatchKeyEvent" | "Input.insertText" | "Input.imeSetComposition" => Some("text"),
        "Page.handleJavaScriptDialog" => Some("promptText"),
        _ => None,
    }
}

/// The text that strokes leave, and for each of its bytes the stroke that typed it.
fn spell(strokes: &[Stroke]) -> (String, Vec<usize>) {
    let (mut text, mut owners) = (String::new(), Vec::new());
    for (index, stroke) in strokes.iter().enumerate() {
        if stroke.text == BACKSPACE {
            text.pop();
        } else {
            text += &stroke.text;
        }
        owners.resize(text.len(), index);
    }
    (text, owners)
}

/// The arguments that a function takes under the name of a secret, as `(user, password) => …` does.
fn named_arguments<'a>(script: &str, arguments: &[&'a str]) -> Vec<&'a str> {
    let head = script.split(['{', ')']).next().and_then(|head| head.split("=>").next()).unwrap_or_default();
    let names = head.rsplit('(').next().unwrap_or_default().rsplit(',').zip(arguments.iter().rev());
    let secret = names.filter(|(name, _)| names::hint(name.trim(), Place::Data) == Some(Hint::Secret));
    secret.map(|(_, argument)| *argument).filter(|argument| !is_selector(argument)).collect()
}

fn is_selector(text: &str) -> bool {
    static SELECTOR: LazyLock<Regex> =
        LazyLock::new(|| patterns::regex(r#"^(?:[a-z]*[#.][A-Za-z_-]+|.*\[[\w-]+[*^$]?=.*\]|internal:.*)$"#));
    SELECTOR.is_match(text.as_bytes())
}

/// Whether a selector, or the description of an element, speaks of a secret.
fn is_telling(text: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        patterns::regex(
            r"(?i)pass(?:w|phrase|code)|secret|token|api.?key|one-time-code|(?:\b|_)(?:pass|pwd?|t?otp|pin|cv[vc])\b",
        )
    });
    WORDS.is_match(text.as_bytes())
}

/// The strings that a value holds as data, without the labels of a remote object or of a serialization.
fn strings<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => items.iter().for_each(|item| strings(item, found)),
        Value::Object(fields) => {
            let data = fields.iter().filter(|(key, _)| !names::is_among("className k objectId subtype type", key));
            data.for_each(|(_, field)| strings(field, found));
        }
        _ => {}
    }
}
