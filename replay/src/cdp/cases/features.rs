//! The cases of the bundled clients' features: a verdict for each, and one case for each method that they add.

use std::collections::BTreeMap;
use std::sync::Arc;

use debugspec_harness::case::context::Cx;
use debugspec_harness::case::outcome::{Outcome, Stop};
use debugspec_harness::case::{Case, Source, required};
use debugspec_harness::manifest::Kind;
use debugspec_harness::report::{ClientResult, ClientVerdict};

use super::judge;
use crate::cases::recorded::Recorded;
use crate::cdp::driver::shared_replay;
use crate::cdp::verdict;
use crate::verdicts;

/// `scenarios` are the other recordings, whose methods have their cases already.
pub fn cases(features: &[Arc<Recorded>], scenarios: &[Arc<Recorded>], required_clients: &[String]) -> Vec<Case> {
    let mut senders: BTreeMap<(&str, &str), Vec<Arc<Recorded>>> = BTreeMap::new();
    for of_client in features.chunk_by(|one, other| one.client() == other.client()) {
        let client = of_client[0].client();
        let own: Vec<_> = scenarios.iter().filter(|it| it.name.starts_with(&format!("replay::{client}::"))).collect();
        for feature in of_client {
            for method in feature.methods.iter().filter(|method| own.iter().all(|it| !it.has_case(method))) {
                senders.entry((client, method)).or_default().push(Arc::clone(feature));
            }
        }
    }
    let methods = senders.into_iter().map(|((client, method), senders)| of_method(client, method, senders));
    features.iter().map(|feature| of_feature(feature, required_clients)).chain(methods).collect()
}

fn of_feature(feature: &Arc<Recorded>, required_clients: &[String]) -> Case {
    let requirement = format!(
        "The server has all that {} is measured to need for the feature {}.",
        feature.client(),
        feature.scenario()
    );
    let case = verdicts::case(feature, required_clients, requirement, async |cx, feature| {
        match has_subject(cx, feature).await {
            Err(lack @ Stop::Unsupported(_)) => {
                let result = verdicts::result(feature, ClientVerdict::Unknown, None, Some(lack.message().into()));
                Ok(cx.run().add_client(ClientResult { inapplicable: true, ..result }))
            }
            Err(stop) => Err(stop),
            Ok(()) => verdict::publish(cx, feature, &*shared_replay(cx, feature).await?),
        }
    });
    if is_about_pages(feature) && !case.is_gate { case.needing(Kind::Page) } else { case }
}

fn of_method(client: &str, method: &str, senders: Vec<Arc<Recorded>>) -> Case {
    let requirement =
        format!("{method} is answered with a result that fits the schema and has its effect, or gets exactly -32601.");
    let source = Source::Recording(format!("{client} {}, in its features", senders[0].header.client.version));
    let (name, needs_pages) = (method.to_owned(), senders.iter().all(|feature| is_about_pages(feature)));
    let body = async move |cx: &mut Cx| {
        let mut lack = None;
        for feature in &senders {
            match judge_in(cx, feature, &name).await {
                Err(stop @ Stop::Unsupported(_)) => lack = lack.or(Some(stop)),
                judged => judged.map_err(|stop| stop.adding(format!("\nfeature: {}", feature.scenario())))?,
            }
        }
        lack.map_or(Ok(()), Err)
    };
    let case = required(format!("replay::{client}::features::{method}"), source, requirement, body);
    if needs_pages { case.needing(Kind::Page) } else { case }
}

/// A feature has no `transcript` case, so a command that had no effect fails here.
async fn judge_in(cx: &Cx, feature: &Recorded, method: &str) -> Outcome {
    has_subject(cx, feature).await?;
    let replayed = shared_replay(cx, feature).await?;
    judge::method(cx, &replayed, method).await?;
    let is_blamed = |stop: &Stop| matches!(stop, Stop::Failed(it) if it.cause.subject.as_deref() == Some(method));
    replayed.departures.iter().find(|departure| is_blamed(&departure.stop)).map_or(Ok(()), |it| Err(it.located()))
}

/// An engine is spared the features of pages, which are most of them.
async fn has_subject(cx: &Cx, feature: &Recorded) -> Outcome {
    if cx.run().description().is_none() {
        cx.warm_up().await?;
    }
    let has_pages = cx.run().description().is_some_and(|server| server.sessions.contains(&Kind::Page));
    if has_pages || !is_about_pages(feature) { Ok(()) } else { Err(Stop::lacks_kind(Kind::Page)) }
}

fn is_about_pages(feature: &Recorded) -> bool {
    feature.header.fixtures.folder.is_none()
}
