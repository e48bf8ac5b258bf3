//! Logs that are lines of text: a marker, then a message that may go on over the lines that follow.

use std::borrow::Cow;
use std::sync::LazyLock;

use debugspec_harness::Result;
use debugspec_harness::wire::traffic::Side;
use regex::bytes::Regex;

use super::conversation::Conversations;
use super::extent::Extent;
use super::lines::{Lines, MAX_MESSAGE_BYTES};
use super::logged::Form;
use super::markers::{self, COLOUR, Marker, pattern, without_colours};
use super::mend::{GAP, Text};
use super::summary::Note;
use super::{literal, lua};

#[derive(Default)]
pub struct TextLog {
    open: Option<Open>,
    has_messages: bool,
    /// What debugpy sends while it handles a request has its time on the line before.
    debugpy_millis: Option<i64>,
}

/// A message whose end has not come yet.
struct Open {
    marker: Marker,
    is_literal: bool,
    /// The JSON, or what is between the quotes.
    text: Vec<u8>,
    /// None while a literal is yet to start.
    extent: Option<Extent>,
    /// The length of the text and the number of the line where a line first ended inside a string.
    first_break: Option<(usize, usize)>,
    last_line: usize,
}

impl TextLog {
    pub fn has_messages(&self) -> bool {
        self.has_messages
    }

    /// Whether the line was one of a message.
    pub fn line(&mut self, lines: &mut Lines, found: &mut Conversations) -> Result<bool> {
        let number = lines.number();
        if self.open.is_none() && markers::find(&without_colours(lines.text()), number).is_none() {
            self.debugpy_millis = markers::debugpy_stamp(lines.text()).map(|(_, millis)| millis);
            return Ok(false);
        }
        lines.complete()?;
        let line = without_colours(lines.text());
        let mut rest = line.strip_suffix(b"\n").unwrap_or(&line);
        // A terminal's transcript has two.
        while let Some(shorter) = rest.strip_suffix(b"\r") {
            rest = shorter;
        }
        let mut is_used = false;
        // Programs that share an output can put several messages on one line.
        while let Some(after) = self.part(rest, number, found)? {
            (rest, is_used) = (after, true);
            if rest.is_empty() {
                break;
            }
        }
        if is_used {
            found.pass_over_remainder(number, rest);
        }
        match &self.open {
            Some(open) if open.text.len() > MAX_MESSAGE_BYTES => Err(lines.message_too_large()),
            _ => Ok(is_used),
        }
    }

    /// Ends the message that is open, which was therefore cut short.
    pub fn finish(&mut self, found: &mut Conversations) -> Result<()> {
        let Some(mut open) = self.open.take() else { return Ok(()) };
        if let Some((length, line)) = open.first_break {
            open.text.truncate(length);
            (line + 1..=open.last_line).for_each(|line| found.note(Note::Other, line));
        }
        open.emit(found, |head| Text::Cut { head, missing: 0 })
    }

    /// Takes a message, or a part of one, from the start of `line`, and gives what is left.
    fn part<'a>(&mut self, line: &'a [u8], number: usize, found: &mut Conversations) -> Result<Option<&'a [u8]>> {
        let marker = markers::find(line, number);
        let Some(mut marker) = marker.filter(|marker| !self.is_repeated(marker, line)) else {
            let Some(open) = &self.open else { return Ok(None) };
            if open.is_ended_by(line) {
                self.finish(found)?;
                return Ok(None);
            }
            return self.go_on(line.get(open.marker.margin..).unwrap_or_default(), number, found).map(Some);
        };
        self.finish(found)?;
        self.has_messages = true;
        let (form, payload) = (marker.origin.route.form, &line[marker.end..]);
        if form == Form::Debugpy {
            marker.origin.millis = marker.origin.millis.or(self.debugpy_millis);
        }
        static CLOSER: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"^\](?:{COLOUR}|\s|\+\d+\w+)*$")));
        let is_literal = form == Form::Puppeteer && payload.starts_with(b"[");
        let is_yet_to_start = is_literal || (form == Form::LldbDap && payload.is_empty());
        if is_yet_to_start || payload.starts_with(b"{") {
            let extent = (!is_yet_to_start).then(Extent::default);
            self.open = Some(Open { marker, is_literal, text: vec![], extent, first_break: None, last_line: number });
            return self.go_on(payload, number, found).map(Some);
        }
        if let Some(envelope) = marker.envelope.as_ref().filter(|_| payload.starts_with(b"null")) {
            found.text(marker.origin, Text::Whole(&format!("{envelope}{{}}}}")))?;
        } else if form.is_verbatim() && marker.origin.from == Side::Server && !CLOSER.is_match(payload) {
            found.text(marker.origin, Text::Whole(&String::from_utf8_lossy(payload)))?;
        } else if !CLOSER.is_match(payload) {
            found.note(Note::Unreadable, number);
        }
        Ok(Some(&[]))
    }

    /// On a terminal, Puppeteer's marker stands on each line of a message.
    fn is_repeated(&self, marker: &Marker, line: &[u8]) -> bool {
        self.open.as_ref().is_some_and(|open| open.extent.is_none())
            && matches!(line[marker.end..], [b'\'' | b'"' | b'`', ..])
    }

    fn go_on<'a>(&mut self, mut part: &'a [u8], number: usize, found: &mut Conversations) -> Result<&'a [u8]> {
        static AFTER_LITERAL: LazyLock<Regex> = LazyLock::new(|| {
            pattern(&format!(r"^(?:{COLOUR})?(?:\.\.\. (?<missing>\d+) more characters?|(?<more> \+\s*$))?"))
        });
        let Some(mut open) = self.open.take() else { return Ok(part) };
        open.last_line = number;
        if open.extent.is_none() && !open.is_literal && part.starts_with(b"{") {
            open.extent = Some(Extent::default());
        } else if open.extent.is_none()
            && open.is_literal
            && let Some(quote) = opening_quote(part)
        {
            open.extent.insert(Extent::default()).ends_with(part[quote]);
            part = &part[quote + 1..];
        }
        let end = match open.marker.origin.route.form {
            // Lua has other strings than JSON, and only the table's own last brace starts a line.
            Form::NvimDap => part.starts_with(b"}").then_some(1),
            _ => open.extent.as_mut().and_then(|extent| extent.feed(part)),
        };
        let gap = memchr::memmem::find(&part[..end.unwrap_or(part.len())], GAP.as_bytes())
            .filter(|_| open.marker.origin.route.form == Form::Playwright);
        // No string or bracket can be followed across the gap, so the message is taken to reach to the next one.
        let end =
            gap.map(|gap| markers::find(&part[gap..], number).map_or(part.len(), |next| gap + next.start)).or(end);
        let Some(end) = end else {
            if let Some(extent) = &open.extent {
                open.text.extend(part);
                if extent.is_in_string() {
                    open.first_break.get_or_insert((open.text.len(), number));
                }
            }
            self.open = Some(open);
            return Ok(&[]);
        };
        open.text.extend(&part[..end - usize::from(open.is_literal)]);
        let after = AFTER_LITERAL.captures(&part[end..]).filter(|_| open.is_literal);
        if after.as_ref().is_some_and(|after| after.name("more").is_some()) {
            self.open = Some(Open { extent: None, ..open });
            return Ok(&[]);
        }
        if open.first_break.is_some() {
            found.note(Note::Joined, open.marker.origin.line);
        }
        match after.and_then(|after| str::from_utf8(after.name("missing")?.as_bytes()).ok()?.parse().ok()) {
            Some(missing) => open.emit(found, |head| Text::Cut { head, missing })?,
            None if gap.is_some() => open.emit(found, |text| Text::Gapped(text))?,
            None => open.emit(found, |text| Text::Whole(text))?,
        }
        Ok(&part[end..])
    }
}

impl Open {
    /// Whether a line shows that the rest of the message will not come.
    fn is_ended_by(&self, line: &[u8]) -> bool {
        let is_debugpy = self.marker.origin.route.form == Form::Debugpy;
        line.trim_ascii_start().starts_with(b"```")
            || (is_debugpy && !line.contains(&b'"') && markers::debugpy_stamp(line).is_some())
    }

    fn emit(self, found: &mut Conversations, kind: impl Fn(&str) -> Text) -> Result<()> {
        let origin = self.marker.origin;
        if self.marker.is_internal {
            found.note(Note::Internal, origin.line);
            return Ok(());
        }
        let text = String::from_utf8_lossy(&self.text);
        if matches!(text, Cow::Owned(_)) {
            found.note(Note::NotUtf8, origin.line);
        }
        let text = if self.is_literal { literal::unescape(&text).into() } else { text };
        let text = if origin.route.form == Form::NvimDap { lua::to_json(&text).into() } else { text };
        let Some(envelope) = self.marker.envelope else { return found.text(origin, kind(&text)) };
        let end = if matches!(kind(&text), Text::Whole(_)) { "}" } else { "" };
        found.text(origin, kind(&format!("{envelope}{text}{end}")))
    }
}

/// The prefix of a line may have quotes too, but not in front of a brace.
fn opening_quote(line: &[u8]) -> Option<usize> {
    let is_quote = |byte: &u8| matches!(byte, b'\'' | b'"' | b'`');
    line.windows(2).position(|pair| is_quote(&pair[0]) && pair[1] == b'{').or_else(|| line.iter().position(is_quote))
}
