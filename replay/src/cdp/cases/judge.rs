//! Reading each case's outcome off a replay.

use std::sync::Arc;

use debugspec_handshakes::needs::Habit;
use debugspec_harness::case::breach::SCHEMA;
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::{CauseKind, Failure};
use debugspec_harness::case::outcome::{self, Outcome, Stop};
use debugspec_harness::case::verdict::Usage;
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::{METHOD_NOT_FOUND, Refusal};
use debugspec_harness::run::vitals::ANSWERS_SOMETHING;
use serde_json::json;

use super::invented::{self, with_traffic};
use crate::cases::recorded::Recorded;
use crate::cdp::driver::shared_replay;
use crate::cdp::replayed::{Answer, Departure, Replayed, Sample, Trouble};
use crate::cdp::{events, verdict};
use crate::verdicts::needs::what_went_wrong;

pub async fn method(cx: &Cx, replayed: &Replayed, method: &str) -> Outcome {
    report_findings(cx, replayed, |subject| subject == Some(method));
    let samples = replayed
        .samples
        .get(method)
        .ok_or(Stop::Error("the replay never sent it, which is a bug in debugspec".into()))?;
    for sample in samples {
        let usage = match &sample.answer {
            Answer::Result if !sample.probed => Usage::Answered,
            Answer::Refused(refusal) if refusal.is_not_found() => Usage::Missing,
            Answer::Stopped(_) => continue,
            Answer::Result | Answer::Refused(_) | Answer::LongPoll => Usage::Probed,
        };
        cx.note_usage(method, usage);
    }
    let is_hollow = |it: &&Departure| matches!(&it.trouble, Trouble::Hollow { method: hollow, .. } if hollow == method);
    if let Some(hollow) = replayed.departures.iter().find(is_hollow) {
        return Err(hollow.located());
    }
    let mut lack = None;
    for sample in samples {
        match with_traffic(sample_outcome(cx, method, sample).await, &sample.traffic) {
            Err(Stop::Unsupported(other)) => lack = lack.or(Some(other)),
            checked => checked?,
        }
    }
    if samples.iter().all(|sample| matches!(sample.answer, Answer::LongPoll)) {
        cx.note("left unanswered, as in the recording");
    }
    if replayed.confined.contains(method) {
        cx.note("confined to a browser context of the run's own");
    }
    let probed = samples.iter().all(|sample| sample.probed);
    match lack {
        Some(lack) => Err(probed.then_some("probed").into_iter().fold(Stop::Unsupported(lack), Stop::at)),
        None if probed => {
            cx.note("probed with stand-in ids, because the conversation did not get this far");
            Ok(())
        }
        None => Ok(()),
    }
}

pub fn event(cx: &Cx, recorded: &Recorded, replayed: &Replayed, event: &str) -> Outcome {
    report_findings(cx, replayed, |subject| subject == Some(event));
    let is_about_it =
        |trouble: &Trouble| matches!(trouble, Trouble::MissingEvent(name) | Trouble::Tolerated(name) if name == event);
    if let Some(missing) = replayed.departures.iter().find(|departure| is_about_it(&departure.trouble)) {
        return Err(missing.located());
    }
    // Whether some events come at all is a race, so this depends only on the commands that turn them on.
    let enablers: Vec<_> =
        events::enablers(event).into_iter().filter(|method| recorded.methods.contains(method)).collect();
    let samples = || enablers.iter().filter_map(|method| replayed.samples.get(method)).flatten();
    let is_on = samples().any(|sample| !sample.probed && matches!(sample.answer, Answer::Result));
    if !enablers.is_empty() && !is_on {
        return Err(Stop::unsupported(format!("the conversation did not get as far as a working {}", enablers[0])));
    }
    if !replayed.events.contains(event) {
        return Err(Stop::unsupported("not sent in this run, so there was nothing to check"));
    }
    Ok(())
}

/// The events that this server sends and the recorded one did not.
pub fn other_events(cx: &Cx, recorded: &Recorded, replayed: &Replayed) -> Outcome {
    report_findings(cx, replayed, |subject| subject.is_some_and(|subject| !recorded.has_case(subject)));
    Ok(())
}

pub fn transcript(cx: &Cx, recorded: &Recorded, replayed: &Replayed) -> Outcome {
    replayed
        .findings
        .iter()
        .filter(|finding| finding.subject.is_none() && finding.rule != SCHEMA)
        .for_each(|finding| cx.report(finding.clone()));
    verdict::publish(cx, recorded, replayed)?;
    let mut survived = Vec::new();
    // A failure outweighs what the server properly lacks.
    let has_failed = replayed.departures.iter().any(|departure| matches!(departure.stop, Stop::Failed(_)));
    for departure in &replayed.departures {
        match (&departure.trouble, &departure.stop) {
            (Trouble::Refused(method), Stop::Unsupported(_)) if recorded.survives_without(cx, method) => {
                survived.push(method.as_str())
            }
            (Trouble::HeldBack(method), stop) if recorded.survives_without(cx, method) => cx.note(stop.message()),
            (Trouble::NoFirstPage, stop)
                if has_failed || verdict::of_departure(recorded.needs()?, replayed, departure).is_none() =>
            {
                cx.note(stop.message())
            }
            _ => return Err(departure.located()),
        }
    }
    // A missing field is the schema's concern, or the client verdict's.
    if let Some(need) = replayed.unmet.iter().find(|need| !matches!(need.habit, Habit::Field { .. })) {
        let (what, client) = (what_went_wrong(&need.habit), recorded.client());
        let failure = Failure::new(format!("{what}, and then {client} breaks"));
        let failure = failure.because(CauseKind::Breach, Some(need.habit.subject())).with_detail(&need.habit);
        return Err(Stop::from(failure).at(format!("at step {}", need.step)));
    }
    if !survived.is_empty() {
        cx.note(format!("the server lacks {}, which the client can do without", survived.join(", ")));
    }
    if replayed.unbindable > 0 {
        cx.note(format!(
            "{} commands were left out, because this server has no counterpart of their ids",
            replayed.unbindable
        ));
    }
    if let Some(needs) = recorded.needs()?.filter(|_| !recorded.has_own_needs()) {
        cx.note(format!("weighed by what {} {} needs in its scenario {}", needs.client, needs.version, needs.scenario));
    }
    if recorded.header.elided {
        cx.note("stand-ins ran in place of the client's own scripts");
    }
    if let Some(line) = replayed.cut_line {
        cx.note(format!("the recording's last line, {line}, is cut short and was left out"));
    }
    Ok(())
}

/// Every -32601 that an invented method or a replay got.
pub async fn wording(cx: &Cx, recordings: &[Arc<Recorded>]) -> Outcome {
    let mut checked = 0;
    let mut check = |method: &str, refusal: &Refusal, traffic| {
        checked += usize::from(refusal.is_not_found());
        let worded = outcome::expect(
            format!("the error of {method}"),
            &json!(refusal),
            json!({"message": invented::wording(method)}),
        );
        if refusal.is_not_found() { with_traffic(worded, traffic) } else { Ok(()) }
    };
    let mut invented_answers = Vec::new();
    for kind in Kind::ALL {
        invented_answers.extend(invented::answers(cx, kind).await);
    }
    let mut replays = Vec::new();
    for recorded in recordings {
        replays.extend(shared_replay(cx, recorded).await);
    }
    for invented in invented_answers.iter().flat_map(|answers| answers.iter()) {
        invented.refusal.iter().try_for_each(|refusal| check(&invented.method, refusal, &invented.traffic))?;
    }
    for (method, samples) in replays.iter().flat_map(|replayed| &replayed.samples) {
        for sample in samples {
            if let Answer::Refused(refusal) = &sample.answer {
                check(method, refusal, &sample.traffic)?;
            }
        }
    }
    if checked == 0 { Err(Stop::unsupported("the server never answered -32601")) } else { Ok(()) }
}

/// -32601 to everything would otherwise pass, with every method `unsupported`.
pub async fn answers_something(cx: &Cx, recordings: &[Arc<Recorded>]) -> Outcome {
    let greeted = cx.attempt(ANSWERS_SOMETHING, async |cx| cx.link().await?.connection().await?.fence().await).await;
    match greeted.value.map(|reply| reply.result) {
        Ok(Ok(_)) => return Ok(()),
        Ok(Err(_)) => {}
        Err(stop) => return Err(Stop::unsupported(format!("left to the other cases: {}", stop.message()))),
    }
    for recorded in recordings {
        let replayed = shared_replay(cx, recorded).await?;
        if replayed.samples.values().flatten().any(|sample| matches!(sample.answer, Answer::Result)) {
            return Ok(());
        }
    }
    Err(Stop::failed("the server answered nothing: every method that any client sends was refused"))
}

fn report_findings(cx: &Cx, replayed: &Replayed, is_mine: impl Fn(Option<&str>) -> bool) {
    replayed
        .findings
        .iter()
        .filter(|finding| is_mine(finding.subject.as_deref()))
        .for_each(|finding| cx.report(finding.clone()));
}

async fn sample_outcome(cx: &Cx, method: &str, sample: &Sample) -> Outcome {
    let manifest = cx.run().settings.manifest.as_ref().zip(sample.kind);
    match &sample.answer {
        Answer::Stopped(stop) => return Err(stop.clone()),
        Answer::Refused(refusal) if refusal.is_not_found() => {
            return Err(match manifest {
                Some((manifest, kind)) if manifest.claims(kind, Some(method)) => {
                    Failure::new(format!("{method} answered -32601, but the manifest claims it under [{kind}]"))
                        .because(CauseKind::Refused, Some(method))
                        .into()
                }
                _ => Stop::lacks_unclaimed_method(method),
            });
        }
        Answer::Refused(refusal) if invented::means_not_found(cx, sample.kind, method, refusal).await => {
            let what = format!("the server lacks {method}, and its error");
            return outcome::expect(what, &json!(refusal), json!({"code": METHOD_NOT_FOUND}));
        }
        Answer::Refused(refusal) if sample.should_succeed => {
            return Err(Stop::from(refusal.failure(method)).adding(", where the recording has a result"));
        }
        Answer::Refused(_) | Answer::Result | Answer::LongPoll => {}
    }
    match manifest {
        Some((manifest, kind)) if manifest.denies(kind, method) => Err(Stop::failed(format!(
            "{method} is not in the manifest under [{kind}], so it has to answer -32601, and did not"
        ))),
        _ => Ok(()),
    }
}
