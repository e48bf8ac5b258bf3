//! How a server answers methods that no server has. That is the measure of how it answers any that it lacks.

use std::sync::Arc;

use debugspec_harness::case::context::Cx;

use debugspec_harness::case::outcome::{self, Outcome, Stop};
use debugspec_harness::case::{Case, Source, required};
use debugspec_harness::manifest::Kind;
use debugspec_harness::protocols::cdp::{INVENTED_METHOD, METHOD_NOT_FOUND, Refusal};
use debugspec_harness::wire::traffic::TrafficLine;
use serde::{Deserialize, Serialize};
use serde_json::json;

/// Servers often check the domain and the method in different places.
const METHODS: [&str; 3] = [INVENTED_METHOD, "Runtime.debugspecNoSuchMethod", "Target.debugspecNoSuchMethod"];

#[derive(Serialize, Deserialize)]
pub struct Invented {
    pub method: String,
    /// None if the method succeeded.
    pub refusal: Option<Refusal>,
    pub traffic: Vec<TrafficLine>,
}

pub fn cases() -> impl Iterator<Item = Case> {
    Kind::ALL.into_iter().map(|kind| {
        let source = Source::Other("JSON-RPC 2.0, section 5.1, on which the protocol's error codes are based");
        let requirement = format!("On a {kind} session, a method that does not exist gets the error -32601.");
        required(format!("replay::invented::{kind}"), source, requirement, async move |cx: &mut Cx| {
            answers(cx, kind).await?.iter().try_for_each(is_not_found)
        })
        .needing(kind)
    })
}

/// Asked once in a run.
pub async fn answers(cx: &Cx, kind: Kind) -> Outcome<Arc<Vec<Invented>>> {
    let ask = async |cx: Cx| {
        let mut peer = cx.link_offering(kind).await?.session(kind).await?;
        let mut answers = Vec::new();
        for method in METHODS {
            let refusal = peer.try_call(method, json!({})).await?.err();
            answers.push(Invented { method: method.into(), refusal, traffic: peer.link.watch.traffic.tail() });
        }
        Ok(Arc::new(answers))
    };
    let name = format!("replay::invented::{kind}");
    let asked = cx.shared(&name, async { cx.attempt(&name, ask).await.into_outcome() }).await?;
    Outcome::clone(&asked)
}

/// Whether `refusal` is how this server says that it has no such method, though with another code than -32601.
pub async fn means_not_found(cx: &Cx, kind: Option<Kind>, method: &str, refusal: &Refusal) -> bool {
    let is_alike = |invented: &Invented| {
        let same_words = |other: &Refusal| other.message.replace(&invented.method, method) == refusal.message;
        invented.refusal.as_ref().is_some_and(|other| other.code == refusal.code && same_words(other))
    };
    match kind {
        _ if refusal.message == wording(method) => true,
        Some(kind) => answers(cx, kind).await.is_ok_and(|answers| answers.iter().any(is_alike)),
        None => false,
    }
}

pub fn wording(method: &str) -> String {
    format!("'{method}' wasn't found")
}

fn is_not_found(Invented { method, refusal, traffic }: &Invented) -> Outcome {
    let checked = match refusal {
        Some(refusal) => {
            outcome::expect(format!("the error of {method}"), &json!(refusal), json!({"code": METHOD_NOT_FOUND}))
        }
        None => Err(Stop::failed(format!("{method}, which does not exist, was answered with a result"))),
    };
    with_traffic(checked, traffic)
}

pub fn with_traffic(checked: Outcome, traffic: &[TrafficLine]) -> Outcome {
    checked.map_err(|stop| if matches!(stop, Stop::Failed(_)) { stop.showing(traffic.into()) } else { stop })
}
