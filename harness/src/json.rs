//! JSON as debug servers really write it: with lone surrogate escapes, and sometimes far too large or deep.
//!
//! A Rust string cannot hold a lone surrogate. [`parse`] stands a noncharacter and a private-use character in for each,
//! and [`to_string`] turns them back, so a message passes through unharmed.

use std::borrow::Cow;
use std::fmt::Write;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Chromium's own limit is 300 levels.
pub const MAX_DEPTH: usize = 400;
pub const MAX_VALUES: usize = 1_000_000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Syntax(#[from] serde_json::Error),
    #[error("is nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error("has more than the limit of {MAX_VALUES} values")]
    TooMany,
}

/// Parses exactly one JSON value.
pub fn parse(text: &str) -> Result<Value, Error> {
    parse_as(text)
}

pub fn parse_as<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    check_limits(text.as_bytes())?;
    let text = hide_surrogates(text);
    let mut parser = serde_json::Deserializer::from_str(&text);
    parser.disable_recursion_limit();
    let value = Deserialize::deserialize(&mut parser)?;
    parser.end()?;
    Ok(value)
}

pub fn to_string(value: &impl Serialize) -> String {
    restore_surrogates(serde_json::to_string(value).expect("maps have string keys"))
}

/// Like [`to_string`]. It is not generic, so it runs in serde_json's optimised code even in a test build.
pub fn render(value: &Value) -> String {
    restore_surrogates(value.to_string())
}

pub fn to_pretty(value: &impl Serialize) -> String {
    restore_surrogates(serde_json::to_string_pretty(value).expect("maps have string keys"))
}

/// The string that [`parse`] gives for one lone surrogate, which must be in `0xd800..=0xdfff`.
pub fn lone_surrogate(unit: u16) -> String {
    let stand_in = char::from_u32(u32::from(unit) + SHIFT).expect("the private-use area follows the surrogates");
    [MARK, stand_in].iter().collect()
}

/// Roughly the bytes of memory that a value holds.
pub fn weight(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(weight).sum(),
            Value::Object(fields) => fields.iter().map(|(key, field)| 64 + key.len() + weight(field)).sum(),
            _ => 0,
        }
}

/// The items of an array. Anything else has none.
pub fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

/// An object with the fields of `changes` put over its own.
pub fn merged(mut object: Value, changes: Value) -> Value {
    if let (Some(object), Value::Object(changes)) = (object.as_object_mut(), changes) {
        object.extend(changes);
    }
    object
}

/// Calls `visit` on every string in a value, other than keys.
pub fn for_each_string(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_string(item, visit)),
        Value::Object(fields) => fields.values_mut().for_each(|field| for_each_string(field, visit)),
        _ => {}
    }
}

const MARK: char = '\u{fdd0}';
const SHIFT: u32 = 0x800;

fn check_limits(bytes: &[u8]) -> Result<(), Error> {
    if bytes.len() <= MAX_DEPTH {
        return Ok(());
    }
    let (mut at, mut depth, mut values) = (0, 0usize, 0);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'"' => at = end_of_string(bytes, at),
            b'[' | b'{' => (depth, values) = (depth + 1, values + 1),
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(Error::TooDeep);
        }
        if values > MAX_VALUES {
            return Err(Error::TooMany);
        }
    }
    Ok(())
}

fn end_of_string(bytes: &[u8], mut at: usize) -> usize {
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + found] == b'"' {
            return at + found + 1;
        }
        at += found + 2;
    }
    bytes.len()
}

fn hide_surrogates(text: &str) -> Cow<'_, str> {
    let has = |needle: &str| memchr::memmem::find(text.as_bytes(), needle.as_bytes()).is_some();
    if !has("\\u") && !has("\u{fdd0}") {
        return text.into();
    }
    let text = text.replace(MARK, "\u{fdd0}\u{fdd0}");
    let unit = |escape: &str| u16::from_str_radix(escape.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut hidden = String::with_capacity(text.len());
    let mut rest = text.as_str();
    while let Some(start) = rest.find('\\') {
        hidden.push_str(&rest[..start]);
        rest = &rest[start..];
        let (length, replacement) = match unit(rest) {
            Some(0xd800..=0xdbff) if matches!(unit(&rest[6..]), Some(0xdc00..=0xdfff)) => (12, None),
            Some(lone @ 0xd800..=0xdfff) => (6, Some(lone_surrogate(lone))),
            Some(0xfdd0) => (6, Some([MARK, MARK].iter().collect())),
            _ => (rest.ceil_char_boundary(2.min(rest.len())), None),
        };
        hidden.push_str(replacement.as_deref().unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    hidden.push_str(rest);
    hidden.into()
}

fn restore_surrogates(text: String) -> String {
    if memchr::memmem::find(text.as_bytes(), "\u{fdd0}".as_bytes()).is_none() {
        return text;
    }
    let mut restored = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let second = characters.next_if(|&next| character == MARK && matches!(next, MARK | '\u{e000}'..='\u{e7ff}'));
        match second {
            None | Some(MARK) => restored.push(character),
            Some(stand_in) => write!(restored, "\\u{:04x}", u32::from(stand_in) - SHIFT).expect("strings grow"),
        }
    }
    restored
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lone_surrogates_pass_through() {
        for text in [r#""\ud800""#, r#"{"\udfff":"a\udc00\ud800"}"#, r#""\\ud800""#, "\"\u{fdd0}\u{e000}\\ud800\""] {
            assert_eq!(to_string(&parse(text).unwrap()), text);
        }
    }

    #[test]
    fn a_surrogate_pair_is_one_character() {
        assert_eq!(parse(r#""\ud83d\ude00""#).unwrap(), "😀");
    }

    #[test]
    fn limits_count_structure_and_not_text() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(parse(&nested(MAX_DEPTH)).is_ok());
        assert!(matches!(parse(&nested(MAX_DEPTH + 1)), Err(Error::TooDeep)));
        assert!(parse(&format!(r#""\"{}""#, "[".repeat(1000))).is_ok());
        assert!(matches!(parse(&format!("[{}0]", "0,".repeat(MAX_VALUES))), Err(Error::TooMany)));
    }

    #[test]
    fn two_values_are_refused() {
        assert!(parse("{}{}").is_err());
    }
}
