//! What an import read, what it changed and what it left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use debugspec_handshakes::{Content, Part};
use debugspec_harness::Protocol;

use super::logged::Form;

const LINES_NAMED: usize = 5;

/// It holds no text of the log, so it is safe to print.
#[derive(Debug)]
pub struct Summary {
    protocol: Protocol,
    /// None, for a file that was a recording already.
    pub(super) forms: BTreeSet<Form>,
    pub(super) notes: Notes,
    pub(super) redacted: usize,
    commands: usize,
    replies: usize,
    events: usize,
    connections: BTreeSet<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Note {
    Unanswered,
    Unasked,
    NotJson,
    Shapeless,
    Mended,
    Dependent,
    Incomplete,
    Joined,
    NotUtf8,
    Inferred,
    Guessed,
    Context,
    Overlap,
    Reordered,
    Unreadable,
    Fragment,
    NoStart,
    OtherProtocol,
    Internal,
    OtherFrames,
    Other,
}

/// How often each note applies, and the first lines where it does.
#[derive(Debug, Default)]
pub struct Notes(BTreeMap<Note, (usize, BTreeSet<usize>)>);

impl Summary {
    pub(super) fn new(protocol: Protocol) -> Self {
        let (forms, notes, connections) = Default::default();
        Self { protocol, forms, notes, redacted: 0, commands: 0, replies: 0, events: 0, connections }
    }

    pub(super) fn count(&mut self, content: &Content) {
        if let Content::Send { connection, .. } | Content::Receive { connection, .. } = content {
            self.connections.insert(*connection);
        }
        match content.part() {
            Part::Command { .. } => self.commands += 1,
            Part::Reply { .. } => self.replies += 1,
            Part::Event { .. } => self.events += 1,
            Part::Other => {}
        }
    }
}

impl Notes {
    pub fn add(&mut self, note: Note, line: usize) {
        let (count, lines) = self.0.entry(note).or_default();
        *count += 1;
        lines.insert(line);
        // One more than is named, to know that there are more.
        if lines.len() > LINES_NAMED + 1 {
            lines.pop_last();
        }
    }

    pub fn has(&self, note: Note) -> bool {
        self.0.contains_key(&note)
    }

    pub fn remove(&mut self, note: Note) {
        self.0.remove(&note);
    }

    /// Takes over notes of other kinds than its own.
    pub fn append(&mut self, mut other: Self) {
        self.0.append(&mut other.0);
    }
}

impl Note {
    fn words(self) -> &'static str {
        match self {
            Self::Unanswered => "kept: commands with no reply",
            Self::Unasked => "kept: replies to no command in the log",
            Self::NotJson => "kept as text: messages that are not JSON",
            Self::Shapeless => "kept: messages that are no command, reply or event",
            Self::Mended => "changed: messages that were cut short, closed with what is left",
            Self::Incomplete => {
                "warning: cut messages that lost a required field, which can fail a replay on any server"
            }
            Self::Dependent => "changed: scripts that use the result of a cut one, elided too",
            Self::Joined => "changed: messages that were wrapped over lines, joined",
            Self::NotUtf8 => "changed: messages with bytes that are not UTF-8, which became U+FFFD",
            Self::Inferred => "inferred: an id or sessionId that was cut off, from the other half of the exchange",
            Self::Guessed => "guessed: an id or sessionId that was cut off, from the messages before it",
            Self::Context => "inferred: an execution context that was cut off, from the commands around it",
            Self::Overlap => "guessed, which can fail a replay: the connection of messages, while several were open",
            Self::Reordered => "changed: connections that overlapped, put one after the other",
            Self::Unreadable => "left out: messages of which too little is there",
            Self::Fragment => "left out: lines that look like parts of messages",
            Self::NoStart => "left out: all before the first whole row, in a list whose start is cut off",
            Self::OtherProtocol => "left out: messages of the other protocol",
            Self::Internal => "left out: messages between debugpy's own processes",
            Self::OtherFrames => "left out: WebSocket messages that are empty, binary, or neither CDP nor DAP",
            Self::Other => "left out: lines of other output",
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let forms: Vec<_> = self.forms.iter().map(|form| form.title()).collect();
        let source = if forms.is_empty() { "a recording".into() } else { forms.join(" and ") };
        let some = |count: usize, one: &str, many: &str| format!("{count} {}", if count == 1 { one } else { many });
        write!(
            out,
            "Read {source}: {}, {} and {} of {}, on {}",
            some(self.commands, "command", "commands"),
            some(self.replies, "reply", "replies"),
            some(self.events, "event", "events"),
            self.protocol,
            some(self.connections.len(), "connection", "connections"),
        )?;
        for (note, (count, lines)) in &self.notes.0 {
            let named: Vec<_> = lines.iter().take(LINES_NAMED).map(usize::to_string).collect();
            let (plural, more) =
                (if lines.len() > 1 { "s" } else { "" }, if lines.len() > LINES_NAMED { ", …" } else { "" });
            write!(out, "\n  {}: {count} (line{plural} {}{more})", note.words(), named.join(", "))?;
        }
        if self.redacted > 0 {
            write!(out, "\n  changed: messages with secrets or unused tabs, redacted: {}", self.redacted)?;
        }
        Ok(())
    }
}
