//! Running the program again in one session.

use serde_json::{Value, json};

use super::super::fixtures::Paused;
use crate::case::Source::{Client, Schema};
use crate::case::outcome::{Outcome, ensure};
use crate::case::{Case, advisory, required};
use crate::protocols::dap::Peer;
use crate::server::Mark;

pub fn cases() -> Vec<Case> {
    let cases = [
        required(
            "restart",
            Schema("RestartRequest"),
            "restart runs the program again, and it stops at its breakpoints. The adapter may ask for those again.",
            async |Paused(peer): &mut Paused| restart(peer, json!({"arguments": peer.launch_arguments()?})).await,
        ),
        required(
            "restart_twice",
            Schema("RestartRequest and RestartArguments"),
            "restart needs no arguments and works more than once, and breakpoints can be changed afterwards.",
            async |Paused(peer): &mut Paused| {
                peer.launch_arguments()?;
                restart(peer, json!({})).await?;
                restart(peer, json!({})).await?;
                peer.expect_variable_on_top(Mark::Stop).await?;
                peer.set_breakpoints(peer.breakpoints_at(&[Mark::Print])?).await?;
                peer.step_to("continue", Mark::Print).await.map(drop)
            },
        ),
        advisory(
            "restart_is_no_end",
            Client("editors, which take the event exited for the end of the program"),
            "After a restart, the program's real end is still told, and no end before that.",
            async |Paused(peer): &mut Paused| {
                restart(peer, json!({"arguments": peer.launch_arguments()?})).await?;
                ensure(peer.take_event(&["exited"]).is_none(), "the event exited came during the restart")?;
                peer.run_to_end().await?;
                peer.await_terminated().await
            },
        ),
    ];
    cases.map(Case::may_crash).into()
}

async fn restart(peer: &mut Peer, arguments: Value) -> Outcome {
    peer.need("supportsRestartRequest")?;
    peer.step_to("next", Mark::Next).await?;
    peer.call("restart", arguments).await?;
    peer.stop_at(Mark::Stop).await.map(drop).map_err(|stop| stop.at("after restart"))
}
