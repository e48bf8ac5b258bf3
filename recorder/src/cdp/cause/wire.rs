//! Departures below the level of any method: requests that fail, connections that end, and broken envelopes.

use std::collections::HashMap;

use debugspec_handshakes::needs::Habit;
use debugspec_handshakes::{Content, Entry, Http};
use debugspec_harness::case::breach::{Breach, SCHEMA};
use debugspec_harness::case::failure::CauseKind;
use debugspec_harness::protocols::cdp::{Command, Monitor, methods, rule};
use debugspec_harness::wire::traffic::Side;
use debugspec_harness::{Protocol, json, text};
use serde_json::Value;

use super::comparison::{Comparison, Departure};

pub fn departures(comparison: &Comparison) -> Vec<Departure> {
    let (mut monitors, mut found) = (HashMap::new(), Vec::new());
    let new_monitor = || Monitor::new(Protocol::Cdp.model());
    for (entry, Entry { content, .. }) in comparison.broken.entries.iter().enumerate() {
        match content {
            Content::Http(http) => found.extend(of_request(comparison, entry, http)),
            Content::Close { by: Side::Server, connection } => found.extend(of_close(comparison, entry, *connection)),
            Content::Send { connection, message } => {
                monitors.entry(*connection).or_insert_with(new_monitor).sent(&Command {
                    id: message["id"].as_i64().unwrap_or_default(),
                    method: message["method"].as_str().unwrap_or_default().into(),
                    params: message["params"].clone(),
                    session: message["sessionId"].as_str().map(Into::into),
                })
            }
            Content::Receive { connection, message } => {
                let monitor = monitors.entry(*connection).or_insert_with(new_monitor);
                if let Err(what) = monitor.received(&message.as_str().map_or_else(|| json::render(message), Into::into))
                {
                    found.push(Departure::new(60, entry, CauseKind::Breach, None, format!("the server sent {what}")));
                }
                found.extend(monitor.take_findings().into_iter().map(|it| of_finding(comparison, entry, it)));
            }
            _ => {}
        }
    }
    found
}

fn of_request(comparison: &Comparison, entry: usize, http: &Http) -> Option<Departure> {
    let path = |http: &Http| http.path.split('?').next().unwrap_or_default().to_owned();
    let entries = comparison.broken.reference.iter().flat_map(|reference| &reference.entries);
    let mut requests = entries.filter_map(|it| if let Content::Http(http) = &it.content { Some(http) } else { None });
    let (usual, request) =
        (requests.find(|other| path(other) == path(http)), format!("{} {}", http.method, path(http)));
    // A client that goes on to a socket has made do.
    let weight = if comparison.live.commands.iter().any(|command| command.entry > entry) { 10 } else { 80 };
    if http.status >= 300 && usual.is_none_or(|usual| usual.status < 300) {
        let words = text::clip(http.body.as_str().unwrap_or_default().lines().next().unwrap_or_default(), 200);
        let summary = format!("{request} was answered with status {} {words}", http.status);
        return Some(Departure::new(weight, entry, CauseKind::Refused, None, summary.trim_end().into()));
    }
    let (key, state) = flaw(&http.body, &usual?.body, comparison.broken.complaint)?;
    let summary = format!("{key} of the answer to {request} is {state}");
    Some(Departure::new(weight, entry, CauseKind::WrongValue, None, summary))
}

/// The part of a discovery document that keeps a client out, and what it is.
fn flaw(document: &Value, usual: &Value, complaint: &str) -> Option<(String, String)> {
    let first = |document: &Value| json::items(document).first().unwrap_or(document).as_object().cloned();
    let usual = first(usual)?;
    let Some(fields) = first(document) else { return Some(("the list".into(), "empty, or no JSON".into())) };
    let quoted = fields.iter().find_map(|(key, value)| {
        value.as_str().filter(|text| text.len() > 8 && complaint.contains(text) && !text.contains("://"))?;
        (usual.get(key)? != value).then(|| (key.clone(), format!("{value}, which the client rejects")))
    });
    let missing = || {
        let missing = usual.keys().filter(|key| !fields.contains_key(*key));
        missing
            .clone()
            .find(|key| *key == "webSocketDebuggerUrl")
            .or_else(|| missing.clone().find(|key| complaint.contains(*key)))
    };
    quoted.or_else(|| Some((missing()?.clone(), "missing".into())))
}

fn of_close(comparison: &Comparison, entry: usize, connection: u32) -> Option<Departure> {
    let commands = || comparison.live.commands.iter().filter(|command| command.session.0 == connection);
    let last = commands().next_back();
    if last.is_some_and(|last| methods::is_forbidden(last.name) || methods::ends_session(last.name) && last.succeeded())
    {
        return None;
    }
    let subject = commands().rfind(|command| command.reply.is_none()).or(last).map(|command| command.name);
    let after = subject.map(|method| format!(" after {method}")).unwrap_or_default();
    // The client names whichever command was waiting, and that one's silence is only a consequence.
    Some(Departure::new(
        200,
        entry,
        CauseKind::Disconnected,
        subject,
        format!("the server closed the connection{after}"),
    ))
}

fn of_finding(comparison: &Comparison, entry: usize, finding: Breach) -> Departure {
    let is_its_field = |habit: &&Habit| {
        matches!(habit, Habit::Field { message, declared, .. }
            if Some(message) == finding.subject.as_ref() && *declared == finding.detail)
    };
    let measured =
        comparison.broken.needs.iter().flat_map(|it| it.needs.iter().map(|need| &need.habit).chain(&it.survives));
    let (weight, lacks) = match finding.rule.as_str() {
        SCHEMA => (22, measured.clone().find(is_its_field).cloned()),
        rule::SECOND_REPLY => (60, Some(Habit::SingleReply)),
        rule::WRONG_SESSION => (60, Some(Habit::SessionInReply)),
        _ => (40, None),
    };
    Departure { cause: finding.failure.cause, lacks, entry, weight, words: None }
}
