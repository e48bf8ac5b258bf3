//! Turning an editor's log into the session that a correct adapter would have had.

use debugspec_handshakes::{Content, EXPECTED, Entry, Message, Transcript};
use serde_json::json;

use super::session::{ESSENTIAL, LEAVING};
use crate::repro::changes::Changes;
use crate::repro::repairs::Repairs;
use crate::repro::suspects::{self, Suspect};

pub fn log(entries: &mut Vec<Entry>) -> Repairs {
    let missing_events = expect_events(entries);
    Repairs { suspects: [expect_responses(entries), missing_events].concat(), ..Repairs::default() }
}

pub fn expected_response(request: &Message, has_to_succeed: bool) -> Content {
    let (seq, command) = (&request.json["seq"], request.name);
    let message =
        json!({"type": "response", "request_seq": seq, "command": command, "success": has_to_succeed, EXPECTED: true});
    Content::Receive { connection: request.session.0, message }
}

/// Requires a response to each request that got none, and a success where an error stopped the editor. It says which.
fn expect_responses(entries: &mut Vec<Entry>) -> Vec<String> {
    let (log, mut changes) = (Transcript::new(entries), Changes::default());
    let mut found = suspects::find(&log, |name| LEAVING.contains(&name), |request| request.was_refused());
    found.retain(|Suspect { command, .. }| command.reply.is_none() || ESSENTIAL.contains(&command.name));
    for &Suspect { command, until } in &found {
        match command.answered_at() {
            Some(answered) => changes.replace(answered, expected_response(command, true)),
            None => changes.add(until, expected_response(command, false)),
        }
    }
    let described = suspects::describe(&found);
    changes.apply(entries);
    described
}

/// Adds the events that the logged adapter should have sent, and says which they are.
fn expect_events(entries: &mut Vec<Entry>) -> Vec<String> {
    let (log, mut changes, mut missing) = (Transcript::new(entries), Changes::default(), Vec::new());
    for ((connection, _), own) in log.by_session() {
        let has_come = |names: &[&str], since| own.events.iter().any(|it| it.entry > since && names.contains(&it.name));
        let leaving = own.commands.iter().find(|it| LEAVING.contains(&it.name)).map_or(log.end, |it| it.entry);
        let has_breakpoint = own.last("setBreakpoints").is_some_and(|it| it.body["breakpoints"][0].is_object());
        let stops = |command: &&Message| match command.name {
            "configurationDone" => has_breakpoint,
            name => matches!(name, "next" | "stepIn" | "stepOut"),
        };
        if own.last("initialize").is_some_and(Message::succeeded) && !has_come(&["initialized"], 0) {
            // It is this request that waits for the event.
            let message = json!({"seq": 1 << 30, "type": "request", "command": "configurationDone"});
            changes.add(leaving, Content::Send { connection, message });
            missing.push("no initialized event came".into());
        } else if let Some(cause) = own.commands.iter().rfind(stops).filter(|cause| cause.succeeded())
            && !has_come(&["stopped", "terminated"], cause.entry)
        {
            let message = json!({"type": "event", "event": "stopped", "body": {}, EXPECTED: true});
            changes.add(leaving.max(cause.entry + 1), Content::Receive { connection, message });
            missing.push(format!("no stopped event came after {}", cause.name));
        }
    }
    changes.apply(entries);
    missing
}
