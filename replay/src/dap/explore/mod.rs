//! Exploring a debug adapter. Adapters differ too much to be compared, so the debuggee's markers say what is right.

mod generator;
mod judge;
mod player;

use debugspec_handshakes::{Content, Entry, Fixtures, Recording, SEEN, Transcript};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Outcome;
use debugspec_harness::json::items;
use debugspec_harness::protocols::dap::capability_for;
use debugspec_harness::schema::Model;
use futures_util::future::LocalBoxFuture;
use serde_json::{Value, json};

use super::bindings::Bindings;
use crate::explore::dialogue::{Answer, Dialogue, STEPS, Turn};
use crate::explore::difference::Comparison;
use crate::explore::explorer::{Brief, Explorer, Pace, Survey};
use crate::shrink::outline::Outline;
use player::{Player, REQUESTS, START};

pub struct Dap;

impl Explorer for Dap {
    fn compares(&self) -> bool {
        false
    }

    fn survey<'a>(&self, cx: &'a Cx) -> LocalBoxFuture<'a, Outcome<Survey>> {
        Box::pin(async move {
            let link = cx.adapter_link().await?;
            link.setup()?;
            let mut peer = link.connect().await?;
            peer.initialize().await?;
            let is_claimed =
                |request: &&str| *request == START || capability_for(request).is_none_or(|it| peer.claims(it));
            Ok(Survey { methods: REQUESTS.into_iter().filter(is_claimed).map(Into::into).collect(), has_pages: false })
        })
    }

    fn generate<'a>(&self, cx: &'a Cx, brief: Brief<'a>, pace: Pace<'a>) -> LocalBoxFuture<'a, Outcome<Dialogue>> {
        Box::pin(async move {
            let mut player = Player::connect(cx, pace).await?;
            generator::generate(&mut player, brief).await;
            Ok(player.dialogue)
        })
    }

    fn follow<'a>(&self, cx: &'a Cx, script: &'a Dialogue, pace: Pace<'a>) -> LocalBoxFuture<'a, Outcome<Dialogue>> {
        Box::pin(async move {
            let (mut player, mut bindings) = (Player::connect(cx, pace).await?, Bindings::default());
            for turn in &script.turns {
                let arguments = player.adapted(script, turn, &bindings);
                let Some(live) = player.take(&turn.method, arguments).await else { break };
                bindings.learn(turn.result().unwrap_or(&Value::Null), live.result().unwrap_or(&Value::Null));
            }
            Ok(player.dialogue)
        })
    }

    fn compare(&self, cx: &Cx, _: Option<&Dialogue>, live: &Dialogue) -> Comparison {
        let setup = cx.run().settings.target.setup.as_ref();
        let differences = setup.map(|setup| judge::differences(&setup.debuggee, live)).unwrap_or_default();
        Comparison {
            turns: differences.iter().find(|it| it.hurts).map_or(live.turns.len(), |it| it.turn + 1),
            differences,
        }
    }

    /// The markers judge any legal order, so a request needs only the start of the program and its own ids.
    fn outline(&self, _: &Model, script: &Dialogue) -> Outline {
        let needs = |(index, turn): (usize, &Turn)| {
            let gives = |earlier: &Turn, key: &str, lists: &[&str], field: &str| {
                let mut given = lists.iter().flat_map(|list| items(&earlier.result().unwrap_or(&Value::Null)[list]));
                turn.params.get(key).is_some_and(|id| given.any(|item| item[field] == *id))
            };
            let earlier = &script.turns[..index];
            let frame = earlier.iter().rposition(|it| gives(it, "frameId", &["stackFrames"], "id"));
            let parent = earlier
                .iter()
                .rposition(|it| gives(it, "variablesReference", &["scopes", "variables"], "variablesReference"));
            [earlier.iter().position(|it| it.method == START), frame, parent].into_iter().flatten().collect()
        };
        Outline { needs: script.turns.iter().enumerate().map(needs).collect(), follows: Vec::new() }
    }

    fn spare_parameters(&self, _: &Model, turn: &Turn) -> Vec<String> {
        let spare = ["context", "format", "granularity", "levels", "lines", "sourceModified", "startFrame"];
        spare.into_iter().filter(|name| turn.params.get(name).is_some()).map(Into::into).collect()
    }

    fn write(&self, dialogue: &Dialogue) -> (Fixtures, Vec<Entry>) {
        let (mut contents, mut count) = (Vec::new(), 0);
        let mut received = |mut message: Value| {
            count += 1;
            message["seq"] = json!(count);
            Content::Receive { connection: 1, message }
        };
        for (seq, turn) in (1..).zip(&dialogue.turns).filter(|(_, turn)| turn.answer != Answer::Unsent) {
            contents.extend((seq == dialogue.opening + 1).then(|| Content::Step(STEPS.into())));
            let mut message = json!({"seq": seq, "type": "request", "command": turn.method, "arguments": turn.params});
            if !turn.seen.is_empty() {
                message[SEEN] = turn.seen.clone().into();
            }
            contents.push(Content::Send { connection: 1, message });
            let mut response = json!({"type": "response", "request_seq": seq, "command": turn.method, "success": turn.result().is_some()});
            match &turn.answer {
                Answer::Result(body) => response["body"] = body.clone(),
                Answer::Refused { message, .. } => response["message"] = json!(message),
                Answer::Unsent | Answer::Pending => continue,
            }
            contents.push(received(response));
            contents.extend(
                turn.events.iter().map(|(name, body)| received(json!({"type": "event", "event": name, "body": body}))),
            );
        }
        (Fixtures::default(), contents.into_iter().map(|content| Entry { millis: 0, content }).collect())
    }

    fn read(&self, recording: &Recording) -> Dialogue {
        Dialogue::read(&Transcript::new(&recording.entries), |request| Turn {
            answer: Answer::Result(request.result().clone()),
            seen: request.json[SEEN].as_object().cloned().unwrap_or_default(),
            ..Turn::new(None, request.name, request.body.clone())
        })
    }
}
