//! Reading a recording, a line at a time.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use debugspec_harness::{Error, Protocol, Result, json};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Entry, FORMAT, Header, Recording};

/// A little more than the largest message that the recorder passes on.
const MAX_LINE_BYTES: u64 = 257 << 20;
/// For a recording that is held in memory whole.
const MAX_RECORDING_BYTES: u64 = 1 << 30;

/// Yields the entries after the header.
pub struct Reader {
    pub header: Header,
    lines: Lines,
}

impl Recording {
    /// Its secrets, if it has kept any, stay out of whatever the process then prints or writes.
    pub fn load(path: &Path) -> Result<Self> {
        if path.metadata().is_ok_and(|metadata| metadata.len() > MAX_RECORDING_BYTES) {
            return Err(too_large(path));
        }
        Reader::open(path)?.finish().inspect(Self::register_secrets)
    }
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(path, File::open(path).map_err(|cause| Error::in_file(path, cause))?)
    }

    /// `path` is only for messages.
    pub fn new(path: &Path, source: impl Read + Send + 'static) -> Result<Self> {
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        let mut lines =
            Lines { path: path.into(), source: Box::new(BufReader::new(decoded)), number: 0, bytes: 0, cut_line: None };
        let first: Option<Value> = lines.next().transpose()?;
        let refuse = |cause: &str| Error::at_line(path, lines.number.max(1), cause);
        let first = first.filter(|first| first["format"].is_u64());
        let first =
            first.ok_or_else(|| refuse("not a recording: it does not start with a header that has a format"))?;
        if !(1..=FORMAT).any(|format| first["format"] == format) {
            return Err(refuse(&format!("has format {}, and this debugspec reads up to {FORMAT}", first["format"])));
        }
        if let Some(name) = first["protocol"].as_str().filter(|_| Protocol::deserialize(&first["protocol"]).is_err()) {
            return Err(refuse(&format!("is of the protocol {name:?}, which this debugspec does not know")));
        }
        let header: Header =
            serde_json::from_value(first).map_err(|cause| refuse(&format!("in the header: {cause}")))?;
        Ok(Self { header, lines })
    }

    /// Known once the last entry has been read.
    pub fn cut_line(&self) -> Option<usize> {
        self.lines.cut_line
    }

    pub fn finish(mut self) -> Result<Recording> {
        let mut entries = Vec::new();
        while let Some(entry) = self.next() {
            entries.push(entry?);
            // A pipe has no size to look at beforehand.
            if self.lines.bytes > MAX_RECORDING_BYTES {
                return Err(too_large(&self.lines.path));
            }
        }
        Ok(Recording { entries, cut_line: self.cut_line(), header: self.header })
    }
}

impl Iterator for Reader {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.lines.next()
    }
}

struct Lines {
    path: PathBuf,
    source: Box<dyn BufRead + Send>,
    number: usize,
    bytes: u64,
    cut_line: Option<usize>,
}

impl Lines {
    fn next<T: DeserializeOwned>(&mut self) -> Option<Result<T>> {
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() {
            line.clear();
            match (&mut self.source).take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
                Ok(0) => return None,
                Ok(read) => (self.number, self.bytes) = (self.number + 1, self.bytes + read as u64),
                Err(cause) => return Some(Err(Error::in_file(&self.path, cause))),
            }
        }
        let refuse = |cause: String| Some(Err(Error::at_line(&self.path, self.number, cause)));
        if line.len() as u64 == MAX_LINE_BYTES {
            return refuse(format!("the line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20));
        }
        let text = String::from_utf8_lossy(&line);
        match json::parse_as(text.trim()) {
            Ok(_) if str::from_utf8(&line).is_err() => refuse("the line is not UTF-8".into()),
            Ok(value) => Some(Ok(value)),
            Err(json::Error::Syntax(cause)) if cause.is_eof() && !line.ends_with(b"\n") => {
                self.cut_line = Some(self.number);
                None
            }
            Err(json::Error::Syntax(cause)) => refuse(format!("damaged: {cause}").replace(" at line 1 ", " at ")),
            Err(limit) => refuse(format!("the line {limit}")),
        }
    }
}

fn too_large(path: &Path) -> Error {
    Error::in_file(path, format!("larger than the limit of {} GiB", MAX_RECORDING_BYTES >> 30))
}
