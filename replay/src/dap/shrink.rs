//! What the shrinker has to know of an editor's session.

use std::collections::{BTreeSet, HashMap};

use debugspec_handshakes::{Message, Transcript};
use debugspec_harness::Protocol;
use debugspec_harness::schema::Model;
use serde_json::Value;

use super::bindings::KINDS;
use super::session::{BEGINNING, RESUMING};
use crate::shrink::edit::{self, Edit};
use crate::shrink::outline::{Outline, Study};

/// The schema calls these optional, but a correct adapter does something else without them.
const NEEDED: [&str; 3] = ["breakpoints", "filter", "linesStartAt1"];

pub fn study(log: &Transcript) -> Study {
    let unread = log.commands.iter().filter(|command| command.name == "initialize").chain(log.commands.last());
    let unread = unread.map(|command| command.entry).collect();
    Study { outline: outline(log), blames_script: false, effects: None, halting: BTreeSet::new(), unread }
}

pub fn edits(model: &Model, command: &Message) -> Vec<Edit> {
    let Some(operation) = model.commands.get(command.name) else { return Vec::new() };
    edit::removals(command, Protocol::Dap.dialect().parameters(model, operation), |key, field| {
        field.is_none_or(|field| field.optional && !NEEDED.contains(&key) && !KINDS.contains(&key))
    })
}

fn outline(log: &Transcript) -> Outline {
    let mut outline = Outline::new(log);
    for own in log.by_session().into_values() {
        // What the session has been through, and where each id was last given.
        let (mut basis, mut setting_off, mut givers) = (Vec::new(), Vec::new(), HashMap::new());
        let mut has_stopped = false;
        for message in own
            .in_order()
            .into_iter()
            .filter(|it| it.json["type"] == "request" || it.name == "stopped" || it.is_expected())
        {
            let given = KINDS.iter().filter_map(|kind| givers.get(&(*kind, message.body.get(kind)?)));
            outline.needs[message.entry].extend(basis.iter().chain(given));
            match message.name {
                "stopped" => {
                    outline.needs[message.entry].extend(&setting_off);
                    outline.follows.push((std::mem::take(&mut setting_off), message.entry));
                    basis.extend((!std::mem::replace(&mut has_stopped, true)).then_some(message.entry));
                }
                "setBreakpoints" if !has_stopped => setting_off.push(message.entry),
                name if name == "configurationDone" || RESUMING.contains(&name) => setting_off.push(message.entry),
                name if name == "initialize" || BEGINNING.contains(&name) => basis.push(message.entry),
                _ => note_ids(message.name, message.result(), &mut |id| givers.extend([(id, message.entry)])),
            }
        }
    }
    outline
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
