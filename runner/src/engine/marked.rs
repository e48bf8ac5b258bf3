//! Source text with markers inserted, and the way back to the original.

use std::ops::Range;

use memchr::memmem::Finder;

use super::bytecode::LineEntry;
use super::outline::Span;

/// Collects insertions. None holds a line break, so lines keep their numbers.
pub struct Edits {
    /// The property name of markers, which the source does not contain.
    name: String,
    /// The text of every insertion.
    texts: String,
    /// An offset, a range of `texts`, and whether the engine notes its position.
    insertions: Vec<(u32, Range<u32>, bool)>,
}

pub struct Marked {
    pub text: String,
    pub name: String,
    insertions: Vec<Insertion>,
    line_starts: Vec<u32>,
    /// What stands before and after each insertion.
    brackets: [Finder<'static>; 2],
}

struct Insertion {
    /// In the marked text.
    start: u32,
    end: u32,
    /// In the original.
    offset: u32,
    /// Where the engine would have said that the token at `offset` is.
    reported: u32,
    /// The engine notes the position of its first token, in place of that of the token at `offset`.
    is_noted: bool,
}

impl Edits {
    pub fn new(source: &str) -> Self {
        let name =
            (0..).map(|number| format!("$m{number}$")).find(|name| Finder::new(name).find(source.as_bytes()).is_none());
        Self { name: name.expect("a source holds only so many names"), texts: String::new(), insertions: Vec::new() }
    }

    pub fn marker_name(&self) -> &str {
        &self.name
    }

    /// The name for the anchor of a scope that has this many anchors around it.
    pub fn anchor_name(&self, depth: usize) -> String {
        format!("{}s{depth}", self.name)
    }

    /// Keeps a place in the order of insertions, for [`Self::fill`].
    pub fn reserve(&mut self, offset: u32) -> usize {
        self.insert(offset, "");
        self.insertions.len() - 1
    }

    /// The place of the latest insertion, for [`Self::blank`].
    pub fn latest(&self) -> usize {
        self.insertions.len() - 1
    }

    /// Takes a piece out of an insertion again.
    pub fn blank(&mut self, insertion: usize, piece: &str) {
        let Range { start, end } = self.insertions[insertion].1;
        if let Some(at) = self.texts[start as usize..end as usize].find(piece).map(|at| start as usize + at) {
            self.texts.replace_range(at..at + piece.len(), &" ".repeat(piece.len()));
        }
    }

    pub fn fill(&mut self, reserved: usize, text: &str) {
        self.insertions[reserved].1 = self.store(&[text]);
    }

    /// Insertions at one offset keep their order.
    pub fn insert(&mut self, offset: u32, text: &str) {
        self.insert_all(offset, &[text]);
    }

    pub fn insert_all(&mut self, offset: u32, texts: &[&str]) {
        let range = self.store(texts);
        self.insertions.push((offset, range, false));
    }

    /// Inserts where the engine notes the position of the next token, as it does after the parenthesis of a call.
    pub fn insert_before_noted(&mut self, offset: u32, text: &str) {
        let range = self.store(&[text]);
        self.insertions.push((offset, range, true));
    }

    /// `tail` goes on a line of its own after the source, whose last line may be a comment.
    pub fn apply(mut self, source: &str, tokens: &[Span], tail: &str) -> Marked {
        self.insertions.sort_by_key(|&(offset, ..)| offset);
        let [open, close] = brackets(source, &self.name);
        let length = source.len() + self.texts.len() + self.insertions.len() * (open.len() + close.len()) + tail.len();
        let (mut text, mut insertions) =
            (String::with_capacity(length + 2), Vec::with_capacity(self.insertions.len() + 1));
        let (mut copied, mut tokens_so_far) = (0, 0);
        for group in self.insertions.chunk_by(|a, b| a.0 == b.0) {
            let (offset, is_noted) = (group[0].0, group[0].2);
            text += &source[copied..offset as usize];
            copied = offset as usize;
            let start = text.len() as u32;
            text += &open;
            text.extend(group.iter().map(|(_, range, _)| &self.texts[range.start as usize..range.end as usize]));
            text += &close;
            tokens_so_far += tokens[tokens_so_far..].iter().take_while(|token| token.start <= offset).count();
            let reported = reported_token(source, &tokens[..tokens_so_far]).or(tokens.first());
            let reported = reported.map_or(offset, |token| token.start);
            insertions.push(Insertion { start, end: text.len() as u32, offset, reported, is_noted });
        }
        text += &source[copied..];
        let (start, offset) = (text.len() as u32, source.len() as u32);
        text.extend(["\n", tail]);
        insertions.push(Insertion { start, end: text.len() as u32, offset, reported: offset, is_noted: false });
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32 + 1);
        let brackets = [open, close].map(|bracket| Finder::new(&bracket).into_owned());
        Marked { line_starts: [0].into_iter().chain(breaks).collect(), text, name: self.name, insertions, brackets }
    }

    fn store(&mut self, texts: &[&str]) -> Range<u32> {
        let start = self.texts.len() as u32;
        self.texts.extend(texts.iter().copied());
        start..self.texts.len() as u32
    }
}

impl Marked {
    /// The position that the engine would have noted in the original, or `None` if it is a marker's own.
    pub fn unmark_position(&self, entry: LineEntry) -> Option<LineEntry> {
        let Some(&line_start) = self.line_starts.get(entry.line.max(1) as usize - 1) else { return Some(entry) };
        let at = line_start + entry.column.max(1) as u32 - 1;
        let before = |at| self.insertions[..self.insertions.partition_point(|it| it.start < at)].last();
        let original = |at: u32| before(at).map_or(at, |it| it.offset + at.saturating_sub(it.end));
        let offset = match before(at) {
            Some(insertion) if at < insertion.end && !insertion.is_noted => return None,
            Some(insertion) if at <= insertion.end => insertion.reported,
            _ => original(at),
        };
        Some(LineEntry { column: offset.saturating_sub(original(line_start)) as i32 + 1, ..entry })
    }

    /// The original of a piece of the marked text, which may end inside an insertion.
    pub fn unmark_text(&self, mut piece: &[u8]) -> Vec<u8> {
        let [opens, closes] = &self.brackets;
        let mut original = Vec::with_capacity(piece.len());
        while let Some(start) = opens.find(piece) {
            original.extend_from_slice(&piece[..start]);
            piece = closes.find(&piece[start..]).map_or(&[], |end| &piece[start + end + closes.needle().len()..]);
        }
        original.extend_from_slice(piece);
        original
    }
}

pub fn is_anchor(name: &str) -> bool {
    let numbers = name.strip_prefix("$m").and_then(|rest| rest.split_once("$s"));
    numbers.is_some_and(|(first, second)| first.parse::<u32>().is_ok() && second.parse::<u32>().is_ok())
}

/// The engine's column moves on only at a name and after white space, so other tokens get that of an earlier one.
fn reported_token<'a>(source: &str, up_to_here: &'a [Span]) -> Option<&'a Span> {
    let is_name = |token: &Span| {
        matches!(source.as_bytes().get(token.start as usize), Some(b'$' | b'_' | b'a'..=b'z' | b'A'..=b'Z'))
    };
    let moved = up_to_here.array_windows().rfind(|[before, token]| before.end < token.start || is_name(token));
    moved.map(|[_, token]| token)
}

/// Two kinds of white space that hardly any source has, or else comments, which take the engine longer.
fn brackets(source: &str, name: &str) -> [String; 2] {
    match memchr::memchr2(0x0B, 0x0C, source.as_bytes()) {
        None => ["\x0B".into(), "\x0C".into()],
        Some(_) => [format!("/*<{name}*/"), format!("/*{name}>*/")],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_and_positions_lead_back_to_the_original() {
        ["$m0$\nb; c()", "$m0$\nb;\x0Cc()"].into_iter().for_each(leads_back);
    }

    fn leads_back(source: &str) {
        let tokens = [(0, 4), (5, 6), (6, 7), (8, 9), (9, 10), (10, 11)].map(|(start, end)| Span { start, end });
        let mut edits = Edits::new(source);
        [0, 5, 8].into_iter().for_each(|offset| edits.insert(offset, "MARK"));
        edits.insert_before_noted(10, "ARGUMENT");
        let marked = edits.apply(source, &tokens, "");
        assert_eq!(marked.unmark_text(marked.text.trim_end_matches('\n').as_bytes()), source.as_bytes());
        let line = marked.text.lines().nth(1).unwrap();
        let column = |needle| {
            let entry = LineEntry { pc: 0, line: 2, column: line.find(needle).unwrap() as i32 + 1 };
            marked.unmark_position(entry).map(|entry| entry.column)
        };
        assert_eq!(["MARK", "c(", "ARGUMENT", ")"].map(column), [None, Some(4), Some(4), Some(4)]);
    }
}
