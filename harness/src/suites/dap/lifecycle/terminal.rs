//! Starting the program in the client's terminal.

use serde_json::{Value, json};

use super::super::fixtures::Ready;
use crate::case::Source::Schema;
use crate::case::outcome::{Outcome, Stop, ensure};
use crate::case::{Case, advisory, required};
use crate::json::merged;
use crate::protocols::dap::{Peer, Request};
use crate::server::Mark;
use crate::wire::channel::End;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "run_in_terminal",
            Schema("RunInTerminalRequest"),
            "A program that the client starts, with exactly the words that runInTerminal gives, stops at its breakpoint.",
            async |Ready(peer): &mut Ready| {
                let begun = launch_in_terminal(peer).await?;
                peer.await_initialized(&begun).await?;
                peer.set_breakpoints(peer.breakpoints_at(&[Mark::Stop])?).await?;
                peer.finish_configuration(&begun, json!([])).await?;
                peer.stop_at(Mark::Stop).await?;
                ensure(peer.seen.contains("runInTerminal"), "the program runs, and no runInTerminal came")
            },
        ),
        advisory(
            "refused_terminal",
            Schema("RunInTerminalResponse"),
            "If the client refuses runInTerminal, the launch is refused, the session ends, or the program runs without one.",
            async |Ready(peer): &mut Ready| {
                peer.has_terminal = false;
                let begun = launch_in_terminal(peer).await?;
                await_failure_to_start(peer, &begun).await
            },
        ),
    ]
}

async fn launch_in_terminal(peer: &mut Peer) -> Outcome<Request> {
    let changes: Option<Value> = peer.link.setup()?.in_terminal.clone().filter(|_| peer.link.target.is_launched());
    let changes = changes.ok_or_else(|| Stop::unsupported("needs `in-terminal` and `command` in the server file"))?;
    peer.start("launch", merged(peer.launch_arguments()?, changes)).await
}

/// An editor gives up on a refusal, on the event terminated, and if the adapter hangs up.
pub(super) async fn await_failure_to_start(peer: &mut Peer, begun: &Request) -> Outcome {
    let mut done = None;
    loop {
        let has_news = |peer: &mut Peer| {
            let is_refused = [begun].into_iter().chain(&done).any(|request| peer.is_refused(request));
            let is_over = is_refused || peer.seen.contains("terminated");
            (is_over || (done.is_none() && peer.seen.contains("initialized"))).then_some(is_over)
        };
        match peer.try_wait(peer.link.deadline(), has_news).await {
            Ok(true) | Err(End::Dropped) => return Ok(()),
            Ok(false) if peer.claims("supportsConfigurationDoneRequest") => {
                done = Some(peer.start("configurationDone", Value::Null).await?);
            }
            Ok(false) => done = Some(begun.clone()),
            Err(end) => return Err(peer.failure("a refusal of launch, or the event terminated", &end).await),
        }
    }
}
