//! What an exploration came to, as the cases of a report and as words.

use std::collections::BTreeMap;

use debugspec_harness::case::failure::Failure;
use debugspec_harness::case::verdict::{CaseResult, Level, Standing, Verdict};
use debugspec_harness::report::{Report, terminal};
use debugspec_harness::text;
use debugspec_replay::explore::{Finding, PREFIX, Tally};

/// How many harmless differences and methods that were not reached are named. The report has them all.
const LISTED: usize = 12;

/// A case for each finding, each harmless difference and each method of the server.
pub fn results(findings: &[Finding], tally: &Tally) -> Vec<CaseResult> {
    let failing = findings.iter().map(|finding| result(finding.name.clone(), Verdict::Fail, finding.failure.clone()));
    let harmless = tally.harmless().map(|(name, failure)| result(name, Verdict::Warn, failure.clone()));
    let methods = tally.methods.iter().map(|method| {
        let (verdict, words) = match tally.reached.get(method).map(|it| Vec::from_iter(it.iter().cloned())) {
            None => (Verdict::Unsupported, "no conversation got as far as a valid call".into()),
            Some(parameters) if parameters.is_empty() => (Verdict::Pass, "reached".into()),
            Some(parameters) => (Verdict::Pass, format!("reached, with {}", parameters.join(", "))),
        };
        result(format!("{PREFIX}reached::{method}"), verdict, Failure::new(words))
    });
    failing.chain(harmless).chain(methods).collect()
}

pub fn describe(report: &Report, tally: &Tally, notes: &str) -> String {
    let with = |verdict| report.cases.iter().filter(move |case| case.verdict == verdict);
    let mut sections: Vec<_> =
        with(Verdict::Fail).map(|case| terminal::describe(case, case.rerun.as_deref().unwrap_or_default())).collect();
    let harmless: Vec<_> = with(Verdict::Warn).map(|case| text::clip(&case.message, 160)).collect();
    sections.extend(list("Differences that are not known to hurt a client:", &harmless));
    let missed: Vec<_> = tally.methods.iter().filter(|method| !tally.reached.contains_key(*method)).cloned().collect();
    let reached = tally.reached.iter().filter(|(method, _)| tally.methods.contains(*method));
    let mut families = BTreeMap::<_, usize>::new();
    reached
        .clone()
        .for_each(|(method, _)| *families.entry(method.split('.').next().unwrap_or(method)).or_default() += 1);
    let families =
        families.iter().map(|(name, count)| if *count > 1 { format!("{name} {count}") } else { (*name).into() });
    let mut closing = format!(
        "Had {} conversations, and judged {} of their {} steps.\nReached {} of the server's {} methods that can be generated, with {} parameters: {}.\n",
        tally.conversations,
        tally.judged_steps,
        tally.steps,
        reached.clone().count(),
        tally.methods.len(),
        reached.map(|(_, parameters)| parameters.len()).sum::<usize>(),
        families.collect::<Vec<_>>().join(", "),
    );
    if !missed.is_empty() {
        let more = (missed.len() > LISTED).then(|| format!(" and {} more", missed.len() - LISTED));
        closing +=
            &format!("Not reached: {}{}.\n", missed[..missed.len().min(LISTED)].join(", "), more.unwrap_or_default());
    }
    if tally.unconfirmed > 0 {
        closing += &format!("Differences that did not come every time, and were dropped: {}.\n", tally.unconfirmed);
    }
    let [failing, known] = [Verdict::Fail, Verdict::Known].map(|verdict| with(verdict).count());
    let (server, harmless) = (text::printable(&report.server.name), harmless.len());
    sections.push(format!("{closing}{notes}{server}: {failing} failing, {known} known, {harmless} harmless\n"));
    format!("\n{}", sections.join("\n"))
}

fn list(title: &str, items: &[String]) -> Option<String> {
    let lines = items.iter().take(LISTED).map(|item| format!("  {}\n", text::printable(item)));
    let more =
        (items.len() > LISTED).then(|| format!("  and {} more, which --html and --json list\n", items.len() - LISTED));
    items.first().map(|_| format!("{title}\n{}", lines.chain(more).collect::<String>()))
}

fn result(name: String, verdict: Verdict, Failure { cause, message, diff, traffic, stderr }: Failure) -> CaseResult {
    CaseResult {
        name,
        level: if verdict == Verdict::Fail { Level::Required } else { Level::Advisory },
        verdict,
        message,
        cause: verdict.is_problem().then_some(cause),
        millis: 0,
        requirement: "The server does what a correct one does.".into(),
        source: "a generated conversation".into(),
        reason: None,
        diff,
        traffic,
        stderr,
        rerun: None,
        screenshot: None,
        methods: Default::default(),
        standing: Standing::Tried,
    }
}
