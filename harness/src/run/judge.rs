//! From what a case did to its verdict.

use std::panic::AssertUnwindSafe;
use std::time::{Duration, Instant};

use futures_util::FutureExt;

use super::features::{self, Breakage};
use super::{Run, Settings, vitals};
use crate::case::Case;
use crate::case::breach::Breach;
use crate::case::context::{Attempt, Cx};
use crate::case::failure::{CauseKind, Failure};
use crate::case::outcome::{Outcome, Stop, Unsupported};
use crate::case::verdict::{CaseResult, Level, Standing, Verdict};
use crate::server::GRACE;

/// Runs a case. The known failures have no say yet.
pub async fn judge(run: &Run, cx: &Cx, case: &Case) -> CaseResult {
    let result = judge_once(run, cx, case).await;
    let Some(feature) = &case.feature else { return result };
    if !run.clients().iter().any(|client| client.feature() == *feature && client.is_open()) {
        return result;
    }
    for other in run.cases.iter().filter(|other| features::names(&other.breaks, feature) && run.permits(other)) {
        if has_failed(&judge_once(run, cx, other).await) {
            return judge_alone(run, cx, case).await;
        }
    }
    result
}

pub(super) fn note_breakage(run: &Run, case: &Case, result: &CaseResult) {
    let cause = result.cause.as_ref().filter(|_| has_failed(result) && !case.breaks.is_empty());
    let breakage = cause.map(|cause| Breakage { features: case.breaks.clone(), blocker: cause.into() });
    run.features().set_breakage(&case.name, breakage);
}

fn has_failed(result: &CaseResult) -> bool {
    matches!(result.verdict, Verdict::Fail | Verdict::Warn)
}

/// A case that can decide a feature is run once for itself and for all those verdicts, so that they agree.
async fn judge_once(run: &Run, cx: &Cx, case: &Case) -> CaseResult {
    let judged = async {
        let result = judge_alone(run, cx, case).await;
        (result.standing, result)
    };
    if case.breaks.is_empty() {
        return judged.await.1;
    }
    let result = match cx.shared(&format!("result of {}", case.name), judged).await {
        Ok(shared) => CaseResult { standing: shared.0, ..shared.1.clone() },
        Err(_) => judge_alone(run, cx, case).await,
    };
    note_breakage(run, case, &result);
    result
}

async fn judge_alone(run: &Run, cx: &Cx, case: &Case) -> CaseResult {
    // Asked first, because a case that is known to kill a live server may be excused.
    let is_dead = cx.run().settings.known_failures.lists(&case.name) && vitals::is_dead(cx).await;
    let started = Instant::now();
    let mut attempt = attempt(cx, case).await;
    let mut outcome = hold_to_manifest(&cx.run().settings, std::mem::replace(&mut attempt.value, Ok(())));
    outcome = outcome.map_err(|stop| name_cause(hold_to_feature(run, case, stop), case, &attempt.findings));
    if !matches!(outcome, Err(Stop::Error(_))) {
        let own = own_findings(run, cx, case, &mut attempt).await;
        outcome = add_findings(outcome, own);
    }
    let standing = match &outcome {
        _ if is_dead || case.name == vitals::ANSWERS_SOMETHING || cx.is_server_mute() => Standing::BeyondExcuse,
        Err(Stop::Unsupported(lack)) if is_ruled_out(&cx.run().settings, case, lack) => Standing::Untried,
        _ => Standing::Tried,
    };
    // No client may take a server down, whatever it sends.
    let level = if attempt.death.is_some() { Level::Required } else { case.level };
    let (notes, mut methods) = (attempt.notes.join("\n"), std::mem::take(&mut attempt.usages));
    methods.retain(|method, _| cx.run().model().commands.contains_key(method));
    let (verdict, failure) = match (Attempt { value: outcome, ..attempt }).into_outcome() {
        Ok(()) => (Verdict::Pass, Failure::new(notes)),
        Err(Stop::Failed(failure)) => (if level == Level::Required { Verdict::Fail } else { Verdict::Warn }, *failure),
        Err(Stop::Unsupported(lack)) => {
            (Verdict::Unsupported, Failure { traffic: lack.traffic, ..Failure::new(lack.reason) })
        }
        Err(Stop::Error(message)) => (Verdict::Error, Failure::new(message)),
    };
    let Failure { cause, message, diff, traffic, stderr } = failure;
    let cause = matches!(verdict, Verdict::Fail | Verdict::Warn).then_some(cause);
    let (name, requirement, source) = (case.name.clone(), case.requirement.clone(), case.source.to_string());
    let millis = started.elapsed().as_millis() as u64;
    let (reason, rerun, screenshot) = (None, None, None);
    CaseResult {
        name,
        level,
        verdict,
        message,
        cause,
        millis,
        requirement,
        source,
        reason,
        diff,
        traffic,
        stderr,
        rerun,
        screenshot,
        methods,
        standing,
    }
}

async fn attempt(cx: &Cx, case: &Case) -> Attempt<Outcome> {
    let body = async |cx: Cx| {
        match (case.wire, cx.run().settings.target.wire()) {
            (Some(wanted), actual) if wanted != actual => {
                return Err(Stop::unsupported(format!("the server is on {actual}, and this is about {wanted}")));
            }
            _ => {}
        }
        let ended = AssertUnwindSafe((case.body)(cx.clone())).catch_unwind().await;
        let outcome =
            ended.unwrap_or_else(|_| Err(Stop::Error("the case panicked, which is a bug in debugspec".into())));
        cx.allow_for_dying(time_to_die(&cx, case, &outcome));
        outcome
    };
    cx.attempt(&case.name, body).await
}

/// An event that should not have come is the cause of what went wrong after it.
fn name_cause(stop: Stop, case: &Case, findings: &[Breach]) -> Stop {
    let unwanted = findings.iter().map(|finding| &finding.failure).find(|it| it.cause.kind == CauseKind::UnwantedEvent);
    match (stop, unwanted) {
        (Stop::Failed(failure), Some(unwanted)) if failure.cause.kind != CauseKind::UnwantedEvent => {
            Failure { message: format!("{}\nAfter that, {}", unwanted.message, failure.message), ..unwanted.clone() }
                .into()
        }
        (stop, _) => case.subject.into_iter().fold(stop, Stop::blaming),
    }
}

/// A server that was running already gets longer, because its death cannot be looked into afterwards.
fn time_to_die(cx: &Cx, case: &Case, outcome: &Outcome) -> Duration {
    let target = &cx.run().settings.target;
    match (target.is_launched(), outcome) {
        (_, Err(Stop::Unsupported(_) | Stop::Error(_))) => Duration::ZERO,
        (false, _) if case.may_crash => GRACE,
        (false, Err(Stop::Failed(_))) => GRACE / 4,
        (true, _) if case.may_crash && !target.protocol.facts().has_debuggee => GRACE / 4,
        _ => Duration::ZERO,
    }
}

/// Whether a case may be unsupported because of how the run is set up, and not because of what the server lacks.
fn is_ruled_out(Settings { target, .. }: &Settings, case: &Case, lack: &Unsupported) -> bool {
    let is_limited = !target.is_launched() || target.lacks_debuggee();

    // A client's case can fail only in a run that requires the client.
    (is_limited && !lack.is_servers_word) || (case.feature.is_some() && !case.is_gate)
}

fn hold_to_manifest(settings: &Settings, outcome: Outcome) -> Outcome {
    match (&settings.manifest, outcome) {
        (Some(manifest), Err(Stop::Unsupported(Unsupported { reason, claim: Some((kind, name)), .. })))
            if manifest.claims(kind, name.as_deref()) =>
        {
            Err(Failure::new(format!("{reason}, but the manifest claims it under [{kind}]"))
                .because(CauseKind::Refused, name.as_deref())
                .into())
        }
        (_, outcome) => outcome,
    }
}

/// On somebody's server some commands are held back, and a verdict that is unknown for that is no loss.
fn hold_to_feature(run: &Run, case: &Case, stop: Stop) -> Stop {
    let claimed = run.settings.manifest.as_ref().zip(case.feature.as_ref());
    let Some((_, feature)) = claimed.filter(|(manifest, feature)| manifest.features.contains(*feature)) else {
        return stop;
    };
    let is_lost =
        run.settings.target.is_launched() || run.clients().iter().any(|it| it.feature() == *feature && !it.is_open());
    match stop {
        Stop::Unsupported(Unsupported { reason, traffic, .. }) if is_lost => {
            Stop::failed(format!("the manifest claims {feature}, which is now: {reason}")).showing(traffic)
        }
        other => other,
    }
}

/// The findings that are this case's to report.
///
/// One is left to its owner only if the owner, when run, makes the same finding. So a fault that shows only with this
/// case's values is never lost.
async fn own_findings(run: &Run, cx: &Cx, case: &Case, attempt: &mut Attempt<Outcome>) -> Vec<Breach> {
    let mut own = Vec::new();
    for finding in std::mem::take(&mut attempt.findings) {
        match owner_of(run, cx, case, &finding).await {
            Some(owner) => attempt.notes.push(format!("left to {owner}: {}", finding.failure.message)),
            None => own.push(finding),
        }
    }
    own
}

async fn owner_of<'a>(run: &'a Run, cx: &Cx, case: &Case, finding: &Breach) -> Option<&'a str> {
    let owns = |case: &Case| case.topics.iter().any(|topic| finding.is_about(topic));
    if owns(case) {
        return None;
    }
    for owner in run.cases.iter().filter(|owner| owns(owner) && run.permits(owner)) {
        let found =
            cx.shared(&format!("findings of {}", owner.name), async { attempt(cx, owner).await.findings }).await;
        if found.is_ok_and(|found| found.iter().any(|other| other.has_same_cause(finding))) {
            return Some(&owner.name);
        }
    }
    None
}

/// The first failure keeps its evidence, and the others add a line each.
fn add_findings(outcome: Outcome, findings: Vec<Breach>) -> Outcome {
    let mut failures = findings.into_iter().map(|finding| finding.failure);
    let mut first = match outcome {
        Err(Stop::Failed(failure)) => *failure,
        other => match failures.next() {
            Some(failure) => failure,
            None => return other,
        },
    };
    first.message.extend(failures.take(8).map(|other| format!("\n{}", other.message)));
    Err(first.into())
}
