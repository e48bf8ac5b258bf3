//! Cutting a conversation down to the fewest and simplest commands that still give one finding.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use debugspec_handshakes::{EXPECTED, Entry, Part, Recording};
use debugspec_harness::Protocol;
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::Outcome;

use super::departure::{self, Departure, Sort};
use super::log::{Changes, Log, Said, message_mut};
use super::outline::{self, Outline};
use super::simplify::{self, Edit};
use super::{Conversation, sessions};
use crate::compile::compile;
use crate::driver::Script;
use crate::events::Role;
use crate::plan::Plan;
use crate::safety::Bounds;
use crate::{events, stand_in};

/// What has been reached by then is the result.
const TIME_LIMIT: Duration = Duration::from_secs(300);

pub struct Shrunk {
    pub conversation: Conversation,
    pub departure: Departure,
    pub replays: usize,
    /// The finding is about the effect of earlier commands, so none that may have one was tried without.
    pub kept_effects: bool,
    pub ran_out_of_time: bool,
}

struct Shrinker<'a> {
    cx: &'a Cx,
    /// The smallest so far, and the finding as it gave it.
    best: Conversation,
    departure: Departure,
    /// The obstacles of the whole conversation. Any other is the work of a cut.
    known: &'a [Departure],
    replays: usize,
    deadline: Instant,
    is_hurried: bool,
    progress: &'a dyn Fn(usize),
}

/// `wanted` is one of `known`. `progress` is told how many commands are left. There is no result if the finding does
/// not come again.
pub async fn shrink(
    cx: &Cx,
    whole: &Conversation,
    known: &[Departure],
    wanted: &Departure,
    progress: &dyn Fn(usize),
) -> Outcome<Option<Shrunk>> {
    let (mut replays, deadline) = (0, Instant::now() + TIME_LIMIT);
    // A slow answer can pass for none when the wait is short, so the result has to stand a whole deadline.
    for is_hurried in [true, false] {
        let mut shrinker = Shrinker {
            cx,
            best: whole.clone(),
            departure: wanted.clone(),
            known,
            replays,
            deadline,
            is_hurried,
            progress,
        };
        shrinker.run().await?;
        shrinker.is_hurried = false;
        if let Some(departure) = shrinker.replay(&shrinker.best.recording.entries.clone()).await? {
            let (kept_effects, ran_out_of_time) = (shrinker.is_about_effects(), Instant::now() > deadline);
            return Ok(Some(Shrunk {
                conversation: shrinker.best,
                departure,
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
        if let Some(plain) = sessions::attached_plainly(self.entries()) {
            self.try_keep(plain).await?;
        }
        let runs_script = |culprit: &Said| events::runs_script(culprit.name);
        if Log::new(self.entries()).at(self.departure.entry).is_some_and(runs_script) {
            self.simplify(true).await?;
        }
        self.cut().await?;
        while self.simplify(false).await? && self.cut().await? {}
        self.leave_reply_open();
        let (mut tidy, plan) = (self.entries().to_vec(), self.plan());
        simplify::tidy(&mut tidy, plan.as_ref());
        self.try_keep(tidy).await.map(drop)
    }

    fn entries(&self) -> &[Entry] {
        &self.best.recording.entries
    }

    fn plan(&self) -> Option<Plan> {
        let Recording { header, entries, .. } = &self.best.recording;
        let (origin, launched) =
            (header.fixtures.origin.clone().unwrap_or_default(), self.cx.run().settings.target.is_launched());
        let bounds = Bounds { origin, launched, ..Bounds::default() };
        (header.protocol == Protocol::Cdp)
            .then(|| compile(entries, &self.cx.run().model(), self.best.needs.as_deref(), &bounds))
    }

    /// The finding, if these entries give it and run into nothing new on the way.
    async fn replay(&mut self, entries: &[Entry]) -> Outcome<Option<Departure>> {
        self.replays += 1;
        let recording =
            Recording { header: self.best.recording.header.clone(), entries: entries.to_vec(), cut_line: None };
        let failed_before = self.is_hurried.then(|| self.departure.headline());
        let found =
            departure::find(self.cx, Script { recording: &recording, failed_before, ..self.best.script() }).await?;
        let is_new = |it: &Departure| {
            it.sort != Sort::Breach && !it.is_harmless && !self.known.iter().any(|known| known.is_like(it))
        };
        Ok(found.iter().find(|it| it.is_like(&self.departure)).filter(|_| !found.iter().any(is_new)).cloned())
    }

    async fn try_keep(&mut self, entries: Vec<Entry>) -> Outcome<bool> {
        let found = if Instant::now() < self.deadline { self.replay(&entries).await? } else { None };
        let Some(departure) = found else { return Ok(false) };
        (self.best.recording.entries, self.departure) = (entries, departure);
        (self.progress)(self.best.commands());
        Ok(true)
    }

    /// A value that is wrong, or a wait for what a script or a click sets off, is no less so once its cause is gone.
    fn is_about_effects(&self) -> bool {
        let (log, plan) = (Log::new(self.entries()), self.plan());
        let (Some(culprit), Some(plan), Sort::Obstacle) = (log.at(self.departure.entry), plan, self.departure.sort)
        else {
            return false;
        };
        let acts = |method: &str| events::runs_script(method) || events::domain(method) == "Input";
        match plan.events.iter().find(|expected| expected.entry == culprit.entry) {
            Some(event) => event.causes.iter().any(|cause| acts(&plan.commands[*cause].method)),
            None if self.is_wrong_result() => true,
            None => culprit.body["awaitPromise"] == true && self.departure.headline().contains(" did not come "),
        }
    }

    fn is_wrong_result(&self) -> bool {
        self.departure.failure.message.contains(crate::player::THE_SCRIPT)
    }

    /// Removes commands, by delta debugging. It says whether any went.
    async fn cut(&mut self) -> Outcome<bool> {
        let (whole, Departure { entry: culprit, sort, about, .. }) = (self.entries().to_vec(), self.departure.clone());
        let log = Log::new(&whole);
        let outline = self.plan().map_or_else(|| Outline::of_dap(&log), |plan| Outline::of_cdp(&log, &plan, culprit));
        let is_located = matches!(sort, Sort::Lack | Sort::Obstacle);
        let mut last =
            if is_located { log.at(culprit).and_then(|it| it.reply).map_or(culprit, |(at, _)| at) } else { log.end };
        let is_named = log.at(culprit).is_some_and(|said| said.is_expected() && about.as_deref() == Some(said.name));
        let mut fixed = Vec::from_iter((is_located || is_named).then_some(culprit));
        let mut roots: Vec<_> = log.commands.iter().filter(|it| it.entry <= last).collect();
        if self.is_about_effects() {
            let channel = log.at(culprit).map(|culprit| culprit.channel);
            let has_effect = |it: &&Said| {
                Some(it.channel) == channel && !it.name.ends_with(".enable") && stand_in::has_effect(it.body)
            };
            fixed.extend(roots.iter().copied().filter(has_effect).map(|command| command.entry));
        }
        let (before, mut tried) = (log.commands.len(), BTreeSet::new());
        let mut attempt = async |roots: &[&Said], last| {
            let kept = outline.closure(fixed.iter().copied().chain(roots.iter().map(|it| it.entry)), last);
            let is_smaller = !kept.is_empty() && outline::part(&whole, &kept).len() < self.entries().len();
            Ok::<_, debugspec_harness::case::outcome::Stop>(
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
        let mut size = roots.len().div_ceil(2);
        while size > 0 {
            let mut end = roots.len();
            while end > 0 {
                let start = end.saturating_sub(size);
                let rest = [&roots[..start], &roots[end..]].concat();
                if attempt(&rest, last).await? {
                    roots = rest;
                }
                end = start;
            }
            size = if size == 1 { 0 } else { size.div_ceil(2).min(roots.len()) };
        }
        attempt(&roots, last).await?;
        Ok(self.best.commands() < before)
    }

    /// Makes as many edits as the finding survives. It says whether any was made.
    async fn simplify(&mut self, only_the_culprit: bool) -> Outcome<bool> {
        if self.is_wrong_result() || (!only_the_culprit && self.is_about_effects()) {
            return Ok(false);
        }
        let (before, model) = (self.entries().to_vec(), self.cx.run().model());
        let log = Log::new(&before);
        let is_at_fault = |command: &Said| match self.departure.sort {
            Sort::Breach => self.departure.about.as_deref() == Some(command.name),
            _ => command.entry == self.departure.entry,
        };
        let commands = log.commands.iter().filter(|command| !only_the_culprit || command.entry == self.departure.entry);
        // Without what runs into a pause or a dialog, each try would cost a deadline.
        let plan = self.plan().unwrap_or_default();
        let halts = plan.events.iter().filter(|event| event.rule.role == Role::Halt);
        let halting: BTreeSet<_> =
            halts.flat_map(|event| &event.causes).map(|cause| plan.commands[*cause].entry).collect();
        let mut edits: Vec<_> =
            commands.flat_map(|command| simplify::edits(&model, command, is_at_fault(command))).collect();
        edits.retain(|edit| matches!(edit, Edit::Without(..)) || !halting.contains(&edit.entry()));
        self.make_most_of(edits).await?;
        let mut goes_further = !only_the_culprit;
        while goes_further {
            let mut further: Vec<_> =
                Log::new(self.entries()).commands.iter().flat_map(simplify::further_edits).collect();
            further.retain(|edit| !halting.contains(&edit.entry()));
            goes_further = self.make_most_of(further).await?;
        }
        Ok(self.entries() != before)
    }

    /// Tries all at once, and each half of what does not go.
    async fn make_most_of(&mut self, edits: Vec<Edit>) -> Outcome<bool> {
        let (mut pending, mut has_changed) = (vec![&edits[..]], false);
        while let Some(edits) = pending.pop() {
            let edited = simplify::apply(self.entries(), edits);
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
        let culprit = self.best.recording.entries.get_mut(self.departure.entry);
        let is_it = |entry: &&mut Entry| matches!(entry.content.part(), Part::Event { name, .. } if self.departure.about.as_deref() == Some(name));
        if let Some(event) = culprit.filter(is_it).and_then(message_mut) {
            event[EXPECTED] = true.into();
        }
    }

    /// If the server never answered, nothing has shown that a correct one would accept the command as it now is.
    fn leave_reply_open(&mut self) {
        let (log, mut changes) = (Log::new(self.entries()), Changes::default());
        let is_unanswered = self.departure.sort == Sort::Death || self.departure.headline().contains("the reply to ");
        if let Some(culprit) = log.at(self.departure.entry).filter(|_| is_unanswered)
            && let Some((answered, _)) = culprit.reply
        {
            changes.replace(answered, culprit.expected_reply(false));
        }
        changes.apply(&mut self.best.recording.entries);
    }
}
