//! Commands and replies of a chosen size, for the cases of every wire.

use serde_json::json;

use crate::case::outcome::{Outcome, ensure, expect};
use crate::protocols::cdp::{Command, Peer};

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;
/// A message of many MiB takes a correct server seconds, on a busy machine.
pub const DEADLINES_FOR_MEBIBYTES: u32 = 3;

pub async fn send_letters(peer: &mut Peer, counts: impl IntoIterator<Item = usize>) -> Outcome {
    for count in counts {
        let measured =
            peer.call("Runtime.evaluate", json!({"expression": format!("'{}'.length", "x".repeat(count))})).await;
        let measured = measured.map_err(|stop| stop.at(format!("with a string of {count} letters")))?;
        expect("the length of the string", &measured["result"]["value"], json!(count))?;
    }
    Ok(())
}

pub async fn fetch_letters(peer: &mut Peer, count: usize) -> Outcome {
    let command = peer.start("Runtime.evaluate", json!({"expression": format!("'x'.repeat({count})")})).await?;
    expect_letters(peer, &command, count).await
}

pub async fn expect_letters(peer: &mut Peer, command: &Command, count: usize) -> Outcome {
    let result = peer.result(command).await.map_err(|stop| stop.at(format!("with a string of {count} letters")))?;
    let letters = result["result"]["value"].as_str().unwrap_or_default();
    ensure(letters.len() == count, format!("a string of {count} letters came back with {} bytes", letters.len()))?;
    ensure(letters == "x".repeat(count), format!("a string of {count} letters came back changed"))
}

/// Has large and small replies, and events, become ready at the same time.
pub async fn fetch_together(peer: &mut Peer) -> Outcome {
    let _ = peer.try_call("Runtime.enable", json!({})).await?;
    let sizes = [300 * KIB, 1, 1, 20 * KIB].repeat(4);
    let evaluation = |letters| json!({"expression": format!("globalThis.console?.debug(1); 'x'.repeat({letters})")});
    let commands = peer.start_all("Runtime.evaluate", sizes.iter().map(evaluation)).await?;
    for (command, letters) in commands.iter().zip(sizes) {
        expect_letters(peer, command, letters).await?;
    }
    Ok(())
}
