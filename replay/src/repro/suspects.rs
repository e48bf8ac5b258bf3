//! A log is usually of the failing run, so its silences and its last errors are not to be taken as the norm.

use std::collections::{HashMap, HashSet};

use debugspec_handshakes::Entry;
use debugspec_handshakes::needs::{Habit, Needs};
use debugspec_harness::Protocol;
use debugspec_harness::protocols::cdp::METHOD_NOT_FOUND;
use serde_json::{Value, json};

use super::log::{Changes, Log, Said};
use super::navigations::COMMIT;
use crate::dap::session::{ESSENTIAL, LEAVING};
use crate::events::{self, Role};
use crate::{clients, safety};

/// Requires a reply to each command that got none, and a success where an error stopped the client. It says which.
pub fn expect_replies(entries: &mut Vec<Entry>, protocol: Protocol, needs: Option<&Needs>) -> Vec<String> {
    let (log, mut changes, mut suspects) = (Log::new(entries), Changes::default(), Vec::new());
    let endings: Vec<_> = log.commands.iter().filter(|command| ends(command.name)).map(|it| it.entry).collect();
    let next_ending = |entry| endings.get(endings.partition_point(|ending| *ending <= entry)).copied();
    let last_work = log.last_work();
    let succeeded = log.commands.iter().filter(|command| !has_failed(command) && command.reply.is_some());
    let last_success: HashMap<_, _> = succeeded.map(|command| (command.name, command.entry)).collect();
    let (halted, outlived) = (halted_at_the_end(&log), outlived_their_documents(&log));
    for command in log.commands.iter().filter(|command| !safety::is_forbidden(command.name)) {
        let Some((answered, reply)) = command.reply else {
            if halted.get(&command.channel).is_none_or(|since| command.entry > *since) {
                changes.add(next_ending(command.entry).unwrap_or(log.end), command.expected_reply(false));
                suspects.push(format!("{} got no reply", command.name));
            }
            continue;
        };
        let is_for_good = last_success.get(command.name).is_none_or(|success| *success < command.entry)
            && next_ending(command.entry).is_none_or(|ending| ending > answered);
        let is_needed = clients::is_needed(needs, &Habit::Method { method: command.name.into() });
        let is_fatal = match (protocol, is_needed) {
            (Protocol::Dap, _) => ESSENTIAL.contains(&command.name),
            (_, Some(true)) if command.was_refused() => true,
            (_, Some(false)) if reply["error"]["code"] == METHOD_NOT_FOUND => false,
            _ => last_work < answered && !ends(command.name),
        };
        if has_failed(command) && is_for_good && is_fatal && !outlived.contains(&command.entry) {
            changes.replace(answered, command.expected_reply(true));
            if let Some((method, params)) = load_after(&log, command, next_ending(answered).unwrap_or(log.end)) {
                changes.expect(answered + 1, command.channel, method, params);
            }
            suspects.push(format!("{} failed", command.name));
        }
    }
    changes.apply(entries);
    // An error is likelier to be the cause than a silence, which may be only the end of the log.
    suspects.sort_by_key(|suspect| !suspect.ends_with("failed"));
    suspects.dedup();
    suspects
}

/// Whether a command begins the client's leaving, after which nothing is owed to it.
pub fn ends(name: &str) -> bool {
    events::ends_session(name) || name == "Browser.close" || LEAVING.contains(&name)
}

fn has_failed(command: &Said) -> bool {
    command.was_refused() || command.failed_to_load()
}

/// The load that the client would have waited for, had this navigation not failed, unless one is logged before `until`.
///
/// Chromium forgets a close that comes while a navigation commits, so the replay must not hurry on as the log does.
fn load_after(log: &Log, navigation: &Said, until: usize) -> Option<(&'static str, Value)> {
    let is_own = |said: &&Said| said.channel == navigation.channel;
    let has_enabled = |name| log.commands.iter().filter(is_own).any(|it| it.name == name && it.succeeded());
    if navigation.name != "Page.navigate" || !has_enabled("Page.enable") {
        return None;
    }
    let (method, params) = match has_enabled("Page.setLifecycleEventsEnabled") {
        true => (events::LIFECYCLE, json!({"name": "load"})),
        false => ("Page.loadEventFired", json!({})),
    };
    let mut since = log.events.iter().filter(is_own).filter(|event| (navigation.entry..until).contains(&event.entry));
    (!since.any(|event| event.name == method && event.body["name"] == params["name"])).then_some((method, params))
}

/// The entries of the commands whose context or object was of a document that had been replaced when they were
/// answered. Any server refuses those.
fn outlived_their_documents(log: &Log) -> HashSet<usize> {
    let mut outlived = HashSet::new();
    for (_, own) in log.by_channel() {
        let is_commit = |event: &&Said| event.name == COMMIT && event.body["frame"].get("parentId").is_none();
        let commits: Vec<_> = own.events.iter().filter(is_commit).map(|event| event.entry).collect();
        let document_at = |entry| commits.partition_point(|commit| *commit < entry);
        let mut said: Vec<_> = own.commands.iter().chain(&own.events).collect();
        said.sort_by_key(|said| said.entry);
        let mut given = HashMap::new();
        for said in said {
            let ids = ["objectId", "contextId", "executionContextId"].iter().filter_map(|key| said.body.get(key));
            let since = ids.filter_map(|id| given.get(id).copied()).min();
            let since = since.or(events::runs_script(said.name).then_some(said.entry));
            if since.zip(said.reply).is_some_and(|(since, (answered, _))| document_at(since) < document_at(answered)) {
                outlived.insert(said.entry);
            }
            let result = said.result();
            let new = [&said.body["context"]["id"], &result["result"]["objectId"], &result["object"]["objectId"]];
            given.extend(new.into_iter().filter(|id| !id.is_null()).map(|id| (id, said.entry)));
        }
    }
    outlived
}

/// The sessions that were left in a pause or a dialog, and where that began. What began it is rightly unanswered.
fn halted_at_the_end<'a>(log: &Log<'a>) -> HashMap<super::log::Channel<'a>, usize> {
    let halts = log.events.iter().filter(|event| events::rule(event.name).is_some_and(|rule| rule.role == Role::Halt));
    let mut halted: HashMap<_, _> = halts.map(|event| (event.channel, event.entry)).collect();
    for release in log.commands.iter().filter(|command| events::releases(command.name)) {
        if halted.get(&release.channel).is_some_and(|since| *since < release.entry) {
            halted.remove(&release.channel);
        }
    }
    halted
}
