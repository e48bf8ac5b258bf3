//! Having one conversation with a server, and judging it.

use debugspec_harness::case::breach::{Breach, SCHEMA};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::{CauseKind, Failure};
use debugspec_harness::case::outcome::Outcome;

use super::dialogue::Dialogue;
use super::difference::{Comparison, Difference, Sort};
use super::explorer::{Explorer, Pace};
use crate::verdicts::needs::is_unread_by_all;

/// The server, and the reference if there is one.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub explorer: &'static dyn Explorer,
    pub server: &'a Cx,
    pub reference: Option<&'a Cx>,
}

/// One conversation, as it went on each side.
#[derive(Clone)]
pub struct Trial {
    pub norm: Option<Dialogue>,
    pub live: Dialogue,
}

impl Sides<'_> {
    pub async fn trial(&self, script: &Dialogue, pace: Pace<'_>) -> Outcome<Trial> {
        let norm = async {
            match self.reference {
                Some(reference) => self.follow(reference, script, pace).await.map(Some),
                None => Ok(None),
            }
        };
        let (norm, live) = futures_util::join!(norm, self.follow(self.server, script, pace));
        Ok(Trial { norm: norm?, live: live? })
    }

    pub async fn follow(&self, cx: &Cx, script: &Dialogue, pace: Pace<'_>) -> Outcome<Dialogue> {
        watched(cx, async |cx| self.explorer.follow(&cx, script, pace).await).await
    }

    /// The differences come in the order of their turns.
    pub fn compare(&self, norm: Option<&Dialogue>, live: &Dialogue) -> Comparison {
        let Comparison { mut differences, turns } = self.explorer.compare(self.server, norm, live);
        let is_explained = |found: &[Difference], turn, subject: Option<&str>| {
            found.iter().any(|it| it.hurts && it.turn == turn && subject.is_none_or(|subject| it.subject == subject))
        };
        if let Some(end) = ending(norm, live, turns)
            && (end.sort == Sort::Died || !is_explained(&differences, end.turn, None))
        {
            differences.retain(|it| it.turn < end.turn);
            let turn = &live.turns[end.turn];
            let circumstance = if turn.method == end.subject { self.explorer.circumstance(turn) } else { "" };
            differences.push(end.under(circumstance));
        }
        let shared: Vec<_> = norm.iter().flat_map(|norm| &norm.turns).flat_map(|turn| &turn.breaches).collect();
        let judged = live.turns.iter().enumerate().take(norm.map_or(usize::MAX, |_| turns));
        for (turn, breach) in judged.flat_map(|(index, turn)| turn.breaches.iter().map(move |it| (index, it))) {
            if !shared.iter().any(|it| it.has_same_cause(breach))
                && !is_explained(&differences, turn, breach.subject.as_deref())
            {
                differences.push(of_breach(turn, breach));
            }
        }
        differences.sort_by_key(|difference| (difference.turn, difference.sort));
        Comparison { differences, turns }
    }

    /// The difference that is like `wanted`, if a trial has one.
    pub fn find(&self, trial: &Trial, wanted: &Difference) -> Option<Difference> {
        self.compare(trial.norm.as_ref(), &trial.live).differences.into_iter().rfind(|it| it.is_like(wanted))
    }
}

impl Trial {
    /// The dialogue whose answers are the best that there are.
    pub fn script(&self) -> &Dialogue {
        self.norm.as_ref().unwrap_or(&self.live)
    }
}

/// Has a conversation, and sees whether the server survived it.
pub async fn watched(cx: &Cx, conversation: impl AsyncFnOnce(Cx) -> Outcome<Dialogue>) -> Outcome<Dialogue> {
    let attempt = cx.attempt("a generated conversation", conversation).await;
    let mut dialogue = Dialogue { stderr: attempt.stderr, ..attempt.value? };
    dialogue.end = attempt.death.as_deref().map(Failure::death).or(dialogue.end);
    Ok(dialogue)
}

/// Silence counts only while the two sides are in the same state, and where the reference has answered.
fn ending(norm: Option<&Dialogue>, live: &Dialogue, compared: usize) -> Option<Difference> {
    let (mut failure, (turn, last)) = (live.end.clone()?, live.turns.iter().enumerate().next_back()?);
    let has_died = failure.cause.kind == CauseKind::Died;
    if norm.is_some_and(|norm| (norm.end.is_some() && norm.turns.len() <= turn + 1) || (turn >= compared && !has_died))
    {
        return None;
    }
    let (sort, subject) = match (failure.cause.kind, failure.cause.subject.as_deref()) {
        (CauseKind::Died, _) => (Sort::Died, last.method.as_str()),
        (CauseKind::NoEvent, Some(event)) => (Sort::MissingEvent, event),
        (CauseKind::NoReply, Some(method)) if method == last.method && last.is_answered() => (Sort::Effect, method),
        (CauseKind::NoReply, Some(method)) => (Sort::NoReply, method),
        _ => (Sort::NoReply, last.method.as_str()),
    };
    let subject = subject.to_owned();
    if has_died {
        failure = Failure::death(&format!("after {subject}, {}", failure.message));
    }
    failure.cause.subject = Some(subject.clone());
    Some(Difference::of(sort, &subject, turn, failure))
}

/// One mistake in a type shows in every message that holds the type, so the type is the subject.
fn of_breach(turn: usize, breach: &Breach) -> Difference {
    let (sort, subject) = match breach.detail.rsplit_once('.') {
        Some((owner, _)) if breach.rule == SCHEMA => (Sort::Schema, owner),
        _ => (Sort::Breach, breach.rule.as_str()),
    };
    let is_harmless = breach.is_slight || (sort == Sort::Schema && is_unread_by_all(&breach.detail));
    Difference::of(sort, subject, turn, breach.failure.clone()).hurting_if(!is_harmless)
}
