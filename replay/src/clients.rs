//! Whether a real CDP client will get through a scenario: what its replay ran into, weighed by what it is measured to need.

use std::sync::Arc;

use debugspec_handshakes::needs::{Habit, Need, Needs};
use debugspec_harness::case::Case;
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::finding::{Finding, SCHEMA};
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::rule;
use debugspec_harness::report::{ClientResult, ClientVerdict, MissingMethod};

use crate::cases::Recorded;
use crate::replayed::{Answer, Cause, Obstacle, Replayed};
use crate::{events, verdict};

/// The scenarios that stand for a client whatever the server is. Its others count where the server has what they are about.
const MAIN_SCENARIOS: [&str; 2] = ["page", "debug"];

/// Something that will stop the client, or may.
pub struct Doubt {
    verdict: ClientVerdict,
    step: Option<String>,
    because: String,
}

pub fn case(recorded: &Arc<Recorded>, required_clients: &[String]) -> Case {
    let (client, scenario) = (recorded.client(), recorded.scenario());
    let always = verdict::is_named(recorded, required_clients) || MAIN_SCENARIOS.contains(&scenario);
    let requirement = format!("The server has all that {client} is measured to need in the scenario {scenario}.");
    verdict::case(recorded, required_clients, requirement, async move |cx, recorded| {
        let replayed = recorded.replayed(cx).await?;
        Ok((publish(cx, recorded, &replayed)?, always || applies(&replayed)))
    })
}

/// Works out the verdict and adds it to the run's report.
pub fn publish(cx: &Cx, recorded: &Recorded, replayed: &Replayed) -> Outcome<ClientResult> {
    let needs = recorded.needs()?;
    let missing_methods = missing_methods(cx, needs, replayed);
    let mut doubts: Vec<Doubt> =
        replayed.obstacles.iter().filter_map(|obstacle| of_obstacle(needs, replayed, obstacle)).collect();
    if applies(replayed) {
        // What a whole conversation did not come to, the client does not come to either.
        let is_whole = is_whole(needs, replayed);
        let is_reached = |method: &String| !is_whole || replayed.samples[method].iter().any(|sample| !sample.probed);
        let fatal = missing_methods
            .iter()
            .filter(|missing| is_reached(&missing.method))
            .filter_map(|missing| need_of(needs, &refusal_of(needs, replayed, &missing.method)));
        doubts.extend(fatal.chain(&replayed.unmet).map(of_need));
        let is_moot = |finding: &Finding| finding.subject.as_ref().is_some_and(|name| replayed.moot.contains(name));
        let findings = replayed.findings.iter().filter(|finding| !is_moot(finding));
        doubts.extend(findings.filter_map(|finding| of_finding(needs, finding)));
    }
    // What is certain outweighs what is not, and the client stops at the first thing in its way.
    let position = |step: &Option<String>| {
        replayed.steps.iter().position(|other| Some(other) == step.as_ref()).unwrap_or(usize::MAX)
    };
    let first = doubts.into_iter().min_by_key(|doubt| (doubt.verdict != ClientVerdict::Breaks, position(&doubt.step)));
    let (verdict, step, because) =
        first.map_or((ClientVerdict::Compatible, None, None), |doubt| (doubt.verdict, doubt.step, Some(doubt.because)));
    let missing_methods = if applies(replayed) { missing_methods } else { Vec::new() };
    let result = ClientResult {
        missing_methods,
        inapplicable: !applies(replayed),
        ..verdict::result(recorded, verdict, step, because)
    };
    Ok(cx.run().add_client(result))
}

/// Whether the conversation came to its end, past nothing but what the client does not mind.
pub fn is_whole(needs: Option<&Needs>, replayed: &Replayed) -> bool {
    replayed.obstacles.iter().all(|obstacle| of_obstacle(needs, replayed, obstacle).is_none())
}

/// Whether the server has the kind of session that the scenario is about.
fn applies(replayed: &Replayed) -> bool {
    replayed.obstacles.iter().all(|obstacle| obstacle.cause != Cause::NoSuchSession)
}

fn missing_methods(cx: &Cx, needs: Option<&Needs>, replayed: &Replayed) -> Vec<MissingMethod> {
    let is_missing = |answer: &Answer| matches!(answer, Answer::Refused(refusal) if refusal.is_not_found());
    let missing = replayed.samples.iter().filter(|(method, samples)| {
        samples.iter().any(|sample| is_missing(&sample.answer)) && cx.run().model().commands.contains_key(*method)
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

fn of_obstacle(needs: Option<&Needs>, replayed: &Replayed, obstacle: &Obstacle) -> Option<Doubt> {
    let habit = match &obstacle.cause {
        Cause::Refused(method) => refusal_of(needs, replayed, method),
        Cause::Overlooked(_) => return None,
        Cause::MissingEvent(event) if replayed.moot.contains(event) => return None,
        Cause::MissingEvent(event) => Habit::Event { event: event.clone(), name: None },
        // A client that does without a method cannot mind what this server would have answered.
        Cause::HeldBack(method) if is_needed(needs, &Habit::Method { method: method.clone() }) == Some(false) => {
            return None;
        }
        Cause::Unchecked | Cause::HeldBack(_) => return Some(doubt(ClientVerdict::Unknown, obstacle)),
        Cause::Other if matches!(obstacle.stop, Stop::Error(_)) => {
            return Some(doubt(ClientVerdict::Unknown, obstacle));
        }
        Cause::NoSuchSession | Cause::Other => return Some(doubt(ClientVerdict::Breaks, obstacle)),
    };
    let is_needed = match (is_needed(needs, &habit), &habit) {
        (Some(false), Habit::Method { method } | Habit::MethodOnPages { method })
            if !is_refused_as_missing(replayed, method) =>
        {
            is_needed(needs, &Habit::Wording { method: method.clone() })
        }
        (is_needed, _) => is_needed,
    };
    match is_needed {
        Some(true) => Some(doubt(ClientVerdict::Breaks, obstacle)),
        // With no context, session or pause to work in, any client is stuck.
        None if matches!(&obstacle.cause, Cause::MissingEvent(event) if !events::is_dispensable(event)) => {
            Some(doubt(ClientVerdict::Breaks, obstacle))
        }
        Some(false) => None,
        None => Some(doubt(ClientVerdict::Unknown, obstacle)),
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

pub fn of_finding(needs: Option<&Needs>, finding: &Finding) -> Option<Doubt> {
    let subject = finding.subject.clone().unwrap_or_default();
    let is_about_it = |habit: &Habit| match (habit, finding.rule.as_str()) {
        (Habit::Field { message, declared, .. }, SCHEMA) => *message == subject && *declared == finding.detail,
        (Habit::Field { message, .. }, rule::RESULT_SHAPE | rule::EVENT_SHAPE) => *message == subject,
        (Habit::SingleReply, rule::SECOND_REPLY) | (Habit::SessionInReply, rule::WRONG_SESSION) => true,
        _ => false,
    };
    let because = finding.failure.message.clone();
    let Some(needs) = needs else { return Some(Doubt { verdict: ClientVerdict::Unknown, step: None, because }) };
    match needs.needs.iter().find(|need| is_about_it(&need.habit)) {
        Some(need) => Some(Doubt { verdict: ClientVerdict::Breaks, step: Some(need.step.clone()), because }),
        // Once its fields have been measured, what the client is not known to need is taken to be harmless.
        None if needs.survives.iter().any(|habit| matches!(habit, Habit::Field { .. })) => None,
        None => Some(Doubt { verdict: ClientVerdict::Unknown, step: None, because }),
    }
}

fn of_need(need: &Need) -> Doubt {
    Doubt { verdict: ClientVerdict::Breaks, step: Some(need.step.clone()), because: what_went_wrong(&need.habit) }
}

pub fn what_went_wrong(habit: &Habit) -> String {
    match habit {
        Habit::Method { method } => format!("{method} answered -32601"),
        Habit::MethodOnPages { method } => format!("{method} answered -32601 on a page"),
        Habit::EventBeforeEvent { event, later } => format!("{event} came after {later}"),
        Habit::Wording { method } => format!("{method} was refused in other words than the usual ones"),
        Habit::Id { message, path } => format!("{path} of {message} is not the id that other messages have"),
        Habit::Event { .. } | Habit::Reply { .. } | Habit::ReplyOnPages { .. } => format!("{habit} never came"),
        Habit::Field { .. } => format!("{habit} is missing or empty"),
        Habit::EventBeforeReply { event, method } => format!("{event} came after the reply to {method}"),
        Habit::ReplyBeforeEvent { event, method } => format!("{event} came before the reply to {method}"),
        Habit::SingleReply => "a command got a second reply".into(),
        Habit::SessionInReply => "a reply lacks its sessionId".into(),
    }
}

fn doubt(verdict: ClientVerdict, obstacle: &Obstacle) -> Doubt {
    let because = obstacle.stop.message().lines().next().unwrap_or_default().into();
    Doubt { verdict, step: obstacle.step.clone(), because }
}

fn need_of<'a>(needs: Option<&'a Needs>, habit: &Habit) -> Option<&'a Need> {
    needs?.need_of(habit)
}

/// None if it was not measured, or if the client broke only at times.
pub fn is_needed(needs: Option<&Needs>, habit: &Habit) -> Option<bool> {
    needs?.is_needed(habit)
}
