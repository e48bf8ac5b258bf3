//! A log is usually of the failing run, so its silences and its last errors are not to be taken as the norm.

use std::collections::HashMap;

use debugspec_handshakes::{Message, Transcript};

/// A command whose reply the replay is to require, though the log has none or has an error.
pub struct Suspect<'a> {
    pub command: &'a Message<'a>,
    /// The entry at which the client next begins to leave, or else the end of the log.
    pub until: usize,
}

/// The commands that failed and never succeeded afterwards, and then those that got no reply.
///
/// `ends` tells the commands with which a client begins to leave, after which nothing is due to it.
pub fn find<'a>(
    log: &'a Transcript<'a>,
    ends: impl Fn(&str) -> bool,
    has_failed: impl Fn(&Message) -> bool,
) -> Vec<Suspect<'a>> {
    let endings: Vec<_> = log.commands.iter().filter(|command| ends(command.name)).map(|it| it.entry).collect();
    let next_ending =
        |entry| endings.get(endings.partition_point(|ending| *ending <= entry)).copied().unwrap_or(log.end);
    let succeeded = log.commands.iter().filter(|command| !has_failed(command) && command.reply.is_some());
    let last_success: HashMap<_, _> = succeeded.map(|command| (command.name, command.entry)).collect();
    let is_suspect = |Suspect { command, until }: &Suspect| {
        let is_last_word = last_success.get(command.name).is_none_or(|success| *success < command.entry);
        command.answered_at().is_none_or(|answered| has_failed(command) && is_last_word && answered < *until)
    };
    let all = log.commands.iter().map(|command| Suspect { command, until: next_ending(command.entry) });
    let mut suspects: Vec<_> = all.filter(is_suspect).collect();
    // An error is likelier to be the cause than a silence, which may be only the end of the log.
    suspects.sort_by_key(|suspect| suspect.command.reply.is_none());
    suspects
}

/// A line for each, without repeats.
pub fn describe(suspects: &[Suspect]) -> Vec<String> {
    let line = |Suspect { command, .. }: &Suspect| {
        format!("{} {}", command.name, if command.reply.is_some() { "failed" } else { "got no reply" })
    };
    let mut lines: Vec<_> = suspects.iter().map(line).collect();
    lines.dedup();
    lines
}
