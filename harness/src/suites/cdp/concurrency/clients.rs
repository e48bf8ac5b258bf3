//! Several clients at once, which must not notice each other.

use serde_json::json;

use super::commands::{GATE, awaited, evaluation, expect_no_runtime_event, expect_value, fill_buffers};
use super::shared::SharedTarget;
use crate::case::{Case, Source, advisory, required};
use crate::protocols::cdp::{Command, Link};

const TOGETHER: Source = Source::Client("the DevTools frontend, opened while a test or an editor is attached");

pub fn cases() -> Vec<Case> {
    vec![
        advisory(
            "second_client",
            TOGETHER,
            "A second client is let in while the first stays.",
            async |link: &mut Link| {
                let mut first = link.connection().await?;
                first.fence().await?;
                link.insisting().connection().await?.fence().await?;
                first.fence().await.map(drop)
            },
        ),
        required(
            "replies_stay_apart",
            TOGETHER,
            "Two clients that use the same id at once each get their own reply.",
            async |target: &mut SharedTarget| {
                let (mut first, mut second) = target.pair().await?;
                let waiting = Command { id: 500, ..first.command("Runtime.evaluate", awaited(GATE)) };
                first.submit(&waiting).await?;
                first.fence().await?;
                let opening = Command {
                    id: 500,
                    ..second.command("Runtime.evaluate", evaluation("debugspecGate.open('first'), 'second'"))
                };
                second.submit(&opening).await?;
                expect_value(&mut second, &opening, json!("second")).await?;
                expect_value(&mut first, &waiting, json!("first")).await?;
                second.fence().await.map(drop)
            },
        ),
        required(
            "events_stay_apart",
            TOGETHER,
            "A client gets the events of the domains that it enabled itself, and no others.",
            async |target: &mut SharedTarget| {
                let (mut first, mut second) = target.pair().await?;
                first.need_global("console").await?;
                first.enable("Runtime").await?;
                second.call("Runtime.evaluate", evaluation("console.debug('from the second')")).await?;
                first
                    .event_where("Runtime.consoleAPICalled", |call| call["args"][0]["value"] == "from the second")
                    .await?;
                expect_no_runtime_event(&mut second).await
            },
        ),
        required(
            "client_outlives_another",
            TOGETHER,
            "When one client leaves, the other keeps its session and its events.",
            async |target: &mut SharedTarget| {
                let (mut first, mut second) = target.pair().await?;
                first.need_global("console").await?;
                first.enable("Runtime").await?;
                second.enable("Runtime").await?;
                second.leave().await?;
                first.fence().await?;
                first.clear_backlog();
                first.call("Runtime.evaluate", evaluation("console.debug('still here')")).await?;
                first.event("Runtime.consoleAPICalled").await.map(drop)
            },
        ),
        advisory(
            "slow_reader_blocks_nobody",
            TOGETHER,
            "A client that does not read holds up no other.",
            async |target: &mut SharedTarget| {
                let (mut first, mut second) = target.pair().await?;
                fill_buffers(&mut first).await?;
                second.fence().await.map(drop)
            },
        )
        .may_crash(),
        advisory(
            "silent_connection_blocks_nobody",
            Source::Other("browsers and health checks, which connect before they have a request"),
            "A connection on which nothing is sent holds up no other.",
            async |link: &mut Link| {
                let _silent = link.socket().await?;
                link.connection().await?.fence().await.map(drop)
            },
        ),
    ]
}
