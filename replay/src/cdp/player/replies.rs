//! Taking what a reply gives, and noting what is wrong with it.

use debugspec_harness::case::failure::{CauseKind, Failure};
use debugspec_harness::case::outcome::Stop;
use debugspec_harness::protocols::cdp::{Refusal, Reply, methods};
use serde_json::Value;

use super::Player;
use super::results::{self, Wrong};
use super::state::Progress;
use crate::cdp::boxes::Rect;
use crate::cdp::lists::Lists;
use crate::cdp::plan::Planned;
use crate::cdp::replayed::{Answer, Trouble};
use crate::cdp::{ids, values};

/// How many of the commands that may have had no effect are named.
const NAMED_EFFECTS: usize = 3;

impl Player<'_> {
    pub(super) fn reply(&mut self, connection: usize, reply: Reply) {
        // Not every tab is the one that the client is after, so the replies of the copies say nothing.
        let Some((index, false)) = self.in_flight.remove(&(connection, reply.session.clone(), reply.id)) else {
            return;
        };
        let planned = &self.plan.commands[index];
        let mut has_succeeded = false;
        let (mut departure, is_as_recorded) = match &reply.result {
            Ok(result) => {
                self.replayed.results.extend(
                    (self.plan.keeps_results && !planned.added && !planned.may_fail)
                        .then(|| (planned.entry, result.clone())),
                );
                let departure = self.judge(planned, result);
                let is_hollow = matches!(departure, Some((Trouble::Hollow { .. }, _)));
                // What follows from a hollow result would only fail in its turn.
                let is_as_recorded = !is_hollow && self.bind(&planned.binds, result) && departure.is_none();
                self.commands[index].boxes = if is_hollow { Vec::new() } else { live_boxes(planned, result) };
                has_succeeded = !is_hollow;
                let departure = departure.or_else(|| self.doubt_of_nodes(index, result));
                (departure.filter(|_| !planned.added), is_as_recorded)
            }
            Err(refusal) => {
                self.leave_if_stuck(planned);
                let is_on = |enabler: usize| self.commands[enabler].progress == Progress::Succeeded;
                let is_again = planned.method.ends_with(".enable") && planned.enabler.is_some_and(is_on);
                let trouble = if is_again { Trouble::RefusedAgain } else { Trouble::Refused };
                let departure =
                    (!planned.may_fail).then(|| (trouble(planned.method.clone()), self.refused(planned, refusal)));
                (departure, refusal.is_not_found())
            }
        };
        departure.iter_mut().for_each(|(_, stop)| self.add_traffic(stop));
        let state = &mut self.commands[index];
        let has_time = self.time - state.began.unwrap_or_default() < planned.patience.min(self.timeout);
        state.progress = if has_succeeded { Progress::Succeeded } else { Progress::Failed };
        (state.departure, state.wants_repeat) = (departure, has_time && !is_as_recorded);
        if !state.wants_repeat {
            self.sample(index, reply.result.map_or_else(Answer::Refused, |_| Answer::Result));
        }
    }

    fn judge(&self, planned: &Planned, result: &Value) -> Option<(Trouble, Stop)> {
        let method = &planned.method;
        Some(match results::wrong(planned, result)? {
            Wrong::Hollow { field, failure } => (Trouble::Hollow { method: method.clone(), field }, failure.into()),
            _ if self.lacks_effects && methods::runs_script(method) => {
                (Trouble::Unchecked, Stop::unsupported("a script depends on a command that was held back"))
            }
            Wrong::Doubtful(words) => (Trouble::Unchecked, Stop::unsupported(words)),
            Wrong::Value { sight, failure } if !planned.checks.is_empty() => {
                (Trouble::Other, self.blame(planned, &sight, failure))
            }
            Wrong::Value { failure, .. } | Wrong::Other(failure) => (Trouble::Other, failure.into()),
        })
    }

    /// A node that one tree lacks may be known from another, and nothing shows which of them the client read.
    fn doubt_of_nodes(&self, index: usize, result: &Value) -> Option<(Trouble, Stop)> {
        let (planned, mut lists) = (&self.plan.commands[index], Lists::new(result));
        let is_picked = |variable: usize| {
            self.plan.variables[variable].is_used && ids::is_node(&self.plan.variables[variable].kind)
        };
        let mut picked =
            planned.binds.iter().filter(|(_, variable)| is_picked(*variable) && self.values[*variable].is_some());
        let node = picked.find(|(path, _)| path.find(&mut lists).is_none())?.0.identity()?;
        let stop = Stop::unsupported(format!(
            "the result of {} lacks the node {}, which the client goes on to use",
            planned.method, node.key
        ));
        (planned.substance.is_some() && !planned.may_fail && self.is_picked_from(index))
            .then_some((Trouble::Unchecked, stop))
    }

    /// What has to be mended is the command that did nothing, and not the script that saw it.
    fn blame(&self, check: &Planned, sight: &str, failure: Failure) -> Stop {
        let refused = check.checks.iter().find(|effect| self.commands[**effect].progress == Progress::Failed);
        let mut names: Vec<&str> = Vec::new();
        for effect in refused.map_or(&check.checks[..], std::slice::from_ref) {
            let name = self.plan.commands[*effect].method.as_str();
            names.extend(Some(name).filter(|name| !names.contains(name) && names.len() < NAMED_EFFECTS));
        }
        let what = if refused.is_some() { "was refused" } else { "had no effect" };
        let blamed = Failure::new(format!("{} {what}: {sight}", names.join(" or ")))
            .because(CauseKind::WrongValue, Some(names[0]));
        Failure { diff: failure.diff, ..blamed.with_detail("effect") }.into()
    }

    fn refused(&self, planned: &Planned, refusal: &Refusal) -> Stop {
        match self.kind_of(planned) {
            _ if !refusal.is_not_found() => refusal.failure(&planned.method).into(),
            Some(kind) => Stop::lacks_method(kind, &planned.method),
            None => Stop::lacks_unclaimed_method(&planned.method),
        }
    }
}

fn live_boxes(planned: &Planned, result: &Value) -> Vec<Option<Rect>> {
    let of_script =
        (!planned.boxes.is_empty() && methods::runs_script(&planned.method)).then(|| values::of_script(result));
    let mut lists = Lists::new(of_script.as_ref().unwrap_or(result));
    planned.boxes.iter().map(|path| Rect::of(path.find(&mut lists)?)).collect()
}
