//! Delta debugging over commands, then over what is in each. A step stands only if the finding comes again.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use debugspec_handshakes::{EXPECTED, Entry, Message, Part, Transcript};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::CauseKind;
use debugspec_harness::case::outcome::{Outcome, Stop};

use super::delta::remove_while;
use super::edit::{self, Change, Edit};
use super::outline::{self, Study};
use crate::playback::Playback;
use crate::repro::changes::{Changes, message_mut};
use crate::repro::conversation::{Conversation, Reference, findings};
use crate::repro::finding::{Finding, FindingKind};

/// What has been reached by then is the result.
const TIME_LIMIT: Duration = Duration::from_secs(300);

pub struct Shrunk {
    pub conversation: Conversation,
    pub finding: Finding,
    pub replays: usize,
    /// The finding is about the effect of earlier commands, so none that may have one was tried without.
    pub kept_effects: bool,
    pub ran_out_of_time: bool,
}

struct Shrinker<'a> {
    cx: &'a Cx,
    reference: Option<&'a Reference>,
    /// The smallest so far, and the finding as it gave it.
    best: Conversation,
    finding: Finding,
    /// The departures of the whole conversation. Any other is the work of a cut.
    known: &'a [Finding],
    replays: usize,
    deadline: Instant,
    is_hurried: bool,
    progress: &'a dyn Fn(usize),
}

/// `wanted` is one of `known`. `progress` is told how many commands are left. There is no result if the finding does
/// not come again, or if the reference fails too.
pub async fn shrink(
    cx: &Cx,
    reference: Option<&Reference>,
    whole: &Conversation,
    known: &[Finding],
    wanted: &Finding,
    progress: &dyn Fn(usize),
) -> Outcome<Option<Shrunk>> {
    // What `explore` has kept is as small as it can be, and its values hold only for the whole of it.
    if whole.recording.header.finding.as_ref().is_some_and(|finding| finding.difference.is_some()) {
        let (conversation, finding) = (whole.clone(), wanted.clone());
        return Ok(Some(Shrunk { conversation, finding, replays: 0, kept_effects: false, ran_out_of_time: false }));
    }
    let (mut replays, deadline) = (0, Instant::now() + TIME_LIMIT);
    // A slow answer can pass for none when the wait is short, so the result has to stand a whole deadline.
    for is_hurried in [true, false] {
        let mut shrinker = Shrinker {
            cx,
            reference,
            best: whole.clone(),
            finding: wanted.clone(),
            known,
            replays,
            deadline,
            is_hurried,
            progress,
        };
        shrinker.run().await?;
        shrinker.is_hurried = false;
        if let Some(finding) = shrinker.replay(&shrinker.best.recording.entries.clone()).await? {
            let (kept_effects, ran_out_of_time) = (shrinker.study().effects.is_some(), Instant::now() > deadline);
            return Ok(Some(Shrunk {
                conversation: shrinker.best,
                finding,
                replays: shrinker.replays,
                kept_effects,
                ran_out_of_time,
            }));
        }
        replays = shrinker.replays;
    }
    Ok(None)
}

impl Shrinker<'_> {
    async fn run(&mut self) -> Outcome {
        self.best.recording.redact();
        self.await_event_at_fault();
        if let Some(plain) = self.best.replayer().shorter_opening(self.entries()) {
            self.try_keep(plain).await?;
        }
        if self.study().blames_script {
            self.simplify(true).await?;
        }
        self.cut().await?;
        while self.simplify(false).await? && self.cut().await? {}
        self.leave_reply_open();
        let tidy = edit::tidied(self.entries(), self.best.replayer().keys(), &self.study().unread);
        self.try_keep(tidy).await.map(drop)
    }

    fn entries(&self) -> &[Entry] {
        &self.best.recording.entries
    }

    fn study(&self) -> Study {
        let study = self.best.replayer().study(self.cx, self.best.playback(), &self.finding);
        // A reference shows which of the commands matter.
        Study { effects: study.effects.filter(|_| self.reference.is_none()), ..study }
    }

    /// The finding, if these entries give it and run into nothing new on the way.
    async fn replay(&mut self, entries: &[Entry]) -> Outcome<Option<Finding>> {
        self.replays += 1;
        let (candidate, failed_before) =
            (self.best.with_entries(entries.to_vec()), self.is_hurried.then_some(&self.finding.failure.cause));
        let found = findings(self.cx, Playback { failed_before, ..candidate.playback() }).await?;
        let is_new = |it: &Finding| {
            it.kind != FindingKind::Breach && !it.is_harmless && !self.known.iter().any(|known| known.is_like(it))
        };
        let again = found.iter().find(|it| it.is_like(&self.finding)).filter(|_| !found.iter().any(is_new));
        match (again, self.reference) {
            (Some(again), Some(reference)) if !reference.passes(&candidate, again, self.is_hurried).await? => Ok(None),
            (again, _) => Ok(again.cloned()),
        }
    }

    async fn try_keep(&mut self, entries: Vec<Entry>) -> Outcome<bool> {
        let found = if Instant::now() < self.deadline { self.replay(&entries).await? } else { None };
        let Some(finding) = found else { return Ok(false) };
        (self.best.recording.entries, self.finding) = (entries, finding);
        (self.progress)(self.best.commands());
        Ok(true)
    }

    /// Removes commands, by delta debugging. It says whether any went.
    async fn cut(&mut self) -> Outcome<bool> {
        let (whole, Finding { entry: culprit, kind, about, .. }) = (self.entries().to_vec(), self.finding.clone());
        let log = Transcript::new(&whole);
        let Study { outline, effects, .. } = self.study();
        let is_located = matches!(kind, FindingKind::MissingMethod | FindingKind::Departure);
        let mut last =
            if is_located { log.at(culprit).and_then(|it| it.reply).map_or(culprit, |(at, _)| at) } else { log.end };
        let is_named =
            log.at(culprit).is_some_and(|message| message.is_expected() && about.as_deref() == Some(message.name));
        let mut fixed = Vec::from_iter((is_located || is_named).then_some(culprit));
        let mut roots: Vec<_> = log.commands.iter().filter(|it| it.entry <= last).collect();
        fixed.extend(effects.into_iter().flatten().filter(|entry| *entry <= last));
        let (before, mut tried) = (log.commands.len(), BTreeSet::new());
        let mut attempt = async |roots: &[&Message], last| {
            let kept = outline.closure(fixed.iter().copied().chain(roots.iter().map(|it| it.entry)), last);
            let is_smaller = !kept.is_empty() && outline::part(&whole, &kept).len() < self.entries().len();
            Ok::<_, Stop>(
                is_smaller && tried.insert(kept.clone()) && self.try_keep(outline::part(&whole, &kept)).await?,
            )
        };
        // The likeliest is that the command at fault needs nothing but its ids.
        let named =
            roots.iter().filter(|it| about.as_deref() == Some(it.name)).min_by_key(|it| it.entry.abs_diff(culprit));
        let nearest = named.or(roots.iter().rfind(|it| it.entry <= culprit)).filter(|_| !is_located).copied();
        let answered = named.filter(|_| !is_located).and_then(|it| it.reply).map_or(last, |(at, _)| at);
        if attempt(nearest.as_slice(), answered).await? {
            (roots, last) = (Vec::from_iter(nearest), answered);
        }
        let needed = outline.closure(fixed.iter().copied(), last);
        roots.retain(|command| !needed.contains(&command.entry));
        let roots = remove_while(roots, async |rest| attempt(rest, last).await).await?;
        attempt(&roots, last).await?;
        Ok(self.best.commands() < before)
    }

    /// Makes as many edits as the finding survives. It says whether any was made.
    async fn simplify(&mut self, only_the_culprit: bool) -> Outcome<bool> {
        let (Study { effects, halting, blames_script, .. }, replayer) = (self.study(), self.best.replayer());
        let is_wrong_result = blames_script && self.finding.failure.cause.kind == CauseKind::WrongValue;
        if is_wrong_result || (!only_the_culprit && effects.is_some()) {
            return Ok(false);
        }
        let (before, model) = (self.entries().to_vec(), self.cx.run().model());
        let log = Transcript::new(&before);
        let is_at_fault = |command: &Message| match self.finding.kind {
            FindingKind::Breach => self.finding.about.as_deref() == Some(command.name),
            _ => command.entry == self.finding.entry,
        };
        let commands = log.commands.iter().filter(|command| !only_the_culprit || command.entry == self.finding.entry);
        // Without what runs into a pause or a dialog, each try would cost a deadline.
        let mut edits: Vec<_> =
            commands.flat_map(|command| replayer.edits(&model, command, is_at_fault(command))).collect();
        edits.retain(|edit| matches!(edit.change, Change::Without(_)) || !halting.contains(&edit.entry));
        self.make_most_of(edits).await?;
        let mut goes_further = !only_the_culprit;
        while goes_further {
            let mut further: Vec<_> = Transcript::new(self.entries())
                .commands
                .iter()
                .flat_map(|command| replayer.further_edits(command).into_iter().chain(edit::halving(command)))
                .collect();
            further.retain(|edit| !halting.contains(&edit.entry));
            goes_further = self.make_most_of(further).await?;
        }
        Ok(self.entries() != before)
    }

    /// Tries all at once, and each half of what does not go.
    async fn make_most_of(&mut self, edits: Vec<Edit>) -> Outcome<bool> {
        let (mut pending, mut has_changed) = (vec![&edits[..]], false);
        while let Some(edits) = pending.pop() {
            let edited = edit::apply(self.entries(), self.best.replayer().keys(), edits);
            if edited == self.entries() {
            } else if self.try_keep(edited).await? {
                has_changed = true;
            } else if edits.len() > 1 {
                let (front, back) = edits.split_at(edits.len() / 2);
                pending.extend([front, back]);
            }
        }
        Ok(has_changed)
    }

    /// A replay waits for some events only when a later command needs their ids, and that command is about to go.
    fn await_event_at_fault(&mut self) {
        let culprit = self.best.recording.entries.get_mut(self.finding.entry);
        let is_it = |entry: &&mut Entry| matches!(entry.content.part(), Part::Event { name, .. } if self.finding.about.as_deref() == Some(name));
        if let Some(event) = culprit.filter(is_it).and_then(message_mut) {
            event[EXPECTED] = true.into();
        }
    }

    /// If the server never answered, nothing has shown that a correct one would accept the command as it now is.
    fn leave_reply_open(&mut self) {
        let (log, mut changes) = (Transcript::new(self.entries()), Changes::default());
        let is_unanswered =
            |culprit: &&Message| self.finding.kind == FindingKind::Death || self.finding.is_silence_after(culprit);
        if let Some(culprit) = log.at(self.finding.entry).filter(is_unanswered)
            && let Some((answered, _)) = culprit.reply
        {
            changes.replace(answered, self.best.replayer().expected_reply(culprit, false));
        }
        changes.apply(&mut self.best.recording.entries);
    }
}
