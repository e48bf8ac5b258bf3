//! Redacting a conversation, in which a later message can show that an earlier one held a secret.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::{Value, json};

use super::known::Known;
use super::names::{self, Hint, Place};
use super::tabs::Tabs;
use super::text::{Role, Scrubber};
use super::typing::Typing;
use super::{inlined, patterns, registry};
use crate::wire::side::Side;

/// It first learns from every message, in order. After [`Self::settle`] it redacts any of them.
///
/// A message that was learned since is redacted too, with all typed text left out.
#[derive(Debug, Default)]
pub struct Redactor {
    known: Known,
    tabs: Tabs,
    typing: Typing,
    /// The commands whose replies matter, by connection, session and id.
    awaited: HashMap<(u32, String), Awaited>,
    /// The positions of the replies whose value a client asked for by the name of a secret.
    secret_replies: HashMap<usize, Hint>,
    /// Whether any message has had a secret, even one too short to be looked for elsewhere.
    has_found: bool,
    is_stale: bool,
}

/// Where a message stands in its conversation.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// Any number that grows from each message to the next.
    pub position: usize,
    pub connection: u32,
    pub from: Side,
}

#[derive(Debug)]
enum Awaited {
    Target { method: String, params: Value },
    Secret(Hint),
}

impl Redactor {
    pub fn learn_message(&mut self, origin: Origin, message: &Value) {
        let mut scrubber = Scrubber::new(&[]);
        let mut copy = message.clone();
        match origin.from {
            Side::Client => self.learn_command(origin, message),
            Side::Server => self.learn_answer(origin, message),
        }
        if let Some(hint) = self.secret_replies.get(&origin.position) {
            hide_result(&mut scrubber, &mut copy, *hint);
        }
        scrubber.message(&mut copy);
        self.has_found |= !scrubber.found.is_empty();
        self.know(scrubber.found);
    }

    /// A WebSocket was opened at `path`.
    pub fn learn_socket(&mut self, connection: u32, path: &str) {
        self.tabs.opened(connection, path);
        self.learn_text(path);
    }

    pub fn learn_http(&mut self, path: &str, body: &Value) {
        if let Some(target) = body["id"].as_str().filter(|_| path.contains("/json/new")) {
            self.is_stale |= self.tabs.adopt(target);
        }
        self.learn_text(path);
        let mut scrubber = Scrubber::new(&[]);
        scrubber.message(&mut body.clone());
        self.know(scrubber.found);
    }

    pub fn learn_text(&mut self, text: &str) {
        let mut scrubber = Scrubber::new(&[]);
        scrubber.string(&mut text.into(), Role::Text);
        self.know(scrubber.found);
    }

    /// Whether it would now redact earlier messages otherwise than after the last [`Self::settle`].
    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    /// `is_over` says that nothing more will be typed.
    pub fn settle(&mut self, is_over: bool) {
        if is_over {
            self.typing.close();
            self.know(Vec::new());
        }
        self.typing.settle(&[&self.known, &registry::read()]);
        self.is_stale = false;
    }

    /// Keeps the secrets of this conversation out of all that the process prints and writes.
    pub fn register(&self) {
        if !self.known.is_empty() {
            registry::write().extend(&self.known);
        }
    }

    pub fn message(&self, origin: Origin, message: &mut Value) {
        match origin.from {
            Side::Client => self.typing.hide(origin.position, message),
            Side::Server => self.tabs.hide(origin.connection, message),
        }
        if !self.has_found && self.known.is_empty() && registry::read().is_empty() {
            return;
        }
        self.scrub(|scrubber| {
            if let Some(hint) = self.secret_replies.get(&origin.position) {
                hide_result(scrubber, message, *hint);
            }
            scrubber.message(message);
        });
    }

    pub fn http_body(&self, body: &mut Value) {
        self.tabs.hide_listed(body);
        self.scrub(|scrubber| scrubber.message(body));
        if let Value::String(text) = body {
            super::tabs::hide_quoted(text);
        }
    }

    pub fn text(&self, text: &mut String) {
        super::tabs::hide_quoted(text);
        self.scrub(|scrubber| scrubber.string(text, Role::Text));
    }

    fn scrub(&self, action: impl FnOnce(&mut Scrubber)) {
        action(&mut Scrubber::new(&[&self.known, &registry::read()]));
    }

    fn learn_command(&mut self, Origin { position, connection, .. }: Origin, command: &Value) {
        let (method, params) = (command["method"].as_str().unwrap_or_default(), &command["params"]);
        let unfolded = inlined::unfolded(params);
        let params = unfolded.as_ref().or(command.get("arguments")).unwrap_or(params);
        self.is_stale |= self.tabs.sent(connection, command) | self.typing.sent(position, method, params);
        let awaited = match method {
            "Target.createTarget" | "Target.createBrowserContext" | "Target.attachToTarget" => {
                Some(Awaited::Target { method: method.into(), params: json!({"targetId": params["targetId"]}) })
            }
            _ => secret_asked_for(params).map(Awaited::Secret),
        };
        self.awaited.extend(awaited.map(|awaited| ((connection, exchange(command, "seq")), awaited)));
    }

    fn learn_answer(&mut self, Origin { position, connection, .. }: Origin, message: &Value) {
        self.is_stale |= self.tabs.announced(connection, message);
        self.typing.received(message);
        if self.awaited.is_empty() {
            return;
        }
        match self.awaited.remove(&(connection, exchange(message, "request_seq"))) {
            Some(Awaited::Target { method, params }) => {
                self.is_stale |= self.tabs.answered(&method, &params, &message["result"]);
            }
            Some(Awaited::Secret(hint)) => drop(self.secret_replies.insert(position, hint)),
            None => {}
        }
    }

    fn know(&mut self, found: Vec<(String, Hint)>) {
        for (value, hint) in found.into_iter().chain(self.typing.found.drain(..)) {
            self.is_stale |= self.known.add(&value, hint);
        }
    }
}

/// What a command has in common with its reply. `dap_key` is where DAP has the number.
fn exchange(message: &Value, dap_key: &str) -> String {
    format!("{} {}", message["sessionId"], message.get("id").unwrap_or(&message[dap_key]))
}

/// For a script that ends in reading something such as `document.cookie` or `localStorage.getItem("token")`.
fn secret_asked_for(params: &Value) -> Option<Hint> {
    static LAST_NAME: LazyLock<Regex> = LazyLock::new(|| {
        patterns::regex(
            r#"(?:(?:^|[\s.>])(\w+)|(?:getItem\(|\[)\\?["']([\w.:-]+)\\?["'][)\]]|([\w-]+)[\\"'\])]+\.value)[\s;})"]*$"#,
        )
    });
    let arguments = crate::json::items(&params["arguments"]).iter().map(|argument| &argument["value"]);
    let scripts = [&params["expression"], &params["functionDeclaration"]].into_iter().chain(arguments);
    scripts.filter_map(Value::as_str).filter(|script| script.len() < 1000).find_map(|script| {
        let script = script.split("//# sourceURL").next()?;
        let name = LAST_NAME.captures(script.as_bytes())?.iter().skip(1).flatten().next()?;
        let hint = names::hint(&script[name.range()], Place::Data).filter(|hint| *hint != Hint::Suspect);
        // A bare word among the arguments is data, and a DAP expression may be just a name.
        hint.filter(|_| name.start() > 0 || params["expression"] == script)
    })
}

fn hide_result(scrubber: &mut Scrubber, reply: &mut Value, hint: Hint) {
    for pointer in ["/result/result/value", "/body/result"] {
        reply.pointer_mut(pointer).into_iter().for_each(|value| scrubber.wrapped(value, hint));
    }
}
