//! Which entries of a CDP conversation cannot go without which.

use std::collections::HashMap;

use debugspec_handshakes::{Message, Transcript};
use debugspec_harness::json::items;
use debugspec_harness::protocols::cdp::methods;

use crate::cdp::events::{self, ATTACHED, CONTEXT_CREATED, Role};
use crate::cdp::plan::{Item, Plan, Source, Variable};
use crate::cdp::repair::sessions::announced;
use crate::shrink::outline::Outline;

/// `culprit` is the entry at fault.
pub fn of(log: &Transcript, plan: &Plan, culprit: usize) -> Outline {
    let mut outline = Outline::new(log);
    add_sessions(&mut outline, log);
    add_listings(&mut outline, log);
    let command = |index: &usize| plan.commands[*index].entry;
    let source = |variable: &usize| {
        let Variable { kind, sources, .. } = &plan.variables[*variable];
        let creator = if kind == "Network.LoaderId" { "Page.navigate" } else { "Target.createTarget" };
        let creates = |source: &&Source| matches!(source, Source::Reply(it) if plan.commands[*it].method == creator);
        sources.iter().find(creates).or(sources.first()).and_then(|source| match source {
            Source::Request => None,
            Source::Reply(index) => Some(command(index)),
            Source::Event(index) => Some(plan.events[*index].entry),
        })
    };
    let with_enabler =
        |index: &usize| [command(index)].into_iter().chain(plan.commands[*index].enabler.as_ref().map(command));
    for planned in &plan.commands {
        let is_self_sufficient = matches!(methods::domain(&planned.method), "Page" | "Runtime" | "Network" | "DOM");
        let needs = &mut outline.needs[planned.entry];
        needs.extend(planned.aims.iter().map(|aim| command(&aim.source.0)));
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
    add_documents_and_halts(&mut outline, log, culprit);
    outline
}

/// A target that the client found needs the list that it was found in.
fn add_listings(outline: &mut Outline, log: &Transcript) {
    let mut listings = HashMap::new();
    for message in log.in_order() {
        outline.needs[message.entry].extend(message.body.get("targetId").and_then(|target| listings.get(target)));
        listings.extend(message.result().get("targetId").map(|created| (created, message.entry)));
        for info in items(&message.result()["targetInfos"]) {
            listings.entry(&info["targetId"]).or_insert(message.entry);
        }
    }
}

/// A session needs its announcement, that needs what asked for it, and a target that waits has to be let run.
fn add_sessions(outline: &mut Outline, log: &Transcript) {
    let all = || log.events.iter().chain(&log.commands);
    let announcements: HashMap<_, _> = all().filter_map(|message| Some((announced(message)?, message))).collect();
    for message in all() {
        outline.needs[message.entry].extend(message.session.1.and_then(|it| announcements.get(it)).map(|it| it.entry));
    }
    for ((_, session), own) in log.by_session() {
        let first = |name| own.commands.iter().find(|command| command.name == name).map(|command| command.entry);
        for attach in own.events.iter().filter(|event| event.name == ATTACHED) {
            outline.needs[attach.entry].extend(first("Target.setAutoAttach"));
        }
        if let Some(attach) = session.and_then(|session| announcements.get(session)) {
            let is_tab = attach.body["targetInfo"]["type"] == "tab";
            let waits = attach.body["waitingForDebugger"] == true;
            outline.needs[attach.entry].extend(first("Runtime.runIfWaitingForDebugger").filter(|_| waits || is_tab));
            outline.needs[attach.entry].extend(first("Target.setAutoAttach").filter(|_| is_tab));
        }
    }
}

/// A world needs the navigation that made it, and a pause or a dialog goes together with what ends it.
fn add_documents_and_halts(outline: &mut Outline, log: &Transcript, culprit: usize) {
    for own in log.by_session().into_values() {
        let (mut navigation, mut halt) = (None, None);
        for Message { entry, name, body, .. } in own.in_order() {
            let is_world = body["context"]["auxData"]["isDefault"] == false;
            match *name {
                CONTEXT_CREATED if is_world || *entry == culprit => outline.needs[*entry].extend(navigation),
                name if methods::navigates(name) => navigation = Some(*entry),
                name if methods::releases(name) => {
                    outline.needs[*entry].extend(halt.filter(|_| methods::domain(name) != "Fetch"));
                    let halts = outline.needs[*entry]
                        .iter()
                        .filter(|it| log.events.binary_search_by_key(*it, |event| event.entry).is_ok());
                    outline.follows.push((halts.copied().collect(), *entry));
                }
                name if events::rule(name).is_some_and(|rule| rule.role == Role::Halt) => halt = Some(*entry),
                _ => {}
            }
        }
    }
}
