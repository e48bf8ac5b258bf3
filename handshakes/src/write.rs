//! Writing a recording: redacted, and whole or not at all.
//!
//! A later entry can show that an earlier one held a secret. So the entries wait as they came in a file that has no
//! name and ends with the process, and the recording is written from that.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use debugspec_harness::secrets::Redactor;
use debugspec_harness::text::Output;
use debugspec_harness::{Error, Result, json};
use serde::Serialize;

use crate::{Content, Entry, Header, Recording, redact};

/// After writing a capture anew, the writer lets this many times as long pass before it does so again. However many
/// secrets come, that keeps it to a fixed share of the time.
const REST_FACTOR: u32 = 3;

/// Nothing is at the path, or what was there stays, until [`Self::finish`] or [`Self::keep_up`] writes it.
#[derive(Debug)]
pub struct Writer {
    path: PathBuf,
    destination: Output,
    header: Header,
    /// None if secrets are kept.
    redactor: Option<Redactor>,
    spool: BufWriter<File>,
    entries: usize,
    progress: Progress,
    /// The recording, once it is in its place.
    placed: Option<File>,
    rests_until: Instant,
}

/// How far a conversation has come.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Progress {
    Silent,
    Visited,
    Asked,
    Answered,
}

impl Writer {
    pub fn create(path: &Path, header: &Header, keep_secrets: bool) -> Result<Self> {
        let destination = Output::open(path).map_err(|cause| unwritable(path, cause))?;
        Ok(Self {
            path: path.into(),
            spool: BufWriter::new(destination.scratch().map_err(|cause| unwritable(path, cause))?),
            destination,
            header: header.clone(),
            redactor: (!keep_secrets).then(Redactor::default),
            entries: 0,
            progress: Progress::Silent,
            placed: None,
            rests_until: Instant::now(),
        })
    }

    pub fn write(&mut self, mut entry: Entry) -> Result<()> {
        self.progress = match (&entry.content, self.progress) {
            (Content::Send { .. }, Progress::Silent | Progress::Visited) => Progress::Asked,
            (Content::Receive { message, .. }, Progress::Asked) if message.is_object() => Progress::Answered,
            (Content::Http(_) | Content::Receive { .. }, Progress::Silent) => Progress::Visited,
            (_, progress) => progress,
        };
        write_line(&mut self.spool, &entry).map_err(|cause| unwritable(&self.path, cause))?;
        if let Some(redactor) = &mut self.redactor {
            redact::learn(redactor, self.entries, &entry);
            if self.placed.is_some() {
                redact::entry(redactor, self.entries, &mut entry);
            }
        }
        self.entries += 1;
        let added = self.placed.as_mut().map_or(Ok(()), |file| write_line(file, &entry));
        added.map_err(|cause| unwritable(&self.path, cause))
    }

    /// For a capture, which may be killed at any moment: puts the recording so far in its place, and keeps it redacted.
    ///
    /// A file that is there gives way only once a server has answered the client. This says whether it has put off
    /// some work, and should be called again soon.
    pub fn keep_up(&mut self) -> Result<bool> {
        let is_due = match (&self.placed, &self.destination) {
            (Some(_), _) => self.redactor.as_ref().is_some_and(Redactor::is_stale),
            (None, Output::Stream(_)) => self.redactor.is_none() && self.is_worth_keeping(),
            (None, Output::File(_)) => self.is_worth_keeping(),
        };
        let started = Instant::now();
        if !is_due || started < self.rests_until {
            return Ok(is_due);
        }
        self.place(false)?;
        self.rests_until = Instant::now() + started.elapsed() * REST_FACTOR;
        Ok(false)
    }

    /// Whether a capture that went wrong has enough to be written in place of what is there.
    pub fn is_worth_keeping(&self) -> bool {
        self.placed.is_some()
            || self.progress == Progress::Answered
            || (self.progress > Progress::Silent && !self.destination.is_taken())
    }

    /// Gives the number of entries that were redacted.
    pub fn finish(mut self) -> Result<usize> {
        if self.placed.is_some() && self.redactor.is_none() {
            return Ok(0);
        }
        let redacted = self.place(true)?;
        self.redactor.iter().for_each(Redactor::register);
        Ok(redacted)
    }

    fn place(&mut self, is_over: bool) -> Result<usize> {
        self.redactor.iter_mut().for_each(|redactor| redactor.settle(is_over));
        let (file, redacted) = self.copy().map_err(|cause| unwritable(&self.path, cause))?;
        self.placed = Some(self.destination.replace(file).map_err(|cause| unwritable(&self.path, cause))?);
        Ok(redacted)
    }

    /// The recording as it should now be, and the number of its entries that were redacted.
    fn copy(&mut self) -> io::Result<(File, usize)> {
        let (mut copy, mut header, mut redacted) =
            (BufWriter::new(self.destination.scratch()?), self.header.clone(), 0);
        self.redactor.iter().for_each(|redactor| redact::header(redactor, &mut header));
        write_line(&mut copy, &header)?;
        self.spool.rewind()?;
        let mut spooled = BufReader::new(self.spool.get_ref());
        match &self.redactor {
            None => drop(io::copy(&mut spooled, &mut copy)?),
            Some(redactor) => {
                for (position, line) in spooled.lines().enumerate() {
                    let line = line?;
                    let mut entry = json::parse_as(&line).map_err(io::Error::other)?;
                    redact::entry(redactor, position, &mut entry);
                    let new_line = json::to_string(&entry);
                    redacted += usize::from(new_line != line);
                    writeln!(copy, "{new_line}")?;
                }
            }
        }
        Ok((copy.into_inner()?, redacted))
    }
}

impl Recording {
    /// Writes the recording as it is, redacting nothing further.
    pub fn save(self, path: &Path) -> Result<()> {
        let mut writer = Writer::create(path, &self.header, true)?;
        self.entries.into_iter().try_for_each(|entry| writer.write(entry))?;
        writer.finish().map(drop)
    }

    pub fn save_redacted(mut self, path: &Path) -> Result<()> {
        self.redact();
        self.save(path)
    }
}

/// In one write, so that a capture that is killed leaves a file that opens.
fn write_line(file: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    file.write_all((json::to_string(value) + "\n").as_bytes())
}

fn unwritable(path: &Path, cause: io::Error) -> Error {
    Error::in_file(path, format!("cannot be written: {cause}"))
}
