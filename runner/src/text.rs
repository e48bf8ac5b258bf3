//! Source text, and the conversion between its byte offsets and the UTF-16 positions that debuggers use.

use crate::surrogates;

/// A zero-based line and UTF-16 column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Debug)]
pub struct Source {
    text: String,
    line_starts: Vec<u32>,
    /// The end of each character beyond ASCII, in bytes and in UTF-16 units.
    wide_ends: Vec<(u32, u32)>,
}

impl Source {
    pub fn new(text: String) -> Self {
        let bytes = text.as_bytes();
        let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        let mut line_starts: Vec<u32> = [0].into_iter().chain(breaks.map(|at| at as u32 + 1)).collect();
        let (mut wide_ends, mut units) = (Vec::new(), 0);
        for (at, character) in (!text.is_ascii()).then(|| text.char_indices()).into_iter().flatten() {
            let end = (at + character.len_utf8()) as u32;
            units += surrogates::units_in(character);
            wide_ends.extend((!character.is_ascii()).then_some((end, units)));
            line_starts.extend(matches!(character, '\u{2028}' | '\u{2029}').then_some(end));
        }
        line_starts.sort_unstable();
        Self { text, line_starts, wide_ends }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn end(&self) -> u32 {
        self.text.len() as u32
    }

    /// Each line without its terminator.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        (0..self.line_starts.len()).map(|line| {
            self.text[self.line_starts[line] as usize..self.line_end(line) as usize]
                .trim_end_matches(['\n', '\r', '\u{2028}', '\u{2029}'])
        })
    }

    /// How many UTF-16 units come before a byte offset.
    pub fn units_before(&self, offset: u32) -> u32 {
        let before = self.wide_ends.partition_point(|&(end, _)| end <= offset);
        let (bytes, units) = self.wide_ends[..before].last().copied().unwrap_or_default();
        units + offset - bytes
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        Position { line: line as u32, column: self.units_before(offset) - self.units_before(self.line_starts[line]) }
    }

    /// The byte offset of a position. A column past the end of its line stands for the start of the next.
    pub fn offset(&self, position: Position) -> Option<u32> {
        let line = position.line as usize;
        let wanted = self.units_before(*self.line_starts.get(line)?).saturating_add(position.column);
        let before = self.wide_ends.partition_point(|&(_, end)| end <= wanted);
        let (bytes, units) = self.wide_ends[..before].last().copied().unwrap_or_default();
        Some(bytes.saturating_add(wanted - units).min(self.line_end(line)))
    }

    /// The byte offset of the engine's one-based line and one-based byte column.
    pub fn offset_of_bytes(&self, line: i32, column: i32) -> u32 {
        let line = (line.max(1) as usize - 1).min(self.line_starts.len() - 1);
        (self.line_starts[line] + column.max(1) as u32 - 1).min(self.line_end(line))
    }

    fn line_end(&self, line: usize) -> u32 {
        self.line_starts.get(line + 1).copied().unwrap_or(self.end())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn columns_count_utf16_units_and_every_terminator_ends_a_line() {
        let source = Source::new("a\r\n😀é x\rb\u{2028}c".into());
        let of = |needle| source.position(source.text().find(needle).unwrap() as u32);
        assert_eq!(of('x'), Position { line: 1, column: 4 });
        assert_eq!(of('c'), Position { line: 3, column: 0 });
        assert_eq!(source.lines().collect::<Vec<_>>(), ["a", "😀é x", "b", "c"]);
        assert_eq!(source.offset(Position { line: 4, column: 0 }), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn positions_lead_back_to_their_offsets(text in "[a\n\ré€😀]{0,24}") {
            let source = Source::new(text);
            for (at, _) in source.text().char_indices() {
                prop_assert_eq!(source.offset(source.position(at as u32)), Some(at as u32));
            }
        }
    }
}
