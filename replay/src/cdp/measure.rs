//! Measuring a manifest: which of the protocol's commands a live server has.

use std::collections::VecDeque;

use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::manifest::{Claims, Kind, Manifest};
use debugspec_harness::protocols::cdp::methods::{self, Effect};
use debugspec_harness::protocols::cdp::{INVENTED_METHOD, Peer};
use debugspec_harness::schema::{Base, Model, Operation};
use serde_json::{Value, json};

use crate::measured::{Measured, Progress};

/// After this many commands that hang or kill the server, going on would only cost more deadlines.
const MAX_MISHAPS: usize = 8;

/// Sends each command on each kind of session. Where it can, it sends wrong parameters, so that nothing is run.
pub async fn methods(cx: &Cx, progress: Progress<'_>) -> Outcome<Measured> {
    among(cx, &|_, _| true, progress).await
}

/// The same, for those commands that are wanted on a kind of session.
pub async fn among(cx: &Cx, is_wanted: &dyn Fn(Kind, &str) -> bool, progress: Progress<'_>) -> Outcome<Measured> {
    let (model, surface) = (cx.run().model(), cx.link().await?.surface);
    let mut measured = Measured { manifest: Manifest::default(), mishaps: Vec::new() };
    for kind in Kind::ALL.into_iter().filter(|kind| surface.offers(*kind)) {
        let mut claims = Claims::default();
        let is_dangerous = |(method, command): &(&String, &Operation)| {
            is_dangerous(method, command, cx.run().settings.target.is_launched())
        };
        let wanted = model.commands.iter().filter(|(method, _)| is_wanted(kind, method));
        let (dangerous, mut queue): (VecDeque<_>, VecDeque<_>) = wanted.partition(is_dangerous);
        queue.make_contiguous().sort_by_key(|(method, _)| *method == "Debugger.pause");
        claims.unmeasured.extend(dangerous.into_iter().map(|(method, _)| method.clone()));
        while !queue.is_empty() {
            let traffic = async |cx: Cx| {
                let mut peer = open(&cx, kind).await?;
                while let Some((method, command)) = queue.pop_front() {
                    progress(kind, queue.len());
                    match peer.try_call(method, wrong_params(&model, command)).await {
                        Ok(Err(refusal)) if refusal.is_not_found() => {}
                        Ok(_) => drop(claims.methods.insert(method.clone())),
                        // It was held back.
                        Err(Stop::Unsupported(_)) => drop(claims.unmeasured.insert(method.clone())),
                        Err(stop) => return Ok(Some((method, stop))),
                    }
                }
                Ok(None)
            };
            let attempt = cx.attempt("the measurement", traffic).await;
            match attempt.value {
                Ok(None) => {}
                Ok(Some((method, stop))) => {
                    claims.unmeasured.insert(method.clone());
                    measured.mishaps.push(format!(
                        "{method} on a {kind} session: {}",
                        attempt.death.as_deref().unwrap_or(stop.message())
                    ));
                }
                Err(Stop::Unsupported(_)) => break,
                Err(stop) => return Err(stop),
            }
            if measured.mishaps.len() > MAX_MISHAPS {
                return Err(Stop::failed(format!("too many commands got no answer:\n{}", measured.mishaps.join("\n"))));
            }
        }
        if queue.is_empty() {
            // A server that has nothing else of a domain does not have its dangerous commands either.
            let domains: Vec<_> = claims.methods.iter().map(|method| methods::domain(method).to_owned()).collect();
            claims.unmeasured.retain(|method| domains.iter().any(|domain| domain == methods::domain(method)));
            measured.manifest.sessions.insert(kind, claims);
        }
    }
    Ok(measured)
}

async fn open(cx: &Cx, kind: Kind) -> Outcome<Peer> {
    let mut peer = cx.link().await?.session(kind).await?;
    match peer.try_call(INVENTED_METHOD, json!({})).await? {
        Err(refusal) if refusal.is_not_found() => Ok(peer),
        _ => Err(Stop::failed(format!(
            "on a {kind} session an invented method does not get -32601, so nothing shows which methods exist"
        ))),
    }
}

/// A lenient server runs a command whose parameters are all optional, whatever is sent.
fn is_dangerous(method: &str, command: &Operation, launched: bool) -> bool {
    let can_run = command.parameters.iter().all(|parameter| parameter.optional);
    let disrupts = match methods::effect(method) {
        Effect::Stalls => true,
        Effect::EndsSession => methods::domain(method) != "Target",
        Effect::Pauses => !launched,
        _ => methods::is_forbidden(method),
    };
    can_run && disrupts
}

/// Leaves out what is required, or else gives the first parameter the wrong type.
fn wrong_params(model: &Model, command: &Operation) -> Value {
    match command.parameters.first().filter(|_| command.parameters.iter().all(|parameter| parameter.optional)) {
        Some(first) => {
            json!({&first.name: if model.resolve(first).base == Base::Boolean { json!([]) } else { json!(true) }})
        }
        None => json!({}),
    }
}
