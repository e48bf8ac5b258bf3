//! Listing targets, and hearing of changes to them.

use super::targets::*;

const CREATED: &str = "Target.targetCreated";

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "target_info_agrees",
            Schema("Target.TargetInfo"),
            "getTargets lists a target once, and getTargetInfo and attachedToTarget say the same of it.",
            async |peer: &mut Browser| {
                let target = peer.any_target().await?;
                peer.attach(&target).await?;
                let listed = peer.call("Target.getTargets", json!({})).await?;
                let same: Vec<_> =
                    items(&listed["targetInfos"]).iter().filter(|info| info["targetId"] == target).collect();
                ensure(same.len() == 1, format!("Target.getTargets lists the target {} times", same.len()))?;
                let expected = json!({"targetInfo": {"targetId": target, "type": same[0]["type"]}});
                let info = peer.call("Target.getTargetInfo", json!({"targetId": target})).await?;
                expect("Target.getTargetInfo", &info, expected.clone())?;
                expect(ATTACHED, &peer.event(ATTACHED).await?.params, expected)
            },
        ),
        required(
            "target_info_without_an_id",
            Client("Playwright sends getTargetInfo with no parameters when it connects, and gives up on an error"),
            "getTargetInfo without a targetId succeeds on the browser's session.",
            async |peer: &mut Browser| peer.call("Target.getTargetInfo", Value::Null).await.map(drop),
        ),
        advisory(
            "attached_flag",
            Schema("Target.TargetInfo"),
            "A target with a session is `attached`, and its session's getTargetInfo names it.",
            async |peer: &mut Browser| {
                let target = peer.any_target().await?;
                let session = peer.attach(&target).await?;
                let info = peer.call_session(&session, "Target.getTargetInfo", json!({})).await?;
                expect("Target.getTargetInfo", &info, json!({"targetInfo": {"targetId": target, "attached": true}}))
            },
        ),
        required(
            "discovery_reports_existing_targets",
            Schema("Target.setDiscoverTargets"),
            "Turning discovery on sends targetCreated for a target that is there already.",
            async |peer: &mut Browser| {
                let target = peer.any_target().await?;
                peer.clear_backlog();
                discover(peer, true).await?;
                peer.event_where(CREATED, about(&target)).await.map(drop)
            },
        ),
        required(
            "discovery_follows_a_target",
            Schema("Target.targetCreated"),
            "With discovery on, a new target has one targetCreated, and targetDestroyed when it is closed.",
            async |peer: &mut Browser| {
                discover(peer, true).await?;
                let target = peer.own_target().await?;
                peer.event_where(CREATED, about(&target)).await?;
                peer.close_target(&target).await?;
                peer.event_where("Target.targetDestroyed", |gone| gone["targetId"] == target).await?;
                peer.expect_no_event(CREATED, "twice for one target", about(&target)).await
            },
        ),
        required(
            "discovery_reports_navigation",
            Client("Puppeteer takes target.url() from targetInfoChanged, and waitForTarget waits on it"),
            "With discovery on, a page that navigates has a targetInfoChanged with its new URL.",
            async |peer: &mut WebBrowser| {
                discover(peer, true).await?;
                let (target, url) = (peer.create_page().await?, format!("{}/second.html", peer.origin));
                let session = peer.attach(&target).await?;
                peer.call_session(&session, "Page.navigate", json!({"url": url})).await?;
                let has_moved = |changed: &Value| about(&target)(changed) && changed["targetInfo"]["url"] == url;
                peer.event_where("Target.targetInfoChanged", has_moved).await.map(drop)
            },
        ),
        advisory(
            "discovery_can_be_turned_off",
            Schema("Target.setDiscoverTargets"),
            "With discovery off, a new target is not reported.",
            async |peer: &mut Browser| {
                discover(peer, true).await?;
                discover(peer, false).await?;
                let target = peer.own_target().await?;
                peer.expect_no_event(CREATED, "with discovery off", about(&target)).await
            },
        ),
        advisory(
            "list_filter",
            Schema("Target.TargetFilter"),
            "The first entry of a filter that matches a target decides whether it is listed.",
            async |peer: &mut Browser| {
                let target = json!(peer.any_target().await?);
                let kind =
                    peer.call("Target.getTargetInfo", json!({"targetId": target})).await?["targetInfo"]["type"].clone();
                for (filter, is_listed) in [
                    (json!([{"type": kind}, {"exclude": true}]), true),
                    (json!([{"type": kind, "exclude": true}, {}]), false),
                    (json!([{"type": "shared_worker"}]), false),
                ] {
                    let listed = peer.target_ids(json!({"filter": filter})).await?.contains(&target);
                    expect(format!("with {filter}, whether the target is listed"), &json!(listed), json!(is_listed))?;
                }
                Ok(())
            },
        ),
    ]
}

async fn discover(peer: &mut Peer, on: bool) -> Outcome {
    peer.call("Target.setDiscoverTargets", json!({"discover": on})).await.map(drop)
}
