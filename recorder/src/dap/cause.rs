//! What an adapter has to mend for a step of a real editor to pass.

use debugspec_handshakes::dap::{self, Weight};
use debugspec_handshakes::needs::{Habit, Needs};
use debugspec_handshakes::{Content, Entry, Message, Transcript};
use debugspec_harness::case::breach::Breach;
use debugspec_harness::case::failure::{Cause, CauseKind, Failure};
use debugspec_harness::protocols::dap::codec::Packet;
use debugspec_harness::protocols::dap::{Monitor, Request, rule};
use debugspec_harness::wire::traffic::Side;
use debugspec_harness::{Protocol, json};
use std::collections::HashMap;

use crate::live::BrokenStep;

/// A request that is younger may only not have been answered yet.
const ANSWER_MILLIS: u64 = 1000;

pub fn find(broken: &BrokenStep) -> Option<Cause> {
    let live = Transcript::new(broken.entries);
    let reference = broken.reference.map(|recording| Transcript::new(&recording.entries)).unwrap_or_default();
    let (fatal, doubtful) = breaches(broken, &live);
    let unmet = broken.needs.and_then(|needs| dap::unmet(needs, &live, &reference).into_iter().next());
    let unmet = unmet.map(|need| {
        let kind = if matches!(need.habit, Habit::Event { .. }) { CauseKind::NoEvent } else { CauseKind::WrongValue };
        cause(kind, need.habit.subject(), format!("the editor needs {}", need.habit))
    });
    fatal
        .or(unmet)
        .or_else(|| of_requests(broken, &live))
        .or_else(|| missing_event(broken, &live, &reference))
        .or(doubtful)
}

fn cause(kind: CauseKind, subject: &str, summary: String) -> Cause {
    Failure::new(summary).because(kind, Some(subject)).cause
}

/// The first breach that the editor is known to mind, and the first that it may.
fn breaches(broken: &BrokenStep, live: &Transcript) -> (Option<Cause>, Option<Cause>) {
    let (mut fatal, mut doubtful) = (None, None);
    for finding in findings(broken.entries) {
        match broken.needs.map_or(Weight::Unknown, |needs| dap::weigh(needs, &finding, live)) {
            Weight::Fatal(_) => fatal = fatal.or(Some(finding.failure.cause)),
            Weight::Unknown if finding.rule != rule::SEQ => doubtful = doubtful.or(Some(finding.failure.cause)),
            _ => {}
        }
    }
    (fatal, doubtful)
}

fn findings(entries: &[Entry]) -> Vec<Breach> {
    let (mut monitors, mut found) = (HashMap::new(), Vec::new());
    for Entry { content, .. } in entries {
        let (Content::Send { connection, message } | Content::Receive { connection, message }) = content else {
            continue;
        };
        let monitor = monitors.entry(*connection).or_insert_with(|| Monitor::new(Protocol::Dap.model()));
        match (content, message.as_str(), message["seq"].as_i64(), message["command"].as_str()) {
            (Content::Send { .. }, _, Some(seq), Some(command)) if message["type"] == "request" => {
                let arguments = message.get("arguments").cloned();
                monitor.sent(&Request { seq, command: command.into(), arguments, session: 0 });
            }
            (Content::Send { .. }, ..) => {}
            (_, Some(text), ..) => {
                let failure = Failure::new(format!("the adapter sent {text:?}, which is no message"));
                found.push(Breach::new(rule::STRAY_OUTPUT, None, failure));
            }
            _ => {
                let packet = Packet { stray: Default::default(), odd_header: None, body: json::render(message).into() };
                let nonsense = monitor.received(&packet).err().map(|it| Failure::new(format!("the adapter sent {it}")));
                found.extend(nonsense.map(|failure| Breach::new(rule::MESSAGE_SHAPE, None, failure)));
                found.extend(monitor.take_findings());
            }
        }
    }
    found
}

/// The first request that was left unanswered or refused, unless the editor is known to get on without it.
fn of_requests(broken: &BrokenStep, live: &Transcript) -> Option<Cause> {
    let survives = |habit| broken.needs.and_then(|needs: &Needs| needs.is_needed(&habit)) == Some(false);
    let has_hung_up = broken.entries.iter().any(|it| matches!(it.content, Content::Close { by: Side::Server, .. }));
    live.commands.iter().find_map(|request| {
        let (name, method) = (request.name, request.name.to_owned());
        let is_overdue = has_hung_up || broken.entries[request.entry].millis + ANSWER_MILLIS < broken.millis;
        let succeeds_later =
            live.commands.iter().any(|it| it.entry > request.entry && it.name == name && it.succeeded());
        match request.reply {
            None if !is_overdue || survives(Habit::Reply { method: method.clone() }) => None,
            None if has_hung_up => Some(cause(CauseKind::Disconnected, name, format!("the adapter hung up at {name}"))),
            None => Some(cause(CauseKind::NoReply, name, format!("{name} got no response"))),
            Some((_, response)) if request.was_refused() && !succeeds_later && !survives(Habit::Method { method }) => {
                let reason = response["body"]["error"]["format"].as_str().or(response["message"].as_str());
                Some(cause(CauseKind::Refused, name, format!("{name} was refused: {}", reason.unwrap_or_default())))
            }
            Some(_) => None,
        }
    })
}

/// An event that moves a session on, which came in this step with a working adapter and did not now.
fn missing_event(broken: &BrokenStep, live: &Transcript, reference: &Transcript) -> Option<Cause> {
    let has = |transcript: &Transcript, name: &str| {
        transcript.events.iter().any(|event: &Message| event.name == name && event.step == Some(broken.step))
    };
    let name =
        ["initialized", "stopped", "terminated"].into_iter().find(|name| has(reference, name) && !has(live, name))?;
    Some(cause(CauseKind::NoEvent, name, format!("the event {name} never came")))
}
