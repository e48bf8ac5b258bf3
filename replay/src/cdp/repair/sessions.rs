//! Giving each session of a CDP log a beginning that a replay can repeat.

use std::collections::{BTreeMap, HashMap, HashSet};

use debugspec_handshakes::{Content, Entry, Message, Transcript};
use debugspec_harness::manifest::Kind;
use serde_json::{Value, json};

use super::messages::{CdpChanges, CdpMessage, received};
use crate::cdp::events::{self, ATTACHED, CONTEXT_CREATED, DETACHED, REQUEST_SENT, RESPONSE};
use crate::cdp::survey::Survey;
use crate::repro::changes::Changes;

pub const ADD_SCRIPT: &str = "Page.addScriptToEvaluateOnNewDocument";

/// Mends a log that lost its start. It gives the sessions that were open by then.
pub fn begin(entries: &mut Vec<Entry>) -> Vec<String> {
    let lost =
        if lacks_auto_attach(entries) { attach_plainly(entries) } else { attach_unannounced(entries, &HashMap::new()) };
    use_the_default_context(entries);
    set_up(entries);
    begin_navigations(entries, &lost);
    pin_kinds(entries);
    lost
}

/// The same conversation with each page attached to by one command, where clients take up to five to attach
/// automatically. There is none if that is how it is already.
pub fn attached_plainly(entries: &[Entry]) -> Option<Vec<Entry>> {
    Transcript::new(entries).last("Target.setAutoAttach")?;
    let mut plain = entries.to_vec();
    attach_plainly(&mut plain);
    Some(plain)
}

/// Whether the log begins after the client asked to be attached to each new page, and has such an attach.
fn lacks_auto_attach(entries: &[Entry]) -> bool {
    let (log, survey) = (Transcript::new(entries), Survey::new(entries, false));
    let asking = log.commands.iter().find(|it| it.name == "Target.setAutoAttach" && it.session.1.is_none());
    let before = log.events.iter().take_while(|event| asking.is_none_or(|asking| event.entry < asking.entry));
    let of_pages = before.filter(|event| matches!(event.body["targetInfo"]["type"].as_str(), Some("page" | "tab")));
    of_pages.filter_map(announced).any(|session| survey.sessions.get(session).is_some_and(|facts| !facts.explicit))
}

/// It gives the sessions that nothing had announced.
fn attach_plainly(entries: &mut Vec<Entry>) -> Vec<String> {
    let logged = entries.clone();
    let (log, survey) = (Transcript::new(&logged), Survey::new(&logged, false));
    let is_plumbing = |message: &Message| {
        matches!(message.name, "Target.setAutoAttach" | "Runtime.runIfWaitingForDebugger" | ATTACHED)
            || message
                .session
                .1
                .is_some_and(|session| survey.sessions.contains_key(session) && survey.kind_of(session).is_none())
            || (message.name == DETACHED
                && survey.kind_of(message.body["sessionId"].as_str().unwrap_or_default()).is_none())
    };
    let mut changes = Changes::default();
    log.commands
        .iter()
        .chain(&log.events)
        .filter(|message| is_plumbing(message))
        .for_each(|message| changes.remove(message));
    let targets = survey.sessions.iter().map(|(session, facts)| (*session, facts.target)).collect();
    changes.apply(entries);
    let mut attached = attach_unannounced(entries, &targets);
    attached.retain(|session| !targets.contains_key(session.as_str()));
    attached
}

/// A page whose browser context was made before the log begins would never be opened.
fn use_the_default_context(entries: &mut Vec<Entry>) {
    let (log, mut changes) = (Transcript::new(entries), Changes::default());
    let made: HashSet<_> = log.commands.iter().filter_map(|it| it.result().get("browserContextId")).collect();
    let is_lost = |command: &&Message| command.body.get("browserContextId").is_some_and(|id| !made.contains(id));
    for command in log.commands.iter().filter(is_lost) {
        let without = |params: &mut Value| drop(params.as_object_mut().map(|it| it.shift_remove("browserContextId")));
        match command.name {
            "Target.createTarget" => changes.replace(command.entry, command.sent_with(without)),
            // Its id must not be taken for that of the default context.
            "Target.disposeBrowserContext" => changes.remove(command),
            _ => {}
        }
    }
    changes.apply(entries);
}

/// The session that a message announces.
pub fn announced<'a>(message: &Message<'a>) -> Option<&'a str> {
    match message.name {
        ATTACHED => message.body["sessionId"].as_str(),
        "Target.attachToTarget" | "Target.attachToBrowserTarget" => message.result()["sessionId"].as_str(),
        _ => None,
    }
}

fn attach_unannounced(entries: &mut Vec<Entry>, targets: &HashMap<&str, &str>) -> Vec<String> {
    let (log, mut changes, mut attached) = (Transcript::new(entries), Changes::default(), Vec::new());
    let known: HashSet<_> = log.commands.iter().chain(&log.events).filter_map(announced).collect();
    let creations = log.commands.iter().filter(|command| command.name == "Target.createTarget");
    let created: HashMap<_, _> =
        creations.filter_map(|command| Some((command.result()["targetId"].as_str()?, command.reply?.0))).collect();
    for ((connection, session), own) in log.by_session() {
        let (Some(session), Some(mut before)) = (session.filter(|it| !known.contains(it)), first_entry(&own)) else {
            continue;
        };
        let target = targets.get(session).copied().or_else(|| main_frame(&own)).unwrap_or(session);
        match created.get(target) {
            // A page that waits for its debugger is spoken to before its creation is answered.
            Some(answered) if *answered > before => {
                changes.add(before, entries[*answered].content.clone());
                changes.discard(*answered);
            }
            Some(answered) => before = answered + 1,
            None => {
                let (params, result) = (json!({"url": "about:blank"}), json!({"targetId": target}));
                changes.add_call(before, (connection, None), "Target.createTarget", params, result);
            }
        }
        let (params, result) = (json!({"targetId": target, "flatten": true}), json!({"sessionId": session}));
        changes.add_call(before, (connection, None), "Target.attachToTarget", params, result);
        attached.push(session.into());
    }
    changes.apply(entries);
    attached
}

/// Its id is that of the page's target.
fn main_frame<'a>(session: &Transcript<'a>) -> Option<&'a str> {
    let navigated = session.events.iter().filter(|event| event.name == "Page.frameNavigated");
    let main = navigated.map(|event| &event.body["frame"]).find(|frame| frame.get("parentId").is_none());
    main.and_then(|frame| frame["id"].as_str()).or_else(|| session.last("Page.navigate")?.body["frameId"].as_str())
}

/// An event shows that its domain was enabled, or its world asked for, though the command is not in the log.
fn set_up(entries: &mut Vec<Entry>) {
    let (log, mut changes) = (Transcript::new(entries), Changes::default());
    for (session_key, own) in log.by_session() {
        let Some(first) = first_entry(&own) else { continue };
        for method in
            ["Page.enable", "Page.setLifecycleEventsEnabled", "Runtime.enable", "Network.enable", "Debugger.enable"]
        {
            if was_sent_before_the_log(method, &own) {
                let params = if method.ends_with("Enabled") { json!({"enabled": true}) } else { json!({}) };
                changes.add_call(first, session_key, method, params, json!({}));
            }
        }
        for world in worlds_not_asked_for(&own) {
            let params = json!({"source": "", "worldName": world, "runImmediately": true});
            changes.add_call(first, session_key, ADD_SCRIPT, params, json!({"identifier": world}));
        }
    }
    changes.apply(entries);
}

/// Where a session is first heard of, unless the client never speaks on it.
fn first_entry(own: &Transcript) -> Option<usize> {
    let command = own.commands.first()?.entry;
    Some(own.events.first().map_or(command, |event| event.entry.min(command)))
}

/// The log may have the command later on as well: Playwright sends `Page.enable` again after each click.
fn was_sent_before_the_log(enabler: &str, own: &Transcript) -> bool {
    let sent = own.commands.iter().find(|command| command.name == enabler).map_or(own.end, |it| it.entry);
    let heard: HashSet<_> = own.events.iter().take_while(|event| event.entry < sent).map(|it| it.name).collect();
    heard.iter().flat_map(|event| events::enablers(event)).any(|method| method == enabler)
        || (enabler == "Page.enable" && heard.contains(events::LIFECYCLE))
}

/// The named worlds that come with each document, though no script in the log asks for that.
fn worlds_not_asked_for<'a>(session: &Transcript<'a>) -> Vec<&'a str> {
    let created = session.events.iter().filter(|event| event.name == CONTEXT_CREATED);
    let isolated = created.map(|event| &event.body["context"]).filter(|it| it["auxData"]["type"] == "isolated");
    let mut unexplained = BTreeMap::new();
    for world in isolated.filter_map(|context| context["name"].as_str()) {
        *unexplained.entry(world).or_insert(0usize) += 1;
    }
    for command in &session.commands {
        if let Some(count) = command.body["worldName"].as_str().and_then(|world| unexplained.get_mut(world)) {
            *count = if command.name == ADD_SCRIPT { 0 } else { count.saturating_sub(1) };
        }
    }
    unexplained.into_iter().filter(|(_, count)| *count > 0).map(|(world, _)| world).collect()
}

/// Gives a navigation that was under way its request. The live one would else be taken for a later one of that page.
fn begin_navigations(entries: &mut Vec<Entry>, lost: &[String]) {
    let (log, mut changes) = (Transcript::new(entries), Changes::default());
    for (session_key, own) in log.by_session() {
        let is_lost = lost.iter().any(|session| session_key.1 == Some(session));
        let tells_of_a_document =
            |event: &&Message| event.name == "Page.frameNavigated" || event.body["type"] == "Document";
        let Some(first) = own.events.iter().find(tells_of_a_document).filter(|_| is_lost) else { continue };
        let (about, url) = match first.name {
            RESPONSE => (first.body, &first.body["response"]["url"]),
            "Page.frameNavigated" => (&first.body["frame"], &first.body["frame"]["url"]),
            _ => continue,
        };
        if own.last("Network.enable").is_some() {
            let (loader, request) = (&about["loaderId"], json!({"method": "GET", "url": url}));
            let params = json!({"requestId": loader, "loaderId": loader, "type": "Document", "request": request});
            changes.add(first.entry, received(session_key, json!({"method": REQUEST_SENT, "params": params})));
        }
    }
    changes.apply(entries);
}

/// What a socket leads to is guessed from the commands on it, and a shrunk conversation has too few to go by.
fn pin_kinds(entries: &mut Vec<Entry>) {
    let (survey, mut changes, mut opened) = (Survey::new(entries, false), Changes::default(), HashSet::new());
    for (index, entry) in entries.iter().enumerate() {
        let (Content::Open { connection, .. } | Content::Send { connection, .. }) = entry.content else { continue };
        let path = match survey.connections.get(&connection) {
            Some(Kind::Browser) => "/devtools/browser",
            Some(Kind::Page) => "/devtools/page/page",
            _ => continue,
        };
        let offer = if let Content::Open { offer, .. } = &entry.content { offer.clone() } else { None };
        let open = Content::Open { connection, path: path.into(), offer };
        match &entry.content {
            _ if !opened.insert(connection) => {}
            Content::Open { path, .. } if path.starts_with("/devtools/page/") => {}
            Content::Open { .. } => changes.replace(index, open),
            _ => changes.add(index, open),
        }
    }
    changes.apply(entries);
}

/// Whether an auto-attach with these parameters leaves pages to be found through their tabs.
pub fn skips_pages(params: &Value) -> bool {
    let mut filter = params["filter"].as_array().into_iter().flatten();
    filter.find(|entry| entry["type"] == "page" || entry.get("type").is_none()).is_some_and(|it| it["exclude"] == true)
}
