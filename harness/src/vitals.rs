//! Whether a server answers at all. One that does not fails every case, and no list of known failures excuses that.

use serde_json::json;

use crate::Protocol;
use crate::context::Cx;
use crate::outcome::{Outcome, Stop};

/// The name of the case that runs whatever the filter, so that a server which refuses everything never passes.
pub const ANSWERS_SOMETHING: &str = "server::answers_something";

/// Every client sends one of these early on.
const FIRST_WORDS: [&str; 6] = [
    "Browser.getVersion",
    "Target.getTargets",
    "Runtime.getIsolateId",
    "Runtime.enable",
    "Page.enable",
    "Debugger.enable",
];

/// The server is asked once in a run. One that cannot even be started is left to the cases, which end in an error.
pub async fn is_dead(cx: &Cx) -> bool {
    let ask = async {
        let asked = cx.attempt("the first request", async |cx| answers(&cx).await).await;
        matches!(asked.value, Err(Stop::Failed(_)))
    };
    cx.shared("is dead", ask).await.is_ok_and(|is_dead| *is_dead)
}

async fn answers(cx: &Cx) -> Outcome {
    if cx.run().settings.target.protocol == Protocol::Dap {
        return cx.adapter_link().await?.connect().await?.initialize().await.map(drop);
    }
    let mut peer = cx.link().await?.connection().await?;
    // Where a case that always runs tries every method, a refusal is left to it.
    let has_gate = cx.run().cases.iter().any(|case| case.name == ANSWERS_SOMETHING);
    if peer.fence().await?.result.is_ok() || has_gate {
        return Ok(());
    }
    for method in FIRST_WORDS {
        if peer.try_call(method, json!({})).await?.is_ok() {
            return Ok(());
        }
    }
    Err(Stop::failed("the server refuses every method that a client begins with"))
}
