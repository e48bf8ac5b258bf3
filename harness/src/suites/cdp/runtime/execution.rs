//! Starting a program that waits, and ending code that will not.

use crate::case::context::Cx;
use crate::suites::cdp::steps::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "run_if_waiting_starts_program",
            Schema("Runtime.runIfWaitingForDebugger"),
            "A program that waits for a debugger runs once it is told to, and telling it again does no harm.",
            async |cx: &mut Cx| {
                let mut peer = waiting_program(cx).await?;
                peer.find_context().await?;
                peer.release_until("run", Peer::has_run_program).await?;
                peer.call("Runtime.runIfWaitingForDebugger", json!({})).await.map(drop)
            },
        ),
        advisory(
            "terminate_execution",
            Schema("Runtime.terminateExecution"),
            "terminateExecution ends a loop that is running, both commands are answered, and the session goes on.",
            async |peer: &mut Script| {
                peer.enable("Runtime").await?;
                let tag = unique_name();
                let busy = format!("console.log('{tag}'); {} 'ran out'", peer.long_loop("false"));
                let running = peer.start("Runtime.evaluate", json!({"expression": busy})).await?;
                peer.event_where("Runtime.consoleAPICalled", |call| call["args"][0]["value"] == tag).await?;
                peer.call("Runtime.terminateExecution", json!({})).await?;
                expect_cut_short(peer.reply(&running).await?)?;
                peer.expect_value("1 + 1", json!(2)).await
            },
        )
        .may_crash(),
        required(
            "discovery_is_answered_while_busy",
            Client("a client that connects, and a health check, ask over HTTP while another client's script runs"),
            "A script that keeps its target busy does not hold up HTTP discovery.",
            async |peer: &mut Script| {
                if !peer.link.surface.has_discovery {
                    return Err(Stop::unsupported("the server has no HTTP discovery"));
                }
                let busy = json!({"expression": peer.long_loop("false")});
                let running = peer.start("Runtime.evaluate", busy).await?;
                // A server that is held up cannot say that the loop has begun.
                tokio::time::sleep(std::time::Duration::from_millis(100)).await;
                let impatient = Link { timeout: peer.link.timeout * 2 / 5, ..peer.link.clone() };
                let answer = impatient.request("GET", "/json/version", &[]).await;
                // This only saves time. Node may crash if the client leaves while it is unanswered.
                let ending = peer.start("Runtime.terminateExecution", json!({})).await?;
                peer.reply(&running).await?;
                peer.fence().await?;
                let _ = peer.reply(&ending).await;
                answer.map(drop).map_err(|stop| stop.at("while a script ran"))
            },
        )
        .may_crash(),
        advisory(
            "evaluation_timeout",
            Client("DevTools sets a timeout on what it evaluates while one types"),
            "An evaluation that runs past its timeout is ended and answered, and the session goes on.",
            async |peer: &mut Script| {
                let params = json!({"expression": format!("{} 'ran out'", peer.long_loop("false")), "timeout": 50});
                let running = peer.start("Runtime.evaluate", params).await?;
                expect_cut_short(peer.reply(&running).await?)?;
                peer.expect_value("1 + 1", json!(2)).await
            },
        )
        .may_crash(),
    ]
}

fn expect_cut_short(reply: Reply) -> Outcome {
    ensure(!reply.result.is_ok_and(|result| result["result"]["value"] == "ran out"), "the loop ran to its end")
}
