//! Results as a person reads them. The text has ANSI styles, which `anstream` strips where they are not wanted.

use std::collections::BTreeMap;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use similar::{ChangeTag, TextDiff};

use super::Report;
use crate::outcome::Diff;
use crate::text::printable;
use crate::traffic::Side;
use crate::verdict::{CaseResult, Verdict};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const NAMES_PER_CAUSE: usize = 10;

/// Drawn on standard error, and only if that is a terminal.
pub fn progress_bar(cases: usize) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}").expect("the template is valid");
    ProgressBar::new(cases as u64).with_style(style)
}

/// One result with all its evidence.
pub fn describe(result: &CaseResult, rerun: &str) -> String {
    let mut lines = vec![heading(result)];
    lines.extend(indented(&result.message));
    if result.verdict < Verdict::Warn {
        return lines.join("\n") + "\n";
    }
    let label = |label: &str, text: &str| format!("  {BOLD}{label}{BOLD:#} {}", printable(text)).trim_end().to_owned();
    lines.push(label("requirement:", &format!("{} ({})", result.requirement, result.level)));
    lines.push(label("source:", &result.source));
    lines.extend(result.reason.iter().map(|reason| label("known because:", reason)));
    if let Some(diff) = &result.diff {
        let place = if diff.path.is_empty() { "the value" } else { &diff.path };
        lines.push(label("difference:", &format!("{place} (- expected, + received)")));
        lines.extend(diff_lines(diff));
    }
    let several = result.traffic.windows(2).any(|pair| pair[0].connection != pair[1].connection);
    let traffic = result.traffic.iter().map(|line| {
        let connection = if several { format!("{} ", line.connection) } else { String::new() };
        format!("{connection}{} {}", if line.from == Side::Client { '→' } else { '←' }, line.text)
    });
    let stderr = result.stderr.iter().map(|line| format!("| {line}"));
    for (title, evidence) in [("last messages:", traffic.collect::<Vec<_>>()), ("server's stderr:", stderr.collect())] {
        lines.extend(evidence.first().map(|_| label(title, "")));
        lines.extend(evidence.iter().map(|line| format!("    {DIM}{}{DIM:#}", printable(line).replace('\n', "\\n"))));
    }
    lines.push(label("rerun:", rerun));
    lines.join("\n") + "\n"
}

/// Each distinct problem once, then a count for each suite. `rerun` gives the command that reruns a case.
pub fn render(report: &Report, rerun: impl Fn(&str) -> String) -> String {
    let mut sections = Vec::new();
    for verdict in [Verdict::Warn, Verdict::Error, Verdict::Fail] {
        for same in by_message(report.cases.iter().filter(|case| case.verdict == verdict)) {
            let mut section = if verdict.fails_run(report.strict) || report.cases.len() == 1 {
                describe(same[0], &rerun(&same[0].name))
            } else {
                [heading(same[0])].into_iter().chain(indented(&same[0].message)).map(|line| line + "\n").collect()
            };
            section.extend(
                same[1..].iter().take(NAMES_PER_CAUSE).map(|case| format!("  also {}\n", printable(&case.name))),
            );
            if let Some(more @ 1..) = same.len().checked_sub(NAMES_PER_CAUSE + 1) {
                section += &format!("  and {more} more cases\n");
            }
            sections.push(section);
        }
    }
    sections.push(suite_table(report));
    sections.extend(report.clients.first().map(|_| super::clients::render(&report.clients)));
    sections.join("\n")
}

/// The closing line, such as `node (node.js/v24.1.0): 80 pass, 2 fail`.
pub fn summary(report: &Report) -> String {
    let server = printable(&format!("{} ({})", report.server.name, report.server.version));
    format!("{BOLD}{server}{BOLD:#}: {}", counts(&report.counts()))
}

fn heading(result: &CaseResult) -> String {
    let (style, verdict) = (style(result.verdict).bold(), result.verdict.to_string().to_uppercase());
    format!("{style}{verdict}{style:#} {BOLD}{}{BOLD:#}", printable(&result.name))
}

fn indented(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|line| format!("  {}", printable(line)))
}

fn diff_lines(diff: &Diff) -> Vec<String> {
    let (expected, actual) = (format!("{}\n", diff.expected), format!("{}\n", diff.actual));
    let line = |change: similar::Change<&str>| {
        let style = match change.tag() {
            ChangeTag::Delete => AnsiColor::Green.on_default(),
            ChangeTag::Insert => AnsiColor::Red.on_default(),
            ChangeTag::Equal => DIM,
        };
        format!("    {style}{} {}{style:#}", change.tag(), printable(change.value().trim_end()))
    };
    TextDiff::from_lines(&expected, &actual).iter_all_changes().map(line).collect()
}

fn by_message<'a>(results: impl Iterator<Item = &'a CaseResult>) -> Vec<Vec<&'a CaseResult>> {
    let mut groups: Vec<Vec<&CaseResult>> = Vec::new();
    for result in results {
        match groups.iter_mut().find(|group| group[0].message == result.message) {
            Some(group) => group.push(result),
            None => groups.push(vec![result]),
        }
    }
    groups
}

fn suite_table(report: &Report) -> String {
    let mut suites: BTreeMap<&str, BTreeMap<Verdict, usize>> = BTreeMap::new();
    for case in &report.cases {
        let suite = case.name.rsplit_once("::").map_or(case.name.as_str(), |(suite, _)| suite);
        let suite = if suite.starts_with("client") { "client" } else { suite };
        *suites.entry(suite).or_default().entry(case.verdict).or_default() += 1;
    }
    let width = suites.keys().map(|suite| suite.len()).max().unwrap_or(0);
    suites.iter().map(|(suite, verdicts)| format!("{:width$}  {}\n", printable(suite), counts(verdicts))).collect()
}

fn counts(counts: &BTreeMap<Verdict, usize>) -> String {
    let styled = |(verdict, count): (&Verdict, &usize)| format!("{0}{count} {verdict}{0:#}", style(*verdict));
    counts.iter().map(styled).collect::<Vec<_>>().join(", ")
}

fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass => AnsiColor::Green.on_default(),
        Verdict::Unsupported => DIM,
        Verdict::Warn | Verdict::Known => AnsiColor::Yellow.on_default(),
        Verdict::Fail | Verdict::Error => AnsiColor::Red.on_default(),
    }
}
