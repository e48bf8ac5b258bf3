//! The cases that went wrong, grouped by what there is to mend.

use std::cmp::Reverse;

use super::group;
use super::merge::{Case, Merged};
use crate::case::failure::CauseKind;
use crate::case::verdict::{CaseResult, Verdict};

pub struct CauseGroup<'a> {
    pub title: &'a str,
    pub verdict: Verdict,
    pub fails_run: bool,
    pub cases: Vec<Case<'a>>,
}

/// What fails the run comes first, and within that what the most cases share.
pub fn causes<'a>(merged: &Merged<'a>) -> Vec<CauseGroup<'a>> {
    let wrong = merged.cases.iter().copied().filter(|case| case.result.verdict.is_problem());
    let groups = group(wrong, |case| (case.result.verdict, case.fails_run, key(case.result)));
    let cause = |cases: Vec<Case<'a>>| {
        let Case { result, fails_run } = cases[0];
        CauseGroup { title: title(result), verdict: result.verdict, fails_run, cases }
    };
    let mut causes: Vec<_> = groups.into_iter().map(cause).collect();
    causes.sort_by_key(|cause| Reverse((cause.fails_run, cause.verdict, cause.cases.len())));
    causes
}

/// A cause with no method or event at fault is known by its title alone.
fn key(result: &CaseResult) -> Result<(CauseKind, Option<&str>, &str), &str> {
    let typed = result.cause.as_ref().filter(|cause| cause.subject.is_some() && result.reason.is_none());
    typed.map(|cause| cause.key()).ok_or_else(|| title(result))
}

/// The reason of a known failure, or else what went wrong without who met it where.
fn title(result: &CaseResult) -> &str {
    match (result.verdict, &result.reason, &result.cause) {
        (Verdict::Known, Some(reason), _) => reason,
        (_, _, Some(cause)) => &cause.summary,
        _ => result.message.lines().next().unwrap_or(&result.name),
    }
}
