//! Picking the rows out of a large JSON document, without holding it and without needing its start or its end.

use super::extent::Extent;

/// An object that starts with one of these keys may be a row. Any other is searched for rows in its turn.
const FIRST_KEYS: [&str; 8] = ["data", "domain", "elapsedTime", "error", "id", "method", "opcode", "type"];
const LONGEST_KEY: usize = 32;

pub enum Found {
    Object {
        line: usize,
        text: Vec<u8>,
    },
    /// The key under which a HAR file has the messages of one socket.
    Socket,
}

#[derive(Default)]
pub struct Objects {
    /// The line where the object began, the end that it waits for, and its text.
    object: Option<(usize, Extent, Vec<u8>)>,
    /// Outside an object: the string that is open, and its start.
    string: Option<(Extent, Vec<u8>)>,
    /// The line of a brace that only white space has followed.
    brace: Option<usize>,
}

impl Objects {
    pub fn feed(&mut self, byte: u8, line: usize) -> Option<Found> {
        if let Some((_, extent, text)) = &mut self.object {
            text.push(byte);
            // No string of JSON goes on over a line's end, so this object is broken, and is given up.
            let is_over = extent.ends_with(byte) || (byte == b'\n' && extent.is_in_string());
            return self.object.take_if(|_| is_over).map(|(line, _, text)| Found::Object { line, text });
        }
        if byte == b'"' || self.string.is_some() {
            let (extent, text) = self.string.get_or_insert_default();
            text.extend((text.len() < LONGEST_KEY).then_some(byte));
            let is_over = extent.ends_with(byte) || byte == b'\n';
            let (_, text) = self.string.take_if(|_| is_over)?;
            return self.after_string(&text);
        }
        if !byte.is_ascii_whitespace() {
            self.brace = (byte == b'{').then_some(line);
        }
        None
    }

    /// The line where the object that is open began, and its size so far.
    pub fn open(&self) -> Option<(usize, usize)> {
        self.object.as_ref().map(|(line, _, text)| (*line, text.len()))
    }

    fn after_string(&mut self, quoted: &[u8]) -> Option<Found> {
        let (brace, name) = (self.brace.take(), str::from_utf8(quoted).ok()?.trim_matches('"'));
        if let Some(line) = brace.filter(|_| FIRST_KEYS.contains(&name)) {
            let (mut extent, text) = (Extent::default(), [b"{", quoted].concat());
            extent.feed(&text);
            self.object = Some((line, extent, text));
        }
        (name == "_webSocketMessages").then_some(Found::Socket)
    }
}
