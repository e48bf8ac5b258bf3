//! The rebinder, against a server made from a recording: it says what the recorded one message, with every id renamed.

use std::collections::{HashMap, VecDeque};

use debugspec_handshakes::{Content, Entry, Recording, bundled};
use debugspec_harness::Protocol;
use debugspec_harness::protocols::cdp::{Event, Refusal, Reply};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::cdp::compile::compile;
use crate::cdp::ids;
use crate::playback::Playback;

fn bounds(recording: &Recording) -> Bounds {
    Bounds { origin: recording.header.fixtures.origin.clone().unwrap_or_default(), launched: true, ..Bounds::default() }
}

/// The recording with each id changed, as `salt` says.
fn renamed(recording: &Recording, salt: i64) -> Vec<Entry> {
    let rename = |id: &Value| {
        id.as_i64().map_or_else(|| json!(format!("{salt}~{}", id.as_str().unwrap())), |id| json!(id + salt))
    };
    let (model, mut methods, mut entries) =
        (debugspec_harness::Protocol::Cdp.model(), HashMap::new(), recording.entries.clone());
    for entry in &mut entries {
        let (is_command, message) = match &mut entry.content {
            Content::Send { message, .. } => (true, message),
            Content::Receive { message, .. } => (false, message),
            _ => continue,
        };
        if let Some(session) = message.get_mut("sessionId") {
            *session = rename(session);
        }
        let method = message["method"].as_str().map_or_else(|| String::clone(&methods[&message["id"]]), Into::into);
        let (key, fields) = match (is_command, message.get("id")) {
            (true, _) => ("params", model.commands.get(&method).map(|command| &command.parameters)),
            (false, Some(_)) => ("result", model.commands.get(&method).map(|command| &command.returns)),
            (false, None) => ("params", model.events.get(&method).map(|event| &event.parameters)),
        };
        for slot in fields
            .map_or(Vec::new(), |fields| ids::slots(&model, &method, fields, &message[key]))
            .into_iter()
            .filter(|slot| slot.kind != ids::OPAQUE)
        {
            slot.path.set(&mut message[key], rename(&slot.value));
        }
        if is_command {
            methods.insert(message["id"].clone(), method);
        }
    }
    entries
}

/// Plays `plan` against `server`, a plan compiled from the same recording with other ids, and that recording's entries.
///
/// A message is released once the commands recorded before it have been sent, or when the player waits.
fn play(plan: &Plan, bounds: &Bounds, server: &[Entry], lost: impl Fn(&str) -> bool) -> (Replayed, Vec<String>) {
    let mut player = Player::new(plan, bounds, Traffic::default(), Duration::from_secs(1));
    let mut unsent: Vec<(usize, &Value)> = Vec::new();
    let mut messages = VecDeque::new();
    for (position, entry) in server.iter().enumerate() {
        match &entry.content {
            Content::Send { message, .. } => unsent.push((position, message)),
            Content::Receive { message, .. } => messages.push_back(message),
            _ => {}
        }
    }
    let (mut live_ids, mut early, mut strangers) = (HashMap::new(), HashMap::new(), Vec::new());
    let reply = |id, message: &Value| {
        let result = message.get("result").cloned().ok_or_else(|| Refusal::from_error(&message["error"]));
        Message::Reply(Reply { id, session: message["sessionId"].as_str().map(Into::into), result, order: 0 })
    };
    loop {
        match player.advance(Duration::ZERO) {
            Action::Done => return (player.finish(), strangers),
            Action::Open { connection, .. } => {
                let target = server.iter().find_map(|entry| match &entry.content {
                    Content::Receive { message, .. } => message["result"]["frameTree"]["frame"]["id"].as_str(),
                    _ => None,
                });
                player.opened(connection, plan.connections[connection].kind, target.map(Into::into));
            }
            Action::Send { command, .. } => {
                let without_scripts = |params: &Value| {
                    let mut params = params.clone();
                    let differs = |key: &String| {
                        debugspec_handshakes::elide::SCRIPT_KEYS.contains(&key.as_str()) || key == "downloadPath"
                    };
                    params.as_object_mut().into_iter().for_each(|params| params.retain(|key, _| !differs(key)));
                    params
                };
                let is_it = |(_, sent): &(usize, &Value)| {
                    sent["method"] == command.method
                        && sent["sessionId"].as_str() == command.session.as_deref()
                        && without_scripts(&sent["params"]) == without_scripts(&command.params)
                };
                match unsent.iter().position(is_it) {
                    Some(found) => {
                        let id = unsent.remove(found).1["id"].clone();
                        early.remove(&id).into_iter().for_each(|message| player.receive(0, reply(command.id, message)));
                        live_ids.insert(id, command.id);
                    }
                    None => strangers.push(command.text()),
                }
            }
            Action::Wait(_) => match messages.pop_front() {
                None => player.expire(Stop::failed(format!("{} never came", player.awaited().words))),
                Some(message) => match (message["method"].as_str(), live_ids.get(&message["id"])) {
                    (Some(method), _) if lost(method) => {}
                    (Some(method), _) => {
                        let (params, session) =
                            (message["params"].clone(), message["sessionId"].as_str().map(Into::into));
                        player.receive(0, Message::Event(Event { method: method.into(), params, session, order: 0 }));
                    }
                    (None, Some(id)) => player.receive(0, reply(*id, message)),
                    (None, None) => drop(early.insert(message["id"].clone(), message)),
                },
            },
            Action::Request(_) | Action::Pause(_) | Action::Close(_) => {}
        }
    }
}

fn departures(replayed: &Replayed) -> Vec<String> {
    replayed.departures.iter().map(|departure| departure.located().message().to_owned()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    /// Each command that is sent is one that the renamed recording has, so each id in it was rebound to the right one.
    #[test]
    fn every_id_is_rebound(salt in 1..1_000_000i64) {
        let mut played = 0;
        for bundled in bundled().filter(|bundled| bundled.header().unwrap().protocol == Protocol::Cdp) {
            let recording = bundled.load().unwrap();
            let bounds = bounds(&recording);
            let plan = compile(&recording.entries, Playback::new("", &recording, None), &Protocol::Cdp.model(), &bounds);
            // The recording is the server here, and has no answer to a command of the replay's own.
            if plan.commands.iter().any(|command| command.added) {
                continue;
            }
            played += 1;
            let (replayed, strangers) = play(&plan, &bounds, &renamed(&recording, salt), |_| false);
            let name = format!("{}.{}", bundled.client, bundled.scenario);
            prop_assert_eq!(strangers, [""; 0], "{}", name);
            prop_assert_eq!(departures(&replayed), [""; 0], "{}", name);
            prop_assert_eq!(replayed.unbindable, 0, "{}", name);
        }
        prop_assert!(played >= 12, "{}", played);
    }
}

#[test]
fn an_event_that_clients_wait_for_is_missed_and_others_are_not() {
    let recording =
        bundled().find(|bundled| (bundled.client, bundled.scenario) == ("puppeteer", "page")).unwrap().load().unwrap();
    let bounds = bounds(&recording);
    let plan = compile(&recording.entries, Playback::new("", &recording, None), &Protocol::Cdp.model(), &bounds);
    let first_departure = |lost: &str| {
        let (replayed, _) = play(&plan, &bounds, &recording.entries, |method| method == lost);
        replayed.departures.first().map(|departure| (departure.step.clone().unwrap(), departure.trouble.clone()))
    };
    for (event, step) in [
        ("Target.attachedToTarget", "new_page"),
        ("Page.lifecycleEvent", "goto"),
        ("Network.responseReceived", "goto"),
        ("Target.detachedFromTarget", "close"),
    ] {
        assert_eq!(first_departure(event), Some((step.into(), Trouble::MissingEvent(event.into()))));
    }
    assert_eq!(first_departure("Page.frameStoppedLoading"), None);
}

#[test]
fn a_document_from_the_back_forward_cache_needs_no_load() {
    let mut features = debugspec_handshakes::bundled_features();
    let recording = features.find(|it| (it.client, it.scenario) == ("puppeteer", "history")).unwrap().load().unwrap();
    let bounds = bounds(&recording);
    let plan = compile(&recording.entries, Playback::new("", &recording, None), &Protocol::Cdp.model(), &bounds);
    let departures_with = |commit: &str| {
        let (mut entries, mut is_in_history) = (recording.entries.clone(), false);
        entries.retain_mut(|entry| {
            let (Content::Send { message, .. } | Content::Receive { message, .. }) = &mut entry.content else {
                return true;
            };
            is_in_history |= message["method"] == "Page.navigateToHistoryEntry";
            if is_in_history && message["method"] == "Page.frameNavigated" {
                message["params"]["type"] = commit.into();
            }
            !is_in_history || !matches!(message["method"].as_str(), Some("Network.responseReceived" | LIFECYCLE))
        });
        departures(&play(&plan, &bounds, &entries, |_| false).0)
    };
    assert_eq!(departures_with("BackForwardCacheRestore"), [""; 0]);
    assert_ne!(departures_with("Navigation"), [""; 0]);
}
