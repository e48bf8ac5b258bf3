//! Results as a person reads them. The text has ANSI styles, which `anstream` strips where they are not wanted.

use std::collections::BTreeMap;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use similar::ChangeTag;

use super::causes::{CauseGroup, causes};
use super::changes::Changes;
use super::merge::{Merged, merge};
use super::{Counts, PARTIAL, Report, features, group};
use crate::case::failure::{Diff, Failure};
use crate::case::verdict::{CaseResult, Verdict};
use crate::text::{clip, printable};
use crate::wire::traffic::{Side, TrafficLine};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const NAMES_PER_CAUSE: usize = 10;
/// With what is printed while the run goes on, and after this, that makes no more than 150.
const MOST_LINES: usize = 105;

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
        lines.extend(evidence(None, &result.traffic, &[]));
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

/// The problems, a count for each suite, and the clients. Evidence is left out if it is too long, unless `is_verbose`.
pub fn render(report: &Report, is_verbose: bool) -> String {
    let clients = report.clients.first().map(|_| features::render(&report.clients, is_verbose));
    let joined = |sections: Vec<String>| sections.into_iter().chain(clients.clone()).collect::<Vec<_>>().join("\n");
    let whole = joined([problems(report), vec![suite_table(report, usize::MAX)]].concat());
    if is_verbose || report.cases.len() == 1 || whole.lines().count() <= MOST_LINES {
        return whole;
    }
    let suites = suite_table(report, 1);
    let room = MOST_LINES.saturating_sub(joined(vec![suites.clone()]).lines().count()).max(20);
    let evidence = problems(report).join("\n");
    let problems = if evidence.lines().count() < room { evidence } else { causes_in_brief(report, room) };
    joined([problems, suites].into_iter().filter(|section| !section.is_empty()).collect())
}

/// One line, for a log that is written while the run goes on.
pub fn in_brief(result: &CaseResult) -> String {
    format!("{}: {}", heading(result), printable(&clip(result.message.lines().next().unwrap_or_default(), 160)))
}

/// A line for each cause that there is room for. What fails the run comes first.
fn causes_in_brief(report: &Report, room: usize) -> String {
    let merged = merge(std::slice::from_ref(report));
    let mut causes = causes(&merged[0]);
    causes.retain(|cause| cause.verdict != Verdict::Known);
    let line = |CauseGroup { title, cases, .. }: &CauseGroup| {
        let more = if cases.len() > 1 { format!(" and {} more", cases.len() - 1) } else { String::new() };
        format!("{}{DIM}{more}{DIM:#}: {}\n", heading(cases[0].result), printable(&clip(title, 160)))
    };
    let mut text: String = causes.iter().take(room - 3).map(line).collect();
    if let Some(more @ 1..) = causes.len().checked_sub(room - 3) {
        text += &format!("and {more} more causes\n");
    }
    let example = causes.first().and_then(|cause| cause.cases[0].result.rerun.as_deref()).unwrap_or_default();
    text + &format!("For the evidence, add --verbose or --html FILE, or rerun a case: {}\n", printable(example))
}

/// Each distinct problem once.
fn problems(report: &Report) -> Vec<String> {
    if let [only @ CaseResult { verdict: Verdict::Unsupported, .. }] = &report.cases[..] {
        return vec![describe(only, "")];
    }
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
    sections
}

/// The closing line, such as `node (node.js/v24.1.0): 80 pass, 2 fail`.
pub fn summary(report: &Report) -> String {
    let server = printable(&report.server.label());
    let partial = if report.partial { format!(". {PARTIAL}") } else { String::new() };
    format!("{BOLD}{server}{BOLD:#}: {}{partial}", counts(&report.counts()))
}

/// What `debugspec report` prints: for each server its counts, and what has changed.
pub fn overview(servers: &[Merged], changes: &[Changes]) -> String {
    let mut lines = Vec::new();
    for (index, merged) in servers.iter().enumerate() {
        lines.push(format!("{BOLD}{}{BOLD:#}: {}", printable(&merged.server.label()), counts(&merged.counts())));
        lines.extend(merged.partial.then(|| format!("  {PARTIAL}")));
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

/// A suite is named by at most `depth` parts.
fn suite_table(report: &Report, depth: usize) -> String {
    let mut suites: BTreeMap<&str, Counts> = BTreeMap::new();
    for case in &report.cases {
        let suite = case.name.rsplit_once("::").map_or(case.name.as_str(), |(suite, _)| suite);
        let suite = if suite.starts_with("client") { "client" } else { suite };
        let suite = suite.match_indices("::").nth(depth - 1).map_or(suite, |(end, _)| &suite[..end]);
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
