//! Making JSON again of a message that was cut short. No value is made up, and none that is whole is changed.

use debugspec_handshakes::elide::{self, SCRIPT_KEYS};
use debugspec_harness::json;
use debugspec_harness::wire::traffic::Side;
use serde_json::{Map, Value};

use super::extent::Extent;
use super::logged::{self, Cut};

/// What Playwright puts in place of the middle of a long message.
pub const GAP: &str = " <<<<<( LOG TRUNCATED )>>>>> ";

/// Fields are looked for this far from the end. Each try parses all that follows it.
const TAIL_BYTES: usize = 4096;

/// The text of a message in a log.
#[derive(Clone, Copy)]
pub enum Text<'a> {
    Whole(&'a str),
    /// `missing` characters followed, if the logger says how many.
    Cut {
        head: &'a str,
        missing: usize,
    },
    Gapped(&'a str),
}

/// Nothing, if not even an object is left.
pub fn mend(text: Text, from: Side) -> Result<Option<(Value, Cut)>, json::Error> {
    let (head, missing, tail) = match text {
        Text::Cut { head, missing } => (head, missing, ""),
        Text::Whole(text) => (text, 0, text),
        Text::Gapped(text) => text.split_once(GAP).map_or((text, 0, ""), |(head, tail)| (head, 0, tail)),
    };
    let (closed, broken) = close(valid_start(head));
    let mut message = match logged::parse(&closed) {
        Ok(Value::Object(message)) => message,
        Ok(_) | Err(json::Error::Syntax(_)) => return Ok(None),
        Err(limit) => return Err(limit),
    };
    let mut cut = Cut { lost_end: !add_last_fields(&mut message, tail), ..Cut::default() };
    if let Some(Broken { path, key, start }) = broken {
        let length = start.len().saturating_add(missing);
        let value = match key.as_str() {
            "sessionId" if path.is_empty() => {
                cut.session_start = start;
                None
            }
            // Half a name or half an id would pass for another.
            _ if path.is_empty() || key == "id" || key.ends_with("Id") => None,
            _ if from == Side::Server || SCRIPT_KEYS.contains(&key.as_str()) => Some(elide::marker(length).into()),
            // These are base64, which a server takes only in whole groups.
            "body" | "postData" => Some(start[..start.floor_char_boundary(start.len() / 4 * 4)].into()),
            _ => Some(start.into()),
        };
        let holder = path.iter().try_fold(&mut message, |holder, key| holder.get_mut(key)?.as_object_mut());
        if let Some((holder, value)) = holder.zip(value) {
            holder.entry(key).or_insert(value);
        }
    }
    let mut message = Value::Object(message);
    // It may have lost arguments, and would do something else without them.
    elide_function(&mut message);
    Ok(Some((message, cut)))
}

/// Whether the command had a function that was not elided yet.
pub fn elide_function(command: &mut Value) -> bool {
    let Some(function) = command.pointer_mut("/params/functionDeclaration") else { return false };
    let length = function.as_str().filter(|source| elide::parts(source).is_none()).map(str::len);
    length.map(|length| *function = elide::marker(length).into()).is_some()
}

/// The text up to where it stops being JSON: where someone shortened it, or where other output broke in.
fn valid_start(text: &str) -> &str {
    match serde_json::from_str::<serde::de::IgnoredAny>(text) {
        Err(cause) if !cause.is_eof() => {
            let before: usize = text.split_inclusive('\n').take(cause.line().saturating_sub(1)).map(str::len).sum();
            &text[..text.floor_char_boundary((before + cause.column()).saturating_sub(1))]
        }
        _ => text,
    }
}

/// The string in which the text ended: the keys that lead to its object, its own key, and as much of it as there is.
struct Broken {
    path: Vec<String>,
    key: String,
    start: String,
}

struct Level<'a> {
    is_array: bool,
    /// Where its last whole member ends.
    whole: usize,
    /// That of the member which is not whole yet.
    key: Option<&'a str>,
}

/// Drops the member that is not whole, and closes the brackets. A list keeps only whole items.
fn close(head: &str) -> (String, Option<Broken>) {
    let (mut levels, mut at, mut open_string) = (Vec::<Level>::new(), 0, None);
    while let Some(&byte) = head.as_bytes().get(at) {
        let (start, depth) = (at, levels.len());
        at += 1;
        let whole = match (byte, levels.last_mut()) {
            (b'{' | b'[', _) => {
                levels.push(Level { is_array: byte == b'[', whole: at, key: None });
                None
            }
            (b'}' | b']', _) if depth == 1 => return (head[..at].into(), None),
            (b'}' | b']', _) => levels.pop().map(|_| at),
            (b',', _) => Some(start),
            (b'"', Some(level)) => {
                let Some(length) = Extent::default().feed(&head.as_bytes()[start..]) else {
                    open_string = Some(&head[at..]);
                    break;
                };
                at = start + length;
                let is_key = !level.is_array && level.key.is_none();
                level.key.get_or_insert(&head[start + 1..at - 1]);
                (!is_key).then_some(at)
            }
            _ => None,
        };
        if let Some((level, whole)) = levels.last_mut().zip(whole) {
            (level.whole, level.key) = (whole, None);
        }
    }
    if let Some(list) = levels.iter().position(|level| level.is_array) {
        levels.truncate(list + 1);
        open_string = None;
    }
    let mut closed = head[..levels.last().map_or(0, |level| level.whole)].to_owned();
    closed.extend(levels.iter().rev().map(|level| if level.is_array { ']' } else { '}' }));
    let path: Option<Vec<String>> = levels.iter().map(|level| level.key.map(Into::into)).collect();
    let broken = path
        .zip(open_string)
        .and_then(|(mut path, text)| Some(Broken { key: path.pop()?, path, start: decode_start(text)? }));
    (closed, broken)
}

/// The cut may have fallen inside an escape, of which the longest has six characters.
fn decode_start(text: &str) -> Option<String> {
    let decode = |less| json::parse_as(&format!("\"{}\"", text.get(..text.len().checked_sub(less)?)?)).ok();
    (0..6).find_map(decode)
}

/// Takes from the end of a message the fields of its envelope and of its parameters or result, and tells whether that
/// was all of the envelope. Anything deeper could be of another object than the one that was cut.
fn add_last_fields(message: &mut Map<String, Value>, tail: &str) -> bool {
    let tail = &tail[..tail.rfind('}').map_or(0, |last| last + 1)];
    let tail = &tail[tail.ceil_char_boundary(tail.len().saturating_sub(TAIL_BYTES))..];
    let body = ["params", "result", "error", "arguments", "body"].into_iter().find(|key| message.contains_key(*key));
    let openers = [body.map(|body| format!("{{\"{body}\":{{")), Some("{".into())];
    let fields = tail.match_indices(",\"").find_map(|(comma, _)| {
        let parse = |opener: &String| json::parse_as::<Map<_, _>>(&format!("{opener}{}", &tail[comma + 1..])).ok();
        openers.iter().flatten().find_map(parse)
    });
    let is_whole = fields.is_some() || tail.ends_with("}}");
    for (key, value) in fields.into_iter().flatten() {
        match (message.get_mut(&key), value) {
            (Some(Value::Object(body)), Value::Object(more)) => body.extend(more),
            (_, value) => drop(message.insert(key, value)),
        }
    }
    is_whole
}
