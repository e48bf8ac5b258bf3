//! The values that have been seen as secrets, and finding them again.
//!
//! They are kept sorted, so that one can be added at any time and a search costs a logarithm of their number.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};

use super::escapes::unescape;
use super::names::{self, Hint};

/// Anything shorter is hidden only where its place shows what it is.
const SHORTEST: usize = 4;
/// A longer value is looked for in pieces, which bounds the cost of a near miss.
const PIECE: usize = 128;
const FILTER_BITS: u32 = 18;

#[derive(Debug, Default)]
pub struct Known {
    patterns: BTreeMap<Vec<u8>, Form>,
    /// Whether any pattern starts with the bytes that have this hash.
    starts: Vec<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Unlike anything else, so it goes even from the middle of a word.
    Distinct,
    /// It could be a part of something innocent, so it goes only where it stands alone.
    Word,
    /// The characters that stand for a value alone, in the base64 of something longer.
    Base64,
}

impl Known {
    pub const fn new() -> Self {
        Self { patterns: BTreeMap::new(), starts: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// Says whether the value is a new one to look for.
    pub fn add(&mut self, value: &str, hint: Hint) -> bool {
        let before = self.patterns.len();
        // A plus is a space in a form, and itself anywhere else.
        for spelling in [value.into(), unescape(value.as_bytes()), unescape(value.replace('+', " ").as_bytes())] {
            // A page that names no encoding sends its forms in Latin-1.
            let spelling = String::from_utf8(spelling)
                .unwrap_or_else(|other| other.as_bytes().iter().copied().map(char::from).collect());
            if let Some(form) = form(&spelling, hint)
                && !self.patterns.contains_key(spelling.as_bytes())
            {
                self.add_spelling(&spelling, form);
            }
        }
        self.patterns.len() > before
    }

    pub fn extend(&mut self, other: &Self) {
        other.patterns.iter().for_each(|(pattern, form)| self.insert(pattern, *form));
    }

    /// Each place that has a known value, or the start of one before the `…` of a cut. Places may overlap.
    pub fn find(&self, text: &[u8]) -> Vec<(Range<usize>, Form)> {
        let (mut found, mut at) = (Vec::new(), 0);
        while !self.is_empty() && at + SHORTEST <= text.len() {
            if self.starts[hash(&text[at..])] {
                let rest = &text[at..text.len().min(at + 2 * PIECE)];
                let hit = self.longest_at(rest).or_else(|| self.cut_at(rest));
                found.extend(hit.map(|(length, form)| (at..at + length, form)));
            }
            at += 1;
        }
        found
    }

    fn add_spelling(&mut self, value: &str, form: Form) {
        self.insert(value.as_bytes(), form);
        self.insert(value.replace(' ', "+").as_bytes(), form);
        for offset in (0..3).filter(|_| form == Form::Distinct && value.len() >= 8) {
            let whole_groups = &value.as_bytes()[offset..][..(value.len() - offset) / 3 * 3];
            for engine in [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD] {
                self.insert(engine.encode(whole_groups).as_bytes(), Form::Base64);
            }
        }
    }

    fn insert(&mut self, mut pattern: &[u8], form: Form) {
        self.starts.resize(1 << FILTER_BITS, false);
        while !pattern.is_empty() {
            let piece;
            (piece, pattern) = pattern.split_at(if pattern.len() < 2 * PIECE { pattern.len() } else { PIECE });
            self.starts[hash(piece)] = true;
            self.patterns.entry(piece.into()).or_insert(form);
        }
    }

    fn longest_at(&self, mut text: &[u8]) -> Option<(usize, Form)> {
        while text.len() >= SHORTEST {
            let (pattern, form) =
                self.patterns.range::<[u8], _>((Bound::Unbounded, Bound::Included(text))).next_back()?;
            if text.starts_with(pattern) {
                return Some((pattern.len(), *form));
            }
            text = &text[..pattern.iter().zip(text).take_while(|(one, other)| one == other).count()];
        }
        None
    }

    fn cut_at(&self, text: &[u8]) -> Option<(usize, Form)> {
        let start = &text[..memchr::memmem::find(text, "…".as_bytes()).filter(|length| *length >= SHORTEST)?];
        let (pattern, form) = self.patterns.range::<[u8], _>((Bound::Included(start), Bound::Unbounded)).next()?;
        (pattern.starts_with(start) && *form != Form::Word).then_some((start.len(), *form))
    }
}

fn form(value: &str, hint: Hint) -> Option<Form> {
    let is_secret = hint == Hint::Secret || names::looks_secret(value);
    if value.trim().len() < SHORTEST || !is_secret || names::is_common(value) || super::REDACTED.contains(value) {
        return None;
    }
    let is_mixed = value.contains(char::is_alphabetic) && !value.chars().all(char::is_alphabetic);
    let is_distinct = value.len() >= 12 || (hint == Hint::Secret && is_mixed && value.len() >= 6);
    Some(if is_distinct { Form::Distinct } else { Form::Word })
}

fn hash(bytes: &[u8]) -> usize {
    (u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).wrapping_mul(0x9e37_79b1) >> (32 - FILTER_BITS))
        as usize
}
