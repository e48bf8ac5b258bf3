//! Text with its escapes undone, however many layers of them there are: those of URLs, of JSON and of HTML.

use std::ops::Range;

pub struct Unescaped {
    pub text: Vec<u8>,
    /// Where each escape ends, in `text` and in the source.
    ends: Vec<(usize, usize)>,
}

impl Unescaped {
    /// Gives nothing if the source has no escape.
    pub fn of(source: &[u8]) -> Option<Self> {
        memchr::memchr3(b'%', b'\\', b'&', source)?;
        let mut this = Self { text: Vec::with_capacity(source.len()), ends: Vec::new() };
        let mut at = 0;
        // How much further an escape that has begun can reach.
        let mut reach = 0;
        while at < source.len() {
            if reach == 0 {
                let plain = memchr::memchr3(b'%', b'\\', b'&', &source[at..]).unwrap_or(source.len() - at);
                this.text.extend_from_slice(&source[at..at + plain]);
                at += plain;
            }
            let Some(&byte) = source.get(at) else { break };
            this.text.push(byte);
            at += 1;
            reach = if matches!(byte, b'%' | b'\\' | b'&') { LONGEST_ESCAPE } else { reach - 1 };
            while let Some((length, meaning)) = last_escape(&this.text) {
                let start = this.text.len() - length;
                this.text.truncate(start);
                match meaning {
                    Meaning::Byte(byte) => this.text.push(byte),
                    Meaning::Character(it) => this.text.extend(it.encode_utf8(&mut [0; 4]).bytes()),
                }
                this.ends.truncate(this.ends.partition_point(|(end, _)| *end <= start));
                this.ends.push((this.text.len(), at));
                reach = LONGEST_ESCAPE;
            }
        }
        (!this.ends.is_empty()).then_some(this)
    }

    /// The part of the source that a part of the text came from.
    pub fn source(&self, range: Range<usize>) -> Range<usize> {
        let place = |at: usize| {
            let before = self.ends[..self.ends.partition_point(|(end, _)| *end <= at)].last();
            before.map_or(at, |(end, source_end)| source_end + at - end)
        };
        place(range.start)..place(range.end)
    }
}

pub fn unescape(source: &[u8]) -> Vec<u8> {
    Unescaped::of(source).map_or_else(|| source.to_vec(), |unescaped| unescaped.text)
}

const LONGEST_ESCAPE: usize = 6;
const ENTITIES: [(&str, u8); 6] =
    [("&amp;", b'&'), ("&quot;", b'"'), ("&lt;", b'<'), ("&gt;", b'>'), ("&#39;", b'\''), ("&#x27;", b'\'')];

enum Meaning {
    Byte(u8),
    Character(char),
}

/// The length and the meaning of the escape that `text` ends with.
fn last_escape(text: &[u8]) -> Option<(usize, Meaning)> {
    let hex = |digits: &[u8]| digits.iter().try_fold(0, |sum, it| Some(sum * 16 + char::from(*it).to_digit(16)?));
    match text {
        [.., b'\\', b'u'] => None,
        [.., b'\\', b'n'] => Some((2, Meaning::Byte(b'\n'))),
        [.., b'\\', b'r'] => Some((2, Meaning::Byte(b'\r'))),
        [.., b'\\', b't'] => Some((2, Meaning::Byte(b'\t'))),
        // It may begin an escape of an outer layer.
        [.., b'\\', b'%' | b'&'] => None,
        [.., b'\\', byte] => Some((2, Meaning::Byte(*byte))),
        [.., b'%', high, low] => Some((3, Meaning::Byte(hex(&[*high, *low])? as u8))),
        [.., b'\\', b'u', a, b, c, d] => Some((6, Meaning::Character(char::from_u32(hex(&[*a, *b, *c, *d])?)?))),
        [.., b';'] => {
            let entity = ENTITIES.iter().find(|(name, _)| text.ends_with(name.as_bytes()));
            entity.map(|(name, byte)| (name.len(), Meaning::Byte(*byte)))
        }
        _ => None,
    }
}
