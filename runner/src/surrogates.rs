//! Carries JavaScript's lone surrogates inside Rust strings, which cannot hold them.
//!
//! Each surrogate has a stand-in in a private-use block. A real character of that block is stored as the stand-ins
//! of its two halves, so the mapping loses nothing.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

const SURROGATES: Range<u32> = 0xD800..0xE000;
const STAND_INS: Range<u32> = 0x10_F000..0x10_F800;
/// The first byte of every stand-in in UTF-8.
const STAND_IN_LEAD: u8 = 0xF4;

/// How many UTF-16 units a character stands for.
pub fn units_in(character: char) -> u32 {
    if surrogate_of(character).is_some() { 1 } else { character.len_utf16() as u32 }
}

/// Reads the engine's string encoding: UTF-8 in which a lone surrogate takes three bytes.
pub fn from_wtf8(mut bytes: &[u8]) -> String {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return protect(text).into_owned();
    }
    let mut text = String::with_capacity(bytes.len());
    while let Some(chunk) = bytes.utf8_chunks().next() {
        text.push_str(&protect(chunk.valid()));
        bytes = &bytes[chunk.valid().len()..];
        if let [0xED, high @ 0xA0..=0xBF, low @ 0x80..=0xBF, rest @ ..] = bytes {
            text.push(stand_in(0xD000 | u32::from(high & 0x3F) << 6 | u32::from(low & 0x3F)));
            bytes = rest;
        } else if !bytes.is_empty() {
            text.push(char::REPLACEMENT_CHARACTER);
            bytes = &bytes[chunk.invalid().len()..];
        }
    }
    text
}

pub fn to_wtf8(text: &str) -> Cow<'_, [u8]> {
    if !may_have_stand_ins(text) {
        return text.as_bytes().into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match surrogate_of(character) {
            Some(unit) => bytes.extend([0xED, 0x80 | (unit >> 6 & 0x3F) as u8, 0x80 | (unit & 0x3F) as u8]),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes.into()
}

pub fn into_wtf8(text: String) -> Vec<u8> {
    if may_have_stand_ins(&text) { to_wtf8(&text).into_owned() } else { text.into_bytes() }
}

/// Takes in text from outside, whose private-use characters mean themselves.
pub fn protect(text: &str) -> Cow<'_, str> {
    if !may_have_stand_ins(text) {
        return text.into();
    }
    let mut protected = String::with_capacity(text.len());
    text.chars().for_each(|character| push_real(&mut protected, character));
    protected.into()
}

/// Gives out text for people to read, with U+FFFD for each lone surrogate.
pub fn to_lossy(text: &str) -> String {
    if !may_have_stand_ins(text) {
        return text.into();
    }
    let mut units = Vec::with_capacity(text.len());
    for character in text.chars() {
        match surrogate_of(character) {
            Some(unit) => units.push(unit as u16),
            None => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
        }
    }
    String::from_utf16_lossy(&units)
}

/// Replaces the surrogate escapes of a JSON text, which a parser refuses when they are unpaired.
pub fn from_json(json: &str) -> Cow<'_, str> {
    let json = protect(json);
    if memchr::memchr(b'\\', json.as_bytes()).is_none() {
        return json;
    }
    let (mut text, mut rest) = (String::with_capacity(json.len()), &*json);
    while let Some(at) = rest.find('\\') {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        let mut units = Vec::new();
        while let Some(unit) = surrogate_escape(rest) {
            units.push(unit);
            rest = &rest[6..];
        }
        if units.is_empty() {
            let length = if rest.starts_with("\\\\") { 2 } else { 1 };
            text.push_str(&rest[..length]);
            rest = &rest[length..];
        }
        for decoded in char::decode_utf16(units) {
            match decoded {
                Ok(character) => push_real(&mut text, character),
                Err(lone) => text.push(stand_in(lone.unpaired_surrogate().into())),
            }
        }
    }
    (text + rest).into()
}

/// Turns the stand-ins of a JSON text back into escapes.
pub fn to_json(json: String) -> String {
    if !may_have_stand_ins(&json) {
        return json;
    }
    let mut text = String::with_capacity(json.len());
    for character in json.chars() {
        match surrogate_of(character) {
            Some(unit) => write!(text, "\\u{unit:04x}").expect("a String takes any text"),
            None => text.push(character),
        }
    }
    text
}

fn may_have_stand_ins(text: &str) -> bool {
    memchr::memchr(STAND_IN_LEAD, text.as_bytes()).is_some()
}

fn surrogate_escape(text: &str) -> Option<u16> {
    let unit = u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()?;
    SURROGATES.contains(&unit.into()).then_some(unit)
}

fn push_real(text: &mut String, character: char) {
    if STAND_INS.contains(&character.into()) {
        text.extend(character.encode_utf16(&mut [0; 2]).iter().map(|&half| stand_in(half.into())));
    } else {
        text.push(character);
    }
}

fn stand_in(surrogate: u32) -> char {
    char::from_u32(surrogate - SURROGATES.start + STAND_INS.start).expect("the block holds only characters")
}

fn surrogate_of(character: char) -> Option<u32> {
    STAND_INS.contains(&character.into()).then(|| u32::from(character) - STAND_INS.start + SURROGATES.start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_surrogate_survives_json_and_the_engine() {
        let text: String = serde_json::from_str(&from_json(r#""a\ud800\\ud800\ud83d\ude00""#)).unwrap();
        assert_eq!(*to_wtf8(&text), *b"a\xED\xA0\x80\\ud800\xF0\x9F\x98\x80");
        let back = serde_json::to_string(&from_wtf8(&to_wtf8(&text))).unwrap();
        assert_eq!(to_json(back), r#""a\ud800\\ud800😀""#);
    }

    #[test]
    fn a_real_character_of_the_stand_in_block_survives_too() {
        let text = from_wtf8("\u{10F001}".as_bytes());
        assert_eq!(to_lossy(&text), "\u{10F001}");
        let json = to_json(serde_json::to_string(&text).unwrap());
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), "\u{10F001}");
    }
}
