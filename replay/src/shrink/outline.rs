//! Which entries of a conversation cannot go without which, so that any part of it is one that a client could have.
//!
//! The server under test is the faulty one, and cannot tell a part that shows its bug from one that is merely wrong.

use std::collections::BTreeSet;

use debugspec_handshakes::{Entry, Transcript};

/// What a protocol knows of one conversation and one finding in it. Entries are known by their indexes.
pub struct Study {
    pub outline: Outline,
    /// Whether the command at fault runs a script.
    pub blames_script: bool,
    /// If the finding is about the effect of earlier commands: those that may have one.
    pub effects: Option<Vec<usize>>,
    /// The commands that run into a pause or a dialog.
    pub halting: BTreeSet<usize>,
    /// The commands whose results nothing reads.
    pub unread: BTreeSet<usize>,
}

pub struct Outline {
    pub needs: Vec<Vec<usize>>,
    /// An entry that is there whenever all of some others are, as a load is after its navigation.
    pub follows: Vec<(Vec<usize>, usize)>,
}

impl Outline {
    /// `roots` with all that they need, up to the entry `last`. A command whose reply is later goes unanswered.
    pub fn closure(&self, roots: impl IntoIterator<Item = usize>, last: usize) -> BTreeSet<usize> {
        let (mut kept, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
        while !pending.is_empty() {
            while let Some(entry) = pending.pop() {
                pending.extend((entry <= last && kept.insert(entry)).then(|| &self.needs[entry]).into_iter().flatten());
            }
            let is_due = |(causes, entry): &&(Vec<usize>, usize)| {
                *entry <= last
                    && !kept.contains(entry)
                    && !causes.is_empty()
                    && causes.iter().all(|it| kept.contains(it))
            };
            pending.extend(self.follows.iter().filter(is_due).map(|(_, entry)| *entry));
        }
        kept
    }

    /// Each command goes with its reply.
    pub fn new(log: &Transcript) -> Self {
        let mut needs = vec![Vec::new(); log.end];
        for (command, reply) in log.commands.iter().filter_map(|command| Some((command.entry, command.reply?.0))) {
            needs[command].push(reply);
            needs[reply].push(command);
        }
        Self { needs, follows: Vec::new() }
    }
}

/// The entries that `kept` names, and those that open and close their connections.
pub fn part(entries: &[Entry], kept: &BTreeSet<usize>) -> Vec<Entry> {
    use debugspec_handshakes::Content::{Close, Open, Receive, Send};
    let connection = |index: &usize| match entries[*index].content {
        Send { connection, .. } | Receive { connection, .. } => Some(connection),
        _ => None,
    };
    let used: BTreeSet<_> = kept.iter().filter_map(connection).collect();
    let stays = |index, entry: &Entry| match &entry.content {
        Open { connection, .. } => used.contains(connection),
        Close { connection, .. } => used.contains(connection) && used.len() > 1,
        _ => kept.contains(&index),
    };
    entries.iter().enumerate().filter(|(index, entry)| stays(*index, entry)).map(|(_, entry)| entry.clone()).collect()
}
