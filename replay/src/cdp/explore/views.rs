//! The part of each message that is about the conversation's own page and program. Nothing else is kept or compared.

use std::collections::HashSet;

use debugspec_handshakes::Fixtures;
use debugspec_harness::json;
use debugspec_harness::protocols::cdp::Event;
use debugspec_harness::protocols::cdp::methods::domain;
use serde_json::{Value, json};

use crate::cdp::path::descend;
use crate::explore::dialogue::Turn;

/// Where the fixtures are in every dialogue, wherever they were while it was had.
pub const SITE: &str = "http://fixtures.invalid:8000";
pub const PROGRAM_URL: &str = "file:///debugspec-program/explored.js";
const FOLDER: &str = "/debugspec-program";

/// What the names of a generated program's functions start with, and the first word of all that it logs.
const MARK: &str = "debugspec";
const LONGEST_TEXT: usize = 4000;

/// Whether these come, and when, depends on painting, on timers and on how bytes arrive.
const NOISE: [&str; 14] = [
    "Accessibility.loadComplete",
    "Accessibility.nodesUpdated",
    "CSS.computedStyleUpdated",
    "CSS.fontsUpdated",
    "CSS.mediaQueryResultChanged",
    "DOM.scrollableFlagUpdated",
    "DOM.topLayerElementsUpdated",
    "Network.dataReceived",
    "Network.policyUpdated",
    "Network.resourceChangedPriority",
    "Page.frameResized",
    "Performance.metrics",
    "Target.targetInfoChanged",
    "Debugger.scriptFailedToParse",
];

/// Each engine has these fields in its own way, or does without them.
const UNCOMPARED: [&str; 6] = ["internalProperties", "pseudoElements", "returnValue", "samples", "this", "timeDeltas"];

pub fn fixtures() -> Fixtures {
    Fixtures { origin: Some(SITE.into()), folder: Some(FOLDER.into()) }
}

/// `own` are the ids of the targets and contexts that the conversation made.
pub fn is_relevant(Event { method, params, session, .. }: &Event, own: &HashSet<Value>) -> bool {
    let has_mark = || json::render(params).contains(MARK);
    match method.as_str() {
        "Page.lifecycleEvent" => ["init", "DOMContentLoaded", "load"].iter().any(|name| params["name"] == *name),
        "Debugger.scriptParsed" => params["url"] == PROGRAM_URL,
        "Runtime.consoleAPICalled" => params["args"][0]["value"].as_str().is_some_and(|it| it.starts_with(MARK)),
        "Runtime.exceptionThrown" => has_mark(),
        "Console.messageAdded" => params["message"]["text"].as_str().is_some_and(|it| it.starts_with(MARK)),
        "Log.entryAdded" => params["entry"]["source"] == "network" && !mentions_icon(params),
        name if domain(name) == "Target" && session.is_none() => !NOISE.contains(&name) && mentions(params, own),
        name => !NOISE.contains(&name) && !mentions_icon(params),
    }
}

/// Takes out of a result or an event what belongs to the engine, the browser or their owner.
pub fn narrow(name: &str, message: &mut Value, own: &HashSet<Value>) {
    let mut retain = |pointer: &str, keeps: &dyn Fn(&Value) -> bool| {
        message.pointer_mut(pointer).and_then(Value::as_array_mut).into_iter().for_each(|items| items.retain(keeps));
    };
    match name {
        "Runtime.getProperties" => retain("/result", &|property| property["enumerable"] != false),
        "Runtime.globalLexicalScopeNames" => retain("/names", &is_marked),
        "Target.getTargets" => retain("/targetInfos", &|target| mentions(target, own) && target["type"] == "page"),
        "Target.getBrowserContexts" => retain("/browserContextIds", &|context| own.contains(context)),
        "Profiler.stop" => retain("/profile/nodes", &|node| node["callFrame"]["functionName"] == "(root)"),
        "Profiler.getBestEffortCoverage" | "Profiler.takePreciseCoverage" => {
            retain("/result", &|script| script["url"] == PROGRAM_URL);
        }
        // The fixture that echoes a request gives each browser's own headers.
        "Network.getResponseBody" | "Fetch.getResponseBody" if is_an_echo(message) => {
            *message = json!({"body": "an echo", "base64Encoded": false});
        }
        // Chromium adds a lone text below the depth that was asked for.
        "DOM.setChildNodes" => {
            for node in message["nodes"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
                node.retain(|key, it| key != "children" || !matches!(json::items(it), [only] if only["nodeType"] == 3));
            }
        }
        // The first bytes tell the format.
        "Page.captureScreenshot" | "Page.printToPDF" | "Page.captureSnapshot" => {
            message.get_mut("data").into_iter().for_each(|data| shorten(data, 4));
        }
        _ => {}
    }
    narrow_throughout(message);
}

/// The protocol promises one level of a document by default, and Chromium gives two.
pub fn narrow_by_request(turn: &Turn, result: &mut Value) {
    let has_default_depth = turn.method == "DOM.getDocument" && turn.params["depth"].is_null();
    let children = result.pointer_mut("/root/children").and_then(Value::as_array_mut).filter(|_| has_default_depth);
    for child in children.into_iter().flatten().filter_map(Value::as_object_mut) {
        child.shift_remove("children");
    }
}

fn narrow_throughout(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(narrow_throughout),
        Value::Object(fields) => {
            fields.retain(|key, _| !UNCOMPARED.contains(&key.as_str()));
            for (key, field) in fields {
                let keeps: fn(&Value) -> bool = match key.as_str() {
                    "callFrames" => |frame| is_marked(&frame["functionName"]),
                    "scopeChain" => |scope| ["local", "block", "catch"].iter().any(|kind| scope["type"] == *kind),
                    "shadowRoots" => |root| root["shadowRootType"] != "user-agent",
                    _ => |_| true,
                };
                field.as_array_mut().into_iter().for_each(|items| items.retain(keeps));
                narrow_throughout(field);
            }
        }
        text => shorten(text, LONGEST_TEXT),
    }
}

fn shorten(value: &mut Value, length: usize) {
    if let Value::String(text) = value {
        text.truncate(text.floor_char_boundary(length));
    }
}

/// By its start, as text or in base64.
fn is_an_echo(result: &Value) -> bool {
    result["body"].as_str().is_some_and(|body| body.starts_with(r#"{"method":"#) || body.starts_with("eyJtZXRob2Qi"))
}

fn is_marked(name: &Value) -> bool {
    name.as_str().is_some_and(|name| name.starts_with(MARK))
}

fn mentions(value: &Value, ids: &HashSet<Value>) -> bool {
    let mut is_found = false;
    descend(value, &mut Vec::new(), &mut |_, part| is_found |= part.is_string() && ids.contains(part));
    is_found
}

fn mentions_icon(params: &Value) -> bool {
    let urls = [&params["request"]["url"], &params["response"]["url"], &params["entry"]["url"]];
    urls.iter().filter_map(|url| url.as_str()).any(|url| url.ends_with("/favicon.ico") || url == "data:,")
}
