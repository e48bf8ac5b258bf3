//! Several reports of one server as one: shards, repeated runs, or a `check` and a `smoke`.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde::Serialize;

use super::clients::Standing;
use super::{ClientResult, Counts, Report, ServerInfo, count, group};
use crate::case::verdict::CaseResult;

/// All that the reports say of one version of one server.
pub struct Merged<'a> {
    pub(super) server: &'a ServerInfo,
    pub(super) reports: usize,
    /// Whether any of them is of a run that was interrupted.
    pub partial: bool,
    pub(super) cases: Vec<Case<'a>>,
    /// A scenario is here twice if it was both replayed and run live.
    pub(super) clients: Vec<Client<'a>>,
    pub(super) disputes: Vec<Dispute>,
}

#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub result: &'a CaseResult,
    /// As its own run had it, since only some of the runs may have been strict.
    pub fails_run: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Client<'a> {
    pub result: &'a ClientResult,
    /// Whether the real client was run, and not a recording of it.
    pub live: bool,
}

/// A case or a client to which the runs gave different verdicts.
#[derive(Serialize)]
pub(super) struct Dispute {
    pub name: String,
    pub verdicts: String,
}

/// One entry for each server. Where its reports disagree the worst verdict stands, so that no rerun hides a failure.
pub fn merge(reports: &[Report]) -> Vec<Merged<'_>> {
    let by_name = group(reports, |Report { server, .. }| (&server.name, server.protocol.to_string()));
    by_name.into_iter().flat_map(by_version).map(|reports| Merged::of(&reports)).collect()
}

/// A shard may end without having learned the version. It belongs with the others, unless they have several.
fn by_version(reports: Vec<&Report>) -> Vec<Vec<&Report>> {
    let versions: BTreeSet<_> = reports.iter().filter_map(|report| report.server.known_version()).collect();
    if versions.len() > 1 { group(reports, |report| &report.server.version) } else { vec![reports] }
}

impl<'a> Merged<'a> {
    pub fn failed(&self) -> bool {
        self.cases.iter().any(|case| case.fails_run)
    }

    pub(super) fn counts(&self) -> Counts {
        count(self.cases.iter().map(|case| case.result.verdict))
    }

    pub(super) fn suites(&self) -> Vec<Vec<Case<'a>>> {
        let mut suites = group(self.cases.iter().copied(), Case::suite);
        suites.sort_by_key(|cases| cases[0].suite());
        suites
    }

    /// For each scenario the verdict that counts, then the other if there are two. A real client outweighs its replay,
    /// unless it could not be run.
    pub(super) fn scenarios(&self) -> Vec<Vec<Client<'a>>> {
        let mut scenarios = group(self.clients.iter().copied(), Client::scenario);
        for verdicts in &mut scenarios {
            verdicts.sort_by_key(|client| (client.result.standing() == Standing::Unknown, !client.live));
        }
        scenarios.sort_by_key(|verdicts| verdicts[0].scenario());
        scenarios
    }

    fn of(reports: &[&'a Report]) -> Self {
        let cases = reports.iter().flat_map(|report| {
            report.cases.iter().map(|result| Case { result, fails_run: result.verdict.fails_run(report.strict) })
        });
        let clients = reports.iter().flat_map(|report| {
            let live = report.cases.iter().any(|case| case.name.starts_with("smoke::"));
            report.clients.iter().map(move |result| Client { result, live })
        });
        let mut cases = group(cases, |case| &case.result.name);
        let mut clients = group(clients, Client::name);
        let mut disputes = Vec::new();
        for same in &mut cases {
            same.sort_by_key(|case| std::cmp::Reverse((case.fails_run, case.result.verdict)));
            disputes.extend(Dispute::of(&same[0].result.name, same.iter().map(|case| case.result.verdict)));
        }
        for same in &mut clients {
            same.sort_by_key(|client| std::cmp::Reverse(client.result.standing()));
            // A run that did not have the deciding case is no second opinion.
            let opinions = if same[0].result.is_overruled() { &same[..1] } else { same };
            disputes.extend(Dispute::of(&opinions[0].name(), opinions.iter().map(|client| client.result.standing())));
        }
        let mut servers = reports.iter().map(|report| &report.server);
        Self {
            server: servers.find(|server| server.known_version().is_some()).unwrap_or(&reports[0].server),
            reports: reports.len(),
            partial: reports.iter().any(|report| report.partial),
            cases: cases.iter().map(|same| same[0]).collect(),
            clients: clients.iter().map(|same| same[0]).collect(),
            disputes,
        }
    }
}

impl<'a> Case<'a> {
    /// Such as `cdp::ws` or `replay::puppeteer`.
    pub fn suite(&self) -> &'a str {
        let name = self.result.name.as_str();
        let depth = if name.starts_with("client::") { 1 } else { 2 };
        name.match_indices("::").take(depth).last().map_or(name, |(end, _)| &name[..end])
    }
}

impl<'a> Client<'a> {
    pub fn scenario(&self) -> (&'a str, &'a str) {
        (&self.result.client, &self.result.scenario)
    }

    /// Such as `puppeteer, page (live)`.
    pub fn name(&self) -> String {
        format!("{}, {}{}", self.result.client, self.result.scenario, if self.live { " (live)" } else { "" })
    }
}

impl Dispute {
    fn of(name: &str, verdicts: impl Iterator<Item = impl Ord + Display>) -> Option<Self> {
        let verdicts: Vec<_> = BTreeSet::from_iter(verdicts).iter().map(ToString::to_string).collect();
        (verdicts.len() > 1).then(|| Self { name: name.into(), verdicts: verdicts.join(" and ") })
    }
}
