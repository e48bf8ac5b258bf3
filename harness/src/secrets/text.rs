//! Redacting one piece of text, through whatever encodings it has.

use std::ops::Range;

use base64::Engine;
use base64::alphabet::{STANDARD, URL_SAFE};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::REDACTED;
use super::escapes::Unescaped;
use super::known::{Form, Known};
use super::names::{self, Hint, Place};
use super::patterns;

/// How many encodings within each other are opened.
const MAX_DEPTH: usize = 5;
/// A longer script is a library, in which a short word means something else.
const OWN_SCRIPT_BYTES: usize = 2000;

/// One pass over some text or JSON. It hides what is known, and what it can tell by structure.
pub struct Scrubber<'a> {
    known: &'a [&'a Known],
    /// The values that it told by structure.
    pub found: Vec<(String, Hint)>,
    /// Whether text that is JSON is a piece of a message, as in a diff, and not somebody's data.
    pub quotes_protocol: bool,
    depth: usize,
}

/// What a string is, as far as its place shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Script,
    /// It may be one of a protocol's own words, such as `left` or `load`.
    Keyword,
    Text,
}

type Edit = (Range<usize>, Vec<u8>);

impl<'a> Scrubber<'a> {
    pub fn new(known: &'a [&'a Known]) -> Self {
        Self { known, found: Vec::new(), quotes_protocol: false, depth: 0 }
    }

    pub fn string(&mut self, text: &mut String, role: Role) {
        if let Some(redacted) = self.bytes(text.as_bytes(), role) {
            *text = String::from_utf8_lossy(&redacted).into();
        }
    }

    /// Hides only the values that are known.
    pub fn sweep(&self, text: &str) -> Option<String> {
        let edits = self.known_in(text.as_bytes(), Unescaped::of(text.as_bytes()).as_ref(), Role::Text);
        apply(text.as_bytes(), edits).map(|swept| String::from_utf8_lossy(&swept).into())
    }

    /// Redacts a string whose name or place gives a hint.
    pub fn hinted(&mut self, text: &mut String, hint: Hint) {
        let edits = self.judge(text.as_bytes(), (0..text.len(), hint)).into_iter().map(hidden).collect();
        let redacted = apply(text.as_bytes(), edits);
        // What is hidden whole may still hold a secret that comes again alone, as a connection string does.
        self.string(text, Role::Text);
        if let Some(redacted) = redacted {
            *text = String::from_utf8_lossy(&redacted).into();
        }
    }

    fn bytes(&mut self, text: &[u8], role: Role) -> Option<Vec<u8>> {
        if text.len() < 4 || self.depth == MAX_DEPTH || is_picture(text) {
            return None;
        }
        self.depth += 1;
        let is_json = matches!(text.trim_ascii(), [b'{', .., b'}'] | [b'[', .., b']']);
        let redacted = match is_json.then(|| serde_json::from_slice(text).ok()).flatten() {
            Some(document) => self.document(document, text),
            None => self.prose(text, if patterns::is_script(text) { Role::Script } else { role }),
        };
        self.depth -= 1;
        redacted
    }

    fn document(&mut self, document: Value, text: &[u8]) -> Option<Vec<u8>> {
        let mut redacted = document.clone();
        // Some clients wrap one message of the protocol in another.
        let is_message = document["method"].as_str().is_some_and(|method| method.contains('.'))
            || (document["id"].is_number() && document.get("result").is_some());
        if is_message || (self.quotes_protocol && self.depth == 1) {
            self.message(&mut redacted)
        } else {
            self.value(&mut redacted, "", Place::Data)
        }
        if redacted != document {
            let is_pretty = text.trim_ascii().contains(&b'\n');
            return Some(if is_pretty { format!("{redacted:#}") } else { redacted.to_string() }.into());
        }
        // A known value may be the whole document.
        let whole = self.known_in(text, None, Role::Text).into_iter().filter(|(range, _)| range.len() == text.len());
        apply(text, whole.collect())
    }

    fn prose(&mut self, text: &[u8], role: Role) -> Option<Vec<u8>> {
        let is_script = role == Role::Script;
        let mut places: Vec<_> =
            patterns::find(text, is_script).into_iter().flat_map(|it| self.judge(text, it)).collect();
        let unescaped = Unescaped::of(text);
        if let Some(unescaped) = &unescaped {
            let mut starts: Vec<_> = places.iter().map(|place| place.start).collect();
            starts.sort_unstable();
            for found in patterns::find(&unescaped.text, is_script) {
                // Unescaped, a value that has been found already may seem to end early.
                if starts.binary_search(&unescaped.source(found.0.clone()).start).is_err() {
                    places.extend(self.judge(&unescaped.text, found).into_iter().map(|place| unescaped.source(place)));
                }
            }
        }
        let mut edits: Vec<_> = places.into_iter().map(hidden).collect();
        edits.extend(self.known_in(text, unescaped.as_ref(), role));
        let plain = unescaped.as_ref().map_or(text, |unescaped| &unescaped.text);
        for run in base64_runs(plain) {
            let Some(mut encoded) = self.base64(&plain[run.clone()]) else { continue };
            let place = unescaped.as_ref().map_or(run.clone(), |unescaped| unescaped.source(run));
            if text[place.clone()].contains(&b'%') {
                encoded = url::form_urlencoded::byte_serialize(encoded.as_bytes()).collect();
            }
            edits.push((place, encoded.into()));
        }
        apply(text, edits)
    }

    /// The run encoded again, if it is the base64 of text that has a secret.
    fn base64(&mut self, run: &[u8]) -> Option<String> {
        let is_text = |bytes: &[u8]| {
            let is_utf8 = str::from_utf8(bytes).map_or_else(|cause| cause.error_len().is_none(), |_| true);
            is_utf8 && bytes.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
        };
        let is_url_safe = memchr::memchr2(b'-', b'_', run).is_some();
        let config = GeneralPurposeConfig::new()
            .with_encode_padding(run.len().is_multiple_of(4) && (!is_url_safe || run.ends_with(b"=")))
            .with_decode_padding_mode(DecodePaddingMode::Indifferent)
            .with_decode_allow_trailing_bits(true);
        let engine = GeneralPurpose::new(if is_url_safe { &URL_SAFE } else { &STANDARD }, config);
        engine.decode(&run[..run.len().min(16) / 4 * 4]).ok().filter(|start| is_text(start))?;
        // One character too many is what a cut leaves.
        let decoded = engine.decode(&run[..run.len() - usize::from(run.len() % 4 == 1)]).ok()?;
        Some(engine.encode(self.bytes(&decoded, Role::Text)?))
    }

    /// The parts of a value that go. They are noted, to be looked for elsewhere.
    fn judge(&mut self, text: &[u8], (place, hint): patterns::Found) -> Vec<Range<usize>> {
        let value = String::from_utf8_lossy(&text[place.clone()]);
        if hint == Hint::Cookies && value.contains('=') {
            return cookie_values(text, place).into_iter().flat_map(|found| self.judge(text, found)).collect();
        }
        // A debugger shows a string in its quotes.
        let value = value.trim().trim_matches(['"', '\'']);
        if names::is_empty(value) || (hint == Hint::Suspect && !names::looks_secret(value)) {
            return Vec::new();
        }
        let scheme = value.split_once(' ').filter(|(scheme, _)| names::is_among(SCHEMES, &scheme.to_lowercase()));
        let credentials = scheme.map_or(value, |(_, credentials)| credentials.trim());
        let basic = scheme.and_then(|_| String::from_utf8(BASE64_STANDARD.decode(credentials).ok()?).ok());
        self.found.extend(basic.and_then(|pair| Some((pair.split_once(':')?.1.to_owned(), Hint::Secret))));
        self.found.push((credentials.into(), hint));
        vec![place]
    }

    fn known_in(&self, text: &[u8], unescaped: Option<&Unescaped>, role: Role) -> Vec<Edit> {
        let mut edits = Vec::new();
        for (text, unescaped) in [(text, None)].into_iter().chain(unescaped.map(|it| (&it.text[..], Some(it)))) {
            for (place, form) in self.known.iter().flat_map(|known| known.find(text)) {
                let source = unescaped.map_or(place.clone(), |unescaped| unescaped.source(place.clone()));
                match form {
                    Form::Word if !stands_alone(text, &place, role) => {}
                    // Of the same length, so that what is around it still decodes.
                    Form::Base64 => edits.push((source, REDACTED.bytes().cycle().take(place.len()).collect())),
                    _ => edits.push(hidden(source)),
                }
            }
        }
        edits
    }
}

const SCHEMES: &str = "apikey basic bearer bot negotiate ntlm oauth token";

/// The base64 of a PNG, a JPEG or a PDF, which is large and has nothing that can be read.
fn is_picture(text: &[u8]) -> bool {
    ["iVBORw0KGgo", "/9j/4", "JVBERi0"].iter().any(|start| text.starts_with(start.as_bytes()))
}

fn hidden(place: Range<usize>) -> Edit {
    (place, REDACTED.into())
}

fn stands_alone(text: &[u8], place: &Range<usize>, role: Role) -> bool {
    let (before, after) = (text[..place.start].last(), text.get(place.end));
    let is_edge =
        |byte: Option<&u8>, edges: &[u8]| byte.is_none_or(|it| it.is_ascii_whitespace() || edges.contains(it));
    match role {
        Role::Script => {
            let is_quoted =
                before.is_some_and(|it| b"\"'`=".contains(it)) && after.is_some_and(|it| b"\"'`".contains(it));
            is_quoted && (place.len() >= 8 || text.len() < OWN_SCRIPT_BYTES)
        }
        Role::Keyword if place.len() == text.len() && place.len() < 8 => false,
        _ if place.len() >= 8 => [before, after].into_iter().flatten().all(|byte| !byte.is_ascii_alphanumeric()),
        _ if after == Some(&b'.') => is_edge(before, b"") && is_edge(text.get(place.end + 1), b""),
        _ if after == Some(&b':') => is_edge(before, b"/\"'") && text.get(place.end + 1) != Some(&b':'),
        _ => is_edge(before, b"\"'`=:>([,") && is_edge(after, b"\"'`&;<)],@!#"),
    }
}

/// The values in a `Cookie` or `Set-Cookie` header. Names and attributes stay.
fn cookie_values(text: &[u8], header: Range<usize>) -> Vec<patterns::Found> {
    const ATTRIBUTES: &str = "domain expires max-age path priority samesite";
    let (mut values, mut start) = (Vec::new(), header.start);
    for pair in text[header].split(|byte| matches!(byte, b';' | b'\n')) {
        if let Some(sign) = memchr::memchr(b'=', pair) {
            let name = String::from_utf8_lossy(pair[..sign].trim_ascii());
            let hint = names::hint(&name, Place::Data).filter(|hint| *hint == Hint::Secret).unwrap_or(Hint::Private);
            if !names::is_among(ATTRIBUTES, &name.to_ascii_lowercase()) {
                values.push((start + sign + 1..start + pair.len(), hint));
            }
        }
        start += pair.len() + 1;
    }
    values
}

fn base64_runs(text: &[u8]) -> Vec<Range<usize>> {
    let (mut runs, mut start, mut at) = (Vec::new(), 0, 0);
    while at <= text.len() {
        if at == text.len() || !matches!(text[at], b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'+' | b'/' | b'-' | b'_')
        {
            if at - start >= 6 {
                let padding = text[at..].iter().take((4 - (at - start) % 4) % 4).take_while(|it| **it == b'=').count();
                runs.extend(Some(start..at + padding).filter(|run| run.len() >= 8));
            }
            start = at + 1;
        }
        at += 1;
    }
    runs
}

/// Of edits that overlap, the first and longest covers them all.
fn apply(text: &[u8], mut edits: Vec<Edit>) -> Option<Vec<u8>> {
    edits.first()?;
    edits.sort_by_key(|(place, _)| (place.start, std::cmp::Reverse(place.end)));
    let (mut edited, mut done) = (Vec::with_capacity(text.len()), 0);
    for (place, replacement) in edits {
        let continues = place.start == done && done > 0 && replacement == REDACTED.as_bytes();
        if place.start >= done && !continues {
            edited.extend_from_slice(&text[done..place.start]);
            edited.extend(replacement);
        } else if place.end > done && replacement.len() == place.len() && replacement != REDACTED.as_bytes() {
            edited.extend_from_slice(&replacement[done - place.start..]);
        }
        done = done.max(place.end);
    }
    edited.extend_from_slice(&text[done..]);
    (edited != text).then_some(edited)
}
