//! From the log that came with a bug report to a recording.
//!
//! `text_log`, `export` and `json_lines` find the messages, and `mend` closes those that were cut short. A `Conversation` sorts them
//! into connections and spools them to disk, because the header, and what a logger cut off, are known only later.

mod amendments;
mod connections;
mod conversation;
mod export;
mod extent;
mod inference;
mod json_lines;
mod lines;
mod literal;
mod logged;
mod logs;
mod lua;
mod markers;
mod mend;
mod objects;
mod stand_ins;
mod summary;
mod text_log;

use std::path::Path;

use debugspec_handshakes::{Entry, Header, Reader, Recording, Writer};
use debugspec_harness::{Error, Protocol, Result};

use amendments::Amendments;
use conversation::Conversations;
use export::Export;
pub(crate) use inference::Ledger;
use json_lines::JsonLines;
use lines::Lines;
pub(crate) use logged::{Cut, Form, Logged};
pub(crate) use logs::Logs;
use summary::Note;
pub use summary::Summary;
use text_log::TextLog;

/// Reads a log of any known form, or a recording. Nothing is redacted, but its secrets are registered.
pub fn read(path: &Path) -> Result<(Recording, Summary)> {
    let mut entries = Vec::new();
    let mut import = Import::open(path, None)?;
    import.drain(|entry| {
        entries.push(entry);
        Ok(())
    })?;
    let recording = Recording { header: import.header, entries, cut_line: import.reader.cut_line() };
    recording.register_secrets();
    Ok((recording, import.summary))
}

/// Writes a log as a recording, holding one message at a time. `protocol` chooses in a log that has both.
pub fn convert(log: &Path, output: &Path, protocol: Option<Protocol>, keep_secrets: bool) -> Result<Summary> {
    refuse_same_file(log, output, "is the log itself")?;
    let mut import = Import::open(log, protocol)?;
    let mut writer = Writer::create(output, &import.header, keep_secrets)?;
    import.drain(|entry| writer.write(entry))?;
    import.summary.redacted = writer.finish()?;
    Ok(import.summary)
}

/// Refuses an output that is the input by another name or through a link. `clash` says so in the error.
pub fn refuse_same_file(input: &Path, output: &Path, clash: &str) -> Result<()> {
    // Opening a pipe to compare it would wait for its other end.
    if input.is_file() && debugspec_harness::text::is_same_file(output, input) {
        return Err(Error::in_file(output, format!("{clash}: name another file to write")));
    }
    Ok(())
}

/// A log that has been read to its end, and whose entries wait on disk.
struct Import {
    header: Header,
    reader: Reader,
    amendments: Amendments,
    summary: Summary,
}

impl Import {
    fn open(path: &Path, protocol: Option<Protocol>) -> Result<Self> {
        let mut lines = Lines::open(path)?;
        if lines.start_a_recording()? {
            let reader = Reader::new(path, lines.into_reader())?;
            let header = reader.header.clone();
            if let Some(wanted) = protocol.filter(|wanted| *wanted != header.protocol) {
                return Err(Error::in_file(path, format!("is a recording of {}, not of {wanted}", header.protocol)));
            }
            return Ok(Self { summary: Summary::new(header.protocol), header, reader, amendments: Default::default() });
        }
        let mut found = Conversations::new(path);
        let (mut text_log, mut export) = (TextLog::default(), Export::default());
        let mut plain = JsonLines::new(Conversations::new(path));
        while lines.advance()? {
            if text_log.line(&mut lines, &mut found)? {
                continue;
            }
            if text_log.has_messages() || !export.has_rows() {
                found.pass_over(lines.number(), lines.text());
            }
            // Among the lines of a logger, JSON is some other program's output.
            if !text_log.has_messages() {
                if !export.has_rows() {
                    plain.line(&mut lines)?;
                }
                export.line(&mut lines, &mut found)?;
            }
        }
        text_log.finish(&mut found)?;
        export.finish(&mut found)?;
        let is_plain = plain.is_certain && !text_log.has_messages() && !export.has_rows();
        if is_plain { plain.found } else { found }.finish(protocol)
    }

    fn drain(&mut self, mut take: impl FnMut(Entry) -> Result<()>) -> Result<()> {
        for (position, entry) in self.reader.by_ref().enumerate() {
            for entry in self.amendments.apply(position, entry?) {
                self.summary.count(&entry.content);
                take(entry)?;
            }
        }
        if let Some(line) = self.reader.cut_line() {
            self.summary.notes.add(Note::Unreadable, line);
        }
        Ok(())
    }
}
