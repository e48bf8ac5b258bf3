//! The cases that went wrong, grouped by what there is to mend.

use std::cmp::Reverse;

use super::group;
use super::merge::{Case, Merged};
use crate::verdict::{CaseResult, Verdict};

pub struct Cause<'a> {
    pub title: &'a str,
    pub verdict: Verdict,
    pub fails_run: bool,
    pub cases: Vec<Case<'a>>,
}

/// What fails the run comes first, and within that what the most cases share.
pub fn causes<'a>(merged: &Merged<'a>) -> Vec<Cause<'a>> {
    let wrong = merged.cases.iter().copied().filter(|case| case.result.verdict.is_problem());
    let groups = group(wrong, |case| (case.result.verdict, case.fails_run, title(case.result)));
    let cause = |cases: Vec<Case<'a>>| {
        let Case { result, fails_run } = cases[0];
        Cause { title: title(result), verdict: result.verdict, fails_run, cases }
    };
    let mut causes: Vec<_> = groups.into_iter().map(cause).collect();
    causes.sort_by_key(|cause| Reverse((cause.fails_run, cause.verdict, cause.cases.len())));
    causes
}

/// The reason of a known failure, or else the first line of the message without what only says who met it.
fn title(result: &CaseResult) -> &str {
    if let (Verdict::Known, Some(reason)) = (result.verdict, &result.reason) {
        return reason;
    }
    let line = result.message.lines().next().unwrap_or(&result.name);
    let line = line.strip_suffix(", where the recording has a result").unwrap_or(line);
    let is_step = |place: &str| {
        let step = place.strip_prefix("at step ").or(place.strip_prefix("at "));
        step.is_some_and(|step| !step.contains(' '))
    };
    line.split_once(": ").filter(|(place, _)| is_step(place)).map_or(line, |(_, rest)| rest)
}
