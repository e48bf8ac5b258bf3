//! One replay of a log, read as the places at which the server misbehaved.

use debugspec_handshakes::needs::{Habit, Need};
use debugspec_handshakes::{Message, Transcript};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::{CauseKind, Failure};
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::protocols::cdp::methods;

use super::replayed::{Departure, Trouble};
use super::{driver, verdict};
use crate::playback::Playback;
use crate::repro::finding::{Finding, FindingKind};
use crate::verdicts::needs::{is_needed, what_went_wrong};

pub async fn find(cx: &Cx, playback: Playback<'_>) -> Outcome<Vec<Finding>> {
    let log = &Transcript::new(&playback.recording.entries);
    let (bounds, _scratch) = driver::bounds(cx)?;
    let (_, replayed) = driver::play(cx, playback, &bounds).await?;
    let mut found = Vec::new();
    for (index, Departure { entry, trouble, stop, .. }) in replayed.departures.iter().enumerate() {
        let (message, is_tolerated) = (log.at(*entry), matches!(trouble, Trouble::Tolerated(_)));
        let (kind, failure, is_harmless) = match (trouble, stop) {
            (Trouble::Declined, _) => return Err(stop.clone()),
            (Trouble::Unchecked | Trouble::NoFirstPage(_), _) => continue,
            (Trouble::HeldBack(_), _) => (FindingKind::HeldBack, Failure::new(stop.message()), true),
            (Trouble::MissingEvent(event), _) if replayed.unawaited.contains(event) => continue,
            (Trouble::Refused(method), Stop::Unsupported(lack)) => {
                // -32601 is a proper answer, so it counts only where it is known or bound to stop the client.
                let needed = is_needed(playback.needs, &Habit::Method { method: method.clone() });
                let is_needed = needed.unwrap_or_else(|| methods::is_work(method) || methods::has_effects(method));
                (
                    FindingKind::MissingMethod,
                    Failure::new(&lack.reason),
                    !is_needed && !message.is_some_and(Message::is_expected),
                )
            }
            (_, Stop::Failed(failure)) if index == 0 && replayed.death.is_some() => {
                (FindingKind::Death, *failure.clone(), false)
            }
            (_, Stop::Failed(failure)) => (FindingKind::Departure, *failure.clone(), is_tolerated),
            (_, cannot_go_on) => return Err(cannot_go_on.clone()),
        };
        found.push(Finding {
            about: message.map(|message| message.name.into()),
            failure,
            is_harmless,
            entry: *entry,
            kind,
        });
    }
    for (finding, entry) in replayed.findings.into_iter().zip(replayed.found_at) {
        let is_harmless = verdict::of_finding(playback.needs, &finding).is_none();
        found.push(Finding::of_breach(entry, finding, is_harmless));
    }
    found.extend(replayed.unmet.iter().map(|need| of_need(need, playback, log)));
    found.iter_mut().for_each(|finding| finding.failure.stderr.clone_from(&replayed.stderr));
    Ok(found)
}

fn of_need(need: &Need, playback: Playback, log: &Transcript) -> Finding {
    let subject = need.habit.subject();
    let cause = match &need.habit {
        Habit::EventBeforeEvent { .. } => log.last("Page.navigate"),
        Habit::EventBeforeReply { method, .. } | Habit::ReplyBeforeEvent { method, .. } => log.last(method),
        _ => None,
    };
    let since = cause.map_or(0, |cause| cause.entry);
    let message = log.messages().find(|message| message.name == subject && message.entry >= since);
    let entry = message.or(cause).map_or(log.end, |message| message.entry);
    let (what, client) = (what_went_wrong(&need.habit), &playback.recording.header.client.name);
    let failure = Failure::new(format!("{what}, and then {client} breaks"));
    let failure = failure.because(CauseKind::Breach, Some(subject)).with_detail(&need.habit);
    Finding { about: Some(subject.into()), failure, is_harmless: false, entry, kind: FindingKind::Breach }
}
