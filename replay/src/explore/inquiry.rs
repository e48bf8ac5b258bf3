//! From a difference that was seen once to the smallest conversation that shows it every time.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use debugspec_harness::case::outcome::{Outcome, Stop};

use super::dialogue::{Answer, Dialogue, Turn};
use super::difference::{Difference, Sort};
use super::explorer::Pace;
use super::trial::{Sides, Trial};
use crate::shrink::delta::remove_while;

/// What has been reached by then is confirmed as it is.
const TIME_LIMIT: Duration = Duration::from_secs(30);
/// The cause of most differences is among this many turns before them.
const RECENT_TURNS: usize = 3;

/// A difference, and the conversation that shows it.
#[derive(Clone)]
pub struct Evidence {
    pub trial: Trial,
    pub difference: Difference,
    /// The command without which the reference does just what the server did with it.
    pub suspect: Option<String>,
}

struct Inquiry<'a> {
    sides: Sides<'a>,
    pace: Pace<'a>,
    best: Evidence,
    deadline: Instant,
}

/// There is no result if the difference does not come every time.
pub async fn inquire(sides: Sides<'_>, seen: Evidence, unawaited: &BTreeSet<String>) -> Outcome<Option<Evidence>> {
    let pace = Pace { unawaited, ..Pace::SHRINKING };
    let mut inquiry = Inquiry { sides, pace, best: seen, deadline: Instant::now() + TIME_LIMIT };
    if !inquiry.cut().await? {
        return Ok(None);
    }
    inquiry.simplify().await?;
    inquiry.pace = Pace { unawaited, ..Pace::PATIENT };
    if !inquiry.confirm().await? {
        return Ok(None);
    }
    inquiry.pace = pace;
    let suspect = inquiry.suspect().await?;
    Ok(Some(Evidence { suspect, ..inquiry.best }))
}

impl Inquiry<'_> {
    /// The best conversation so far, up to the turn that shows the difference.
    fn script(&self) -> Dialogue {
        let script = self.best.trial.script();
        script.part(&(0..script.turns.len().min(self.best.difference.turn + 1)).collect())
    }

    async fn try_keep(&mut self, script: &Dialogue) -> Outcome<bool> {
        let trial = self.sides.trial(script, self.pace).await?;
        let Some(difference) = self.sides.find(&trial, &self.best.difference) else { return Ok(false) };
        self.best = Evidence { trial, difference, suspect: None };
        Ok(true)
    }

    /// Removes turns. It says whether the difference came again at all.
    async fn cut(&mut self) -> Outcome<bool> {
        let (whole, explorer) = (self.script(), self.sides.explorer);
        let (outline, last) = (explorer.outline(&self.sides.server.run().model(), &whole), whole.turns.len() - 1);
        let closed = |roots: &[usize]| outline.closure((0..whole.opening).chain([last]).chain(roots.to_vec()), last);
        let enabler = explorer.enabler(&self.best.difference.subject);
        let enabling = (0..last).rfind(|index| Some(&whole.turns[*index].method) == enabler.as_ref());
        let since = |first: usize| (first..last).chain(enabling.filter(|it| *it < first)).collect::<BTreeSet<_>>();
        let mut tried = BTreeSet::new();
        for guess in [last, last.saturating_sub(RECENT_TURNS), 0].map(since) {
            let kept = closed(&Vec::from_iter(guess));
            if !tried.insert(kept.clone()) || !self.try_keep(&whole.part(&kept)).await? {
                continue;
            }
            let (needed, mut size) = (closed(&[]), kept.len());
            let attempt = async |roots: &[usize]| {
                let kept = closed(roots);
                let is_worth_trying = kept.len() < size && Instant::now() < self.deadline && tried.insert(kept.clone());
                let stands = is_worth_trying && self.try_keep(&whole.part(&kept)).await?;
                size = if stands { kept.len() } else { size };
                Ok::<_, Stop>(stands)
            };
            return remove_while(kept.difference(&needed).copied().collect(), attempt).await.map(|_| true);
        }
        Ok(false)
    }

    /// Removes optional parameters.
    async fn simplify(&mut self) -> Outcome {
        let (whole, model) = (self.script(), self.sides.server.run().model());
        let of_turn = |(index, turn): (usize, &Turn)| {
            self.sides.explorer.spare_parameters(&model, turn).into_iter().map(move |name| (index, name))
        };
        let spare: Vec<_> = whole.turns.iter().enumerate().skip(whole.opening).flat_map(of_turn).collect();
        let mut attempt = async |kept: &[(usize, String)]| {
            let mut script = whole.clone();
            for (index, name) in spare.iter().filter(|it| !kept.contains(it)) {
                script.turns[*index].params.as_object_mut().map(|params| params.shift_remove(name));
            }
            Ok::<_, Stop>(Instant::now() < self.deadline && self.try_keep(&script).await?)
        };
        if !spare.is_empty() && !attempt(&[]).await? {
            remove_while(spare.clone(), async |kept| Ok::<_, Stop>(!kept.is_empty() && attempt(kept).await?)).await?;
        }
        Ok(())
    }

    /// Whether it comes with the whole deadline too, and the reference does not differ from itself in the same way.
    async fn confirm(&mut self) -> Outcome<bool> {
        let has_reference = self.sides.reference.is_some();
        for _ in 0..if has_reference && self.best.difference.sort.may_be_chance() { 2 } else { 1 } {
            let earlier = self.best.trial.norm.clone();
            if !self.try_keep(&self.script()).await? {
                return Ok(false);
            }
            if let Some((earlier, later)) = earlier.zip(self.best.trial.norm.clone()) {
                let pairs = [(earlier.clone(), later.clone()), (later, earlier)];
                let mut trials = pairs.into_iter().map(|(norm, live)| Trial { norm: Some(norm), live });
                if trials.any(|trial| self.sides.find(&trial, &self.best.difference).is_some()) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// A command that did nothing shows only later, so each that could is left out of the reference's conversation.
    async fn suspect(&self) -> Outcome<Option<String>> {
        let (Evidence { trial, difference, .. }, script) = (&self.best, self.script());
        let Some(reference) = self.sides.reference.filter(|_| difference.sort.may_be_chance()) else { return Ok(None) };
        let (explorer, last) = (self.sides.explorer, difference.turn);
        let is_idle = |index: &usize| {
            let Some(turn) = trial.live.turns.get(*index) else { return false };
            explorer.is_setting(&turn.method) && turn.events.is_empty() && turn.result().is_some()
        };
        if difference.sort == Sort::MissingEvent && is_idle(&last) {
            return Ok(Some(script.turns[last].method.clone()));
        }
        for index in (script.opening..last).rev().filter(is_idle) {
            let mut without = script.clone();
            without.turns[index].answer = Answer::Unsent;
            let mut norm = self.sides.follow(reference, &without, self.pace).await?;
            if let Some(left_out) = norm.turns.get_mut(index) {
                *left_out = Turn { seen: std::mem::take(&mut left_out.seen), ..trial.live.turns[index].clone() };
            }
            let compared = self.sides.compare(Some(&norm), &trial.live);
            let still_differs = |it: &Difference| {
                let does_more = matches!(it.sort, Sort::Accepted | Sort::UnwantedEvent);
                // A wrong answer or effect hides what is wrong with the events of its turn.
                let hides = it.hurts && it.sort <= Sort::Effect;
                it.turn == last && (hides || (it.subject == difference.subject && (it.hurts || does_more)))
            };
            // Without the command, the reference may have given no id to ask about.
            let is_asked = norm.turns.get(last).is_some_and(|turn| turn.answer != Answer::Unsent);
            if is_asked && compared.turns > last && !compared.differences.iter().any(still_differs) {
                return Ok(Some(script.turns[index].method.clone()));
            }
        }
        Ok(None)
    }
}
