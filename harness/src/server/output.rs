//! The tail of what a child process prints.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, PipeWriter, Read};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

const KEPT_LINES: usize = 30;
const LINE_BYTES: u64 = 500;

#[derive(Clone, Debug, Default)]
pub struct Output(Arc<(Mutex<State>, Condvar)>);

#[derive(Debug, Default)]
struct State {
    lines: VecDeque<String>,
    advertised_port: Option<u16>,
    ended: bool,
}

impl Output {
    /// Drains a new pipe from a thread, so that a talkative child never blocks.
    pub fn pipe() -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        let output = Self::default();
        let shared = output.clone();
        std::thread::Builder::new().name("output".into()).spawn(move || {
            let (mut reader, mut line) = (BufReader::new(reader), Vec::new());
            while matches!((&mut reader).take(LINE_BYTES).read_until(b'\n', &mut line), Ok(1..)) {
                shared.with(|state| state.push(String::from_utf8_lossy(&line).trim_end()));
                line.clear();
            }
            shared.with(|state| state.ended = true);
            shared.0.1.notify_all();
        })?;
        Ok((output, writer))
    }

    /// The port of the first `ws://` URL that was printed.
    pub fn advertised_port(&self) -> Option<u16> {
        self.with(|state| state.advertised_port)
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
        crate::secrets::redact_lines(self.with(|state| state.lines.clone()), LINE_BYTES as usize)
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
    fn push(&mut self, line: &str) {
        let port = || url::Url::parse(line[line.find("ws://")?..].split_whitespace().next()?).ok()?.port();
        self.advertised_port = self.advertised_port.or_else(port);
        if !line.is_empty() {
            self.lines.push_back(line.to_owned());
        }
        if self.lines.len() > KEPT_LINES {
            self.lines.pop_front();
        }
    }
}
