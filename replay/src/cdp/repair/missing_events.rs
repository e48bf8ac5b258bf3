//! The events that the logged server should have sent and did not. A client that waits for one just falls silent.

use std::collections::{BTreeSet, HashSet};

use debugspec_handshakes::needs::{Habit, Needs};
use debugspec_handshakes::{Entry, Message, SessionKey, Transcript};
use debugspec_harness::protocols::cdp::methods;
use serde_json::{Value, json};

use super::messages::{CdpChanges, CdpMessage};
use super::sessions::{ADD_SCRIPT, skips_pages};
use crate::cdp::events::{self, ATTACHED, CONTEXT_CREATED, DETACHED, LIFECYCLE, RESPONSE};
use crate::repro::changes::Changes;
use crate::verdicts::needs::is_needed;

struct Gaps<'a> {
    needs: Option<&'a Needs>,
    changes: Changes,
    missing: Vec<String>,
}

/// Adds those events to a log, and says which they are.
pub fn expect(entries: &mut Vec<Entry>, needs: Option<&Needs>) -> Vec<String> {
    let (log, mut gaps) = (Transcript::new(entries), Gaps { needs, changes: Changes::default(), missing: Vec::new() });
    gaps.attach(&log);
    gaps.detach(&log);
    for (session_key, own) in log.by_session() {
        gaps.load(session_key, &own);
        gaps.contexts(session_key, &own);
    }
    gaps.changes.apply(entries);
    gaps.missing.dedup();
    gaps.missing
}

impl Gaps<'_> {
    /// The event goes after the reply to its cause, and after the entry `after`.
    fn expect(&mut self, cause: &Message, after: usize, session_key: SessionKey, method: &str, params: Value) {
        let name = params["name"].as_str().map(Into::into);
        // Puppeteer takes another event for a load, and the replay knows that.
        let is_spared = is_needed(self.needs, &Habit::Event { event: method.into(), name }) == Some(false);
        if let Some((answered, _)) = cause.reply.filter(|_| !is_spared || method == LIFECYCLE) {
            self.changes.expect(answered.max(after) + 1, session_key, method, params);
            self.missing.push(format!("no fitting {method} came after {}", cause.name));
        }
    }

    /// That of the last page that the client created.
    fn attach(&mut self, log: &Transcript) {
        let Some(creation) = log.last("Target.createTarget") else { return };
        let (Some(target), Some((answered, _))) = (creation.result()["targetId"].as_str(), creation.reply) else {
            return;
        };
        let is_switch =
            |command: &&Message| command.name == "Target.setAutoAttach" && command.session == creation.session;
        let switch = log.commands.iter().rfind(|command| command.entry < creation.entry && is_switch(command));
        let Some(switch) = switch.filter(|switch| switch.succeeded() && switch.body["autoAttach"] == true) else {
            return;
        };
        let attached = || log.events.iter().filter(|event| event.name == ATTACHED && event.entry > creation.entry);
        if attached().any(|event| event.body["targetInfo"]["targetId"] == target) {
            return;
        }
        let announce = |session: &str, target: &str, kind: &str| json!({"sessionId": session, "targetInfo": {"targetId": target, "type": kind}, "waitingForDebugger": true});
        let mut session_key = creation.session;
        if skips_pages(switch.body) {
            session_key.1 = Some("tab");
            self.changes.expect(answered + 1, creation.session, ATTACHED, announce("tab", "tab", "tab"));
            let params = json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true});
            self.changes.add_call(answered + 1, session_key, "Target.setAutoAttach", params, json!({}));
            self.changes.add_call(answered + 1, session_key, "Runtime.runIfWaitingForDebugger", json!({}), json!({}));
        }
        self.expect(creation, 0, session_key, ATTACHED, announce("page", target, "page"));
    }

    /// That of the last page that the client closed.
    fn detach(&mut self, log: &Transcript) {
        let Some(closing) = log.last("Target.closeTarget").filter(|closing| closing.succeeded()) else { return };
        let sessions = |name| log.events.iter().filter(move |event| event.name == name);
        let detached: HashSet<_> = sessions(DETACHED).map(|event| &event.body["sessionId"]).collect();
        let of_it = sessions(ATTACHED).find(|event| event.body["targetInfo"]["targetId"] == closing.body["targetId"]);
        if let Some(session) = of_it.map(|event| &event.body["sessionId"]).filter(|it| !detached.contains(it)) {
            self.expect(closing, 0, closing.session, DETACHED, json!({"sessionId": session}));
        }
    }

    /// The course of a session's last navigation, if the client did nothing more after it.
    fn load(&mut self, session_key: SessionKey, own: &Transcript) {
        let Some(navigation) =
            own.commands.iter().rfind(|command| methods::is_work(command.name)).filter(|it| loads(it))
        else {
            return;
        };
        let since: Vec<_> = own.events.iter().filter(|event| event.entry > navigation.entry).collect();
        // A page that the client holds up does not load.
        if own.last("Fetch.enable").is_some() || since.iter().any(|event| event.name.ends_with("DialogOpening")) {
            return;
        }
        let (url, result) = (&navigation.body["url"], navigation.result());
        let (frame, loader) = (&result["frameId"], &result["loaderId"]);
        let load = match own.last("Page.setLifecycleEventsEnabled") {
            Some(_) => (
                "Page.setLifecycleEventsEnabled",
                LIFECYCLE,
                json!({"name": "load", "frameId": frame, "loaderId": loader}),
            ),
            None => ("Page.enable", "Page.loadEventFired", json!({})),
        };
        let response =
            ("Network.enable", RESPONSE, json!({"type": "Document", "frameId": frame, "response": {"url": url}}));
        let commit = ("Page.enable", "Page.frameNavigated", json!({"frame": {"id": frame, "url": url}}));
        for (enabler, method, params) in [response, commit, load] {
            let identity = ["/name", "/frameId", "/loaderId", "/frame/id"];
            let agrees = |event: &Message, at| {
                params.pointer(at).is_none_or(|id| id.is_null() || event.body.pointer(at) == Some(id))
            };
            let has_come =
                since.iter().any(|event| event.name == method && identity.iter().all(|at| agrees(event, at)));
            if !has_come && own.last(enabler).is_some_and(Message::succeeded) {
                self.expect(navigation, 0, session_key, method, params);
            }
        }
    }

    /// Those of a session's last document: its own, and each world that the client asked for.
    fn contexts(&mut self, session_key: SessionKey, own: &Transcript) {
        let Some(enabling) = own.last("Runtime.enable").filter(|enabling| enabling.succeeded()) else { return };
        let navigation = own.commands.iter().rfind(|command| methods::navigates(command.name));
        if navigation.is_some_and(|navigation| !loads(navigation)) || own.last("Fetch.enable").is_some() {
            return;
        }
        let since = navigation.map_or(0, |navigation| navigation.entry);
        // Until then, a context of the document before would do.
        let load = own.events.iter().find(|event| event.entry > since && event.body["name"] == "load");
        let loaded = load.filter(|_| navigation.is_some()).map_or(0, |load| load.entry);
        let created = own.events.iter().filter(|event| event.name == CONTEXT_CREATED && event.entry > since);
        let rule = events::rule(CONTEXT_CREATED).expect("it has a rule");
        let mut worlds: BTreeSet<_> = created.map(|event| rule.key(event.body)).collect();
        let asks = |command: &&Message| match command.name {
            "Page.createIsolatedWorld" => command.entry > since,
            name => name == ADD_SCRIPT && command.entry < since,
        };
        let asked = own.commands.iter().filter(asks).filter(|command| command.succeeded());
        let named = asked.filter_map(|command| Some((command, command.body["worldName"].as_str()?)));
        for (cause, name) in [(enabling, "")].into_iter().chain(named) {
            let params = json!({"context": {"name": name, "auxData": {"isDefault": name.is_empty()}}});
            if worlds.insert(rule.key(&params)) {
                let cause = navigation.filter(|navigation| navigation.entry > cause.entry).unwrap_or(cause);
                self.expect(cause, loaded, session_key, CONTEXT_CREATED, params);
            }
        }
    }
}

/// Whether a command began to load a new document.
fn loads(command: &Message) -> bool {
    let is_within_the_document = command.body["url"].as_str().is_some_and(|url| url.contains('#'));
    command.name == "Page.navigate"
        && command.succeeded()
        && !command.is_expected()
        && !command.failed_to_load()
        && (command.result().get("loaderId").is_some() || !is_within_the_document)
}
