//! The tail of what a child process prints.

use std::collections::VecDeque;
use std::io::{self, PipeWriter, Read};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use url::Url;

const KEPT_LINES: usize = 30;
const LINE_BYTES: usize = 500;

#[derive(Clone, Debug, Default)]
pub struct Output(Arc<(Mutex<State>, Condvar)>);

#[derive(Debug, Default)]
struct State {
    lines: VecDeque<String>,
    /// What has come since the last line.
    partial: Vec<u8>,
    advertised_url: Option<Url>,
    /// The text that says that the process is ready, until it has come.
    awaited: Option<String>,
    ended: bool,
}

impl Output {
    /// Drains a new pipe from a thread, so that a talkative child never blocks.
    pub fn pipe(awaited: Option<String>) -> io::Result<(Self, PipeWriter)> {
        let (mut reader, writer) = io::pipe()?;
        let output = Self(Arc::new((Mutex::new(State { awaited, ..State::default() }), Condvar::new())));
        let shared = output.clone();
        std::thread::Builder::new().name("output".into()).spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(read @ 1..) = reader.read(&mut buffer) {
                shared.with(|state| state.take_in(&buffer[..read]));
            }
            shared.with(|state| {
                state.end_line();
                state.ended = true;
            });
            shared.0.1.notify_all();
        })?;
        Ok((output, writer))
    }

    /// The first `ws://` URL that was printed.
    pub fn advertised_url(&self) -> Option<Url> {
        self.with(|state| state.advertised_url.clone())
    }

    /// Whether the awaited text has come, if there is one.
    pub fn is_ready(&self) -> bool {
        self.with(|state| state.awaited.is_none())
    }

    /// Waits for the last words of a process that has exited. A child of its own may keep the pipe open.
    pub fn wait_for_end(&self) {
        let (state, ended) = &*self.0;
        let state = state.lock().unwrap_or_else(PoisonError::into_inner);
        drop(ended.wait_timeout_while(state, Duration::from_millis(500), |state| !state.ended));
    }

    pub fn has(&self, text: &str) -> bool {
        self.with(|state| state.lines.iter().any(|line| line.contains(text)))
    }

    pub fn tail(&self) -> Vec<String> {
        crate::secrets::redact_lines(self.with(|state| state.lines.clone()), LINE_BYTES)
    }

    fn with<T>(&self, action: impl FnOnce(&mut State) -> T) -> T {
        action(&mut self.0.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// What a process printed, to go at the end of an error.
pub fn quoted(lines: &[String]) -> String {
    lines.iter().map(|line| format!("\n  | {line}")).collect()
}

impl State {
    fn take_in(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let room = &bytes[..bytes.len().min(LINE_BYTES - self.partial.len())];
            let piece;
            (piece, bytes) = bytes.split_at(memchr::memchr(b'\n', room).map_or(room.len(), |end| end + 1));
            self.partial.extend(piece);
            // A prompt has no line break after it.
            self.awaited.take_if(|awaited| plain(&self.partial).contains(&*awaited));
            if self.partial.ends_with(b"\n") || self.partial.len() >= LINE_BYTES {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.partial);
        if self.advertised_url.is_none() {
            self.advertised_url = socket_url(&plain(&line));
        }
        let line = String::from_utf8_lossy(&line);
        self.lines.extend(Some(line.trim_end().to_owned()).filter(|line| !line.is_empty()));
        if self.lines.len() > KEPT_LINES {
            self.lines.pop_front();
        }
    }
}

fn plain(line: &[u8]) -> String {
    anstream::adapter::strip_str(&String::from_utf8_lossy(line)).to_string()
}

fn socket_url(line: &str) -> Option<Url> {
    let word = line[line.find("ws://")?..].split([' ', '\t', '\r', '\n', '"', '\'', '>', ')']).next()?;
    Url::parse(word.trim_end_matches(['.', ','])).ok().filter(|url| url.port().is_some())
}
