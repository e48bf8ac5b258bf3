//! Picking the rows out of a large JSON document, without holding it and without needing its start or its end.
//!
//! A brace, a quote, a key and a quote cannot follow each other inside a string, so strings need not be tracked.

use super::extent::Extent;

/// An object that starts with one of these keys may be a row. Any other is searched for rows in its turn.
const FIRST_KEYS: [&str; 13] = [
    "data",
    "domain",
    "elapsedTime",
    "error",
    "id",
    "method",
    "opcode",
    "params",
    "requestTime",
    "result",
    "sessionId",
    "target",
    "type",
];
/// Every row has one of these keys.
pub const ROW_KEYS: [&str; 2] = ["requestTime", "opcode"];
const LONGEST_KEY: usize = 32;

pub enum Found {
    Object(Object),
    /// The key under which a HAR file has the messages of one socket.
    Socket,
    /// The key of a row whose start was not recognised.
    Stray,
}

#[derive(Default)]
pub struct Object {
    pub line: usize,
    /// Whether it is the first item of a list.
    pub is_first: bool,
    pub text: Vec<u8>,
}

#[derive(Default)]
pub struct Objects {
    open: Option<(Object, Extent)>,
    /// Outside an object: what has come since the last quote, and the object that it would be the first key of.
    word: Vec<u8>,
    holder: Option<Object>,
    /// The object of a brace that only white space has followed.
    brace: Option<Object>,
    last_byte: u8,
}

impl Objects {
    pub fn feed(&mut self, byte: u8, line: usize) -> Option<Found> {
        if let Some((object, extent)) = &mut self.open {
            object.text.push(byte);
            // No string of JSON goes on over a line's end, so this object is broken, and is given up.
            let is_over = extent.ends_with(byte) || (byte == b'\n' && extent.is_in_string());
            return self.open.take_if(|_| is_over).map(|(object, _)| Found::Object(object));
        }
        let found = if byte == b'"' { self.quote() } else { None };
        self.word.extend((byte != b'"' && self.word.len() < LONGEST_KEY).then_some(byte));
        // Beyond ASCII, only a no-break space can stand between the parts of JSON.
        if byte.is_ascii_graphic() {
            let is_first = std::mem::replace(&mut self.last_byte, byte) == b'[';
            self.brace = (byte == b'{').then(|| Object { line, is_first, text: Vec::new() });
        }
        found
    }

    /// The object whose end has not come yet.
    pub fn open(&self) -> Option<&Object> {
        self.open.as_ref().map(|(object, _)| object)
    }

    fn quote(&mut self) -> Option<Found> {
        let holder = std::mem::replace(&mut self.holder, self.brace.take());
        if let Some(object) = holder.filter(|_| FIRST_KEYS.iter().any(|key| key.as_bytes() == self.word)) {
            let (mut extent, text) = (Extent::default(), [b"{\"", &self.word[..], b"\""].concat());
            extent.feed(&text);
            self.open = Some((Object { text, ..object }, extent));
        }
        let is_stray = self.open.is_none() && ROW_KEYS.iter().any(|key| key.as_bytes() == self.word);
        let found =
            if self.word == b"_webSocketMessages" { Some(Found::Socket) } else { is_stray.then_some(Found::Stray) };
        self.word.clear();
        found
    }
}
