//! A dialogue as a recording, and back.

use debugspec_handshakes::{Content, Entry, Rebase, Recording, SEEN, Transcript};
use debugspec_harness::protocols::cdp::{Command, Refusal};
use serde_json::{Map, Value, json};

use super::views;
use crate::explore::dialogue::{Answer, Dialogue, STEPS, Turn};

pub fn write(dialogue: &Dialogue) -> Vec<Entry> {
    let opens_page = dialogue.turns.iter().any(|turn| turn.session.is_some());
    let path = if opens_page { "/devtools/browser" } else { "/" };
    let mut contents = vec![Content::Open { connection: 1, path: path.into(), offer: None }];
    let received = |mut message: Value, turn: &Turn| {
        turn.session.iter().for_each(|session| message["sessionId"] = json!(session));
        Content::Receive { connection: 1, message }
    };
    let mut seen = &Map::new();
    for (index, turn) in dialogue.turns.iter().enumerate() {
        contents.extend((index == dialogue.opening).then(|| Content::Step(STEPS.into())));
        let (method, params, session) = (turn.method.clone(), turn.params.clone(), turn.session.clone());
        let mut message = Command { id: index as i64 + 1, method, params, session }.to_value();
        let mut changed = turn.seen.clone();
        changed.retain(|facet, value| seen.get(facet) != Some(value));
        if !changed.is_empty() {
            message[SEEN] = changed.into();
        }
        seen = &turn.seen;
        contents.extend((turn.answer != Answer::Unsent).then_some(Content::Send { connection: 1, message }));
        contents
            .extend(turn.events.iter().map(|(name, params)| received(json!({"method": name, "params": params}), turn)));
        contents.extend(dialogue.answered_in(index).map(|(asked, turn)| match &turn.answer {
            Answer::Refused { code, message } => {
                received(json!({"id": asked + 1, "error": {"code": code, "message": message}}), turn)
            }
            _ => received(json!({"id": asked + 1, "result": turn.result()}), turn),
        }));
    }
    contents.into_iter().map(|content| Entry { millis: 0, content }).collect()
}

pub fn read(recording: &Recording) -> Dialogue {
    let rebase = Rebase::new(&recording.header.fixtures, &views::fixtures());
    let rebased = |value: &Value| {
        let mut value = value.clone();
        rebase.value(&mut value);
        value
    };
    let (log, mut seen) = (Transcript::new(&recording.entries), Map::new());
    Dialogue::read(&log, |command| {
        seen.extend(rebased(&command.json[SEEN]).as_object().cloned().unwrap_or_default());
        let answer = match command.reply {
            None => Answer::Pending,
            Some(_) if command.succeeded() => Answer::Result(rebased(command.result())),
            Some((_, reply)) => {
                let Refusal { code, message } = Refusal::from_error(&reply["error"]);
                Answer::Refused { code, message }
            }
        };
        Turn {
            answer,
            seen: seen.clone(),
            ..Turn::new(command.session.1.map(Into::into), command.name, rebased(command.body))
        }
    })
}
