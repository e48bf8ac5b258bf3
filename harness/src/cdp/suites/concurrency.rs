//! `cdp::concurrency`: many commands at once, many clients at once, and clients that go away at a bad time.

use serde_json::{Value, json};

use super::frames::expect_letters;
use crate::case::{Case, Fixture, Source, advisory, required};
use crate::cdp::raw::SETTLE;
use crate::cdp::{Command, Connection, Link, Peer, Script};
use crate::context::Cx;
use crate::manifest::Kind;
use crate::outcome::{Outcome, Stop, ensure, expect};
use crate::ws::Frame;

const PIPELINES: Source =
    Source::Client("Playwright, Puppeteer and the DevTools frontend, which do not wait for each reply");
const TOGETHER: Source = Source::Client("the DevTools frontend, opened while a test or an editor is attached");
const KILLED: Source = Source::Client("any client, whose process can be killed at any time");
const RELOADS: Source = Source::Client("the DevTools frontend and VS Code, which connect again after a reload");

/// The first is more than the buffers of a connection hold, so the others have to wait behind it.
const LARGE_REPLIES: [usize; 4] = [6 << 20, 1, 100 << 10, 2];

pub fn cases() -> Vec<Case> {
    [one_client(), several_clients(), departures()].concat()
}

fn one_client() -> Vec<Case> {
    vec![
        required(
            "reads_while_command_waits",
            Source::Client("Puppeteer and Playwright, whose waits end only through a later command"),
            "A command that waits for a promise holds up no other.",
            async |peer: &mut Script| {
                let waiting = start_waiting(peer).await?;
                peer.call("Runtime.evaluate", evaluation("debugspecGate.open(42)")).await?;
                expect_value(peer, &waiting, json!(42)).await
            },
        ),
        required(
            "commands_run_in_order",
            PIPELINES,
            "Commands are carried out in the order in which they were sent.",
            async |peer: &mut Script| {
                peer.call("Runtime.evaluate", evaluation("globalThis.debugspecOrder = ''")).await?;
                let steps = ('a'..='z').map(|letter| evaluation(format!("debugspecOrder += '{letter}'")));
                let commands = peer.start_all("Runtime.evaluate", steps).await?;
                expect_value(peer, &commands[25], json!(String::from_iter('a'..='z'))).await
            },
        ),
        required(
            "pipeline",
            PIPELINES,
            "Each of 100 commands that are sent at once gets its own reply.",
            async |peer: &mut Script| pipeline(peer, 100).await,
        ),
        required(
            "deep_pipeline",
            PIPELINES,
            "Each of 2,000 commands that are sent at once gets its own reply.",
            async |peer: &mut Script| pipeline(peer, 2000).await,
        )
        .may_crash(),
        required(
            "long_session",
            Source::Client("every client"),
            "The server keeps answering, 300 commands in a row.",
            async |peer: &mut Connection| {
                for count in 0..300 {
                    peer.fence().await.map_err(|stop| stop.at(format!("after {count} commands")))?;
                }
                Ok(())
            },
        ),
        required(
            "slow_reader",
            Source::Client("any client that is busy, or stopped in a debugger itself"),
            "Replies that a client is slow to read wait for it.",
            async |peer: &mut Script| {
                for (command, letters) in fill_buffers(peer).await?.iter().zip(LARGE_REPLIES) {
                    expect_letters(peer, command, letters).await?;
                }
                Ok(())
            },
        )
        .may_crash(),
    ]
}

fn several_clients() -> Vec<Case> {
    vec![
        advisory(
            "second_client",
            TOGETHER,
            "A second client is let in while the first stays.",
            async |link: &mut Link| {
                let mut first = link.connection().await?;
                first.fence().await?;
                link.connection().await?.fence().await?;
                first.fence().await.map(drop)
            },
        ),
        required(
            "replies_stay_apart",
            TOGETHER,
            "Two clients that use the same id at once each get their own reply.",
            async |target: &mut Shared| {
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
            async |target: &mut Shared| {
                let (mut first, mut second) = target.pair().await?;
                first.call("Runtime.enable", json!({})).await?;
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
            async |target: &mut Shared| {
                let (mut first, mut second) = target.pair().await?;
                first.call("Runtime.enable", json!({})).await?;
                second.call("Runtime.enable", json!({})).await?;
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
            async |target: &mut Shared| {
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

fn departures() -> Vec<Case> {
    let survives = |name, requirement, reset| {
        required(name, KILLED, requirement, async move |target: &mut Shared| {
            let mut first = target.join().await?;
            start_waiting(&mut first).await?;
            depart(first, reset).await?;
            let mut next = target.rejoin().await?;
            next.call("Runtime.evaluate", evaluation("globalThis.debugspecGate?.open(1)")).await?;
            next.fence().await.map(drop)
        })
    };
    let resumes = |name, requirement, reset| {
        required(name, KILLED, requirement, async move |target: &mut Shared| {
            let mut first = target.join().await?;
            first.call("Debugger.enable", json!({})).await?;
            first
                .start(
                    "Runtime.evaluate",
                    evaluation("globalThis.debugspecResumed = false; debugger; debugspecResumed = true"),
                )
                .await?;
            first.event("Debugger.paused").await?;
            depart(first, reset).await?;
            expect_resumed(&mut target.rejoin().await?).await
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
                peer.socket.reset();
                reconnect(async || link.script().await).await?.fence().await.map(drop)
            },
        ),
        required(
            "drop_mid_frame",
            KILLED,
            "Half a frame from a client that has gone does no harm to the next.",
            async |link: &mut Link| {
                let mut peer = link.connection().await?;
                peer.write(&Frame::text([b' '; 100]).encode()[..50], "half a frame").await?;
                tokio::time::sleep(SETTLE).await;
                drop(peer);
                reconnect(async || link.connection().await).await?.fence().await.map(drop)
            },
        ),
    ];
    let mut cases = vec![
        required("reconnects", RELOADS, "A client can come and go, 20 times in a row.", async |link: &mut Link| {
            for count in 0..20 {
                let peer = reconnect(async || link.connection().await).await;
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
            async |target: &mut Shared| {
                let mut first = target.join().await?;
                first.call("Runtime.enable", json!({})).await?;
                first.leave().await?;
                let mut next = target.rejoin().await?;
                if next.context.is_some() {
                    return Ok(());
                }
                next.call("Runtime.evaluate", evaluation("globalThis.console?.debug('unheard')")).await?;
                expect_no_runtime_event(&mut next).await?;
                next.call("Runtime.enable", json!({})).await?;
                next.event("Runtime.executionContextCreated").await.map(drop)
            },
        ),
    ];
    cases.extend(risky.map(Case::may_crash));
    cases
}

/// Makes a promise that a later command can fulfil, and evaluates to it. A global outlives its case, so it is set anew.
const GATE: &str =
    "globalThis.debugspecGate = {}, debugspecGate.opened = new Promise(open => debugspecGate.open = open)";

/// One engine or page, to which any number of clients can connect.
struct Shared {
    link: Link,
    /// The page, and the connection that made it. Some browsers close a page with that connection.
    page: Option<(String, Peer)>,
}

impl Fixture for Shared {
    async fn open(cx: &Cx) -> Outcome<Self> {
        let link = cx.link().await?;
        if link.surface.direct.is_some() {
            return Ok(Self { link, page: None });
        }
        let mut browser = link.browser().await?;
        Ok(Self { link, page: Some((browser.create_page().await?, browser)) })
    }
}

impl Shared {
    async fn join(&self) -> Outcome<Peer> {
        let Some((page, _)) = &self.page else { return self.link.script().await };
        let mut peer = self.link.browser().await.map_err(|stop| self.turned_away(stop))?;
        peer.session = Some(peer.attach(page).await.map_err(|stop| self.turned_away(stop))?);
        peer.kind = Kind::Page;
        peer.find_context().await?;
        Ok(peer)
    }

    async fn rejoin(&self) -> Outcome<Peer> {
        reconnect(async || self.join().await).await
    }

    async fn pair(&self) -> Outcome<(Peer, Peer)> {
        let mut first = self.join().await?;
        let second = self.join().await.map_err(|stop| self.turned_away(stop))?;
        first.fence().await.map_err(|stop| self.turned_away(stop))?;
        Ok((first, second))
    }

    /// A server may serve one client at a time, or keep each one's pages to itself, but not leave a client waiting.
    fn turned_away(&self, stop: Stop) -> Stop {
        match stop {
            Stop::Failed(failure) if !self.link.watch.timed_out() => {
                Stop::unsupported(format!("two clients cannot share a target: {}", failure.message))
            }
            stop => stop,
        }
    }
}

fn evaluation(expression: impl Into<String>) -> Value {
    json!({"expression": expression.into()})
}

fn awaited(expression: &str) -> Value {
    json!({"expression": expression, "awaitPromise": true})
}

async fn expect_value(peer: &mut Peer, command: &Command, value: Value) -> Outcome {
    expect(
        format!("the result of {}", command.params["expression"]),
        &peer.result(command).await?,
        json!({"result": {"value": value}}),
    )
}

/// Leaves a command waiting at the [`GATE`].
async fn start_waiting(peer: &mut Peer) -> Outcome<Command> {
    peer.call("Runtime.evaluate", evaluation(GATE)).await?;
    peer.start("Runtime.evaluate", awaited("debugspecGate.opened")).await
}

async fn pipeline(peer: &mut Peer, depth: usize) -> Outcome {
    let commands = peer.start_all("Runtime.evaluate", (0..depth).map(|number| evaluation(number.to_string()))).await?;
    for (number, command) in commands.iter().enumerate() {
        expect_value(peer, command, json!(number))
            .await
            .map_err(|stop| stop.at(format!("command {} of {depth}", number + 1)))?;
    }
    Ok(())
}

/// Asks for the [`LARGE_REPLIES`] and stops reading for a while once the first has begun to come.
async fn fill_buffers(peer: &mut Peer) -> Outcome<Vec<Command>> {
    peer.call("Runtime.evaluate", evaluation("1")).await?;
    let evaluations = LARGE_REPLIES.map(|letters| evaluation(format!("'x'.repeat({letters})")));
    let commands = peer.start_all("Runtime.evaluate", evaluations).await?;
    let begun = peer.socket.await_bytes(16 << 10, peer.link.deadline()).await;
    begun.map_err(|end| peer.link.failure("the start of a large reply", &end))?;
    tokio::time::sleep(15 * SETTLE).await;
    Ok(commands)
}

async fn expect_no_runtime_event(peer: &mut Peer) -> Outcome {
    peer.fence().await?;
    // Where there is no default context, Runtime had to be enabled to find one.
    let stray = peer.backlog().find(|event| event.method.starts_with("Runtime.") && peer.context.is_none());
    ensure(
        stray.is_none(),
        format!("{} came to a client that has not enabled Runtime", stray.map_or("", |event| &event.method)),
    )
}

/// Only a client that has enabled Debugger is told of a resume, and that could keep it paused. So this polls.
async fn expect_resumed(peer: &mut Peer) -> Outcome {
    let deadline = peer.link.deadline();
    while peer.call("Runtime.evaluate", evaluation("debugspecResumed")).await?["result"]["value"] != true {
        ensure(tokio::time::Instant::now() < deadline, "the script is still paused")?;
        tokio::time::sleep(SETTLE).await;
    }
    Ok(())
}

async fn depart(peer: Peer, reset: bool) -> Outcome {
    if !reset {
        return peer.leave().await;
    }
    // A reset throws away what the server has not read yet.
    tokio::time::sleep(SETTLE).await;
    peer.socket.reset();
    Ok(())
}

/// A server that takes one client at a time needs a moment to notice that the last one has gone.
async fn reconnect(connect: impl AsyncFn() -> Outcome<Peer>) -> Outcome<Peer> {
    let until = tokio::time::Instant::now() + 60 * SETTLE;
    loop {
        match connect().await {
            Err(Stop::Failed(_)) if tokio::time::Instant::now() < until => tokio::time::sleep(SETTLE).await,
            connected => return connected,
        }
    }
}
