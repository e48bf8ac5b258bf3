//! A message as a log gives it, whatever the form of that log.

use std::borrow::Cow;

use debugspec_harness::wire::traffic::Side;
use debugspec_harness::{Protocol, json};
use serde_json::Value;

use super::extent::Extent;

const NO_BREAK_SPACE: char = '\u{a0}';

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Form {
    Playwright,
    Puppeteer,
    ProtocolMonitor,
    Har,
    JsDebug,
    Debugpy,
    Helix,
    NvimDap,
    EmacsDape,
    Delve,
    LldbDap,
    GdbDap,
    Chromedp,
    Rod,
    Chromedriver,
    JsonLines,
}

/// What a log says of where a message went.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Route {
    pub form: Form,
    /// Tells it from the log's other routes: a process id, or the logger's name for a connection.
    pub label: String,
    /// That of the socket's URL, if the log has it.
    pub path: String,
}

#[derive(Clone, Debug)]
pub struct Origin {
    pub line: usize,
    /// On the log's own clock.
    pub millis: Option<i64>,
    pub protocol: Protocol,
    pub route: Route,
    pub from: Side,
}

pub struct Logged {
    pub origin: Origin,
    pub message: Value,
    pub cut: Option<Cut>,
}

/// What is known of the loss in a message that was cut short.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cut {
    /// The last fields of its envelope may be missing.
    pub lost_end: bool,
    /// As much of its `sessionId` as there is, if that is where it was cut.
    pub session_start: String,
}

impl Form {
    pub fn title(self) -> &'static str {
        match self {
            Self::Playwright => "a log of Playwright",
            Self::Puppeteer => "a log of Puppeteer",
            Self::ProtocolMonitor => "an export of the DevTools Protocol Monitor",
            Self::Har => "a HAR file",
            Self::JsDebug => "a trace of js-debug",
            Self::Debugpy => "a log of debugpy",
            Self::Helix => "a log of Helix",
            Self::NvimDap => "a log of nvim-dap",
            Self::EmacsDape => "a log of dape",
            Self::Delve => "a log of delve",
            Self::LldbDap => "a log of lldb-dap",
            Self::GdbDap => "a log of gdb",
            Self::Chromedp => "a log of chromedp",
            Self::Rod => "a log of rod",
            Self::Chromedriver => "a log of ChromeDriver",
            Self::JsonLines => "lines of JSON",
        }
    }

    /// Whether the messages of several connections stand in it with nothing to tell them apart.
    pub fn mixes_connections(self) -> bool {
        matches!(
            self,
            Self::Playwright | Self::Puppeteer | Self::Chromedp | Self::Rod | Self::Chromedriver | Self::JsonLines
        )
    }

    /// Whether it has what the server wrote, and not what the client made of that.
    pub fn is_verbatim(self) -> bool {
        matches!(self, Self::Puppeteer | Self::Helix | Self::Har | Self::Chromedp)
    }
}

impl Route {
    pub fn new(form: Form, label: impl Into<String>) -> Self {
        Self { form, label: label.into(), path: String::new() }
    }
}

pub fn parse(text: &str) -> Result<Value, json::Error> {
    // The brackets stand for the levels that its line adds, so that whatever is written can be read again.
    json::parse_as::<[[Value; 1]; 1]>(&format!("[[{}]]", with_plain_spaces(text))).map(|[[value]]| value)
}

/// The text of JSON that is in a string of JSON, where its lone surrogates and their mark are hidden once already.
pub fn unquoted(string: &Value) -> String {
    serde_json::from_str(&json::render(string)).unwrap_or_default()
}

/// JSON that was copied from a web page is indented with no-break spaces. Those in its strings stay.
fn with_plain_spaces(text: &str) -> Cow<'_, str> {
    if !text.contains(NO_BREAK_SPACE) {
        return text.into();
    }
    let mut extent = Extent::default();
    let plain = |part: &str| {
        part.bytes().for_each(|byte| _ = extent.ends_with(byte));
        if extent.is_in_string() { part.into() } else { part.replace(NO_BREAK_SPACE, " ") }
    };
    text.split_inclusive(NO_BREAK_SPACE).map(plain).collect::<String>().into()
}
