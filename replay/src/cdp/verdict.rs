//! Whether a real CDP client will get through a scenario: what its replay ran into, weighed by what it is measured to need.

use std::collections::BTreeSet;

use debugspec_handshakes::needs::{Habit, Need, Needs};
use debugspec_harness::case::breach::{Breach, SCHEMA};
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::CauseKind;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::{methods, rule};
use debugspec_harness::report::{Blocker, ClientResult, ClientVerdict, MissingMethod};
use debugspec_harness::wire::traffic::TrafficLine;

use super::events;
use super::replayed::{Answer, Departure, Replayed, Sample, Trouble};
use crate::cases::recorded::Recorded;
use crate::verdicts;
use crate::verdicts::needs::{is_needed, is_unread_by_all, what_went_wrong};

/// Something that will stop the client, or may.
pub struct Prediction {
    verdict: ClientVerdict,
    step: Option<String>,
    because: String,
    /// The method or event to mend.
    subject: Option<String>,
    /// See [`Blocker::detail`].
    detail: String,
    traffic: Vec<TrafficLine>,
}

/// Works out the verdict and adds it to the run's report.
pub fn publish(cx: &Cx, recorded: &Recorded, replayed: &Replayed) -> Outcome<ClientResult> {
    let needs = recorded.needs()?;
    let missing_methods = missing_methods(cx, needs, replayed);
    let mut predictions: Vec<Prediction> =
        replayed.departures.iter().filter_map(|departure| of_departure(needs, replayed, departure)).collect();
    if applies(replayed) {
        // What a whole conversation did not come to, the client does not come to either.
        let is_whole = is_whole(needs, replayed);
        let is_reached = |method: &String| !is_whole || replayed.samples[method].iter().any(|sample| !sample.probed);
        let fatal = missing_methods
            .iter()
            .filter(|missing| is_reached(&missing.method))
            .filter_map(|missing| need_of(needs, &refusal_of(needs, replayed, &missing.method)));
        predictions.extend(fatal.chain(&replayed.unmet).map(of_need));
        let is_unawaited =
            |finding: &Breach| finding.subject.as_ref().is_some_and(|name| replayed.unawaited.contains(name));
        let findings = replayed.findings.iter().filter(|finding| !is_unawaited(finding));
        predictions.extend(findings.filter_map(|finding| of_finding(needs, finding)));
    }
    // What is certain outweighs what is not, and the client stops at the first thing in its way.
    let position = |step: &Option<String>| {
        replayed.steps.iter().position(|other| Some(other) == step.as_ref()).unwrap_or(usize::MAX)
    };
    let first = predictions.iter().min_by_key(|it| (it.verdict != ClientVerdict::Breaks, position(&it.step)));
    let verdict = first.map_or(ClientVerdict::Compatible, |first| first.verdict);
    let step = first
        .and_then(|first| first.step.clone())
        .filter(|step| replayed.steps.contains(step) || (recorded.has_own_needs() && !recorded.is_feature()));
    let because = first.map(|first| first.because.clone() + &sooner(needs, replayed, first));
    let missing_methods = if applies(replayed) { missing_methods } else { Vec::new() };
    let result = ClientResult {
        missing_methods,
        blockers: if applies(replayed) { blockers(&predictions) } else { Vec::new() },
        case: first.map(|_| match recorded.is_feature() {
            true => verdicts::case_name(recorded),
            false => format!("{}::transcript", recorded.name),
        }),
        traffic: first.filter(|_| applies(replayed)).map(|first| traffic_of(replayed, first)).unwrap_or_default(),
        inapplicable: !applies(replayed),
        ..verdicts::result(recorded, verdict, step, because)
    };
    Ok(cx.run().add_client(result))
}

/// A refusal keeps its messages with the method, and not with the departure.
fn traffic_of(replayed: &Replayed, prediction: &Prediction) -> Vec<TrafficLine> {
    let samples = prediction.subject.iter().filter_map(|method| replayed.samples.get(method)).flatten();
    let mut kept = [&prediction.traffic].into_iter().chain(samples.map(|sample| &sample.traffic));
    kept.find(|traffic| !traffic.is_empty()).unwrap_or(&replayed.last_messages).clone()
}

/// One for each method or event that is sure to stop the client.
fn blockers(predictions: &[Prediction]) -> Vec<Blocker> {
    let (sure, mut seen) = (predictions.iter().filter(|it| it.verdict == ClientVerdict::Breaks), BTreeSet::new());
    let all =
        sure.map(|it| Blocker { subject: it.subject.clone(), detail: it.detail.clone(), summary: it.because.clone() });
    all.filter(|blocker| seen.insert(blocker.key())).collect()
}

/// Most clients stop at anything that a server lacks, so what is not measured and comes before a sure break is named too.
fn sooner(needs: Option<&Needs>, replayed: &Replayed, sure: &Prediction) -> String {
    let earlier = replayed.departures.iter().filter_map(|it| Some((it, of_departure(needs, replayed, it)?)));
    let mut open = earlier.take_while(|(_, prediction)| prediction.verdict != ClientVerdict::Breaks);
    match open.find(|(departure, _)| matches!(departure.trouble, Trouble::Refused(_) | Trouble::NoFirstPage)) {
        Some((_, open)) if sure.verdict == ClientVerdict::Breaks && open.because != sure.because => {
            format!("; it may stop sooner, where {}", open.because)
        }
        _ => String::new(),
    }
}

/// Whether the conversation came to its end, past nothing but what the client does not mind.
pub fn is_whole(needs: Option<&Needs>, replayed: &Replayed) -> bool {
    replayed.departures.iter().all(|departure| of_departure(needs, replayed, departure).is_none())
}

/// Whether the server has the kind of session that the scenario is about.
pub fn applies(replayed: &Replayed) -> bool {
    !replayed.asks_engine_for_page
        && replayed.departures.iter().all(|departure| departure.trouble != Trouble::NoSuchSession)
}

fn missing_methods(cx: &Cx, needs: Option<&Needs>, replayed: &Replayed) -> Vec<MissingMethod> {
    let is_missing = |method: &str, sample: &Sample| {
        // A probe goes to the browser's own session if no page can be had, and says nothing of pages there.
        let is_misplaced = sample.probed
            && sample.kind == Some(Kind::Browser)
            && !matches!(methods::domain(method), "Browser" | "Target");
        !is_misplaced && matches!(&sample.answer, Answer::Refused(refusal) if refusal.is_not_found())
    };
    let missing = replayed.samples.iter().filter(|(method, samples)| {
        samples.iter().any(|sample| is_missing(method, sample)) && cx.run().model().commands.contains_key(*method)
    });
    let weigh = |method: &String| MissingMethod {
        method: method.clone(),
        fatal: is_needed(needs, &refusal_of(needs, replayed, method))
            .or(replayed.done_without.contains(method).then_some(false)),
    };
    let mut missing: Vec<_> = missing.map(|(method, _)| weigh(method)).collect();
    missing.sort_by_key(MissingMethod::urgency);
    missing
}

pub fn of_departure(needs: Option<&Needs>, replayed: &Replayed, departure: &Departure) -> Option<Prediction> {
    let habit = match &departure.trouble {
        Trouble::Refused(method) => refusal_of(needs, replayed, method),
        Trouble::Tolerated(_) => return None,
        Trouble::Hollow { method, field } => Habit::Value { message: method.clone(), path: field.clone() },
        Trouble::NoFirstPage => Habit::FirstPage,
        Trouble::MissingEvent(event) if replayed.unawaited.contains(event) => return None,
        Trouble::MissingEvent(event) => Habit::Event { event: event.clone(), name: None },
        // A client that does without a method cannot mind what this server would have answered.
        Trouble::HeldBack(method) | Trouble::RefusedAgain(method)
            if is_needed(needs, &Habit::Method { method: method.clone() }) == Some(false) =>
        {
            return None;
        }
        Trouble::Declined | Trouble::Unchecked | Trouble::HeldBack(_) | Trouble::RefusedAgain(_) => {
            return Some(prediction(ClientVerdict::Unknown, departure));
        }
        Trouble::Other if matches!(departure.stop, Stop::Error(_)) => {
            return Some(prediction(ClientVerdict::Unknown, departure));
        }
        Trouble::NoSuchSession | Trouble::Other => return Some(prediction(ClientVerdict::Breaks, departure)),
    };
    let needed = match (is_needed(needs, &habit), &habit) {
        (Some(false), Habit::Method { method } | Habit::MethodOnPages { method })
            if !is_refused_as_missing(replayed, method) =>
        {
            is_needed(needs, &Habit::Wording { method: method.clone() })
        }
        (needed, _) => needed,
    };
    match needed {
        Some(true) => Some(prediction(ClientVerdict::Breaks, departure)),
        None if is_bound_to_stop(replayed, &departure.trouble) => Some(prediction(ClientVerdict::Breaks, departure)),
        Some(false) => None,
        None => Some(prediction(ClientVerdict::Unknown, departure)),
    }
}

/// Whether any client would be stuck, whatever it needs.
fn is_bound_to_stop(replayed: &Replayed, trouble: &Trouble) -> bool {
    match trouble {
        Trouble::MissingEvent(event) => !events::is_dispensable(event),
        Trouble::Refused(method) => replayed.relied_on.contains(method),
        Trouble::Hollow { .. } => true,
        _ => false,
    }
}

/// The habit that the server lacks by refusing a method where it does.
fn refusal_of(needs: Option<&Needs>, replayed: &Replayed, method: &str) -> Habit {
    let samples = replayed.samples.get(method).into_iter().flatten();
    let mut refused = samples.filter(|sample| matches!(sample.answer, Answer::Refused(_)));
    let on_pages = Habit::MethodOnPages { method: method.into() };
    if refused.all(|sample| sample.kind == Some(Kind::Page)) && is_needed(needs, &on_pages).is_some() {
        on_pages
    } else {
        Habit::Method { method: method.into() }
    }
}

/// Clients know a missing method by these words, and not by the code.
fn is_refused_as_missing(replayed: &Replayed, method: &str) -> bool {
    replayed.samples.get(method).into_iter().flatten().all(|sample| match &sample.answer {
        Answer::Refused(refusal) if sample.should_succeed => refusal.message.contains("wasn't found"),
        _ => true,
    })
}

pub fn of_finding(needs: Option<&Needs>, finding: &Breach) -> Option<Prediction> {
    let subject = finding.subject.clone().unwrap_or_default();
    let is_about_it = |habit: &Habit| match (habit, finding.rule.as_str()) {
        (Habit::Field { message, declared, .. }, SCHEMA) => *message == subject && *declared == finding.detail,
        (Habit::Field { message, .. }, rule::RESULT_SHAPE | rule::EVENT_SHAPE) => *message == subject,
        (Habit::SingleReply, rule::SECOND_REPLY) | (Habit::SessionInReply, rule::WRONG_SESSION) => true,
        _ => false,
    };
    let because = finding.failure.message.clone();
    let has_measured_fields =
        needs.is_some_and(|needs| needs.survives.iter().any(|it| matches!(it, Habit::Field { .. })));
    match needs.and_then(|needs| needs.needs.iter().find(|need| is_about_it(&need.habit))) {
        Some(need) => Some(Prediction {
            verdict: ClientVerdict::Breaks,
            step: Some(need.step.clone()),
            because,
            subject: finding.subject.clone(),
            detail: String::new(),
            traffic: finding.failure.traffic.clone(),
        }),
        // Once its fields have been measured, what the client is not known to need is taken to be harmless.
        None if has_measured_fields || finding.is_slight => None,
        None if finding.rule == SCHEMA && is_unread_by_all(&finding.detail) => None,
        None => Some(Prediction {
            verdict: ClientVerdict::Unknown,
            step: None,
            because,
            subject: None,
            detail: String::new(),
            traffic: finding.failure.traffic.clone(),
        }),
    }
}

fn of_need(need: &Need) -> Prediction {
    Prediction {
        verdict: ClientVerdict::Breaks,
        step: Some(need.step.clone()),
        because: what_went_wrong(&need.habit),
        subject: Some(need.habit.subject().into()),
        detail: String::new(),
        traffic: Vec::new(),
    }
}

fn prediction(verdict: ClientVerdict, departure: &Departure) -> Prediction {
    let because = departure.stop.message().lines().next().unwrap_or_default().into();
    let subject = match (&departure.trouble, &departure.stop) {
        (Trouble::Refused(name) | Trouble::MissingEvent(name), _) => Some(name.clone()),
        (_, Stop::Failed(failure)) => failure.cause.subject.clone(),
        _ => None,
    };
    let detail = match &departure.stop {
        // Two scripts that give wrong values have nothing in common but their method.
        Stop::Failed(failure)
            if failure.cause.kind == CauseKind::WrongValue && subject.as_deref().is_some_and(methods::runs_script) =>
        {
            failure.cause.summary.clone()
        }
        Stop::Failed(failure) => Blocker::from(&failure.cause).detail,
        _ => String::new(),
    };
    Prediction {
        verdict,
        step: departure.step.clone(),
        because,
        subject,
        detail,
        traffic: departure.stop.traffic().into(),
    }
}

fn need_of<'a>(needs: Option<&'a Needs>, habit: &Habit) -> Option<&'a Need> {
    needs?.need_of(habit)
}
