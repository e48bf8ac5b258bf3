//! The events that a replay waits for or takes ids from, and how a live one is known to be the recorded one.
//!
//! Any other event counts only if a command needs an id from it. Servers differ in which they send, how many, and in what order.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use debugspec_harness::Protocol;
use debugspec_harness::protocols::cdp::methods::domain;
use debugspec_harness::schema::Model;
use serde_json::Value;

use crate::cdp::ids::{CONTEXT, OBJECT, SESSION, TARGET, UNIQUE_CONTEXT};

pub const ATTACHED: &str = "Target.attachedToTarget";
pub const DETACHED: &str = "Target.detachedFromTarget";
pub const TARGET_CREATED: &str = "Target.targetCreated";
pub const BINDING_CALLED: &str = "Runtime.bindingCalled";
pub const CONTEXT_CREATED: &str = "Runtime.executionContextCreated";
pub const LIFECYCLE: &str = "Page.lifecycleEvent";
pub const REQUEST_SENT: &str = "Network.requestWillBeSent";
pub const RESPONSE: &str = "Network.responseReceived";
pub const EXTRA_INFO: &str = "Network.responseReceivedExtraInfo";

#[derive(Debug)]
pub struct Rule {
    pub method: &'static str,
    /// JSON pointers to the values that tell one event from another.
    pub same: &'static [&'static str],
    /// JSON pointers to the ids that do.
    pub same_ids: &'static [&'static str],
    /// The kinds of id that are new in it even if their values have been seen before. Unseen values are always new.
    pub introduces: &'static [&'static str],
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Waited for by a command that uses one of its ids.
    Source,
    /// Like a source, but never waited for: it may be the effect of a script that was elided.
    Incidental,
    /// Part of a navigation of the main frame. The client waits for it.
    Navigation,
    /// The end of such a navigation. Without it the session is not where the recording was.
    Load,
    /// The target stands still until the client answers. Without it the session is not where the recording was.
    Halt,
    /// The page calls the client, which answers.
    Call,
    /// The end of a session that the client asked for.
    Detach,
}

pub fn rule(method: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.method == method)
}

/// The rule of an event, or for any other of the protocol one that takes them in their order.
pub fn rule_or_plain(method: &str) -> Option<&'static Rule> {
    static MODEL: LazyLock<Arc<Model>> = LazyLock::new(|| Protocol::Cdp.model());
    static PLAIN: LazyLock<HashMap<&str, Rule>> = LazyLock::new(|| {
        MODEL.events.keys().map(|name| (name.as_str(), new(name, Role::Source, &[], &[], &[]))).collect()
    });
    rule(method).or_else(|| PLAIN.get(method))
}

/// The commands of which one must have been sent for a server to send this event.
pub fn enablers(event: &str) -> Vec<String> {
    match event {
        "Page.lifecycleEvent" => vec!["Page.setLifecycleEventsEnabled".into()],
        BINDING_CALLED => vec!["Runtime.addBinding".into()],
        ATTACHED | DETACHED => {
            ["setAutoAttach", "attachToTarget", "attachToBrowserTarget"].map(|name| format!("Target.{name}")).into()
        }
        _ if event.starts_with("Target.") => {
            ["setDiscoverTargets", "setAutoAttach"].map(|name| format!("Target.{name}")).into()
        }
        _ => vec![format!("{}.enable", domain(event))],
    }
}

/// Whether a conversation can go on without this event, though its client may not.
pub fn is_dispensable(event: &str) -> bool {
    rule(event).is_none_or(|rule| matches!(rule.role, Role::Incidental | Role::Navigation | Role::Detach))
}

/// Whether an event is about the request for a page's icon, which a browser makes or not as it likes.
pub fn is_of_the_icon(params: &Value) -> bool {
    params["request"]["url"].as_str().is_some_and(|url| url.ends_with("/favicon.ico"))
}

impl Rule {
    /// Equal for a recorded and a live event whose values agree.
    pub fn key(&self, params: &Value) -> String {
        let at = |pointer| params.pointer(pointer).unwrap_or(&Value::Null);
        match self.method {
            // Servers name their default contexts as they like.
            CONTEXT_CREATED if at("/context/auxData/isDefault") == true || at("/context/name") == "" => String::new(),
            CONTEXT_CREATED
                if at("/context/auxData/isDefault").is_null() && at("/context/auxData/frameId").is_null() =>
            {
                String::new()
            }
            TARGET_CREATED if at("/targetInfo/openerId").is_string() => {
                format!("{} with an opener", at("/targetInfo/type"))
            }
            // Node names a CommonJS file by its path, and others by its URL.
            "Debugger.scriptParsed" => match at("/url").as_str().unwrap_or_default() {
                "" => at("/hash").to_string(),
                url => url.trim_start_matches("file://").into(),
            },
            _ => self.same.iter().map(|pointer| format!("{} ", at(pointer))).collect(),
        }
    }

    /// Chromium announces a page on the session of its tab, and other servers on the connection's own.
    pub fn is_on_any_session(&self) -> bool {
        matches!(self.method, ATTACHED | DETACHED)
    }
}

const REQUEST: &str = "Network.RequestId";

const fn new(
    method: &'static str,
    role: Role,
    same: &'static [&'static str],
    same_ids: &'static [&'static str],
    introduces: &'static [&'static str],
) -> Rule {
    Rule { method, same, same_ids, introduces, role }
}

#[rustfmt::skip]
static RULES: &[Rule] = &[
    new(ATTACHED, Role::Source, &["/targetInfo/type"], &["/targetInfo/targetId"], &[SESSION]),
    new(DETACHED, Role::Detach, &[], &["/sessionId"], &[]),
    new(TARGET_CREATED, Role::Incidental, &["/targetInfo/type"], &[], &[]),
    new(BINDING_CALLED, Role::Call, &["/name"], &[], &[]),
    new(CONTEXT_CREATED, Role::Source, &["/context/name"], &["/context/auxData/frameId"], &[CONTEXT, UNIQUE_CONTEXT]),
    new("Runtime.consoleAPICalled", Role::Incidental, &["/type"], &[], &[OBJECT]),
    new("Runtime.exceptionThrown", Role::Incidental, &[], &[], &[OBJECT]),
    new("Debugger.scriptParsed", Role::Source, &[], &[], &["Runtime.ScriptId"]),
    new("Debugger.paused", Role::Halt, &[], &[], &["Debugger.CallFrameId", OBJECT]),
    new("Page.frameAttached", Role::Source, &[], &["/parentFrameId"], &[TARGET]),
    new("Page.frameNavigated", Role::Navigation, &["/frame/url"], &["/frame/id"], &[]),
    new("Page.lifecycleEvent", Role::Load, &["/name"], &["/frameId", "/loaderId"], &[]),
    new("Page.loadEventFired", Role::Load, &[], &[], &[]),
    new("Page.javascriptDialogOpening", Role::Halt, &["/type"], &[], &[]),
    new("Page.fileChooserOpened", Role::Source, &[], &[], &["DOM.BackendNodeId"]),
    new(REQUEST_SENT, Role::Source, &["/request/method", "/request/url"], &[], &[REQUEST]),
    new(RESPONSE, Role::Navigation, &["/type", "/response/url"], &["/frameId"], &[REQUEST]),
    new(EXTRA_INFO, Role::Navigation, &[], &["/requestId"], &[]),
    new("Fetch.requestPaused", Role::Halt, &["/request/method", "/request/url"], &[], &["Fetch.RequestId"]),
    new("Fetch.authRequired", Role::Halt, &["/request/url"], &[], &["Fetch.RequestId"]),
    new("DOM.setChildNodes", Role::Incidental, &[], &["/parentId"], &[]),
    new("CSS.styleSheetAdded", Role::Incidental, &["/header/sourceURL"], &[], &["DOM.StyleSheetId", "CSS.StyleSheetId"]),
];
