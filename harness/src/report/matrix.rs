//! Servers side by side, with a row for each client's scenario and for each suite.

use std::collections::BTreeMap;

use serde::Serialize;

use super::clients::Standing;
use super::merge::{Case, Client, Merged};
use super::{count, group};
use crate::case::verdict::Verdict;

/// The servers of one protocol, since those of another share no row with them.
#[derive(Serialize)]
pub struct Matrix<'a> {
    pub protocol: String,
    pub columns: Vec<Column<'a>>,
    pub clients: Vec<Row>,
    pub suites: Vec<Row>,
    pub total: Row,
}

#[derive(Serialize)]
pub struct Column<'a> {
    /// Its place among all the servers.
    pub index: usize,
    pub name: &'a str,
    pub version: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Row {
    pub name: String,
    /// What its cells lead to in each server's part of the page.
    pub anchor: String,
    /// None where the server's reports lack it.
    pub cells: Vec<Option<Cell>>,
}

/// No text of a server is in a cell.
#[derive(Clone, Serialize)]
pub struct Cell {
    pub tone: Tone,
    pub text: String,
    pub note: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Good,
    Doubtful,
    Bad,
    Neutral,
}

/// The name and the anchor of a row.
type Heading = (String, String);

pub fn matrices<'a>(servers: &[Merged<'a>]) -> Vec<Matrix<'a>> {
    let by_protocol = group(servers.iter().enumerate(), |(_, merged)| merged.server.protocol.to_string());
    by_protocol.iter().map(|servers| Matrix::of(servers)).collect()
}

impl<'a> Matrix<'a> {
    fn of(servers: &[(usize, &Merged<'a>)]) -> Self {
        let rows = |cells_of: &dyn Fn(&Merged) -> Vec<(Heading, Cell)>| {
            let mut rows = BTreeMap::new();
            for (column, (_, merged)) in servers.iter().enumerate() {
                for (name, cell) in cells_of(merged) {
                    rows.entry(name).or_insert_with(|| vec![None; servers.len()])[column] = Some(cell);
                }
            }
            rows.into_iter().map(|((name, anchor), cells)| Row { name, anchor, cells }).collect::<Vec<_>>()
        };
        let scenario = |verdicts: &Vec<Client>| {
            let (client, scenario) = verdicts[0].scenario();
            ((format!("{client}, {scenario}"), format!("feature-{client}::{scenario}")), Cell::of_scenario(verdicts))
        };
        let suite = |cases: &Vec<Case>| {
            ((cases[0].suite().to_owned(), format!("suite-{}", cases[0].suite())), Cell::of_cases(cases))
        };
        let column = |&(index, merged): &(usize, &Merged<'a>)| Column {
            index,
            name: &merged.server.name,
            version: merged.server.known_version(),
        };
        let totals = servers.iter().map(|(_, merged)| Some(Cell::of_cases(&merged.cases))).collect();
        let applies = |row: &Row| {
            let mut results = servers.iter().flat_map(|(_, merged)| &merged.clients).map(|client| client.result);
            results.any(|it| !(it.is_feature && it.inapplicable) && row.anchor == format!("feature-{}", it.feature()))
        };
        let mut clients = rows(&|merged| merged.scenarios().iter().map(scenario).collect());
        clients.retain(applies);
        Self {
            protocol: servers[0].1.server.protocol.to_string(),
            columns: servers.iter().map(column).collect(),
            clients,
            suites: rows(&|merged| merged.suites().iter().map(suite).collect()),
            total: Row { name: "All cases".into(), anchor: "failures".into(), cells: totals },
        }
    }
}

impl Cell {
    /// Such as `20/25` and `3 fail, 1 warn`.
    fn of_cases(cases: &[Case]) -> Self {
        let counts = count(cases.iter().map(|case| case.result.verdict));
        let problems = counts.iter().rev().filter(|(verdict, _)| verdict.is_problem());
        let note = problems.map(|(verdict, count)| format!("{count} {verdict}")).collect::<Vec<_>>().join(", ");
        let passed = counts.get(&Verdict::Pass).copied().unwrap_or(0);
        let tone = match passed {
            _ if cases.iter().any(|case| case.fails_run) => Tone::Bad,
            _ if !note.is_empty() => Tone::Doubtful,
            // Green would say that the server has what it mostly lacks.
            _ if 5 * passed < 4 * cases.len() => Tone::Neutral,
            // Such a case is only `unsupported` where its client breaks.
            _ if passed < cases.len() && cases.iter().all(|case| case.suite() == "client") => Tone::Neutral,
            _ => Tone::Good,
        };
        Self { tone, text: format!("{passed}/{}", cases.len()), note }
    }

    fn of_scenario(verdicts: &[Client]) -> Self {
        let standing = verdicts[0].result.standing();
        let source = |client: &Client| if client.live { "live" } else { "replay" };
        let note = match verdicts.iter().find(|other| other.result.standing() != standing) {
            Some(other) => format!("{}; {}: {}", source(&verdicts[0]), source(other), other.result.standing()),
            None if verdicts[0].live && standing != Standing::Inapplicable => "live".into(),
            None => String::new(),
        };
        Self { tone: standing.into(), text: standing.to_string(), note }
    }
}

impl From<Standing> for Tone {
    fn from(standing: Standing) -> Self {
        match standing {
            Standing::Compatible => Self::Good,
            Standing::Unknown => Self::Doubtful,
            Standing::Inapplicable => Self::Neutral,
            Standing::Breaks => Self::Bad,
        }
    }
}
