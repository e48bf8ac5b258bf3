//! Many commands at once from one client, and the steps that leave a command waiting.

use serde_json::{Value, json};

use crate::case::outcome::{Outcome, ensure, expect};
use crate::case::{Case, Source, required};
use crate::protocols::cdp::{Command, Connection, Peer, Script};
use crate::suites::cdp::letters::{DEADLINES_FOR_MEBIBYTES, expect_letters};
use crate::wire::channel::SETTLE;

const PIPELINES: Source =
    Source::Client("Playwright, Puppeteer and the DevTools frontend, which do not wait for each reply");

/// The first is more than the buffers of a connection hold, so the others have to wait behind it.
const LARGE_REPLIES: [usize; 4] = [6 << 20, 1, 100 << 10, 2];

/// Makes a promise that a later command can fulfil, and evaluates to it. A global outlives its case, so it is set anew.
pub(super) const GATE: &str =
    "globalThis.debugspecGate = {}, debugspecGate.opened = new Promise(open => debugspecGate.open = open)";

pub fn cases() -> Vec<Case> {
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

pub(super) fn evaluation(expression: impl Into<String>) -> Value {
    json!({"expression": expression.into()})
}

pub(super) fn awaited(expression: &str) -> Value {
    json!({"expression": expression, "awaitPromise": true})
}

pub(super) async fn expect_value(peer: &mut Peer, command: &Command, value: Value) -> Outcome {
    expect(
        format!("the result of {}", command.params["expression"]),
        &peer.result(command).await?,
        json!({"result": {"value": value}}),
    )
}

/// Leaves a command waiting at the [`GATE`].
pub(super) async fn start_waiting(peer: &mut Peer) -> Outcome<Command> {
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
pub(super) async fn fill_buffers(peer: &mut Peer) -> Outcome<Vec<Command>> {
    peer.remote("1").await?;
    peer.link.timeout *= DEADLINES_FOR_MEBIBYTES;
    let evaluations = LARGE_REPLIES.map(|letters| evaluation(format!("'x'.repeat({letters})")));
    let commands = peer.start_all("Runtime.evaluate", evaluations).await?;
    let begun = peer.transport.channel().await_bytes(16 << 10, peer.link.deadline()).await;
    begun.map_err(|end| peer.link.failure("the start of a large reply", &end))?;
    // Not reading is the test. Nothing says when the server's writes block, and too short a stall can only hide a fault.
    tokio::time::sleep(15 * SETTLE).await;
    Ok(commands)
}

pub(super) async fn expect_no_runtime_event(peer: &mut Peer) -> Outcome {
    peer.fence().await?;
    // Where there is no default context, Runtime had to be enabled to find one.
    let stray = peer.backlog().find(|event| event.method.starts_with("Runtime.") && peer.context.is_none());
    ensure(
        stray.is_none(),
        format!("{} came to a client that has not enabled Runtime", stray.map_or("", |event| &event.method)),
    )
}
