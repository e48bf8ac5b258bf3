//! Finding secrets in text by what stands around them: URLs, forms, headers, command lines, markup and scripts.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::names::{self, Hint, Place};

pub type Found = (Range<usize>, Hint);

/// In a script, `token=next()` is no secret, so only what is in quotes counts.
pub fn find(text: &[u8], is_script: bool) -> Vec<Found> {
    let is_bare = !is_script && memchr::memchr3(b' ', b'\n', b'"', text).is_none();
    let source = Source { text, is_script, is_bare };
    let mut found: Vec<Found> = Vec::new();
    let mut done = 0;
    for sign in memchr::memchr2_iter(b'=', b':', text) {
        if sign >= done
            && let Some((value, hint)) = source.assignment(sign)
        {
            // A suspect may prove innocent, and have another assignment in it.
            done = if hint == Hint::Suspect { value.end.saturating_sub(LONGEST_NAME) } else { value.end };
            found.push((value, hint));
        }
    }
    for shape in SHAPES.iter().filter(|shape| shape.signs.iter().any(|sign| has(text, sign))) {
        for captures in shape.pattern.captures_iter(text) {
            let name = captures.name("name").map(|name| String::from_utf8_lossy(name.as_bytes()));
            let value = ["value", "other", "third"].into_iter().find_map(|group| captures.name(group));
            found.extend(value.map(|value| value.range()).zip((shape.hint)(&name.unwrap_or_default())));
        }
    }
    found
}

pub fn is_script(text: &[u8]) -> bool {
    let has_keyword = ["function", "=>", "var ", "let ", "const ", "return "].iter().any(|word| has(text, word));
    has_keyword && memchr::memchr2(b'(', b'{', text).is_some() || has(text, "<script")
}

pub fn regex(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is valid")
}

fn has(text: &[u8], sign: &str) -> bool {
    text.len() >= sign.len() && memchr::memmem::find(text, sign.as_bytes()).is_some()
}

const LONGEST_NAME: usize = 64;
const QUOTES: &[u8] = b"\"'`";

struct Shape {
    /// The pattern is tried only on text that has one of these.
    signs: &'static [&'static str],
    pattern: LazyLock<Regex>,
    /// From the group `name`, if there is one.
    hint: fn(&str) -> Option<Hint>,
}

/// A string literal or an attribute, whose content is the value.
const QUOTED: &str = r#"(?:"(?<value>(?:[^"\\\n]|\\.)*)"|'(?<other>(?:[^'\\\n]|\\.)*)')"#;

static SHAPES: [Shape; 11] = [
    Shape {
        signs: &["@"],
        pattern: LazyLock::new(|| {
            regex(r#"://(?:[^/:@\s"'\\]*:(?<value>[^/\s"\\{]+)|(?<other>[\w-]{16,}))@|\w:(?<third>[^\s"':]+)@tcp\("#)
        }),
        hint: |_| Some(Hint::Secret),
    },
    Shape {
        signs: &[" -", "--"],
        pattern: LazyLock::new(|| {
            regex(&format!(
                r#"(?:^|[\s"'`])(?<name>--?[A-Za-z][\w.-]*) +(?:{QUOTED}|(?<third>[^-\s"'`\\][^\s"'`\\]*))"#
            ))
        }),
        hint: names::hint_of_flag,
    },
    Shape {
        signs: &["form-data"],
        pattern: LazyLock::new(|| {
            regex(r#"form-data; *name="(?<name>[^"]*)".*\n(?:[^\r\n]+\r?\n)*\r?\n(?<value>(?s:.)*?)(?:\r?\n--|\z)"#)
        }),
        hint: |name| names::hint(name, Place::Parameter),
    },
    Shape {
        signs: &["setItem("],
        pattern: LazyLock::new(|| regex(&format!(r#"setItem\(\s*["'](?<name>[^"'\n]*)["']\s*,\s*{QUOTED}"#))),
        hint: |name| names::hint(name, Place::Data).or(Some(Hint::Suspect)),
    },
    Shape {
        signs: &["Header(", ".set(", ".append("],
        pattern: LazyLock::new(|| {
            regex(&format!(r#"(?:Header|\.set|\.append)\(\s*["'](?<name>[\w-]*)["']\s*,\s*{QUOTED}"#))
        }),
        hint: |name| names::hint(name, Place::Data),
    },
    Shape {
        signs: &[".value"],
        pattern: LazyLock::new(|| regex(&format!(r#"(?<name>[\w-]+)[\\"'\])]*\.value\s*=\s*{QUOTED}"#))),
        hint: |name| names::hint(name, Place::Data),
    },
    Shape {
        signs: &["<input", "<meta"],
        pattern: LazyLock::new(|| regex(&format!(r#"<(?:input|meta)(?<name>\s[^<>]*?)\b(?:value|content)={QUOTED}"#))),
        hint: |attributes| {
            let hints = attributes.split(['"', '\'', '=', ' ']).map(|word| names::hint(word, Place::Data));
            hints.flatten().find(|hint| *hint == Hint::Secret)
        },
    },
    Shape {
        signs: &["assword>", "oken>", "ecret>", "Key>"],
        pattern: LazyLock::new(|| regex(r"<(?<name>[\w:-]+)>(?<value>[^<>]+)</")),
        hint: |name| names::hint(name, Place::Data),
    },
    Shape {
        signs: &["Bearer ", "bearer "],
        pattern: LazyLock::new(|| regex(r"[Bb]earer +(?<value>[\w.~+/-]+=*)")),
        hint: |_| Some(Hint::Suspect),
    },
    Shape {
        signs: &["eyJ", "PRIVATE KEY"],
        pattern: LazyLock::new(|| {
            regex(r"(?<value>eyJ[\w-]{8,}\.[\w-]{4,}\.[\w-]*)|BEGIN [A-Z ]*PRIVATE KEY-----\s*(?<other>[\w+/=\s]{16,})")
        }),
        hint: |_| Some(Hint::Secret),
    },
    Shape {
        signs: &["ghp_", "ghs_", "github_pat_", "glpat-", "xox", "sk_live_", "AKIA"],
        pattern: LazyLock::new(|| {
            regex(r"\b(?<value>(?:gh[ps]_|github_pat_|glpat-|xox[abp]-|sk_live_)[\w-]{16,}|AKIA[A-Z0-9]{16}\b)")
        }),
        hint: |_| Some(Hint::Secret),
    },
];

struct Source<'a> {
    text: &'a [u8],
    is_script: bool,
    /// Whether it is one URL, form or word, in which only a separator ends a value.
    is_bare: bool,
}

impl Source<'_> {
    /// The value after the `=` or `:` at `sign`, if the name before it is that of a secret.
    fn assignment(&self, sign: usize) -> Option<Found> {
        let text = self.text;
        let is_colon = text[sign] == b':';
        if matches!((is_colon, self.byte(sign + 1)), (true, b':' | b'/') | (false, b'=' | b'>')) {
            return None;
        }
        let end = sign - usize::from(!is_colon && self.before(sign) == b' ');
        let end = end - usize::from(self.before(end) == b']');
        let is_name_quoted = QUOTES.contains(&self.before(end));
        let end = end - usize::from(is_name_quoted);
        let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'[' | b']');
        let start = end - text[..end].iter().rev().take(LONGEST_NAME).take_while(in_name).count();
        let value = sign + 1 + usize::from(self.byte(sign + 1) == b' ');
        let is_value_quoted = QUOTES.contains(&self.byte(value));
        let lead = self.before(start);
        let is_in_literal = matches!(lead, b'?' | b'&' | b'"' | b'\'' | b'`') && value == sign + 1 && !is_colon;
        if end - start < 2 || (self.is_script && !is_value_quoted && !is_in_literal) {
            return None;
        }
        let name = str::from_utf8(&text[start..end]).ok()?;
        let place = match (is_colon, is_name_quoted || is_value_quoted) {
            // Text that quotes a message of the protocol keeps its ids.
            (true, _) if matches!(name, "sessionId" | "key" | "code" | "state") => Place::Protocol,
            (true, false) => Place::Header,
            (false, false) => Place::Parameter,
            (_, true) => Place::Data,
        };
        let hint = names::hint(name.rsplit('.').next().filter(|_| self.is_script).unwrap_or(name), place)?;
        if is_value_quoted {
            // In `a ? "password" : "text"` the colon follows no name.
            let is_choice = is_name_quoted && self.before(start.saturating_sub(1)) == b'?';
            let is_vague = self.is_script && hint == Hint::Suspect;
            return self.quoted(value, is_name_quoted).filter(|_| !is_choice && !is_vague).map(|value| (value, hint));
        }
        match is_colon {
            true if is_name_quoted || name.contains('.') || (self.is_bare && value == sign + 1 && start > 0) => None,
            true => self.header(name, lead, value, hint),
            false if (self.before(sign) == b' ') != (value > sign + 1) => None,
            // An exit code or a country code is shorter than that of a sign-in.
            false => {
                Some(self.parameter(name, lead, value)).filter(|it| name != "code" || it.len() >= 6).zip(Some(hint))
            }
        }
    }

    fn quoted(&self, quote: usize, is_name_quoted: bool) -> Option<Range<usize>> {
        let mut end = quote + 1;
        while end < self.text.len() && self.text[end] != self.text[quote] && self.text[end] != b'\n' {
            end += if self.text[end] == b'\\' { 2 } else { 1 };
        }
        let value = quote + 1..end.min(self.text.len());
        let content = &self.text[value.clone()];
        // In `"?token=" + token` the quote ends a literal.
        let goes_on = !is_name_quoted && content.trim_ascii().first().is_none_or(|it| b"+,);]}.?:|&>".contains(it));
        let is_code = self.is_script && (self.byte(end) != self.text[quote] || has(content, "${"));
        (!goes_on && !is_code).then_some(value)
    }

    fn header(&self, name: &str, lead: u8, start: usize, hint: Hint) -> Option<Found> {
        let ends_line = |byte| matches!(byte, b'\r' | b'\n' | b'\\') || (byte == lead && QUOTES.contains(&lead));
        let word = self.until(start, |_, byte| byte == b' ' || byte == b'"' || ends_line(byte));
        let is_whole_line = !matches!(self.byte(word.end), b' ') && (lead != b' ' || has(name.as_bytes(), "assw"));
        match hint {
            Hint::Cookies if !self.text[word.clone()].contains(&b'=') => Some((word.end..word.end, hint)),
            _ if hint == Hint::Cookies || name.to_ascii_lowercase().ends_with("authorization") => {
                Some((self.until(start, |_, byte| ends_line(byte)), hint))
            }
            // Prose, as in `unexpected token: }`.
            _ => Some((word, if is_whole_line { hint } else { Hint::Suspect })),
        }
    }

    fn parameter(&self, name: &str, lead: u8, start: usize) -> Range<usize> {
        let is_query = matches!(lead, b'?' | b'&' | b'#');
        let starts_pair = |at: usize| {
            let mut rest = self.text[at..].iter().take(LONGEST_NAME);
            matches!(rest.find(|it| !it.is_ascii_alphanumeric() && !b"_-.%[] ".contains(it)), None | Some(b'='))
        };
        let value = self.until(start, |at, byte| match byte {
            b'&' | b'#' if is_query => true,
            b'&' | b';' if self.is_bare => !name.starts_with('-') && starts_pair(at + 1),
            _ if self.is_bare => false,
            b'&' => starts_pair(at + 1),
            // A connection string may have spaces in a value.
            b' ' => lead != b';',
            _ => b";\"'`\\<>\r\n\t".contains(&byte),
        });
        let is_literal = || {
            let is_plain = !self.text[value.clone()].iter().any(|byte| b"$({,:".contains(byte));
            let follower = self.byte(value.end);
            let goes_on = follower == b'&' && self.byte(value.end + 1) != b'&';
            is_plain && (goes_on || QUOTES.contains(&follower) || (follower == b';' && !is_query))
        };
        // An empty range still spares a second look at what was read here.
        if !self.is_script || is_literal() { value } else { value.end..value.end }
    }

    fn until(&self, start: usize, ends: impl Fn(usize, u8) -> bool) -> Range<usize> {
        start..(start..self.text.len()).find(|&at| ends(at, self.text[at])).unwrap_or(self.text.len())
    }

    fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(b'\n')
    }

    fn before(&self, at: usize) -> u8 {
        at.checked_sub(1).map_or(b'\n', |at| self.byte(at))
    }
}
