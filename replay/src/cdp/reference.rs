//! Taking a reference server's results for the norm, in place of those of a log.

use debugspec_handshakes::{Content, Entry, Fixtures, Message, REQUIRED, Rebase, Transcript};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Outcome;
use debugspec_harness::json;
use debugspec_harness::protocols::cdp::methods;
use serde_json::Value;

use super::compile::has_thrown;
use super::repair::messages::CdpMessage;
use super::values::{self, Substance};
use super::{boxes, driver, stand_in};
use crate::playback::Playback;
use crate::repro::changes::Changes;

/// A longer value would not be kept whole in a reproducer.
const LONGEST_VALUE: usize = 200;

/// The conversation with a mark on each result that the reference gives twice over.
pub async fn with_its_results(cx: &Cx, playback: Playback<'_>) -> Outcome<Vec<Entry>> {
    let ((bounds, _scratch), playback) = (driver::bounds(cx)?, Playback { keeps_results: true, ..playback });
    let first = driver::play(cx, playback, &bounds).await?.1.results;
    let second = driver::play(cx, playback, &bounds).await?.1.results;
    let back =
        Rebase::new(&Fixtures { origin: Some(bounds.origin), folder: None }, &playback.recording.header.fixtures);
    let (mut entries, mut changes) = (playback.recording.entries.clone(), Changes::default());
    for command in Transcript::new(&playback.recording.entries).commands {
        let (Some(answered), Some(one), Some(other)) =
            (command.answered_at(), first.get(&command.entry), second.get(&command.entry))
        else {
            continue;
        };
        let Some(mut result) = norm(&command, one, other).cloned() else { continue };
        back.value(&mut result);
        let mut reply = command.reply_with(result);
        if let Content::Receive { message, .. } = &mut reply {
            message[REQUIRED] = true.into();
        }
        changes.replace(answered, reply);
    }
    changes.apply(&mut entries);
    Ok(entries)
}

/// The result to hold other servers to, if there is one.
fn norm<'a>(command: &Message<'a>, one: &'a Value, other: &Value) -> Option<&'a Value> {
    if methods::runs_script(command.name) {
        let value = one["result"].get("value").filter(|value| **value == other["result"]["value"])?;
        // Each browser has a layout and a name of its own.
        let (text, is_layout) = (json::render(value), !boxes::all_in(&values::of_script(one)).is_empty());
        let is_comparable = text.len() <= LONGEST_VALUE && !is_layout && !text.contains("Mozilla/");
        return (is_comparable && !has_thrown(one) && stand_in::has_effect(command.body)).then_some(one);
    }
    let covers = |result: &Value, norm: &Value| Substance::of(norm).missing_from(result).is_none();
    // Later commands may have the ids in the logged one, so that stays if it is as good.
    let norm = if covers(command.result(), one) && command.succeeded() { command.result() } else { one };
    (methods::reads_page(command.name) && covers(one, norm) && covers(other, norm)).then_some(norm)
}
