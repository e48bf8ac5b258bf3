//! Which silences and errors of a CDP log are held against the live server.

use std::collections::{HashMap, HashSet};

use debugspec_handshakes::needs::{Habit, Needs};
use debugspec_handshakes::{Entry, Message, SessionKey, Transcript};
use debugspec_harness::protocols::cdp::{METHOD_NOT_FOUND, methods};
use serde_json::{Value, json};

use super::messages::{CdpChanges, CdpMessage, last_work};
use super::navigations::COMMIT;
use crate::cdp::events::{self, Role};
use crate::repro::changes::Changes;
use crate::repro::suspects::{self, Suspect};
use crate::verdicts::needs::is_needed;

/// Requires a reply to each command that got none, and a success where an error stopped the client. It says which.
pub fn expect_replies(entries: &mut Vec<Entry>, needs: Option<&Needs>) -> Vec<String> {
    let (log, mut changes) = (Transcript::new(entries), Changes::default());
    let (last_work, halted, outlived) = (last_work(&log), halted_at_the_end(&log), outlived_their_documents(&log));
    let counts = |command: &Message| {
        let Some((answered, reply)) = command.reply else {
            return halted.get(&command.session).is_none_or(|since| command.entry > *since);
        };
        let is_fatal = match is_needed(needs, &Habit::Method { method: command.name.into() }) {
            Some(true) if command.was_refused() => true,
            Some(false) if reply["error"]["code"] == METHOD_NOT_FOUND => false,
            _ => last_work < answered && !ends(command.name),
        };
        is_fatal && !outlived.contains(&command.entry)
    };
    let mut found = suspects::find(&log, ends, has_failed);
    found.retain(|suspect| !methods::is_forbidden(suspect.command.name) && counts(suspect.command));
    for &Suspect { command, until } in &found {
        let Some(answered) = command.answered_at() else {
            changes.add(until, command.expected_reply(false));
            continue;
        };
        changes.replace(answered, command.expected_reply(true));
        if let Some((method, params)) = load_after(&log, command, until) {
            changes.expect(answered + 1, command.session, method, params);
        }
    }
    let described = suspects::describe(&found);
    changes.apply(entries);
    described
}

fn ends(name: &str) -> bool {
    methods::ends_session(name) || name == "Browser.close"
}

fn has_failed(command: &Message) -> bool {
    command.was_refused() || command.failed_to_load()
}

/// The load that the client would have waited for, had this navigation not failed, unless one is logged before `until`.
///
/// Chromium forgets a close that comes while a navigation commits, so the replay must not hurry on as the log does.
fn load_after(log: &Transcript, navigation: &Message, until: usize) -> Option<(&'static str, Value)> {
    let is_own = |message: &&Message| message.session == navigation.session;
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
fn outlived_their_documents(log: &Transcript) -> HashSet<usize> {
    let mut outlived = HashSet::new();
    for own in log.by_session().into_values() {
        let is_commit = |event: &&Message| event.name == COMMIT && event.body["frame"].get("parentId").is_none();
        let commits: Vec<_> = own.events.iter().filter(is_commit).map(|event| event.entry).collect();
        let document_at = |entry| commits.partition_point(|commit| *commit < entry);
        let mut given = HashMap::new();
        for message in own.in_order() {
            let ids = ["objectId", "contextId", "executionContextId"].iter().filter_map(|key| message.body.get(key));
            let since = ids.filter_map(|id| given.get(id).copied()).min();
            let since = since.or(methods::runs_script(message.name).then_some(message.entry));
            if since.zip(message.reply).is_some_and(|(since, (answered, _))| document_at(since) < document_at(answered))
            {
                outlived.insert(message.entry);
            }
            let result = message.result();
            let new = [&message.body["context"]["id"], &result["result"]["objectId"], &result["object"]["objectId"]];
            given.extend(new.into_iter().filter(|id| !id.is_null()).map(|id| (id, message.entry)));
        }
    }
    outlived
}

/// The sessions that were left in a pause or a dialog, and where that began. What began it is rightly unanswered.
fn halted_at_the_end<'a>(log: &Transcript<'a>) -> HashMap<SessionKey<'a>, usize> {
    let halts = log.events.iter().filter(|event| events::rule(event.name).is_some_and(|rule| rule.role == Role::Halt));
    let mut halted: HashMap<_, _> = halts.map(|event| (event.session, event.entry)).collect();
    for release in log.commands.iter().filter(|command| methods::releases(command.name)) {
        if halted.get(&release.session).is_some_and(|since| *since < release.entry) {
            halted.remove(&release.session);
        }
    }
    halted
}
