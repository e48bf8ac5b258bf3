//! What exploring knows of methods and events, beyond what the replay does.

use debugspec_harness::protocols::cdp::methods;
use debugspec_harness::schema::Model;
use serde_json::Value;

use crate::cdp::events::{self, Role};
use crate::explore::dialogue::Turn;
use crate::verdicts::needs::is_event_needed;

pub const RESUMED: &str = "Debugger.resumed";

/// The schema calls these experimental, and clients wait for them all the same.
const AWAITED: [&str; 7] = [
    "Page.frameStartedLoading",
    "Page.frameStoppedLoading",
    "Page.navigatedWithinDocument",
    "Runtime.bindingCalled",
    events::ATTACHED,
    events::DETACHED,
    "DOM.inlineStyleInvalidated",
];

/// A client acts on each of these at once, so one that comes for no reason leads it astray.
const MOMENTOUS: [&str; 10] = [
    "Debugger.paused",
    "Fetch.requestPaused",
    "Page.frameDetached",
    "Page.frameNavigated",
    "Page.javascriptDialogOpening",
    "Page.loadEventFired",
    "Runtime.bindingCalled",
    "Runtime.exceptionThrown",
    "Runtime.executionContextsCleared",
    events::DETACHED,
];

/// Whether a client would miss the event, having heard the responses of its turn.
pub fn is_awaited<'a>(model: &Model, event: &str, mut responses: impl Iterator<Item = &'a Value>) -> bool {
    if event == events::EXTRA_INFO {
        return responses.any(|response| response["hasExtraInfo"] == true);
    }
    let is_stable = model.events.get(event).is_some_and(|event| !event.experimental && !event.deprecated);
    is_stable || AWAITED.contains(&event) || is_event_needed(event)
}

/// Two scripts, or two navigations, have little in common but their method.
pub fn circumstance(turn: &Turn) -> &str {
    let key = if turn.method == "Page.navigate" { "url" } else { "expression" };
    turn.params[key].as_str().or(turn.params["functionDeclaration"].as_str()).unwrap_or_default()
}

pub fn is_momentous(event: &str) -> bool {
    MOMENTOUS.contains(&event)
}

/// The event of a turn after which the target stands still.
pub fn halt_in(turn: &Turn) -> Option<&str> {
    turn.events.iter().map(|(name, _)| name.as_str()).rfind(|name| halts(name))
}

/// Whether the program stopped in this turn, and then went on by itself.
pub fn has_left_its_pause(turn: &Turn) -> bool {
    let mut since = turn.events.iter().rev().take_while(|(name, _)| !halts(name));
    halt_in(turn).is_some() && since.any(|(name, _)| name == RESUMED)
}

/// V8 keeps a step going past a pause at an exception, and so stops once more after the next resume.
pub fn ends_an_old_step(turn: &Turn) -> bool {
    turn.method == "Debugger.resume" && turn.events_named("Debugger.paused").any(|paused| paused["reason"] == "step")
}

/// Whether a script saw that a response came from the cache. A server need not have one.
pub fn has_used_the_cache(turn: &Turn) -> bool {
    circumstance(turn).contains("/cases/cached") && turn.result().is_some_and(|it| it["result"]["value"] == true)
}

/// Whether a variable has been changed since the program last stopped. V8's scopes then keep the old value, and others' do not.
pub fn has_assigned_in_pause(turns: &[Turn]) -> bool {
    let assigns = |turn: &Turn| match turn.method.as_str() {
        "Debugger.evaluateOnCallFrame" => circumstance(turn).contains(" = "),
        method => method == "Debugger.setVariableValue",
    };
    turns.iter().rev().take_while(|turn| halt_in(turn).is_none()).any(assigns)
}

pub fn halts(event: &str) -> bool {
    events::rule(event).is_some_and(|rule| rule.role == Role::Halt)
}

/// Whether a command only asks, so that two servers are in the same state after it whatever they answer.
pub fn only_asks(method: &str) -> bool {
    const VERBS: [&str; 10] =
        ["can", "capture", "collect", "describe", "get", "global", "print", "query", "resolve", "search"];
    method.split_once('.').is_some_and(|(_, action)| VERBS.iter().any(|verb| action.starts_with(verb)))
}

/// Whether a command is sent for an effect of its own, as against a script's or a new document's.
pub fn is_setting(method: &str) -> bool {
    !only_asks(method) && !methods::runs_script(method) && method != "Page.navigate"
}

/// The `enable` of the domain that a method or an event is in.
pub fn enabler(name: &str) -> String {
    format!("{}.enable", methods::domain(name))
}
