//! Turning an editor's log into the session that a correct adapter would have had.

use debugspec_handshakes::needs::{Habit, Needs};
use debugspec_handshakes::{Content, EXPECTED, Entry, Message, Transcript};
use serde_json::json;

use super::session::{ESSENTIAL, LEAVING};
use crate::repro::changes::Changes;
use crate::repro::repairs::Repairs;
use crate::repro::suspects::{self, Suspect};

pub fn log(entries: &mut Vec<Entry>, needs: Option<&Needs>) -> Repairs {
    let missing_events = expect_events(entries, needs);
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
fn expect_events(entries: &mut Vec<Entry>, needs: Option<&Needs>) -> Vec<String> {
    let (log, mut changes, mut missing) = (Transcript::new(entries), Changes::default(), Vec::new());
    for ((connection, _), own) in log.by_session() {
        let has_come = |names: &[&str], since| own.events.iter().any(|it| it.entry > since && names.contains(&it.name));
        let leaving = own.commands.iter().find(|it| LEAVING.contains(&it.name)).map_or(log.end, |it| it.entry);
        let has_breakpoint = own.last("setBreakpoints").is_some_and(|it| it.body["breakpoints"][0].is_object());
        let stops = |command: &&Message| match command.name {
            "configurationDone" => has_breakpoint,
            name => matches!(name, "next" | "stepIn" | "stepOut"),
        };
        let expected = |event: &str| Content::Receive {
            connection,
            message: json!({"type": "event", "event": event, "body": {}, EXPECTED: true}),
        };
        // The protocol makes these optional, and this editor is measured to break without them.
        let needed = needs.iter().flat_map(|needs| &needs.needs).filter_map(|need| match &need.habit {
            Habit::Event { event, .. } if !["initialized", "stopped", "terminated"].contains(&event.as_str()) => {
                Some(event)
            }
            _ => None,
        });
        for event in needed.filter(|event| !has_come(&[event], 0)) {
            if let Some(stop) = own.events.iter().find(|it| it.name == "stopped") {
                changes.add(stop.entry + 1, expected(event));
                missing.push(format!("no {event} event came"));
            }
        }
        // With no sign that the program is over, the log may only end while it runs.
        let last_word =
            own.events.iter().rfind(|it| it.name == "exited").or(own.last("terminate").filter(|it| it.succeeded()));
        if own.last("initialize").is_some_and(Message::succeeded) && !has_come(&["initialized"], 0) {
            // It is this request that waits for the event.
            let message = json!({"seq": 1 << 30, "type": "request", "command": "configurationDone"});
            changes.add(leaving, Content::Send { connection, message });
            missing.push("no initialized event came".into());
        } else if let Some(last) = last_word.filter(|_| !has_come(&["terminated"], 0)) {
            changes.add(last.answered_at().unwrap_or(last.entry) + 1, expected("terminated"));
            missing.push(format!("no terminated event came after {}", last.name));
        } else if let Some(cause) = own.commands.iter().rfind(stops).filter(|cause| cause.succeeded())
            && !has_come(&["stopped", "terminated"], cause.entry)
        {
            changes.add(leaving.max(cause.entry + 1), expected("stopped"));
            missing.push(format!("no stopped event came after {}", cause.name));
        }
    }
    changes.apply(entries);
    missing
}
