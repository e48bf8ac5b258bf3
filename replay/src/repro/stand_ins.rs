//! Replaying a log without its scripts, which may need what only the reporter has.

use debugspec_handshakes::Entry;
use debugspec_handshakes::elide::{self, SCRIPT_KEYS};
use serde_json::Value;

use super::log::{Changes, Log, Said, message_mut};
use crate::events::{self, Role};

/// The conversation with nothing that depends on what the reporter's page or program does: each script that was
/// answered gives its logged result and does no more, so there is no pause and no dialog.
pub fn with_stand_ins(entries: &[Entry]) -> Vec<Entry> {
    let (log, mut changes) = (Log::new(entries), Changes::default());
    let is_of_fetch = |said: &Said| events::domain(said.name) == "Fetch";
    let halts = |event: &&Said| events::rule(event.name).is_some_and(|rule| rule.role == Role::Halt);
    let releases = log.commands.iter().filter(|command| events::releases(command.name));
    log.events.iter().filter(halts).chain(releases).filter(|it| !is_of_fetch(it)).for_each(|it| changes.remove(it));
    let mut entries = entries.to_vec();
    for command in log.commands.iter().filter(|command| !command.is_expected() || log.went_on_after(command)) {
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
