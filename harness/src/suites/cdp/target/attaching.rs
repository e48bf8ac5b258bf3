//! Flat sessions that a client asks for, and gives up.

use super::targets::*;
use crate::protocols::cdp::NO_SUCH_ID;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "attach_is_announced_before_reply",
            Client("Puppeteer makes the session on attachedToTarget, and fails if the reply names one that it lacks"),
            "attachToTarget sends attachedToTarget, with the same session and target, before its reply.",
            async |peer: &mut Browser| {
                let target = peer.any_target().await?;
                let (result, reply) =
                    peer.exchange("Target.attachToTarget", json!({"targetId": target, "flatten": true})).await?;
                let attached = peer.event(ATTACHED).await?;
                expect(
                    ATTACHED,
                    &attached.params,
                    json!({"sessionId": result["sessionId"], "targetInfo": {"targetId": target}}),
                )?;
                expect_order(&[&attached, &reply])
            },
        ),
        required(
            "sessions_reach_their_own_target",
            Client("Puppeteer and Playwright drive all their pages over one connection"),
            "Two targets have different ids and sessions, and each session evaluates in its own target.",
            async |peer: &mut Browser| {
                let targets = [peer.own_target().await?, peer.own_target().await?];
                let sessions = [peer.attach(&targets[0]).await?, peer.attach(&targets[1]).await?];
                ensure(
                    targets[0] != targets[1] && sessions[0] != sessions[1],
                    "two targets have one id or one session",
                )?;
                for (number, session) in sessions.iter().enumerate() {
                    peer.value_in(session, &format!("globalThis.number = {number}")).await?;
                }
                expect("a global of the first target", &peer.value_in(&sessions[0], "number").await?, json!(0))
            },
        ),
        required(
            "second_session_on_a_target",
            Client("Puppeteer's createCDPSession and Playwright's newCDPSession attach to a page again"),
            "A second attach gives a new session on the same target, and detaching it leaves the first working.",
            async |peer: &mut Browser| {
                let (target, name) = (peer.any_target().await?, unique_name());
                let (first, second) = (peer.attach(&target).await?, peer.attach(&target).await?);
                ensure(first != second, format!("both attaches gave the session {first}"))?;
                peer.value_in(&second, &format!("globalThis.{name} = 'shared'")).await?;
                peer.detach(&second).await?;
                expect("a global that the other session set", &peer.value_in(&first, &name).await?, json!("shared"))
            },
        ),
        required(
            "events_stay_on_their_session",
            Client("Puppeteer and Playwright hand an event to the session that its sessionId names"),
            "An event goes to the session that enabled its domain, and to no other.",
            async |peer: &mut Browser| {
                let (target, tag) = (peer.any_target().await?, unique_name());
                let (loud, quiet) = (peer.attach(&target).await?, peer.attach(&target).await?);
                peer.call_session(&loud, "Runtime.enable", json!({})).await?;
                peer.value_in(&loud, &format!("console.log('{tag}')")).await?;
                let is_call = |event: &Event| event.params["args"][0]["value"] == tag;
                let call = peer.any_event("Runtime.consoleAPICalled", is_call).await?;
                expect("the session of the event", &json!(call.session), json!(loud))?;
                peer.call_session(&quiet, "Runtime.disable", json!({})).await?;
                ensure(!peer.backlog().any(is_call), "the event also came on a session that had not enabled Runtime")
            },
        ),
        required(
            "detach_is_announced",
            Client("Puppeteer and Playwright close a session when detachedFromTarget names it"),
            "detachFromTarget sends detachedFromTarget for that session, which then has no more events.",
            async |peer: &mut Browser| {
                let target = peer.any_target().await?;
                let first = peer.attach(&target).await?;
                peer.call_session(&first, "Runtime.enable", json!({})).await?;
                peer.detach(&first).await?;
                expect(DETACHED, &peer.event(DETACHED).await?.params, json!({"sessionId": first}))?;
                // The monitor reports any event that this causes on the first session.
                let second = peer.attach(&target).await?;
                peer.value_in(&second, "console.log('after the detach')").await.map(drop)
            },
        )
        .owning(rule::SESSION_LIFE),
        required(
            "detached_session_is_refused",
            Schema("Target.detachFromTarget"),
            "A command for a session that was detached is answered with an error, also after a new attach.",
            async |peer: &mut Browser| {
                let target = peer.any_target().await?;
                let old = peer.attach(&target).await?;
                peer.detach(&old).await?;
                ensure(
                    peer.attach(&target).await? != old,
                    format!("a new session has the id {old} of a detached one"),
                )?;
                let late = peer.command("Runtime.enable", json!({})).on(Some(&old));
                peer.submit(&late).await?;
                ensure(peer.reply(&late).await?.result.is_err(), "a command succeeded on a detached session")
            },
        ),
        required(
            "browser_session",
            Client("Playwright's newCDPSession attaches to the browser, and through that session to the target"),
            "attachToBrowserTarget gives a session through which a target can be attached and used.",
            async |peer: &mut Browser| {
                let target = peer.any_target().await?;
                let attached = peer.call("Target.attachToBrowserTarget", json!({})).await?;
                peer.session = field("the result", &attached, "sessionId")?.as_str().map(Into::into);
                let inner = peer.attach(&target).await?;
                expect("`1 + 1`", &peer.value_in(&inner, "1 + 1").await?, json!(2))
            },
        ),
        required(
            "failures_are_answered",
            Client("Puppeteer and Playwright attach to targets and detach from sessions that may have just gone"),
            "A command with an unknown target, session or browser context gets a reply.",
            async |peer: &mut Browser| peer.attempt_all(hopeless()).await.map(drop),
        ),
        advisory(
            "unknown_ids_are_refused",
            Schema("Target.TargetID"),
            "A command with an unknown target, session or browser context is an error.",
            async |peer: &mut Browser| {
                peer.any_target().await?;
                peer.expect_refusals(hopeless()).await
            },
        ),
    ]
}

fn hopeless() -> Vec<(&'static str, Value)> {
    vec![
        ("Target.attachToTarget", json!({"targetId": NO_SUCH_ID, "flatten": true})),
        ("Target.getTargetInfo", json!({"targetId": NO_SUCH_ID})),
        ("Target.activateTarget", json!({"targetId": NO_SUCH_ID})),
        ("Target.detachFromTarget", json!({"sessionId": NO_SUCH_ID})),
        ("Target.closeTarget", json!({"targetId": NO_SUCH_ID})),
        ("Target.disposeBrowserContext", json!({"browserContextId": NO_SUCH_ID})),
    ]
}
