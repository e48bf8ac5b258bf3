//! The first words to a server that has started, and the last after each case.

use serde_json::json;
use tokio::time::{Duration, Instant};

use super::discovery;
use super::{Link, Peer, Watch};
use crate::case::outcome::{Outcome, Stop};
use crate::manifest::Kind;
use crate::server::{GRACE, Process};
use crate::wire::transport::Transport;

/// The fixture program sets its global last.
const PROGRAM_HAS_RUN: &str = "typeof debuggee === 'object'";
/// Node interrupts its own start-up to evaluate, at a time when using `console` throws. At first its stacks have no frames.
const HAS_BOOTED: &str = "!/node:internal|^Error$/.test(new Error().stack)";

/// Every client sends one of these early on.
const FIRST_WORDS: [&str; 6] = [
    "Browser.getVersion",
    "Target.getTargets",
    "Runtime.getIsolateId",
    "Runtime.enable",
    "Page.enable",
    "Debugger.enable",
];

/// Lets a program that waits for a debugger run, and says whether the server runs the fixture program.
///
/// Only silence is an error, because every case would spend a deadline on it. Other faults are the cases' to find.
pub async fn greet(link: &Link) -> Outcome<bool> {
    let (mut answered, mut is_foreign) = (false, false);
    let greeting = async {
        let mut peer = link.connection().await?;
        // An error of CDP has a code.
        is_foreign = peer.fence().await?.result.is_err_and(|refusal| refusal.code == 0);
        answered = true;
        if link.launched && peer.kind == Kind::Engine {
            let _ = peer.try_call("Runtime.runIfWaitingForDebugger", json!({})).await?;
        }
        match link.program {
            _ if is_foreign => Ok(false),
            Some(_) if peer.kind != Kind::Browser => becomes_true(&mut peer, PROGRAM_HAS_RUN).await,
            None if link.launched && peer.kind == Kind::Engine => becomes_true(&mut peer, HAS_BOOTED).await,
            _ => Ok(false),
        }
    };
    let greeted = greeting.await;
    link.pipe.iter().for_each(crate::wire::pipe::PipeEnds::hand_on);
    if is_foreign && discovery::speaks_bidi(link, link.surface.main().1).await {
        return Err(Stop::Error(discovery::Error::Bidi.to_string()));
    }
    match greeted {
        Err(Stop::Failed(mut failure)) if link.watch.timed_out() && !answered => {
            failure.message = format!("the server answers nothing: {}", failure.message);
            failure.traffic = link.watch.traffic.tail();
            Err(Stop::Failed(failure))
        }
        greeted => Ok(greeted.unwrap_or(false)),
    }
}

/// Fails if no client could get anywhere with the server.
pub async fn answers(link: &Link, may_refuse: bool) -> Outcome {
    let mut peer = link.connection().await?;
    if peer.fence().await?.result.is_ok() || may_refuse {
        return Ok(());
    }
    for method in FIRST_WORDS {
        if peer.try_call(method, json!({})).await?.is_ok() {
            return Ok(());
        }
    }
    Err(Stop::failed("the server refuses every method that a client begins with"))
}

/// Checks that a new client is answered, and removes what the case that `watch` saw has left in the server.
pub async fn tidy(link: &Link, watch: &Watch) -> Outcome {
    let (kind, path) = link.surface.browser.as_deref().map_or(link.surface.main(), |path| (Kind::Browser, path));
    let upgrade = crate::wire::ws::Upgrade::new(&link.address, path);
    let (socket, answer) = link.try_upgrade(&upgrade).await?;
    answer.map_err(|end| link.failure("the answer to the WebSocket upgrade", &end))?;
    let mut peer = Peer::new(link.clone(), Transport::Socket(Box::new(socket)), kind, None);
    // A server that answers wrongly is alive, and what is wrong has been reported by the case.
    if peer.fence().await.is_err() {
        return if link.watch.timed_out() {
            Err(Stop::failed("a new client got no reply"))
        } else {
            still_listens(link).await
        };
    }
    for (removal, key, id) in watch.state::<super::CaseState>().belongings.leftovers() {
        if remove(&mut peer, removal, key, &id).await.is_err() {
            break;
        }
    }
    drop(peer);
    if !link.launched && link.surface.direct.is_some() && !watch.timed_out() {
        // Whatever goes wrong here, the server has just shown that it lives.
        let _ = remove_globals(link).await;
    }
    Ok(())
}

/// A server may end when its pipe does, and may end the pipe as another would a connection. It may not crash or hang.
pub async fn examine_on_pipe(link: &Link, process: &mut Process, watch: &Watch) -> Option<String> {
    link.pipe.iter().for_each(crate::wire::pipe::PipeEnds::hand_on);
    let link =
        Link { timeout: if watch.timed_out() { link.timeout.min(3 * GRACE) } else { link.timeout }, ..link.clone() };
    let visit = async {
        let mut peer = link.connection().await?;
        // Replies to the case may still come, with ids of their own.
        let probe = super::Command { id: super::NO_SUCH_NUMBER, ..peer.probe() };
        peer.send_texts(&[probe.text()]).await?;
        peer.raw_until("the reply to a last command", |reply| reply["id"] == probe.id).await
    };
    match visit.await {
        Ok(_) => None,
        Err(_) if link.watch.timed_out() => {
            Some(format!("the server stopped answering: its pipe gave nothing within {:?}", link.timeout))
        }
        Err(_) => process
            .ended(Instant::now() + GRACE)
            .await
            .filter(|status| !status.success())
            .map(|status| format!("the server died ({status})")),
    }
}

/// An engine has no target but its owner's, so that is where the cases have kept their variables.
async fn remove_globals(link: &Link) -> Outcome {
    let expression =
        "for (const name of Object.keys(globalThis)) if (/^debugspec[_A-Z]/.test(name)) delete globalThis[name]";
    link.session(link.surface.script_kind())
        .await?
        .call("Runtime.evaluate", json!({"expression": expression}))
        .await
        .map(drop)
}

/// A page is still listed for a moment after the reply to closing it, and the next case must not find it.
async fn remove(peer: &mut Peer, removal: &str, key: &str, id: &str) -> Outcome {
    let _ = peer.try_call(removal, json!({key: id})).await?;
    let deadline = Instant::now() + peer.link.timeout.min(Duration::from_secs(3));
    while key == "targetId" && Instant::now() < deadline {
        let listed = peer.call("Target.getTargets", json!({})).await.unwrap_or_default();
        if listed["targetInfos"].as_array().into_iter().flatten().all(|info| info["targetId"] != id) {
            break;
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    Ok(())
}

/// A dying process can accept one last connection, but does not answer a request after it.
async fn still_listens(link: &Link) -> Outcome {
    let (_, answer) = link.try_upgrade(&crate::wire::ws::Upgrade::new(&link.address, link.surface.main().1)).await?;
    answer.map(drop).map_err(|end| link.failure("the answer to the WebSocket upgrade", &end))
}

/// No event says when a server has finished starting, so this polls.
async fn becomes_true(peer: &mut Peer, expression: &str) -> Outcome<bool> {
    peer.find_context().await?;
    let deadline = peer.link.deadline();
    loop {
        let found = peer.call("Runtime.evaluate", json!({"expression": expression})).await?;
        if found["result"]["value"] != false || Instant::now() > deadline {
            return Ok(found["result"]["value"] == true);
        }
        tokio::time::sleep(Duration::from_millis(2)).await;
        // Deno forgets a release that comes before it has begun to wait.
        let _ = peer.try_call("Runtime.runIfWaitingForDebugger", json!({})).await?;
    }
}
