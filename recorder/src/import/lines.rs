//! The lines of a log. Each comes in pieces, so that a long one costs memory only if it is a message.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use debugspec_harness::{Error, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::bytes::Regex;

const MAX_LOG_BYTES: u64 = 1 << 30;
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;
const PIECE_BYTES: u64 = 64 << 10;

pub struct Lines {
    path: PathBuf,
    source: Box<dyn BufRead + Send>,
    piece: Vec<u8>,
    number: usize,
    bytes: u64,
    /// The piece has been looked at, and `advance` is to give it again.
    is_held: bool,
}

impl Lines {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|cause| Error::in_file(path, cause))?;
        if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_LOG_BYTES) {
            return Err(log_too_large(path));
        }
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        let source = Box::new(BufReader::new(decoded));
        Ok(Self { path: path.into(), source, piece: Vec::new(), number: 0, bytes: 0, is_held: false })
    }

    /// Whether the first line that is not blank is the header of a recording.
    pub fn start_a_recording(&mut self) -> Result<bool> {
        static HEADER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(?-u)^\s*\{("client":.*)?\s*"format":\s*\d"#).expect("valid"));
        while self.advance()? && self.piece.trim_ascii().is_empty() {}
        self.is_held = !self.piece.is_empty();
        Ok(HEADER.is_match(&self.piece))
    }

    /// All from the current line on, with the same line numbers.
    pub fn into_reader(self) -> impl Read + Send {
        let skipped = std::io::repeat(b'\n').take(self.number as u64 - 1);
        skipped.chain(Cursor::new(self.piece)).chain(self.source)
    }

    /// Moves to the first piece of the next line, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        if std::mem::take(&mut self.is_held) {
            return Ok(true);
        }
        while self.number > 0 && self.next_piece()? {}
        self.piece.clear();
        self.number += 1;
        self.read_more()
    }

    /// Moves to the next piece of this line, if there is one.
    pub fn next_piece(&mut self) -> Result<bool> {
        if self.piece.ends_with(b"\n") {
            return Ok(false);
        }
        let last = std::mem::take(&mut self.piece);
        let has_more = self.read_more()?;
        if !has_more {
            self.piece = last;
        }
        Ok(has_more)
    }

    /// Makes the piece reach to the end of its line.
    pub fn complete(&mut self) -> Result<()> {
        while !self.piece.ends_with(b"\n") && self.read_more()? {
            if self.piece.len() > MAX_MESSAGE_BYTES {
                return Err(self.message_too_large());
            }
        }
        Ok(())
    }

    pub fn text(&self) -> &[u8] {
        &self.piece
    }

    pub fn number(&self) -> usize {
        self.number
    }

    pub fn message_too_large(&self) -> Error {
        let cause = format!("the message is larger than the limit of {} MiB", MAX_MESSAGE_BYTES >> 20);
        Error::at_line(&self.path, self.number, cause)
    }

    fn read_more(&mut self) -> Result<bool> {
        let read = (&mut self.source).take(PIECE_BYTES).read_until(b'\n', &mut self.piece);
        let read = read.map_err(|cause| Error::in_file(&self.path, cause))?;
        self.bytes += read as u64;
        if self.bytes > MAX_LOG_BYTES {
            return Err(log_too_large(&self.path));
        }
        Ok(read > 0)
    }
}

fn log_too_large(path: &Path) -> Error {
    Error::in_file(path, format!("larger than the limit of {} GiB", MAX_LOG_BYTES >> 30))
}
