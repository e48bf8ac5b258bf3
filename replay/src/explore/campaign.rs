//! One exploration: many conversations, and an inquiry into each difference that is new.

use std::collections::{BTreeMap, BTreeSet};

use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::{Outcome, Stop};

use super::dialogue::Dialogue;
use super::difference::{Difference, Signature, Sort};
use super::explorer::{Brief, Explorer, Pace, Survey};
use super::findings::{Casebook, Finding};
use super::inquiry::{Evidence, inquire};
use super::tally::Tally;
use super::trial::{Sides, Trial, watched};
use crate::registry::explorer;

/// A difference that has failed to come again this often is a race, and not worth more time.
const MOST_DOUBTS: usize = 3;
/// A method that goes wrong in this many circumstances is taken to do so in all.
const MOST_CIRCUMSTANCES: usize = 3;
/// After this many conversations in a row that got no further than their opening, no other will.
const MOST_FALSE_STARTS: usize = 6;

/// What it has found stays in it, even if [`Campaign::run`] is cancelled.
pub struct Campaign<'a> {
    sides: Sides<'a>,
    seed: u64,
    casebook: Casebook,
    doubts: BTreeMap<Signature, usize>,
    pub tally: Tally,
}

/// Where an exploration has come to.
pub struct Progress<'a> {
    pub conversations: usize,
    /// The difference that is being confirmed and shrunk.
    pub inquiry: Option<&'a str>,
}

impl<'a> Campaign<'a> {
    /// Whether the conversations of this server's protocol are judged beside a reference.
    pub fn takes_reference(server: &Cx) -> bool {
        explorer(server.run().settings.target.protocol).compares()
    }

    pub fn new(server: &'a Cx, reference: Option<&'a Cx>, seed: u64) -> Self {
        let sides = Sides { explorer: explorer(server.run().settings.target.protocol), server, reference };
        Self { sides, seed, casebook: Casebook::default(), doubts: BTreeMap::new(), tally: Tally::default() }
    }

    pub async fn run(&mut self, conversations: usize, progress: &dyn Fn(Progress)) -> Outcome {
        let Sides { explorer, server, .. } = self.sides;
        let survey = explorer.survey(server).await?;
        self.tally.methods.clone_from(&survey.methods);
        let (mut next, mut false_starts) = (self.generate(&survey, 0).await, 0);
        for number in 1..=conversations {
            let (script, unawaited) = (next?, self.unawaited());
            let pace = Pace { unawaited: &unawaited, ..Pace::HURRIED };
            // The reference makes the next conversation up while the server has this one.
            let ahead = async |it: &Self| match number < conversations {
                true => it.generate(&survey, number).await,
                false => Ok(Dialogue::default()),
            };
            let judged;
            if self.sides.reference.is_some() {
                let live;
                (live, next) = futures_util::join!(self.sides.follow(server, &script, pace), ahead(self));
                judged = self.judge(Trial { live: live?, norm: Some(script) }, progress).await?;
            } else {
                judged = self.judge(Trial { live: script, norm: None }, progress).await?;
                next = ahead(self).await;
            }
            progress(Progress { conversations: number, inquiry: None });
            false_starts = if judged { 0 } else { false_starts + 1 };
            if false_starts == MOST_FALSE_STARTS {
                return Err(Stop::unsupported("the conversations do not get past their opening"));
            }
        }
        match self.tally.judged_steps {
            0 => Err(Stop::unsupported("no step of any conversation could be judged")),
            _ => Ok(()),
        }
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.casebook.findings(self.sides.explorer, self.sides.reference.unwrap_or(self.sides.server).run())
    }

    async fn generate(&self, survey: &Survey, number: usize) -> Outcome<Dialogue> {
        let (explorer, avoided) = (self.sides.explorer, self.avoided());
        let brief = Brief { seed: self.seed, number, survey, avoided: &avoided };
        let generate = async |cx: Cx| explorer.generate(&cx, brief, Pace::HURRIED).await;
        match self.sides.reference {
            Some(reference) => watched(reference, generate).await.map_err(|stop| stop.at("on the reference")),
            None => watched(self.sides.server, generate).await,
        }
    }

    /// It says whether the conversation got past its opening.
    async fn judge(&mut self, trial: Trial, progress: &dyn Fn(Progress)) -> Outcome<bool> {
        let events = trial.live.turns.iter().flat_map(|turn| &turn.events);
        self.casebook.heard.extend(events.map(|(name, _)| name.clone()));
        let compared = self.sides.compare(trial.norm.as_ref(), &trial.live);
        self.tally.count(trial.script(), &trial.live, compared.turns);
        for difference in compared.differences {
            if !difference.hurts {
                self.tally.note_harmless(&difference);
                continue;
            }
            if !self.is_new(&trial, &difference) {
                continue;
            }
            progress(Progress { conversations: self.tally.conversations - 1, inquiry: Some(&difference.name()) });
            let (signature, mut unawaited) = (difference.signature(), self.unawaited());
            unawaited.remove(&difference.subject);
            let seen = Evidence { trial: trial.clone(), difference, suspect: None };
            match inquire(self.sides, seen.clone(), &unawaited).await {
                Ok(Some(evidence)) => self.casebook.confirmed.push(evidence),
                Ok(None) => {
                    *self.doubts.entry(signature).or_default() += 1;
                    self.tally.unconfirmed += 1;
                }
                Err(stop) => {
                    // A server that was running already cannot be started again, to see it die a second time.
                    self.casebook.confirmed.extend((seen.difference.sort == Sort::Died).then_some(seen));
                    return Err(stop);
                }
            }
        }
        // A conversation whose methods are all avoided has nothing but its opening.
        let script = trial.script();
        Ok(compared.turns > script.opening || (compared.turns == script.turns.len() && trial.live.end.is_none()))
    }

    fn is_new(&self, trial: &Trial, difference: &Difference) -> bool {
        let confirmed = || self.casebook.confirmed.iter().map(|evidence| &evidence.difference);
        let idle = self.idle_methods();
        let mut earlier = trial.live.turns.iter().take(difference.turn + 1).skip(trial.live.opening);
        confirmed().all(|it| it.signature() != difference.signature())
            && self.unexplained().filter(|it| it.name() == difference.name()).count() < MOST_CIRCUMSTANCES
            && self.doubts.get(&difference.signature()).is_none_or(|doubts| *doubts < MOST_DOUBTS)
            && !(difference.sort.may_be_chance() && earlier.any(|turn| idle.contains(&turn.method)))
    }

    /// The differences that are nobody's fault but their own subject's.
    fn unexplained(&self) -> impl Iterator<Item = &Difference> {
        let is_own = |evidence: &&Evidence| self.casebook.culprit(self.sides.explorer, evidence).is_none();
        self.casebook.confirmed.iter().filter(is_own).map(|evidence| &evidence.difference)
    }

    /// Those that are known to have no effect, which anything after them may show.
    fn idle_methods(&self) -> BTreeSet<String> {
        let explorer: &dyn Explorer = self.sides.explorer;
        self.casebook.confirmed.iter().filter_map(|evidence| self.casebook.culprit(explorer, evidence)).collect()
    }

    fn avoided(&self) -> BTreeSet<String> {
        let to_avoid = |it: &Difference| match it.sort {
            Sort::Died | Sort::NoReply | Sort::Refused | Sort::Effect if !it.circumstance.is_empty() => {
                Some(it.circumstance.clone())
            }
            Sort::Died | Sort::NoReply => Some(it.subject.clone()),
            Sort::Refused | Sort::Effect => self.sides.explorer.is_setting(&it.subject).then(|| it.subject.clone()),
            _ => None,
        };
        self.unexplained().filter_map(to_avoid).chain(self.idle_methods()).collect()
    }

    fn unawaited(&self) -> BTreeSet<String> {
        self.unexplained().filter(|it| it.sort == Sort::MissingEvent).map(|it| it.subject.clone()).collect()
    }
}
