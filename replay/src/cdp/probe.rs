//! Verdicts for the methods that a conversation never reached: each is sent once, with stand-in ids.

use std::collections::{BTreeMap, VecDeque};

use debugspec_handshakes::elide::SCRIPT_KEYS;
use debugspec_harness::case::context::Cx;
use debugspec_harness::case::failure::Awaited;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::{Link, NO_SUCH_ID, NO_SUCH_NUMBER, Peer, Submitted, methods};
use debugspec_harness::wire::ws::End;
use serde_json::{Value, json};

use crate::cdp::plan::{Plan, Planned};
use crate::cdp::replayed::{Answer, Replayed, Sample};
use crate::cdp::safety::Bounds;

struct Probe<'a> {
    planned: &'a Planned,
    params: Value,
}

pub async fn remaining(cx: &Cx, name: &str, plan: &Plan, bounds: &Bounds, replayed: &mut Replayed) {
    let mut wanted: BTreeMap<&str, (Kind, &Planned)> = BTreeMap::new();
    for planned in
        plan.commands.iter().filter(|planned| !planned.added && !replayed.samples.contains_key(&planned.method))
    {
        let kind = if planned.session.1.is_none() {
            plan.connections[planned.session.0].kind
        } else {
            planned.kind.unwrap_or(Kind::Page)
        };
        wanted.entry(&planned.method).or_insert((kind, planned));
    }
    let mut by_kind: BTreeMap<Kind, Vec<Probe>> = BTreeMap::new();
    for (kind, planned) in wanted.into_values() {
        by_kind.entry(kind).or_default().push(Probe { planned, params: harmless_params(planned, bounds) });
    }
    for (kind, mut probes) in by_kind {
        // These leave the session paused or gone.
        probes.sort_by_key(|probe| {
            ["Debugger.pause", "Page.close"].iter().position(|last| *last == probe.planned.method)
        });
        run(cx, name, kind, probes.into(), replayed).await;
    }
}

/// The kind of session that is most like `wanted` on this server, opened. A browser may be unable to open a page.
async fn best_session(link: &Link, wanted: Kind) -> Outcome<Peer> {
    let kind = if link.surface.offers(wanted) { wanted } else { link.surface.script_kind() };
    match link.session(kind).await {
        Err(_) if kind == Kind::Page && link.surface.browser.is_some() && !link.watch.timed_out() => {
            link.browser().await
        }
        opened => opened,
    }
}

/// One at a time, so that a crash has one suspect. After a silence all go at once, so that they share a deadline.
async fn run(cx: &Cx, name: &str, kind: Kind, mut probes: VecDeque<Probe<'_>>, replayed: &mut Replayed) {
    let mut all_at_once = false;
    while !probes.is_empty() {
        let mut samples = Vec::new();
        let traffic = async |cx: Cx| {
            let mut peer = best_session(&Link { trusts_commands: false, ..cx.link().await? }, kind).await?;
            send(&mut peer, &mut probes, all_at_once, &mut samples).await;
            Ok(peer.link.watch.timed_out())
        };
        let mut attempt = cx.attempt(name, traffic).await;
        match std::mem::replace(&mut attempt.value, Ok(false)) {
            Ok(timed_out) => all_at_once |= timed_out,
            Err(stop) => samples.extend(
                probes.drain(..).map(|probe| (probe.planned, sample(None, Answer::Stopped(Stop::clone(&stop))))),
            ),
        }
        for (planned, mut sample) in samples {
            if let Answer::Stopped(stop) = &mut sample.answer {
                *stop = attempt.death.iter().fold(stop.clone(), |stop, death| stop.after_death(death));
                if let Stop::Failed(failure) = stop {
                    attempt.complete(failure);
                }
            }
            replayed.add_sample(&planned.method, sample);
        }
        // The events that a probe sets off are not the recording's.
        replayed.findings.extend(
            attempt.findings.into_iter().filter(|finding| {
                finding.subject.as_ref().is_none_or(|subject| replayed.samples.contains_key(subject))
            }),
        );
    }
}

/// Takes probes off the queue until one gets no answer.
async fn send<'a>(
    peer: &mut Peer,
    probes: &mut VecDeque<Probe<'a>>,
    all_at_once: bool,
    samples: &mut Vec<(&'a Planned, Sample)>,
) {
    while !probes.is_empty() {
        let batch = probes.drain(..if all_at_once { probes.len() } else { 1 });
        let (mut commands, mut stopped) = (Vec::new(), None);
        for Probe { planned, params } in batch {
            let command = peer.command(&planned.method, params);
            match peer.try_submit(&command).await {
                Ok(Submitted::HeldBack(stop)) => samples.push((planned, sample(None, Answer::Stopped(stop)))),
                submitted => {
                    stopped = stopped.or(submitted.err());
                    commands.push((planned, command));
                }
            }
        }
        for (planned, command) in commands {
            let reply = match (peer.take_reply(&command), &stopped) {
                (Some(reply), _) => Ok(Some(reply)),
                (None, Some(stop)) if !peer.link.watch.timed_out() => Err(stop.clone()),
                (None, Some(_)) => Err(peer.link.failure(Awaited::reply(&command.method), &End::Deadline)),
                (None, None) if planned.may_be_silent => peer.fence().await.map(|_| peer.take_reply(&command)),
                (None, None) => peer.reply(&command).await.map(Some),
            };
            let answer = match reply {
                Ok(Some(reply)) => reply.result.map_or_else(Answer::Refused, |_| Answer::Result),
                Ok(None) => Answer::LongPoll,
                Err(stop) => Answer::Stopped(stopped.insert(stop).clone()),
            };
            let traffic =
                if matches!(answer, Answer::Refused(_)) { peer.link.watch.traffic.tail() } else { Vec::new() };
            samples.push((planned, Sample { traffic, ..sample(Some(peer.kind), answer) }));
        }
        if stopped.is_some() {
            return;
        }
    }
}

fn sample(kind: Option<Kind>, answer: Answer) -> Sample {
    Sample { kind, answer, should_succeed: false, probed: true, traffic: Vec::new() }
}

/// The recorded parameters, with ids that name nothing, scripts that do nothing and no page to load.
fn harmless_params(planned: &Planned, bounds: &Bounds) -> Value {
    let mut params = planned.params.clone();
    for (path, _) in &planned.uses {
        let is_number = path.within(&mut params).is_some_and(|id| id.is_number());
        path.set(&mut params, if is_number { json!(NO_SUCH_NUMBER) } else { json!(NO_SUCH_ID) });
    }
    for key in SCRIPT_KEYS.into_iter().filter(|key| planned.params[key].is_string()) {
        params[key] = json!(if key == "functionDeclaration" { "function () {}" } else { "0" });
    }
    if bounds.foreign_url(&planned.method, &params).is_some()
        || methods::navigates(&planned.method) && params["url"].is_string()
    {
        params["url"] = json!("about:blank");
    }
    // No later probe would let such a target run.
    if params["waitForDebuggerOnStart"] == true {
        params["waitForDebuggerOnStart"] = json!(false);
    }
    params
}
