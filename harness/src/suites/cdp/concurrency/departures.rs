//! Clients that go away at a bad time, and those that come after them.

use super::commands::{evaluation, expect_no_runtime_event, fill_buffers, start_waiting};
use super::shared::{SharedTarget, reconnect};
use crate::case::outcome::{Outcome, Stop};
use crate::case::{Case, Source, required};
use crate::protocols::cdp::{Link, Peer};
use crate::wire::channel::SETTLE;

const KILLED: Source = Source::Client("any client, whose process can be killed at any time");
const RELOADS: Source = Source::Client("the DevTools frontend and VS Code, which connect again after a reload");

pub fn cases() -> Vec<Case> {
    let survives = |name, requirement, reset| {
        required(name, KILLED, requirement, async move |target: &mut SharedTarget| {
            let mut first = target.join().await?;
            start_waiting(&mut first).await?;
            depart(first, reset).await?;
            let mut next = target.rejoin().await?;
            next.call("Runtime.evaluate", evaluation("globalThis.debugspecGate?.open(1)")).await?;
            next.fence().await.map(drop)
        })
    };
    let resumes = |name, requirement, reset| {
        required(name, KILLED, requirement, async move |target: &mut SharedTarget| {
            let mut first = target.join().await?;
            first.enable("Debugger").await?;
            first
                .start(
                    "Runtime.evaluate",
                    evaluation("globalThis.debugspecResumed = false; debugger; debugspecResumed = true"),
                )
                .await?;
            first.event("Debugger.paused").await?;
            depart(first, reset).await?;
            // Only a client that has enabled Debugger is told of a resume, and that could keep the script paused.
            let has_resumed = async |peer: &mut Peer| Ok(peer.remote("debugspecResumed").await?["value"] == true);
            target.rejoin().await?.poll("the script is still paused", has_resumed).await
        })
    };
    let risky = [
        survives("close_mid_command", "A reply for a client that has closed goes nowhere.", false),
        survives("reset_mid_command", "A reply for a client whose connection was reset goes nowhere.", true),
        resumes("close_while_paused", "A script resumes when the client that paused it closes.", false),
        resumes(
            "reset_while_paused",
            "A script resumes when the connection of the client that paused it is reset.",
            true,
        ),
        required(
            "reset_mid_reply",
            KILLED,
            "A write to a client that has gone does no harm to the next.",
            async |link: &mut Link| {
                let mut peer = link.script().await?;
                fill_buffers(&mut peer).await?;
                depart(peer, true).await?;
                reconnect(link, async || link.script().await).await?.fence().await.map(drop)
            },
        ),
        required(
            "drop_mid_frame",
            KILLED,
            "Half a frame from a client that has gone does no harm to the next.",
            async |link: &mut Link| {
                let mut peer = link.connection().await?;
                let bytes = peer.transport.encode(&" ".repeat(100));
                peer.write(&bytes[..50], "only half of that").await?;
                tokio::time::sleep(SETTLE).await;
                drop(peer);
                reconnect(link, async || link.connection().await).await?.fence().await.map(drop)
            },
        ),
    ];
    let mut cases = vec![
        required("reconnects", RELOADS, "A client can come and go, 20 times in a row.", async |link: &mut Link| {
            for count in 0..20 {
                let peer = reconnect(link, async || link.connection().await).await;
                let mut peer = peer.map_err(|stop| stop.at(format!("after {count} clients")))?;
                peer.fence().await?;
                depart(peer, count % 2 == 1).await?;
            }
            Ok(())
        }),
        required(
            "next_client_starts_afresh",
            RELOADS,
            "A new client has no domain enabled, and is told of the context when it enables Runtime.",
            async |target: &mut SharedTarget| {
                let mut first = target.join().await?;
                first.enable("Runtime").await?;
                first.leave().await?;
                let mut next = target.rejoin().await?;
                if next.context.is_some() {
                    return Err(Stop::unsupported("the server evaluates nothing until Runtime is enabled"));
                }
                next.call("Runtime.evaluate", evaluation("globalThis.console?.debug('unheard')")).await?;
                expect_no_runtime_event(&mut next).await?;
                next.enable("Runtime").await?;
                next.event("Runtime.executionContextCreated").await.map(drop)
            },
        ),
    ];
    cases.extend(risky.map(Case::may_crash));
    cases
}

async fn depart(peer: Peer, reset: bool) -> Outcome {
    if !reset {
        return peer.leave().await;
    }
    // A reset throws away what the server has not read yet.
    tokio::time::sleep(SETTLE).await;
    peer.transport.reset();
    Ok(())
}
