//! A finding that was kept as a recording. It holds the reference's answers, so it needs no reference.

use debugspec_handshakes::{Recording, Transcript};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::Failure;
use debugspec_harness::case::outcome::{Outcome, Stop};

use super::dialogue::Answer;
use super::difference::{Comparison, Difference};
use super::explorer::Pace;
use super::findings::with_traffic;
use super::trial::Sides;
use crate::registry::explorer;
use crate::repro::finding::{Finding, FindingKind};

/// `name` is that of the difference which the recording is kept for. Any other matters only if it is in the way.
pub async fn findings(cx: &Cx, recording: &Recording, name: &str) -> Outcome<Vec<Finding>> {
    let sides = Sides { explorer: explorer(recording.header.protocol), server: cx, reference: None };
    let script = sides.explorer.read(recording);
    let live = sides.follow(cx, &script, Pace::THOROUGH).await?;
    let Comparison { differences, turns } = sides.compare(Some(&script).filter(|_| sides.explorer.compares()), &live);
    // With no reference, the recording is of the faulty server itself, and excuses nothing.
    let alone = sides.compare(None, &live).differences;
    let was_sent = live.turns.last().is_some_and(|turn| turn.answer != Answer::Unsent);
    let is_whole = turns >= script.turns.len() && was_sent && live.end.is_none();
    let mut hurting = differences.into_iter().chain(alone).filter(|it| it.hurts).collect::<Vec<_>>();
    hurting.sort_by_key(|it| (it.name() != name, it.sort));
    let kept = recording.header.finding.as_ref();
    match hurting.into_iter().next().filter(|it| it.name() == name || !is_whole) {
        Some(Difference { failure, turn, .. }) => {
            let shown = live.part(&(0..live.turns.len().min(turn + 1)).collect());
            let failure = Failure { stderr: live.stderr, ..with_traffic(sides.explorer, &shown, failure) };
            let entry = Transcript::new(&recording.entries).commands.get(turn).map_or(0, |command| command.entry);
            let about = kept.and_then(|kept| kept.about.clone());
            Ok(vec![Finding { about, failure, is_harmless: false, entry, kind: FindingKind::Departure }])
        }
        None if is_whole => Ok(Vec::new()),
        None => Err(Stop::unsupported("the conversation could not be followed to its last step")),
    }
}
