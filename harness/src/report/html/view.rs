//! What the templates are given of one server.

use std::cmp::Reverse;

use minijinja::{Value, context};
use similar::ChangeTag;

use crate::case::failure::Diff;
use crate::case::verdict::Verdict;
use crate::report::causes::causes;
use crate::report::changes::Changes;
use crate::report::clients::Backlog;
use crate::report::coverage::domains;
use crate::report::matrix::Tone;
use crate::report::merge::{Case, Client, Merged};
use crate::report::priorities::priorities;
use crate::report::timeline::timeline;
use crate::report::{count, group};

pub fn server(index: usize, merged: &Merged, changes: Option<&Changes>) -> Value {
    let causes = causes(merged).into_iter().map(|cause| {
        let cases = list(&cause.cases, evidence);
        context! { title => cause.title, verdict => cause.verdict, fails_run => cause.fails_run, cases }
    });
    let suite = |cases: &Vec<Case>| {
        let counts = Vec::from_iter(count(cases.iter().map(|case| case.result.verdict)));
        context! { name => cases[0].suite(), counts, cases => list(cases, evidence) }
    };
    let client = |scenarios: &Vec<Vec<Client>>| {
        let mut scenarios = scenarios.clone();
        scenarios.sort_by_key(|verdicts| (verdicts[0].result.is_feature, Reverse(verdicts[0].result.standing())));
        list(&scenarios, |verdicts| list(verdicts, |it| scenario(merged, it)))
    };
    let changes = changes.map(|changes| {
        let old = changes.old.as_ref().filter(|old| *old != merged.server).map(|old| old.label());
        context! { old, lists => changes.lists(), remarks => changes.remarks() }
    });
    let results = merged.cases.iter().map(|case| case.result);
    context! {
            id => format!("s{index}"),
            name => merged.server.name,
            version => merged.server.known_version(),
            protocol => merged.server.protocol.to_string(),
            reports => merged.reports,
        partial => merged.partial.then_some(crate::report::PARTIAL),
            total => merged.cases.len(),
            failed => merged.cases.iter().filter(|case| case.fails_run).count(),
            counts => Vec::from_iter(merged.counts()),
            changes,
            disputes => merged.disputes,
            clients => list(&group(merged.scenarios(), |verdicts| verdicts[0].scenario().0), client),
            backlog => Backlog::of(merged.clients.iter().map(|client| client.result)),
            priorities => priorities(merged.scenarios().iter().map(|verdicts| verdicts[0].result)),
    causes => causes.collect::<Vec<_>>(),
            suites => list(&merged.suites(), suite),
            domains => domains(merged),
            pictures => results.filter(|it| it.screenshot.is_some() && !it.verdict.is_problem()).collect::<Vec<_>>(),
        }
}

fn list<T>(items: &[T], view: impl Fn(&T) -> Value) -> Value {
    items.iter().map(view).collect()
}

fn scenario(merged: &Merged, &Client { result, live }: &Client) -> Value {
    // A user's own recording has no client in the names of its cases.
    let prefixes = match live {
        true => vec![format!("smoke::{}::{}::", result.client, result.scenario)],
        false => {
            vec![format!("replay::{}::{}::", result.client, result.scenario), format!("replay::{}::", result.scenario)]
        }
    };
    let cases = merged.cases.iter().map(|case| case.result);
    let named = cases.clone().find(|case| Some(&case.name) == result.case.as_ref());
    let mut own = cases.clone().filter(|case| prefixes.iter().any(|prefix| case.name.starts_with(prefix)));
    let verdict = cases.clone().find(|case| {
        case.name == format!("client::{}", result.feature()) || case.name == format!("client::{}", result.scenario)
    });
    let candidates = [named, verdict.filter(|_| !live), own.find(|case| case.verdict.is_problem())];
    let candidates = candidates.into_iter().flatten().filter(|case| case.verdict != Verdict::Pass);
    let case = candidates.min_by_key(|case| case.traffic.is_empty()).filter(|_| result.because.is_some());
    let standing = result.standing();
    let case = case.map(|case| &case.name);
    context! { live, standing, tone => Tone::from(standing), case, ..Value::from_serialize(result) }
}

fn evidence(Case { result, .. }: &Case) -> Value {
    let changed_lines = result.diff.as_ref().map(changed_lines);
    context! { changed_lines, timeline => timeline(&result.traffic, result.cause.as_ref()), ..Value::from_serialize(result) }
}

fn changed_lines(diff: &Diff) -> Value {
    let line = |(tag, text): (ChangeTag, String)| {
        let side = match tag {
            ChangeTag::Delete => "expected",
            ChangeTag::Insert => "received",
            ChangeTag::Equal => "both",
        };
        context! { side, text }
    };
    diff.lines().into_iter().map(line).collect()
}
