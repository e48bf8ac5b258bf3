//! Which entries of a conversation cannot go without which, so that any part of it is one that a client could have.
//!
//! The server under test is the faulty one, and cannot tell a part that shows its bug from one that is merely wrong.

use std::collections::{BTreeSet, HashMap};

use debugspec_handshakes::Entry;
use serde_json::Value;

use super::log::{Log, Said};
use super::sessions::announced;
use crate::dap::bindings::KINDS;
use crate::dap::session::{BEGINNING, RESUMING};
use crate::events::{self, ATTACHED, CONTEXT_CREATED, Role};
use crate::plan::{Item, Plan, Source, Variable};

/// Entries are known by their indexes.
pub struct Outline {
    needs: Vec<Vec<usize>>,
    /// An entry that is there whenever all of some others are, as a load is after its navigation.
    follows: Vec<(Vec<usize>, usize)>,
}

impl Outline {
    /// `culprit` is the entry at fault.
    pub fn of_cdp(log: &Log, plan: &Plan, culprit: usize) -> Self {
        let mut outline = Self::new(log);
        outline.add_sessions(log);
        let command = |index: &usize| plan.commands[*index].entry;
        let source = |variable: &usize| {
            let Variable { kind, sources } = &plan.variables[*variable];
            let creator = if kind == "Network.LoaderId" { "Page.navigate" } else { "Target.createTarget" };
            let creates =
                |source: &&Source| matches!(source, Source::Reply(it) if plan.commands[*it].method == creator);
            sources.iter().find(creates).or(sources.first()).map(|source| match source {
                Source::Reply(index) => command(index),
                Source::Event(index) => plan.events[*index].entry,
            })
        };
        let with_enabler =
            |index: &usize| [command(index)].into_iter().chain(plan.commands[*index].enabler.as_ref().map(command));
        for planned in &plan.commands {
            let is_self_sufficient = matches!(events::domain(&planned.method), "Page" | "Runtime" | "Network" | "DOM");
            let needs = &mut outline.needs[planned.entry];
            needs.extend(planned.uses.iter().filter_map(|(_, variable)| source(variable)));
            needs.extend(
                planned
                    .enabler
                    .as_ref()
                    .filter(|_| !is_self_sufficient || planned.method.ends_with("Enabled"))
                    .map(command),
            );
        }
        for expected in &plan.events {
            let needs = &mut outline.needs[expected.entry];
            needs.extend(expected.same_ids.iter().filter_map(|(_, variable)| source(variable)));
            needs.extend(expected.causes.iter().flat_map(with_enabler));
        }
        for item in &plan.items {
            let Item::Gate(index) = item else { continue };
            let gate = &plan.events[*index];
            match gate.rule.role {
                Role::Load => outline.follows.push((Vec::from_iter(gate.causes.last().map(command)), gate.entry)),
                Role::Halt => {
                    // A program may stop with no breakpoint, so the pause stays for as long as what runs it does.
                    let runs = |cause: &&usize| !plan.commands[**cause].method.starts_with("Debugger.set");
                    outline.follows.push((gate.causes.iter().filter(runs).map(command).collect(), gate.entry));
                }
                _ => {}
            }
        }
        outline.add_documents_and_halts(log, culprit);
        outline
    }

    pub fn of_dap(log: &Log) -> Self {
        let mut outline = Self::new(log);
        for (_, own) in log.by_channel() {
            let stops = own.events.iter().filter(|event| event.name == "stopped");
            let mut said: Vec<_> = own.commands.iter().chain(stops).collect();
            said.sort_by_key(|said| said.entry);
            // What the session has been through, and where each id was last given.
            let (mut basis, mut setting_off, mut givers) = (Vec::new(), Vec::new(), HashMap::new());
            let mut has_stopped = false;
            for said in said {
                let given = KINDS.iter().filter_map(|kind| givers.get(&(*kind, said.body.get(kind)?)));
                outline.needs[said.entry].extend(basis.iter().chain(given));
                match said.name {
                    "stopped" => {
                        outline.needs[said.entry].extend(&setting_off);
                        outline.follows.push((std::mem::take(&mut setting_off), said.entry));
                        basis.extend((!std::mem::replace(&mut has_stopped, true)).then_some(said.entry));
                    }
                    "setBreakpoints" if !has_stopped => setting_off.push(said.entry),
                    name if name == "configurationDone" || RESUMING.contains(&name) => setting_off.push(said.entry),
                    name if name == "initialize" || BEGINNING.contains(&name) => basis.push(said.entry),
                    _ => note_ids(said.name, said.result(), &mut |id| givers.extend([(id, said.entry)])),
                }
            }
        }
        outline
    }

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

    fn new(log: &Log) -> Self {
        let mut needs = vec![Vec::new(); log.end];
        for (command, reply) in log.commands.iter().filter_map(|command| Some((command.entry, command.reply?.0))) {
            needs[command].push(reply);
            needs[reply].push(command);
        }
        Self { needs, follows: Vec::new() }
    }

    /// A session needs its announcement, that needs what asked for it, and a target that waits has to be let run.
    fn add_sessions(&mut self, log: &Log) {
        let all = || log.events.iter().chain(&log.commands);
        let announcements: HashMap<_, _> = all().filter_map(|said| Some((announced(said)?, said))).collect();
        for said in all() {
            self.needs[said.entry].extend(said.channel.1.and_then(|it| announcements.get(it)).map(|it| it.entry));
        }
        for ((_, session), own) in log.by_channel() {
            let first = |name| own.commands.iter().find(|command| command.name == name).map(|command| command.entry);
            for attach in own.events.iter().filter(|event| event.name == ATTACHED) {
                self.needs[attach.entry].extend(first("Target.setAutoAttach"));
            }
            if let Some(attach) = session.and_then(|session| announcements.get(session)) {
                let is_tab = attach.body["targetInfo"]["type"] == "tab";
                let waits = attach.body["waitingForDebugger"] == true;
                self.needs[attach.entry].extend(first("Runtime.runIfWaitingForDebugger").filter(|_| waits || is_tab));
                self.needs[attach.entry].extend(first("Target.setAutoAttach").filter(|_| is_tab));
            }
        }
    }

    /// A world needs the navigation that made it, and a pause or a dialog goes together with what ends it.
    fn add_documents_and_halts(&mut self, log: &Log, culprit: usize) {
        for (_, own) in log.by_channel() {
            let mut said: Vec<_> = own.commands.iter().chain(&own.events).collect();
            said.sort_by_key(|said| said.entry);
            let (mut navigation, mut halt) = (None, None);
            for Said { entry, name, body, .. } in said {
                let is_world = body["context"]["auxData"]["isDefault"] == false;
                match *name {
                    CONTEXT_CREATED if is_world || *entry == culprit => self.needs[*entry].extend(navigation),
                    name if events::navigates(name) => navigation = Some(*entry),
                    name if events::releases(name) => {
                        self.needs[*entry].extend(halt.filter(|_| events::domain(name) != "Fetch"));
                        let halts = self.needs[*entry]
                            .iter()
                            .filter(|it| log.events.binary_search_by_key(*it, |event| event.entry).is_ok());
                        self.follows.push((halts.copied().collect(), *entry));
                    }
                    name if events::rule(name).is_some_and(|rule| rule.role == Role::Halt) => halt = Some(*entry),
                    _ => {}
                }
            }
        }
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

/// Each id in the body of a DAP response, with the name of the argument that takes it.
fn note_ids<'a>(command: &str, body: &'a Value, note: &mut impl FnMut((&'static str, &'a Value))) {
    let own_id = match command {
        "stackTrace" => "frameId",
        "gotoTargets" | "stepInTargets" => "targetId",
        _ => "",
    };
    for (key, value) in body.as_object().into_iter().flatten() {
        match KINDS.iter().find(|kind| *kind == key || (key == "id" && **kind == own_id)) {
            Some(kind) => note((kind, value)),
            None if value.is_object() => note_ids(command, value, note),
            None => value.as_array().into_iter().flatten().for_each(|item| note_ids(command, item, note)),
        }
    }
}
