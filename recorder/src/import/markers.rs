//! What each logger writes in front of a message. Anything may come before that: a CI prefix, a time, a quote mark.

use std::sync::LazyLock;

use chrono::NaiveDateTime;
use debugspec_harness::Protocol;
use debugspec_harness::wire::traffic::Side;
use regex::bytes::{Captures, Regex};

use super::logged::{Channel, Form, Origin};

pub struct Marker {
    pub origin: Origin,
    /// Where the marker and where the message starts in the line.
    pub start: usize,
    pub end: usize,
    /// How many bytes something other than the logger has put in front of each line of the message.
    pub margin: usize,
    /// It is between two parts of debugpy.
    pub is_internal: bool,
}

/// A colour, whose escape character a paste may have lost or spelled out.
pub const COLOUR: &str = r"(?:\x1b|\^\[|\\u001b|\\x1b|\\033|[\x80-\xff]{1,3})?\[[\d;]*m";

/// Every marker has one of these in it, and lies within `REACH` bytes of that.
static HINT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"pw:protocol|puppeteer:protocol|PUPPETEER:PROTOCOL| DAP \{| (?:-->|<--) \{|"tag":"#));
const REACH: usize = 200;

/// Patterns match bytes, so that a line need not be UTF-8.
pub fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}")).expect("valid")
}

/// The first marker in a line.
pub fn find(line: &[u8], number: usize) -> Option<Marker> {
    static MARKERS: LazyLock<[(Form, Regex); 5]> = LazyLock::new(|| {
        // An arrow is often lost to a console's code page, and `?` or other letters stand in its place.
        let gap = format!(r"(?:{COLOUR}|[ \t?\x10\x11\x80-\xff])*");
        let puppeteer =
            format!(r"(?:puppeteer:protocol|PUPPETEER:PROTOCOL):?{gap}(?<way>SEND|RECV){gap}(?:(?<label>\d+):{gap})?");
        let debugpy = r"(?<label>(?:Client|IDE|(?<inner>Server|Launcher|Adapter))(?:\[[^\]]*\]|-\d+)?)";
        [
            (Form::Playwright, format!(r"pw:protocol{gap}(?<way>SEND|RECV){gap}")),
            (Form::Puppeteer, puppeteer),
            (Form::Helix, r"helix_dap::transport \[\w+\] (?:\[(?<label>\w+)\] )?(?<way>->|<-) DAP (?<json>\{)".into()),
            (Form::Debugpy, format!(r"{debugpy} (?<way>-->|<--) (?<json>\{{)")),
            (Form::JsDebug, r#""tag": ?"(?<way>(?:cdp|dap)\.(?:send|receive))".*?"message": ?(?<json>\{)"#.into()),
        ]
        .map(|(form, source)| (form, pattern(&source)))
    });
    // Trying each marker on all the rest would take quadratic time, in a log that has lost its line ends.
    let (start, form, parts) = HINT.find_iter(line).find_map(|hint| {
        let (near, from) = (&line[..line.len().min(hint.end() + REACH)], hint.start().saturating_sub(REACH));
        let found = MARKERS.iter().filter_map(|(form, marker)| Some((*form, marker.captures_at(near, from)?)));
        let found = found.map(|(form, parts)| (parts.get_match().start(), form, parts));
        found.min_by_key(|(start, ..)| *start).filter(|(start, form, parts)| !is_quoted(line, *start, *form, parts))
    })?;
    let end = end_of(&parts);
    let (before, way) = (&line[..start], text(&parts, "way"));
    let from = match way {
        "SEND" | "->" | "-->" | "cdp.send" | "dap.receive" => Side::Client,
        _ => Side::Server,
    };
    let is_dap = matches!(form, Form::Helix | Form::Debugpy) || way.starts_with("dap");
    let protocol = if is_dap { Protocol::Dap } else { Protocol::Cdp };
    let (label, millis, margin) = match form {
        Form::JsDebug => {
            static CONNECTION: LazyLock<Regex> = LazyLock::new(|| pattern(r#""connectionId": ?(?<number>\d+)"#));
            static TIME: LazyLock<Regex> = LazyLock::new(|| pattern(r#""timestamp": ?(?<number>\d+)"#));
            let number = |field: &Regex| field.captures(&line[..end]).map_or("", |found| text(&found, "number"));
            (number(&CONNECTION), number(&TIME).parse().ok(), 0)
        }
        Form::Debugpy => {
            let stamp = debugpy_stamp(before);
            let margin = before[..stamp.map_or(start, |(at, _)| at)].trim_ascii_end().len();
            (text(&parts, "label"), stamp.map(|(_, millis)| millis), margin)
        }
        _ => (text(&parts, "label"), wall_clock(before), 0),
    };
    let origin = Origin { line: number, millis, protocol, channel: Channel::new(form, label), from };
    Some(Marker { origin, start, end, margin, is_internal: parts.name("inner").is_some() })
}

fn end_of(marker: &Captures) -> usize {
    marker.name("json").map_or(marker.get_match().end(), |json| json.start())
}

/// A message may hold the text of a log, as when a page prints one. The quotes in that text are escaped.
fn is_quoted(line: &[u8], start: usize, form: Form, marker: &Captures) -> bool {
    static MESSAGE: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r#"^(?:\[|{COLOUR}|\s)*(?:['"`]?\{{\s*(?:"[a-z]|$)|$)|^\]"#)));
    let payload = &line[end_of(marker)..];
    let may_be_quoted = line[..start].contains(&b'"') || (!form.is_verbatim() && payload.starts_with(b"{"));
    may_be_quoted && !MESSAGE.is_match(payload)
}

/// Where `D+00001.032:` stands, and its milliseconds.
pub fn debugpy_stamp(line: &[u8]) -> Option<(usize, i64)> {
    static STAMP: LazyLock<Regex> = LazyLock::new(|| pattern(r"[DIWE]\+(?<time>\d{5,9}\.\d{3}):"));
    let found = STAMP.captures(line)?;
    Some((found.get_match().start(), text(&found, "time").replace('.', "").parse().ok()?))
}

/// The last time is the logger's own. A CI system puts its time in front.
fn wall_clock(before: &[u8]) -> Option<i64> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?"));
    let time: NaiveDateTime = str::from_utf8(TIME.find_iter(before).last()?.as_bytes()).ok()?.parse().ok()?;
    Some(time.and_utc().timestamp_millis())
}

fn text<'a>(found: &Captures<'a>, name: &str) -> &'a str {
    found.name(name).and_then(|part| str::from_utf8(part.as_bytes()).ok()).unwrap_or_default()
}
