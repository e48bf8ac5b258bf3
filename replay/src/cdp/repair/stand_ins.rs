//! Replaying a log without its scripts, which may need what only the reporter has.

use debugspec_handshakes::elide::{self, SCRIPT_KEYS};
use debugspec_handshakes::{Entry, Message, Recording, Transcript};
use debugspec_harness::protocols::cdp::methods;
use serde_json::Value;

use super::messages::went_on_after;
use crate::cdp::events::{self, Role};
use crate::repro::changes::{Changes, message_mut};
use crate::repro::finding::{Finding, FindingKind};
use crate::repro::repairs::Repairs;

/// Whether a finding may come of replaying without the reporter's pages or program.
pub fn may_explain(recording: &Recording, repairs: &Repairs, finding: &Finding) -> bool {
    let log = Transcript::new(&recording.entries);
    let lacks_program = recording.header.fixtures.folder.is_none() && log.last("Debugger.enable").is_some();
    let lacks_something = lacks_program || repairs.lost_sessions > 0 || !repairs.mapped.urls.is_empty();
    let depends_on_them = log.at(finding.entry).is_some_and(|message| {
        let is_silence = message.reply.is_some() && finding.is_silence_after(message);
        (!message.is_expected() || went_on_after(&log, message)) && (!is_silence || methods::runs_script(message.name))
    });
    finding.kind == FindingKind::Departure && lacks_something && depends_on_them
}

/// The conversation with nothing that depends on what the reporter's page or program does: each script that was
/// answered gives its logged result and does no more, so there is no pause and no dialog.
pub fn with_stand_ins(entries: &[Entry]) -> Vec<Entry> {
    let (log, mut changes) = (Transcript::new(entries), Changes::default());
    let is_of_fetch = |message: &Message| methods::domain(message.name) == "Fetch";
    let halts = |event: &&Message| events::rule(event.name).is_some_and(|rule| rule.role == Role::Halt);
    let releases = log.commands.iter().filter(|command| methods::releases(command.name));
    log.events.iter().filter(halts).chain(releases).filter(|it| !is_of_fetch(it)).for_each(|it| changes.remove(it));
    let mut entries = entries.to_vec();
    for command in log.commands.iter().filter(|command| !command.is_expected() || went_on_after(&log, command)) {
        let params = message_mut(&mut entries[command.entry]).and_then(|message| message.get_mut("params"));
        for (key, value) in params.and_then(Value::as_object_mut).into_iter().flatten() {
            if let (Value::String(script), true) = (value, SCRIPT_KEYS.contains(&key.as_str())) {
                *script = format!("/*elided {}*/", elide::parts(script).map_or(script.len(), |(length, _)| length));
            }
        }
    }
    changes.apply(&mut entries);
    entries
}
