//! A client that disconnects, or goes away with no word.

use serde_json::{Value, json};
use tokio::time::Instant;

use super::super::fixtures::{Listening, Paused};
use crate::case::Source::{self, Client, Schema};
use crate::case::failure::Awaited;
use crate::case::outcome::{Outcome, Stop, ensure};
use crate::case::{Case, advisory, required};
use crate::json::merged;
use crate::platform;
use crate::protocols::dap::{Link, Peer, Stage};
use crate::server::{self, Mark};
use crate::wire::channel::SETTLE;

const CRASH: Source = Source::Other("an editor that crashes, or a connection that breaks");

pub fn cases() -> Vec<Case> {
    // The specification has an adapter shut down after disconnect.
    [disconnecting(), vanishing()].concat().into_iter().map(Case::may_crash).collect()
}

fn disconnecting() -> Vec<Case> {
    vec![
        required(
            "disconnect_before_launch",
            Client("VS Code, when the user gives up on a session that is still starting"),
            "disconnect is answered before any program has been started.",
            async |link: &mut Link| link.initialized().await?.try_call("disconnect", json!({})).await.map(drop),
        ),
        required(
            "disconnect_while_paused",
            Schema("DisconnectRequest"),
            "disconnect succeeds while the program is stopped, and its response comes before the connection ends.",
            async |Paused(peer): &mut Paused| peer.call("disconnect", json!({})).await.map(drop),
        ),
        required(
            "disconnect_without_arguments",
            Schema("DisconnectRequest"),
            "disconnect needs no arguments.",
            async |Paused(peer): &mut Paused| peer.call("disconnect", Value::Null).await.map(drop),
        ),
        required(
            "disconnect_while_running",
            Schema("DisconnectRequest"),
            "disconnect succeeds while the program runs, and ends a program that was launched.",
            async |link: &mut Link| {
                let mut peer = link.spinning().await?;
                let may_say = peer.claims("supportTerminateDebuggee") && peer.launch_arguments().is_ok();
                let program = launched_process(&peer);
                peer.call("disconnect", if may_say { json!({"terminateDebuggee": true}) } else { json!({}) }).await?;
                let Some(program) = program else { return Ok(()) };
                let ended = server::poll(link.deadline(), || (!platform::is_running(program)).then_some(())).await;
                ensure(ended.is_some(), "the program that was launched still runs")
            },
        ),
        required(
            "disconnect_after_the_end",
            Client("editors, which send disconnect once the event terminated has come"),
            "When the program has ended, disconnect is answered, or the adapter hangs up.",
            async |Paused(peer): &mut Paused| {
                let ended = peer.run_to_end().await;
                ended.map_err(|_| Stop::unsupported("nothing says that the program has ended"))?;
                peer.linger().await;
                match peer.try_call("disconnect", json!({})).await {
                    Err(stop) if peer.link.watch.timed_out() => Err(stop),
                    _ => Ok(()),
                }
            },
        ),
        required(
            "no_debug_can_be_ended",
            Schema("LaunchRequest and DisconnectRequest"),
            "disconnect is answered while a program runs with noDebug.",
            async |link: &mut Link| {
                let mut peer = link.connect_keeping(Mark::Spin).await?;
                let arguments = merged(peer.launch_arguments()?, json!({"noDebug": true}));
                peer.initialize().await?;
                let begun = peer.start("launch", arguments).await?;
                // An adapter that does not debug need not ask for a configuration.
                let has_news = |peer: &mut Peer| {
                    (peer.seen.contains("initialized") || peer.take_response(&begun).is_some()).then_some(())
                };
                peer.wait(Awaited::response("launch"), has_news).await?;
                peer.linger().await;
                if peer.seen.contains("initialized") && peer.claims("supportsConfigurationDoneRequest") {
                    peer.try_call("configurationDone", Value::Null).await?;
                }
                let _ = peer.try_wait(Instant::now() + 60 * SETTLE, |_| None::<()>).await;
                peer.try_call("disconnect", json!({"terminateDebuggee": true})).await.map(drop)
            },
        ),
        advisory(
            "terminated_after_disconnect",
            Schema("TerminatedEvent"),
            "When disconnect ends a program that was launched, the event terminated says so.",
            async |Paused(peer): &mut Paused| {
                peer.launch_arguments()?;
                peer.call("disconnect", json!({"terminateDebuggee": true})).await?;
                peer.await_terminated().await
            },
        ),
        advisory(
            "disconnect_spares_launched_program",
            Schema("DisconnectArguments.terminateDebuggee"),
            "With terminateDebuggee false, a program that was launched runs on.",
            async |link: &mut Link| {
                let mut peer = link.spinning().await?;
                peer.need("supportTerminateDebuggee")?;
                let program = launched_process(&peer).ok_or_else(|| Stop::unsupported("no event names its process"))?;
                peer.call("disconnect", json!({"terminateDebuggee": false})).await?;
                peer.linger().await;
                ensure(platform::is_running(program), "the program has ended")
            },
        ),
        required(
            "disconnect_resumes_attached_program",
            Schema("DisconnectArguments"),
            "After disconnect, a program that was attached to runs on, past its breakpoints.",
            async |link: &mut Link| {
                let mut peer = attached(link).await?;
                peer.call("disconnect", json!({})).await?;
                runs_on(link, &peer.stage).await
            },
        ),
        required(
            "disconnect_ends_attached_program",
            Schema("DisconnectArguments.terminateDebuggee"),
            "With terminateDebuggee true, a program that was attached to does not run on.",
            async |link: &mut Link| {
                stays_put(link, "supportTerminateDebuggee", json!({"terminateDebuggee": true})).await
            },
        ),
        required(
            "disconnect_suspends_attached_program",
            Schema("DisconnectArguments.suspendDebuggee"),
            "With suspendDebuggee true, a program that was attached to does not run on.",
            async |link: &mut Link| stays_put(link, "supportSuspendDebuggee", json!({"suspendDebuggee": true})).await,
        ),
    ]
}

fn vanishing() -> Vec<Case> {
    vec![
        advisory(
            "vanishing_client_resumes_attached_program",
            CRASH,
            "If the client goes away while an attached program is stopped, the program runs on.",
            async |link: &mut Link| runs_on(link, &attached(link).await?.vanish()).await,
        ),
        advisory(
            "adapter_ends_with_its_client",
            Source::Other("an editor that crashes, and leaves its adapter behind"),
            "An adapter on standard streams ends when they are closed, even while the program is stopped.",
            async |link: &mut Link| {
                link.setup()?;
                let mut peer = link.initialized().await?;
                if peer.stage.address.is_some() {
                    return Err(Stop::unsupported("the adapter is not on standard streams"));
                }
                peer.run_to(&[Mark::Stop]).await?;
                let mut stage = peer.vanish();
                let ended = stage.adapter.as_mut().expect("debugspec has started it").ended(link.deadline()).await;
                ensure(ended.is_some(), format!("the adapter still runs after {:?}", link.target.timeout))
            },
        ),
        advisory(
            "next_client_after_vanishing",
            CRASH,
            "If a client goes away while the program is stopped, the next one is served.",
            async |Listening(link): &mut Listening| {
                link.setup()?;
                let mut peer = link.connect_keeping(Mark::Spin).await?;
                peer.initialize().await?;
                peer.run_to(&[Mark::Stop]).await?;
                link.next_client(peer).await.map(drop)
            },
        ),
    ]
}

/// The id of the launched program, if the adapter has named one that is a process of its own on this machine.
fn launched_process(peer: &Peer) -> Option<i32> {
    let adapter = peer.stage.adapter.as_ref().filter(|_| peer.launch_arguments().is_ok())?;
    let process = &peer.backlog("process").find(|event| event.body["isLocalProcess"] != false)?.body["systemProcessId"];
    process.as_i64().filter(|id| *id != i64::from(adapter.id()))?.try_into().ok()
}

/// Stopped at `stop`, with another breakpoint between there and the line that prints.
pub async fn attached(link: &Link) -> Outcome<Peer> {
    if link.setup()?.request != "attach" || !(link.target.is_launched() || link.setup()?.host.is_some()) {
        return Err(Stop::unsupported("needs a server file that attaches to a program which debugspec starts"));
    }
    let mut peer = link.initialized().await?;
    peer.run_to(&[Mark::Stop, Mark::Print]).await?;
    Ok(peer)
}

async fn runs_on(link: &Link, stage: &Stage) -> Outcome {
    let print = link.marker(Mark::Print)?;
    let printed = server::poll(link.deadline(), || stage.has_printed(print).then_some(())).await;
    ensure(
        printed.is_some(),
        format!("the program did not go on to its `print` marker within {:?}", link.target.timeout),
    )
}

async fn stays_put(link: &Link, capability: &str, arguments: Value) -> Outcome {
    let mut peer = attached(link).await?;
    peer.need(capability)?;
    // An adapter inside the program may end with it, before it has answered.
    match peer.call("disconnect", arguments).await {
        Err(stop) if link.watch.timed_out() => return Err(stop),
        _ => {}
    }
    let printed = server::poll(Instant::now() + 40 * SETTLE, || peer.has_host_printed().then_some(())).await;
    ensure(printed.is_none(), "the program ran on to its `print` marker")
}
