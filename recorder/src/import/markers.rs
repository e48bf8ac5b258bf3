//! What each logger writes in front of a message. Anything may come before that: a CI prefix, a time, a quote mark.

use std::borrow::Cow;
use std::sync::LazyLock;

use chrono::NaiveDateTime;
use debugspec_harness::Protocol;
use debugspec_harness::wire::traffic::Side;
use regex::bytes::{Captures, Regex};
use serde_json::{Map, Value};

use super::logged::{Form, Origin, Route};
use crate::protocols;

pub struct Marker {
    pub origin: Origin,
    /// Where the marker and where the message starts in the line.
    pub start: usize,
    pub end: usize,
    /// How many bytes something other than the logger has put in front of each line of the message.
    pub margin: usize,
    /// It is between two parts of debugpy.
    pub is_internal: bool,
    /// If only the body of the message follows: the JSON up to that, made of what the marker says.
    pub envelope: Option<String>,
}

/// A colour, whose escape character a paste may have lost or spelled out.
pub const COLOUR: &str = r"(?:\x1b|\^\[|\\u001b|\\x1b|\\033|[\x80-\xff]{1,3})?\[[\d;]*m";

/// Every marker has one of these in it, and lies within `REACH` bytes of that.
static HINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"pw:protocol|puppeteer:protocol|PUPPETEER:PROTOCOL| DAP \{| (?:-->|<--) \{|"tag":"#,
        r#"|session\.lua:|\[jsonrpc\] |client\]\{|: <<<\{|(?:-->|<--) *\r?(?:\n|$)"#,
        r#"|(?:->|<-) \{"|(?:=>|<=) #\d|<- @|DevTools WebSocket "#,
    ))
});
const REACH: usize = 300;

/// Patterns match bytes, so that a line need not be UTF-8.
pub fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}")).expect("valid")
}

/// The first marker in a line.
pub fn find(line: &[u8], number: usize) -> Option<Marker> {
    static MARKERS: LazyLock<[(Form, Regex); 13]> = LazyLock::new(|| {
        // An arrow is often lost to a console's code page, and `?` or other letters stand in its place.
        let gap = format!(r"(?:{COLOUR}|[ \t?\x10\x11\x80-\xff])*");
        let puppeteer =
            format!(r"(?:puppeteer:protocol|PUPPETEER:PROTOCOL):?{gap}(?<way>SEND|RECV){gap}(?:(?<label>\d+):{gap})?");
        let debugpy = r"(?<label>(?:Client|IDE|(?<inner>Server|Launcher|Adapter))(?:\[[^\]]*\]|-\d+)?)";
        let chromedp = concat!(
            r#"(?:^|[^-<])(?:(?<way>->) (?<json>\{)"id":\d+,(?:"sessionId":"[^"]*",)?"method""#,
            r#"|<- (?<from_server>\{)"(?:method"|id":\d+,"(?:result|error)"))"#,
        );
        let rod = concat!(
            r"(?:(?<way>=>|<=) #(?<id>\d{1,15}) |<- @)(?:@?(?:0{8}|(?<session>[\w-]{8})) (?<method>\w+\.\w+) )?",
            r"(?<error>error: )?(?<json>\{|null)",
        );
        let chromedriver = concat!(
            r"DevTools WebSocket (?<way>Command|Response|Event): (?<method>[\w.]*) (?:\(id=(?<id>\d{1,15})\) )?",
            r#"(?:\(session_id=(?<session>[\w-]+)?\) )?(?<label>[\w-]*) (?<json>\{)(?<error>"code")?"#,
        );
        // Its older releases have the message on the lines that follow.
        let lldb = r"\d{10}\.\d{6,9} (?:\((?<label>\w+)\) )?(?<way>-->|<--) *(?:(?<json>\{)|\r?\n?$)";
        [
            (Form::NvimDap, r#"session\.lua:\d+(?: \])?\s+(?:(?<way>"request"|"response")|\d+)\s+(?<json>\{)"#.into()),
            (Form::EmacsDape, r"\[jsonrpc\] \w\[[\d:.]+\] (?<way>-->|<--) \S* (?<json>\{)".into()),
            (Form::Delve, r"\[(?:(?<way><- from)|-> to) client\](?<json>\{)".into()),
            (Form::LldbDap, lldb.into()),
            (Form::GdbDap, r"(?<way>READ|WROTE): <<<(?<json>\{)".into()),
            (Form::Chromedp, chromedp.into()),
            (Form::Rod, rod.into()),
            (Form::Chromedriver, chromedriver.into()),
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
        "SEND" | "->" | "-->" | "=>" | "Command" | "cdp.send" | "dap.receive" => Side::Client,
        "\"request\"" | "\"response\"" | "<- from" | "READ" => Side::Client,
        _ => Side::Server,
    };
    let is_named = |protocol: &Protocol| way.to_uppercase().starts_with(&format!("{protocol}."));
    let protocol = Protocol::ALL.into_iter().find(is_named).unwrap_or_else(|| protocol_of(form));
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
        Form::Chromedriver => {
            static STAMP: LazyLock<Regex> =
                LazyLock::new(|| pattern(r"\[(?:(?<time>\d{9,12}\.\d{3})|[\d :.-]+)\]\[\w+\]: $"));
            let stamp = STAMP.captures(before);
            let margin = before[..stamp.as_ref().map_or(0, |it| it.get_match().start())].trim_ascii_end().len();
            // Only its earlier releases open a socket for each page.
            let page =
                Some(text(&parts, "label")).filter(|label| *label != "browser" && parts.name("session").is_none());
            (page.unwrap_or_default(), stamp.and_then(|it| text(&it, "time").replace('.', "").parse().ok()), margin)
        }
        Form::LldbDap => {
            let seconds = str::from_utf8(&line[start..start + 14]).ok();
            (text(&parts, "label"), seconds.and_then(|time| time.replace('.', "").parse().ok()), 0)
        }
        _ => (text(&parts, "label"), wall_clock(before), 0),
    };
    let is_of_page = form == Form::Chromedriver && !label.is_empty();
    let path = if is_of_page { format!("/devtools/page/{label}") } else { String::new() };
    let origin = Origin { line: number, millis, protocol, route: Route { path, ..Route::new(form, label) }, from };
    let envelope = has_envelope(form).then(|| envelope(&parts, from));
    Some(Marker { origin, start, end, margin, is_internal: parts.name("inner").is_some(), envelope })
}

/// That of a logger which writes only one.
pub fn protocol_of(form: Form) -> Protocol {
    Protocol::ALL.into_iter().find(|protocol| protocols::logs(*protocol).forms().contains(&form)).unwrap_or_default()
}

fn has_envelope(form: Form) -> bool {
    matches!(form, Form::Rod | Form::Chromedriver)
}

fn envelope(marker: &Captures, from: Side) -> String {
    let (mut fields, id) = (Map::new(), text(marker, "id").parse::<u64>().ok());
    let is_reply = id.is_some() && from == Side::Server;
    fields.extend(id.map(|id| ("id".into(), id.into())));
    fields.extend((!is_reply).then(|| ("method".into(), text(marker, "method").into())));
    fields.extend(marker.name("session").map(|_| ("sessionId".into(), text(marker, "session").into())));
    let body = match (is_reply, marker.name("error")) {
        (false, _) => "params",
        (true, None) => "result",
        (true, Some(_)) => "error",
    };
    format!("{},\"{body}\":", Value::Object(fields).to_string().trim_end_matches('}'))
}

fn end_of(marker: &Captures) -> usize {
    marker.name("json").or(marker.name("from_server")).map_or(marker.get_match().end(), |json| json.start())
}

/// A message may hold the text of a log, as when a page prints one. The quotes in that text are escaped.
fn is_quoted(line: &[u8], start: usize, form: Form, marker: &Captures) -> bool {
    static MESSAGE: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r#"^(?:\[|{COLOUR}|\s)*(?:['"`]?\{{\s*(?:"[a-z]|$)|$)|^\]"#)));
    if has_envelope(form) {
        return memchr::memmem::find(&line[..start], b"\":").is_some();
    }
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
pub fn wall_clock(before: &[u8]) -> Option<i64> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?"));
    let time = str::from_utf8(TIME.find_iter(before).last()?.as_bytes()).ok()?;
    let time: NaiveDateTime = time.replace('/', "-").replace(' ', "T").parse().ok()?;
    Some(time.and_utc().timestamp_millis())
}

/// JSON cannot hold an escape character, so this changes no message. A stripper for terminals would take DEL too.
pub fn without_colours(line: &[u8]) -> Cow<'_, [u8]> {
    static SEQUENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-?]*[ -/]*[@-~]"));
    SEQUENCE.replace_all(line, b"")
}

fn text<'a>(found: &Captures<'a>, name: &str) -> &'a str {
    found.name(name).and_then(|part| str::from_utf8(part.as_bytes()).ok()).unwrap_or_default()
}
