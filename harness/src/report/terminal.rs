//! Results as a person reads them. The text has ANSI styles, which `anstream` strips where they are not wanted.

use std::collections::BTreeMap;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use similar::ChangeTag;

use super::changes::Changes;
use super::merge::Merged;
use super::priorities::priorities;
use super::{Counts, Report, group};
use crate::case::failure::{Diff, Failure};
use crate::case::verdict::{CaseResult, Verdict};
use crate::text::{clip, printable};
use crate::wire::traffic::{Side, TrafficLine};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const NAMES_PER_CAUSE: usize = 10;
const PRIORITIES: usize = 8;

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
    if !result.verdict.is_problem() {
        return lines.join("\n") + "\n";
    }
    lines.push(label("requirement:", &format!("{} ({})", result.requirement, result.level)));
    lines.push(label("source:", &result.source));
    lines.extend(result.reason.iter().map(|reason| label("known because:", reason)));
    lines.extend(evidence(result.diff.as_ref(), &result.traffic, &result.stderr));
    lines.push(label("rerun:", rerun));
    lines.join("\n") + "\n"
}

/// A failure that is no case's, with its evidence.
pub fn describe_failure(place: &str, failure: &Failure) -> String {
    let style = style(Verdict::Fail).bold();
    let mut lines = vec![format!("{style}FAIL{style:#} {BOLD}{}{BOLD:#}", printable(place))];
    lines.extend(indented(&failure.message).chain(evidence(failure.diff.as_ref(), &failure.traffic, &failure.stderr)));
    lines.join("\n") + "\n"
}

fn fix_first(report: &Report) -> String {
    let lines = (1..).zip(priorities(&report.clients)).take(PRIORITIES).map(|(rank, priority)| {
        format!(
            "  {rank}. {}\n     {DIM}{}{DIM:#}\n",
            printable(&clip(&priority.cause, 200)),
            printable(&priority.gain)
        )
    });
    let lines: String = lines.collect();
    if lines.is_empty() { lines } else { format!("Fix first:\n{lines}") }
}

fn label(label: &str, text: &str) -> String {
    format!("  {BOLD}{label}{BOLD:#} {}", printable(text)).trim_end().to_owned()
}

fn evidence(diff: Option<&Diff>, traffic: &[TrafficLine], stderr: &[String]) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(diff) = diff {
        let place = if diff.path.is_empty() { "the value" } else { &diff.path };
        lines.push(label("difference:", &format!("{place} (- expected, + received)")));
        lines.extend(diff_lines(diff));
    }
    let several = traffic.windows(2).any(|pair| pair[0].connection != pair[1].connection);
    let traffic = traffic.iter().flat_map(|line| {
        let connection = if several { format!("{} ", line.connection) } else { String::new() };
        let message = format!("{connection}{} {}", if line.from == Side::Client { '→' } else { '←' }, line.text);
        [message].into_iter().chain((line.left_out_after > 0).then(|| format!("… {} more", line.left_out_after)))
    });
    let stderr = stderr.iter().map(|line| format!("| {line}"));
    for (title, evidence) in [("last messages:", traffic.collect::<Vec<_>>()), ("server's stderr:", stderr.collect())] {
        lines.extend(evidence.first().map(|_| label(title, "")));
        lines.extend(evidence.iter().map(|line| format!("    {DIM}{}{DIM:#}", printable(line).replace('\n', "\\n"))));
    }
    lines
}

/// Each distinct problem once, then a count for each suite.
pub fn render(report: &Report) -> String {
    let mut sections = Vec::new();
    for verdict in [Verdict::Warn, Verdict::Error, Verdict::Fail] {
        for same in group(report.cases.iter().filter(|case| case.verdict == verdict), |case| &case.message) {
            let mut section = if verdict.fails_run(report.strict) || report.cases.len() == 1 {
                describe(same[0], same[0].rerun.as_deref().unwrap_or_default())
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
    sections.extend(report.clients.first().map(|_| (super::clients::render(&report.clients) + &fix_first(report))));
    sections.join("\n")
}

/// The closing line, such as `node (node.js/v24.1.0): 80 pass, 2 fail`.
pub fn summary(report: &Report) -> String {
    let server = printable(&report.server.label());
    format!("{BOLD}{server}{BOLD:#}: {}", counts(&report.counts()))
}

/// What `debugspec report` prints: for each server its counts, and what has changed.
pub fn overview(servers: &[Merged], changes: &[Changes]) -> String {
    let mut lines = Vec::new();
    for (index, merged) in servers.iter().enumerate() {
        lines.push(format!("{BOLD}{}{BOLD:#}: {}", printable(&merged.server.label()), counts(&merged.counts())));
        let disputes = merged.disputes.iter();
        lines.extend(disputes.map(|it| printable(&format!("  the runs disagree on {}: {}", it.name, it.verdicts))));
        let Some(changes) = changes.get(index) else { continue };
        for list in changes.lists() {
            lines.push(format!("  {BOLD}{}:{BOLD:#}", list.title));
            lines.extend(list.changes.iter().map(|it| printable(&format!("    {}: {}", it.name, it.transition))));
        }
        lines.extend(changes.remarks().iter().map(|remark| format!("  {remark}")));
    }
    lines.join("\n") + "\n"
}

fn heading(result: &CaseResult) -> String {
    let (style, verdict) = (style(result.verdict).bold(), result.verdict.to_string().to_uppercase());
    format!("{style}{verdict}{style:#} {BOLD}{}{BOLD:#}", printable(&result.name))
}

fn indented(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|line| format!("  {}", printable(line)))
}

fn diff_lines(diff: &Diff) -> Vec<String> {
    let line = |(tag, text): (ChangeTag, String)| {
        let style = match tag {
            ChangeTag::Delete => AnsiColor::Green.on_default(),
            ChangeTag::Insert => AnsiColor::Red.on_default(),
            ChangeTag::Equal => DIM,
        };
        format!("    {style}{tag} {}{style:#}", printable(&text))
    };
    diff.lines().into_iter().map(line).collect()
}

fn suite_table(report: &Report) -> String {
    let mut suites: BTreeMap<&str, Counts> = BTreeMap::new();
    for case in &report.cases {
        let suite = case.name.rsplit_once("::").map_or(case.name.as_str(), |(suite, _)| suite);
        let suite = if suite.starts_with("client") { "client" } else { suite };
        *suites.entry(suite).or_default().entry(case.verdict).or_default() += 1;
    }
    let width = suites.keys().map(|suite| suite.len()).max().unwrap_or(0);
    suites.iter().map(|(suite, verdicts)| format!("{:width$}  {}\n", printable(suite), counts(verdicts))).collect()
}

fn counts(counts: &Counts) -> String {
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
