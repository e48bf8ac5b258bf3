//! The table of clients and their features, and what to build next, as a terminal shows them.

use std::collections::BTreeMap;

use super::clients::{Backlog, ClientResult, Standing, UNKNOWN_VERSION};
use super::grouping::group;
use super::priorities::priorities;
use crate::text::{clip, printable};

/// A table with no more rows than this is never shortened.
const FEW_ROWS: usize = 25;
const PRIORITIES: usize = 5;
const LINE_BYTES: usize = 200;

/// `is_whole` asks for a row for every feature, and for every cause.
pub(super) fn render(clients: &[ClientResult], is_whole: bool) -> String {
    let is_short = !is_whole && clients.len() > FEW_ROWS;
    let mut lines = vec!["Clients:".to_owned()];
    lines.extend(aligned(if is_short { in_brief(clients) } else { clients.iter().map(row).collect() }));
    lines.extend(backlog(clients, is_short));
    let priorities = priorities(clients);
    lines.extend(priorities.first().map(|_| "Fix first:".into()));
    for (rank, priority) in (1..).zip(priorities).take(if is_whole { usize::MAX } else { PRIORITIES }) {
        lines.extend([format!("  {rank}. {}", priority.cause), format!("     {}", priority.gain)]);
    }
    let shown = |line: &String| printable(&if is_whole { line.clone() } else { clip(line, LINE_BYTES + 60) });
    lines.iter().map(|line| shown(line) + "\n").collect()
}

fn name_of(ClientResult { client, version, .. }: &ClientResult) -> String {
    if version == UNKNOWN_VERSION { client.clone() } else { format!("{client} {version}") }
}

fn row(result: &ClientResult) -> (String, String) {
    (format!("{}, {}", name_of(result), result.scenario), clip(&result.describe(), LINE_BYTES))
}

/// Each whole scenario that applies, and one row for all the features of a client.
fn in_brief(clients: &[ClientResult]) -> Vec<(String, String)> {
    let (applicable, others): (Vec<_>, Vec<_>) = clients.iter().partition(|it| it.standing() != Standing::Inapplicable);
    let mut rows = Vec::new();
    for of_client in group(applicable, |result| &result.client) {
        let (features, whole): (Vec<_>, Vec<_>) = of_client.into_iter().partition(|result| result.is_feature);
        rows.extend(whole.into_iter().map(row));
        let mut by_standing: BTreeMap<_, Vec<_>> = BTreeMap::new();
        features.iter().for_each(|it| by_standing.entry(it.standing()).or_default().push(it.scenario.as_str()));
        let part = |(standing, names): (Standing, Vec<&str>)| match standing {
            Standing::Compatible => format!("{} {standing}", names.len()),
            _ => format!("{} {standing}: {}", names.len(), names.join(", ")),
        };
        let parts: Vec<_> = by_standing.into_iter().map(part).collect();
        rows.extend(features.first().map(|first| (format!("{}, features", name_of(first)), parts.join("; "))));
    }
    rows.extend(others.first().map(|_| (format!("{} others", others.len()), "n/a to this kind of server".into())));
    rows
}

fn aligned(rows: Vec<(String, String)>) -> impl Iterator<Item = String> {
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    rows.into_iter().map(move |(name, verdict)| format!("  {name:width$}  {verdict}"))
}

fn backlog(clients: &[ClientResult], is_short: bool) -> Vec<String> {
    let Backlog { fatal, unmeasured, harmless } = Backlog::of(clients);
    let mut lines = Vec::new();
    let mut lists = vec![("effect not measured", unmeasured), ("clients do without", harmless)];
    if is_short {
        lists.insert(0, ("some client breaks without", fatal.iter().map(|(method, _)| *method).collect()));
    } else {
        lines.extend(fatal.iter().map(|(method, to)| format!("  {method}, without which {} breaks", to.join(" or "))));
    }
    let lists = lists.into_iter().filter(|(_, methods)| !methods.is_empty());
    lines.extend(lists.map(|(title, methods)| format!("  {title}: {}", methods.join(", "))));
    lines.first().map(|_| "Methods still to build:".to_owned()).into_iter().chain(lines).collect()
}
