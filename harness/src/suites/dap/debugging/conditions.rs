//! Breakpoints that do not always stop.

use serde_json::{Value, json};

use super::super::fixtures::Ready;
use crate::case::Source::Schema;
use crate::case::outcome::{Outcome, ensure};
use crate::case::{Case, required};
use crate::protocols::dap::inspection::shows;
use crate::protocols::dap::{Link, Peer};
use crate::server::Mark;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "condition",
            Schema("SourceBreakpoint.condition"),
            "A breakpoint with a condition stops the program only where that holds.",
            async |Ready(peer): &mut Ready| {
                peer.need("supportsConditionalBreakpoints")?;
                let ((name, value), marker) = (peer.first_value(Mark::Loop)?, peer.marker(Mark::Loop)?);
                let condition = marker.value("if").map_or(format!("{name} == {value}"), Into::into);
                peer.run(json!([{"line": marker.line, "condition": condition}])).await?;
                peer.stop_at(Mark::Loop).await?;
                let frame = peer.top_frame().await?;
                peer.expect_variable(&frame, (&name, &value)).await?;
                peer.resume("continue").await?;
                peer.end().await
            },
        ),
        required(
            "hit_condition",
            Schema("SourceBreakpoint.hitCondition"),
            "With the hit condition 3, a breakpoint lets the first hits pass.",
            async |link: &mut Link| {
                // The adapter may read 3 as the third hit or as the hit after three, so this compares with a plain one.
                link.setup()?;
                let mut peer = link.initialized().await?;
                peer.need("supportsHitConditionalBreakpoints")?;
                let later = counter_at_stop(&mut peer, json!({"hitCondition": "3"})).await?;
                drop(peer);
                let first = counter_at_stop(&mut link.initialized().await?, json!({})).await?;
                ensure(later != first, "the program stopped at the first hit")
            },
        ),
        required(
            "log_point",
            Schema("SourceBreakpoint.logMessage"),
            "A breakpoint with a message logs it, with its expressions filled in, and does not stop.",
            async |Ready(peer): &mut Ready| {
                peer.need("supportsLogPoints")?;
                let ((name, value), line) = (peer.first_value(Mark::Loop)?, peer.marker(Mark::Loop)?.line);
                // The later stop keeps the program alive, as an adapter inside it may not have sent the output yet.
                let later = json!({"line": peer.marker(Mark::Print)?.line});
                peer.run(json!([{"line": line, "logMessage": format!("round<{{{name}}}>")}, later])).await?;
                peer.stop_at(Mark::Print).await?;
                let is_logged = |peer: &mut Peer| {
                    let output = peer.output();
                    let mut rounds = output.split("round<").skip(1).filter_map(|rest| rest.split('>').next());
                    rounds.any(|shown| shows(&shown.into(), &value)).then_some(())
                };
                peer.wait(&format!("the output \"round<{value}>\""), is_logged).await
            },
        ),
    ]
}

async fn counter_at_stop(peer: &mut Peer, mut breakpoint: Value) -> Outcome<Value> {
    breakpoint["line"] = peer.marker(Mark::Loop)?.line.into();
    peer.run(json!([breakpoint])).await?;
    peer.stop_at(Mark::Loop).await?;
    let (frame, (name, _)) = (peer.top_frame().await?, peer.first_value(Mark::Loop)?);
    Ok(peer.variable(&frame, &name).await?.0["value"].take())
}
