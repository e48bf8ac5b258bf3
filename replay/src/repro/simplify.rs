//! Ways to make one command simpler, and to tidy a conversation for a person to read.

use std::collections::{HashMap, HashSet};

use debugspec_handshakes::elide::{self, SCRIPT_KEYS};
use debugspec_handshakes::{Content, Entry};
use debugspec_harness::schema::{Model, Shape};
use debugspec_harness::{Protocol, json};
use serde_json::{Value, json};

use super::log::{Log, Said, message_mut};
use crate::plan::Plan;
use crate::{events, ids, stand_in};

/// The schema calls these optional, but a correct server needs one of each pair, or does something else without them.
const NEEDED: &[&str] = &[
    "breakpoints",
    "deltaX",
    "deltaY",
    "domain",
    "filter",
    "flatten",
    "linesStartAt1",
    "patterns",
    "scriptHash",
    "url",
    "urlRegex",
    "worldName",
];
/// Ids for which a server has a default.
const SPARE_IDS: &[(&str, &str)] = &[
    ("Page.navigate", "frameId"),
    ("Runtime.evaluate", "contextId"),
    ("Runtime.evaluate", "uniqueContextId"),
    ("DOM.resolveNode", "executionContextId"),
    ("Target.createTarget", "browserContextId"),
    ("Browser.setDownloadBehavior", "browserContextId"),
];
/// A script or a text that is no longer than this is as easy to read as any other.
const SHORT: usize = 100;

/// A change to the command at an entry.
#[derive(Clone, Debug)]
pub enum Edit {
    Without(usize, String),
    /// A script that gives the recorded result and does nothing else.
    StandIn(usize),
    /// The same as a `Runtime.evaluate`, which needs no id.
    SelfContained(usize),
    /// A stand-in of the script's length, for a bug that is in the size.
    Elided(usize),
    /// The first half of each long text.
    Halved(usize),
}

impl Edit {
    pub fn entry(&self) -> usize {
        let (Self::Without(at, _) | Self::StandIn(at) | Self::SelfContained(at) | Self::Elided(at) | Self::Halved(at)) =
            self;
        *at
    }
}

/// The edits to try first. The method of the command at fault stays what it is.
pub fn edits(model: &Model, command: &Said, is_at_fault: bool) -> Vec<Edit> {
    let Some(operation) = model.commands.get(command.name) else { return Vec::new() };
    let fields = match (model.protocol, &operation.parameters[..]) {
        (Protocol::Dap, [arguments]) => &model.resolve(arguments).properties,
        (_, fields) => fields,
    };
    let is_spare = |key: &&String| match fields.iter().find(|field| field.name == **key) {
        _ if SPARE_IDS.contains(&(command.name, key)) => true,
        Some(field) => field.optional && !NEEDED.contains(&key.as_str()) && !holds_id(model, field, command),
        None => true,
    };
    let keys = command.body.as_object().into_iter().flat_map(|params| params.keys()).filter(is_spare);
    // An `Input` event of each type has fields that it cannot go without, and a script is lost without its arguments.
    let keys = keys.filter(|key| (is_at_fault || events::domain(command.name) != "Input") && *key != "arguments");
    let mut edits: Vec<_> = keys.map(|key| Edit::Without(command.entry, key.clone())).collect();
    if model.protocol == Protocol::Cdp && stand_in::scripts(command.body).next().is_some() {
        let stand_in = with_stand_in(command.body, command.result());
        match command.name {
            "Runtime.callFunctionOn" if !is_at_fault => edits.push(Edit::SelfContained(command.entry)),
            _ if stand_in != *command.body => edits.push(Edit::StandIn(command.entry)),
            _ => {}
        }
    }
    edits
}

/// The edits for a command that is still long after those.
pub fn further_edits(command: &Said) -> Vec<Edit> {
    let is_own = |script: &str| script.len() > SHORT && elide::parts(script).is_none();
    let elided = stand_in::scripts(command.body).any(is_own).then_some(Edit::Elided(command.entry));
    let halved = (halved(command.body) != *command.body).then_some(Edit::Halved(command.entry));
    elided.into_iter().chain(halved).collect()
}

pub fn apply(entries: &[Entry], edits: &[Edit]) -> Vec<Entry> {
    let (log, mut edited) = (Log::new(entries), entries.to_vec());
    let results: HashMap<_, _> = log.commands.iter().map(|command| (command.entry, command.result())).collect();
    for edit in edits {
        let at = &edit.entry();
        let Some(message) = message_mut(&mut edited[*at]) else { continue };
        let key = if message.get("seq").is_some() { "arguments" } else { "params" };
        let params = &mut message[key];
        match edit {
            Edit::Without(_, key) => drop(params.as_object_mut().map(|params| params.shift_remove(key))),
            Edit::StandIn(_) => *params = with_stand_in(params, results[at]),
            Edit::SelfContained(_) => {
                *params = with_stand_in(&json!({"expression": ""}), results[at]);
                message["method"] = "Runtime.evaluate".into();
            }
            Edit::Elided(_) => elide_scripts(params, str::len),
            Edit::Halved(_) => *params = halved(params),
        }
    }
    edited
}

/// Numbers the commands from 1, and empties the results that nothing reads. Only CDP has a plan.
pub fn tidy(entries: &mut [Entry], plan: Option<&Plan>) {
    let log = Log::new(entries);
    let used: HashSet<_> = plan.iter().flat_map(|plan| used_variables(plan)).collect();
    let is_idle = |command: &Said| match plan {
        Some(plan) => plan.commands.iter().filter(|planned| planned.entry == command.entry).all(|planned| {
            let is_read = planned.value.is_some() || planned.may_throw || !stand_in::has_effect(command.body);
            !is_read && planned.binds.iter().all(|(_, variable)| !used.contains(variable))
        }),
        None => command.name == "initialize" || log.commands.last().is_some_and(|last| last.entry == command.entry),
    };
    let exchange = |it: &Said| (it.entry, it.reply.map(|(at, _)| at), it.succeeded() && is_idle(it));
    let exchanges: Vec<_> = log.commands.iter().map(exchange).collect();
    let [own_key, reply_key, result_key] =
        if plan.is_some() { ["id", "id", "result"] } else { ["seq", "request_seq", "body"] };
    for (number, (command, reply, is_idle)) in (1..).zip(exchanges) {
        for (entry, key) in [(Some(command), own_key), (reply, reply_key)] {
            let Some(message) = entry.and_then(|entry| message_mut(&mut entries[entry])) else { continue };
            message[key] = number.into();
            if let Some(result) = message.get_mut(result_key).filter(|_| is_idle) {
                *result = json!({});
            }
        }
    }
    for entry in entries {
        entry.millis = 0;
        if let Content::Receive { message, .. } = &mut entry.content {
            elide::from_server(message);
        }
    }
}

fn used_variables(plan: &Plan) -> impl Iterator<Item = usize> {
    let by_commands = plan.commands.iter().flat_map(|it| it.uses.iter().map(|(_, used)| *used).chain(it.session.1));
    let by_events = plan.events.iter().flat_map(|it| it.same_ids.iter().map(|(_, used)| *used).chain(it.session.1));
    by_commands.chain(by_events).chain(plan.connections.iter().filter_map(|connection| connection.target))
}

fn holds_id(model: &Model, field: &Shape, command: &Said) -> bool {
    crate::dap::bindings::KINDS.contains(&field.name.as_str())
        || !ids::slots(model, command.name, std::slice::from_ref(field), command.body).is_empty()
}

fn with_stand_in(params: &Value, result: &Value) -> Value {
    let mut params = params.clone();
    elide_scripts(&mut params, |_| 0);
    stand_in::fill(&mut params, result, &HashMap::new());
    if let Some(params) = params.as_object_mut() {
        params.shift_remove("arguments");
    }
    params
}

fn elide_scripts(params: &mut Value, length: fn(&str) -> usize) {
    for key in SCRIPT_KEYS {
        if let Some(Value::String(script)) = params.get_mut(key) {
            *script = format!("/*elided {}*/", length(script));
        }
    }
}

/// Half of a script is no script, so only its stand-in is halved.
fn halved(params: &Value) -> Value {
    let mut params = params.clone();
    for (key, value) in params.as_object_mut().into_iter().flatten() {
        let is_whole = SCRIPT_KEYS.contains(&key.as_str()) || matches!(key.as_str(), "url" | "arguments" | "body");
        json::for_each_string(value, &mut |text| match elide::parts(text) {
            Some((length @ SHORT.., "")) => *text = format!("/*elided {}*/", length / 2),
            None if !is_whole && text.len() > SHORT => text.truncate(text.floor_char_boundary(text.len() / 8 * 4)),
            _ => {}
        });
    }
    params
}
