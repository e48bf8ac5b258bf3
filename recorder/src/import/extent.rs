//! Finding where a JSON object or a JavaScript string literal ends, in text that comes a part at a time.

#[derive(Default)]
pub struct Extent {
    depth: usize,
    quote: Option<u8>,
    is_escaped: bool,
}

impl Extent {
    /// The length of `text` up to the end of the value, if it ends there. The first text starts with the value.
    pub fn feed(&mut self, text: &[u8]) -> Option<usize> {
        text.iter().position(|byte| self.ends_with(*byte)).map(|last| last + 1)
    }

    pub fn ends_with(&mut self, byte: u8) -> bool {
        match (self.quote, byte) {
            (Some(_), _) if self.is_escaped => self.is_escaped = false,
            (Some(_), b'\\') => self.is_escaped = true,
            (Some(quote), _) if quote == byte => self.quote = None,
            (Some(_), _) => {}
            (None, b'"') => self.quote = Some(byte),
            (None, b'\'' | b'`') if self.depth == 0 => self.quote = Some(byte),
            (None, b'{' | b'[') => self.depth += 1,
            (None, b'}' | b']') => self.depth = self.depth.saturating_sub(1),
            (None, _) => {}
        }
        self.depth == 0 && self.quote.is_none()
    }

    pub fn is_in_string(&self) -> bool {
        self.quote.is_some()
    }
}
