//! The report as GitHub's Markdown, for a CI summary.
//!
//! All text from a report goes into code spans. Escapes would not do: GitHub links URLs and `@names` in spite of them.

use super::causes::{CauseGroup, causes};
use super::changes::{Change, Changes};
use super::clients::Standing;
use super::matrix::{Cell, Column, Matrix, Row, Tone, matrices};
use super::merge::Merged;
use super::priorities::priorities;
use crate::text::{clip, printable};

/// GitHub drops a summary of over 1 MiB.
const ITEMS_PER_LIST: usize = 40;
const TEXT_BYTES: usize = 240;

const LEGEND: &str = "A suite shows how many of its cases pass; those not accounted for are `unsupported`. \
    n/a: the server lacks the kind of session that the feature is about. A feature that is n/a on all is left out.";

/// `changes` is empty, or has an entry for each server.
pub fn render(servers: &[Merged], changes: &[Changes]) -> String {
    let partial = servers.iter().filter(|merged| merged.partial);
    let mut blocks: Vec<_> = partial.map(|it| format!("⚠️ {}: {}", code(&it.server.label()), super::PARTIAL)).collect();
    for (merged, changes) in servers.iter().zip(changes) {
        let old = changes.old.as_ref().filter(|old| *old != merged.server);
        let since = old.map(|old| format!(" since {}", code(&old.label()))).unwrap_or_default();
        blocks.push(format!("## Changes in {}{since}", code(&merged.server.label())));
        for it in changes.lists() {
            blocks.extend(list(it.title, it.changes.iter().map(change)));
        }
        blocks.extend(changes.remarks());
    }
    blocks.extend(matrices(servers).iter().flat_map(tables));
    blocks.push(LEGEND.into());
    blocks.extend(servers.iter().flat_map(findings));
    blocks.join("\n\n") + "\n"
}

fn tables(matrix: &Matrix) -> Vec<String> {
    let line = |first: String, rest: Vec<String>| format!("| {first} | {} |", rest.join(" | "));
    let column = |column: &Column| {
        let words = [column.name].into_iter().chain(column.version);
        words.map(code_in_table).collect::<Vec<_>>().join(" ")
    };
    let row = |name: String, row: &Row| {
        line(name, row.cells.iter().map(|it| it.as_ref().map_or("not run".into(), cell)).collect())
    };
    let table = |title: &str, rows: &[Row]| {
        let head = line(title.into(), matrix.columns.iter().map(column).collect());
        let rule = "|---".repeat(matrix.columns.len() + 1) + "|";
        let rows = rows.iter().map(|it| row(code_in_table(&it.name), it));
        [head, rule].into_iter().chain(rows).collect::<Vec<_>>().join("\n")
    };
    let mut blocks = vec![format!("## {}", matrix.protocol)];
    blocks.extend(matrix.clients.first().map(|_| table("Client", &matrix.clients)));
    blocks.push(format!(
        "{}\n{}",
        table("Suite", &matrix.suites),
        row(format!("**{}**", matrix.total.name), &matrix.total)
    ));
    blocks
}

fn cell(Cell { tone, text, note }: &Cell) -> String {
    let mark = match tone {
        Tone::Good => "✅ ",
        Tone::Doubtful => "⚠️ ",
        Tone::Bad => "❌ ",
        Tone::Neutral => "",
    };
    if note.is_empty() { format!("{mark}{text}") } else { format!("{mark}{text} ({note})") }
}

/// What is behind a server's red cells.
fn findings(merged: &Merged) -> Vec<String> {
    let clients = merged.scenarios().into_iter().map(|verdicts| verdicts[0]);
    let clients = clients.filter(|client| matches!(client.result.standing(), Standing::Breaks | Standing::Unknown));
    let clients = clients.map(|client| format!("{}: {}", code(&client.name()), code(&client.result.describe())));
    let disputes = merged.disputes.iter().map(|dispute| format!("{}: {}", code(&dispute.name), dispute.verdicts));
    let lists = [
        list("Clients", clients),
        list("Failures, by cause", causes(merged).iter().filter(|cause| cause.fails_run).map(cause)),
        list("The runs disagree, and the worst verdict stands", disputes),
        list(
            "Fix first",
            priorities(merged.scenarios().iter().map(|verdicts| verdicts[0].result))
                .iter()
                .map(|it| format!("{}: {}", code(&it.cause), code(&it.gain))),
        ),
    ];
    let heading = lists.iter().any(Option::is_some).then(|| format!("## {}", code(&merged.server.label())));
    heading.into_iter().chain(lists.into_iter().flatten()).collect()
}

fn cause(cause: &CauseGroup) -> String {
    let more = if cause.cases.len() > 1 { format!(" and {} more", cause.cases.len() - 1) } else { String::new() };
    format!("{}{more}: {}", code(&cause.cases[0].result.name), code(cause.title))
}

fn change(Change { name, transition, why, .. }: &Change) -> String {
    let why = if why.is_empty() { String::new() } else { format!(": {}", code(why)) };
    format!("{}, {transition}{why}", code(name))
}

fn list(title: &str, items: impl Iterator<Item = String>) -> Option<String> {
    let mut items: Vec<_> = items.collect();
    if items.len() > ITEMS_PER_LIST {
        let more = items.split_off(ITEMS_PER_LIST).len();
        items.push(format!("and {more} more, which `--html` shows"));
    }
    items.first().map(|_| format!("{title}:\n\n- {}", items.join("\n- ")))
}

fn code(text: &str) -> String {
    let text = printable(&clip(text, TEXT_BYTES)).replace(['\n', '\t'], " ");
    let fence = "`".repeat(text.split(|it| it != '`').map(str::len).max().unwrap_or(0) + 1);
    let pad = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// A bar ends a cell even inside a span, and renderers differ on one that follows backslashes, so it is spelled out.
fn code_in_table(text: &str) -> String {
    code(text).replace('|', "\\u{7c}")
}
