//! What a run has shown of each command of the protocol.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::group;
use super::merge::Merged;
use crate::case::verdict::{CaseResult, Usage, Verdict};

#[derive(Serialize)]
pub struct Domain<'a> {
    pub name: String,
    pub counts: Vec<(State, usize)>,
    pub commands: Vec<Command<'a>>,
}

#[derive(Serialize)]
pub struct Command<'a> {
    pub name: String,
    pub state: State,
    /// The case that shows it.
    pub case: Option<&'a str>,
}

/// Each outweighs those after it. One wrong answer makes a command wrong, and one that works on a page is not missing
/// because the browser's own session lacks it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Fails,
    Works,
    Probed,
    Missing,
    Untested,
}

/// Every domain of the pinned protocol, those that the run has touched first.
pub fn domains<'a>(merged: &Merged<'a>) -> Vec<Domain<'a>> {
    let mut shown: HashMap<&str, (State, &str)> = HashMap::new();
    for result in merged.cases.iter().map(|case| case.result) {
        for (method, state) in states(result) {
            shown
                .entry(method)
                .and_modify(|best| *best = (state, &*result.name).min(*best))
                .or_insert((state, &result.name));
        }
    }
    let command = |name: &String| {
        let (state, case) = shown.get(name.as_str()).copied().unzip();
        Command { name: name.clone(), state: state.unwrap_or(State::Untested), case }
    };
    let domain = |commands: Vec<Command<'a>>| {
        let mut counts = BTreeMap::new();
        commands.iter().for_each(|command| *counts.entry(command.state).or_default() += 1);
        Domain { name: domain_of(&commands[0].name), counts: Vec::from_iter(counts), commands }
    };
    let model = merged.server.protocol.model();
    let mut commands: Vec<_> = model.commands.keys().map(command).collect();
    commands.sort_by(|one, other| one.name.cmp(&other.name));
    let mut domains: Vec<_> = group(commands, |command| domain_of(&command.name)).into_iter().map(domain).collect();
    domains.sort_by_key(|domain| domain.counts[0].0 == State::Untested);
    domains
}

fn states(result: &CaseResult) -> Vec<(&str, State)> {
    let state = |usage: Usage| match usage {
        Usage::Answered if result.verdict == Verdict::Pass => State::Works,
        Usage::Answered | Usage::Probed => State::Probed,
        Usage::Missing => State::Missing,
    };
    let mut states: Vec<_> = result.methods.iter().map(|(method, usage)| (method.as_str(), state(*usage))).collect();
    let own = result.name.strip_prefix("replay::").and_then(|name| name.rsplit("::").next());
    match result.verdict {
        // What is advisory may be a matter of taste.
        Verdict::Fail | Verdict::Known => {
            let blamed = result.cause.as_ref().and_then(|cause| cause.subject.as_deref());
            states.extend(blamed.or(own).map(|method| (method, State::Fails)));
        }
        Verdict::Pass if states.is_empty() => states.extend(own.map(|method| (method, State::Works))),
        _ => {}
    }
    states
}

/// A protocol without domains has one list.
fn domain_of(command: &str) -> String {
    command.split_once('.').map_or("Requests", |(domain, _)| domain).into()
}
