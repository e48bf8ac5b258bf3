//! One session that does a little of everything, for the cases that own a rule of the monitor.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::case::breach::Breach;
use crate::case::context::Cx;
use crate::case::outcome::{Outcome, Stop};
use crate::case::{Case, Source, required};
use crate::protocols::dap::Peer;
use crate::server::Mark;

pub const GROUP: &str = "dap tour";

#[derive(Serialize, Deserialize)]
pub struct Tour {
    pub findings: Vec<Breach>,
    /// See [`Peer::seen`].
    pub seen: BTreeSet<String>,
    /// See [`crate::protocols::dap::Monitor::miscount`].
    pub miscount: Option<(Value, u64)>,
}

/// A case that fails with the tour's findings about `topic`, a rule or the name of a request or an event.
pub fn owner(name: &str, topic: &'static str, source: Source, requirement: &str) -> Case {
    required(name, source, requirement, async move |cx: &mut Cx| report(cx, topic).await.map(drop))
        .owning(topic)
        .in_group(GROUP)
}

/// Takes on the findings about `topic`, and says whether the tour saw a message of that name.
pub async fn report(cx: &Cx, topic: &str) -> Outcome<bool> {
    let tour = toured(cx).await?;
    tour.findings.iter().filter(|finding| finding.is_about(topic)).for_each(|finding| cx.report(finding.clone()));
    Ok(tour.seen.contains(topic))
}

pub async fn toured(cx: &Cx) -> Outcome<std::sync::Arc<Tour>> {
    let go = async |cx: Cx| {
        let mut peer = cx.adapter_link().await?.connect().await?;
        // What cuts the tour short is for the case of that step to report.
        let _ = walk(&mut peer).await;
        Ok::<_, Stop>((peer.seen, peer.connections.into_iter().find_map(|it| it.monitor.miscount)))
    };
    let tour = async {
        let attempt = cx.attempt("the tour", go).await;
        attempt.value.map(|(seen, miscount)| std::sync::Arc::new(Tour { findings: attempt.findings, seen, miscount }))
    };
    Outcome::clone(&*cx.shared(GROUP, tour).await?)
}

async fn walk(peer: &mut Peer) -> Outcome {
    peer.initialize().await?;
    if peer.link.setup().is_ok() {
        peer.run_to(&[Mark::Stop]).await?;
        look_around(peer).await?;
        for step in ["stepIn", "stepOut", "next"] {
            peer.resume(step).await?;
            peer.stop().await?;
        }
        peer.run_to_end().await?;
        peer.await_terminated().await?;
    }
    peer.try_call("disconnect", json!({})).await.map(drop)
}

async fn look_around(peer: &mut Peer) -> Outcome {
    peer.try_call("threads", Value::Null).await?;
    let frame = peer.top_frame().await?;
    for (name, _) in peer.marker(Mark::Stop)?.values {
        let _ = peer.variable(&frame, &name).await;
        peer.try_call("evaluate", json!({"expression": name, "frameId": frame["id"], "context": "watch"})).await?;
    }
    peer.try_call("evaluate", json!({"expression": "no_such_variable", "frameId": frame["id"]})).await.map(drop)
}
