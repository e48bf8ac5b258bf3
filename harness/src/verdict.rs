//! From what a case did to its verdict.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use serde::{Deserialize, Serialize};

use crate::case::{Case, Level};
use crate::context::{Attempt, Cx};
use crate::finding::Finding;
use crate::outcome::{Diff, Failure, Lack, Outcome, Stop};
use crate::report::Screenshot;
use crate::run::Settings;
use crate::server::GRACE;
use crate::traffic::Line;
use crate::{Protocol, vitals};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Unsupported,
    Warn,
    Known,
    Fail,
    Error,
}

/// One entry of a report's `cases`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseResult {
    pub name: String,
    pub level: Level,
    pub verdict: Verdict,
    pub message: String,
    pub millis: u64,
    #[serde(default)]
    pub requirement: String,
    #[serde(default)]
    pub source: String,
    /// Why the failure is accepted, as the known-failure list says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<Diff>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub traffic: Vec<Line>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stderr: Vec<String>,
    /// The command that runs this case alone, if it went wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<Screenshot>,
    #[serde(skip)]
    pub standing: Standing,
}

/// What a result means to a list of known failures.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Standing {
    #[default]
    Tried,
    /// The settings of this run rule the case out, so nothing shows whether it still fails.
    Untried,
    /// If it failed, that is because the server answers nothing.
    BeyondExcuse,
}

impl CaseResult {
    /// Whether it fails only because it is listed as a known failure and no longer is one.
    pub fn is_stale_known_failure(&self) -> bool {
        self.verdict == Verdict::Fail && self.reason.is_some()
    }
}

impl Verdict {
    /// Whether the case went wrong, even if that does not fail the run.
    pub fn is_problem(self) -> bool {
        self >= Self::Warn
    }

    pub fn fails_run(self, strict: bool) -> bool {
        matches!(self, Self::Fail | Self::Error) || (strict && self == Self::Warn)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Runs a case. The known failures have no say yet.
pub async fn judge(cx: &Cx, case: &Case) -> CaseResult {
    // Asked first, because a case that is known to kill a live server may be excused.
    let is_dead = cx.run().settings.known_failures.lists(&case.name) && vitals::is_dead(cx).await;
    let started = Instant::now();
    let mut attempt = attempt(cx, case).await;
    let mut outcome = hold_to_manifest(&cx.run().settings, std::mem::replace(&mut attempt.value, Ok(())));
    if !matches!(outcome, Err(Stop::Error(_))) {
        let own = own_findings(cx, case, &mut attempt).await;
        outcome = add_findings(outcome, own);
    }
    let standing = match &outcome {
        _ if is_dead || case.name == vitals::ANSWERS_SOMETHING || cx.is_server_mute() => Standing::BeyondExcuse,
        Err(Stop::Unsupported(lack)) if is_ruled_out(&cx.run().settings, case, lack) => Standing::Untried,
        _ => Standing::Tried,
    };
    // No client may take a server down, whatever it sends.
    let level = if attempt.casualty.is_some() { Level::Required } else { case.level };
    let notes = attempt.notes.join("\n");
    let (verdict, failure) = match (Attempt { value: outcome, ..attempt }).into_outcome() {
        Ok(()) => (Verdict::Pass, Failure::new(notes)),
        Err(Stop::Failed(failure)) => (if level == Level::Required { Verdict::Fail } else { Verdict::Warn }, *failure),
        Err(Stop::Unsupported(lack)) => (Verdict::Unsupported, Failure::new(lack.reason)),
        Err(Stop::Error(message)) => (Verdict::Error, Failure::new(message)),
    };
    let Failure { message, diff, traffic, stderr } = failure;
    let (name, requirement, source) = (case.name.clone(), case.requirement.clone(), case.source.to_string());
    let millis = started.elapsed().as_millis() as u64;
    let (reason, rerun, screenshot) = (None, None, None);
    CaseResult {
        name,
        level,
        verdict,
        message,
        millis,
        requirement,
        source,
        reason,
        diff,
        traffic,
        stderr,
        rerun,
        screenshot,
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

/// A server that was running already gets longer, because its death cannot be looked into afterwards.
fn time_to_die(cx: &Cx, case: &Case, outcome: &Outcome) -> Duration {
    let target = &cx.run().settings.target;
    match (target.is_launched(), outcome) {
        (_, Err(Stop::Unsupported(_) | Stop::Error(_))) => Duration::ZERO,
        (false, _) if case.may_crash => GRACE,
        (false, Err(Stop::Failed(_))) => GRACE / 4,
        (true, _) if case.may_crash && target.protocol == Protocol::Cdp => GRACE / 4,
        _ => Duration::ZERO,
    }
}

/// Whether a case may be unsupported because of how the run is set up, and not because of what the server lacks.
fn is_ruled_out(Settings { target, .. }: &Settings, case: &Case, lack: &Lack) -> bool {
    let is_limited = !target.is_launched() || (target.protocol == Protocol::Dap && target.setup.is_none());
    let server_lacks_it = lack.claim.is_some() || lack.reason.contains("-32601");
    // A client's case can fail only in a run that requires the client.
    (is_limited && !server_lacks_it) || (case.name.starts_with("client::") && !case.is_gate)
}

fn hold_to_manifest(settings: &Settings, outcome: Outcome) -> Outcome {
    match (&settings.manifest, outcome) {
        (Some(manifest), Err(Stop::Unsupported(Lack { reason, claim: Some((kind, name)) })))
            if manifest.claims(kind, name.as_deref()) =>
        {
            Err(Stop::failed(format!("{reason}, but the manifest claims it under [{kind}]")))
        }
        (_, outcome) => outcome,
    }
}

/// The findings that are this case's to report.
///
/// One is left to its owner only if the owner, when run, makes the same finding. So a fault that shows only with this
/// case's values is never lost.
async fn own_findings(cx: &Cx, case: &Case, attempt: &mut Attempt<Outcome>) -> Vec<Finding> {
    let mut own = Vec::new();
    for finding in std::mem::take(&mut attempt.findings) {
        match owner_of(cx, case, &finding).await {
            Some(owner) => attempt.notes.push(format!("left to {owner}: {}", finding.failure.message)),
            None => own.push(finding),
        }
    }
    own
}

async fn owner_of<'a>(cx: &'a Cx, case: &Case, finding: &Finding) -> Option<&'a str> {
    let owns = |case: &Case| case.topics.iter().any(|topic| finding.is_about(topic));
    if owns(case) {
        return None;
    }
    for owner in cx.run().cases.iter().filter(|owner| owns(owner) && cx.run().permits(owner)) {
        let found =
            cx.shared(&format!("findings of {}", owner.name), async { attempt(cx, owner).await.findings }).await;
        if found.is_ok_and(|found| found.iter().any(|other| other.has_same_cause(finding))) {
            return Some(&owner.name);
        }
    }
    None
}

/// The first failure keeps its evidence, and the others add a line each.
fn add_findings(outcome: Outcome, findings: Vec<Finding>) -> Outcome {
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
