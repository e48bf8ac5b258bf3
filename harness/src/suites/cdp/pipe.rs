//! `cdp::pipe`: messages that each end with a zero byte, on descriptors 3 and 4.

use serde_json::{Value, json};

use super::letters::{DEADLINES_FOR_MEBIBYTES, KIB, MIB, fetch_letters, fetch_together, send_letters};
use crate::case::outcome::{Outcome, Stop, ensure, expect};
use crate::case::{Case, Source, advisory, required, suite};
use crate::protocols::cdp::{Command, Connection, INVENTED_METHOD, Peer, Script};

const STREAM: Source = Source::Other("POSIX, by which a pipe carries bytes and keeps no borders between writes");
const LAUNCH: Source =
    Source::Client("Playwright's launch(), which parses all that comes between two zero bytes as JSON");

pub fn cases() -> Vec<Case> {
    suite("cdp::pipe", [reading(), writing(), ending()].concat())
}

fn reading() -> Vec<Case> {
    vec![
        required(
            "messages_in_one_write",
            STREAM,
            "One read may bring several messages.",
            async |peer: &mut Connection| {
                let (probes, texts): (Vec<_>, Vec<_>) = (0..5).map(|_| peer.announced_probe()).unzip();
                peer.send_texts(&texts).await?;
                for probe in &probes {
                    peer.arrived_intact(probe).await?;
                }
                Ok(())
            },
        ),
        required(
            "split_message",
            Source::Client("Playwright, which writes a message and its zero byte apart"),
            "A message may come in two reads, cut after its first byte, in its middle or before its zero byte.",
            async |peer: &mut Connection| {
                for cut in [|_| 1, |length| length / 2, |length| length] as [fn(usize) -> usize; 3] {
                    let (probe, text) = peer.announced_probe();
                    let (bytes, cut) = (peer.transport.encode(&text), cut(text.len()));
                    let place = format!("with a message of {} bytes cut after {cut}", bytes.len());
                    peer.send_split(&bytes, cut).await.map_err(|stop| stop.at(&place))?;
                    peer.arrived_intact(&probe).await.map_err(|stop| stop.at(&place))?;
                }
                Ok(())
            },
        ),
        required("split_character", STREAM, "A read may end inside a character.", async |peer: &mut Script| {
            for inside in 1..4 {
                let command = announced(peer, "'😀'.codePointAt(0)");
                let (text, bytes) = (command.text(), peer.transport.encode(&command.text()));
                peer.send_split(&bytes, text.find('😀').unwrap_or_default() + inside).await?;
                expect_value(peer, &command, json!(u32::from('😀'))).await?;
            }
            Ok(())
        }),
        required(
            "large_commands",
            Source::Client("Playwright, which sends its scripts, page contents and files as parameters"),
            "A command may be larger than the pipe, and up to 16 MiB.",
            async |peer: &mut Script| {
                peer.link.timeout *= DEADLINES_FOR_MEBIBYTES;
                send_letters(peer, [64 * KIB, MIB, 16 * MIB - KIB]).await
            },
        )
        .may_crash(),
        advisory(
            "stray_bytes_from_client",
            Source::Other("Chromium, which answers them with an error"),
            "Bytes that are not text, up to a zero byte, do not cost the client its only connection.",
            async |peer: &mut Connection| match peer.provoke_with_bytes(b"\xff\xfe\n\0".into()).await?.end {
                Some(end) => Err(Stop::failed(end)),
                None => Ok(()),
            },
        )
        .may_crash(),
    ]
}

fn writing() -> Vec<Case> {
    vec![
        required(
            "large_replies",
            Source::Client("Playwright, which gets screenshots and response bodies as results"),
            "A reply may be larger than the pipe, and up to 16 MiB.",
            async |peer: &mut Script| {
                peer.link.timeout *= DEADLINES_FOR_MEBIBYTES;
                for letters in [64 * KIB, MIB, 16 * MIB] {
                    fetch_letters(peer, letters).await?;
                }
                Ok(())
            },
        )
        .may_crash(),
        required(
            "one_value_per_message",
            LAUNCH,
            "Large and small replies and events that are ready together come whole, each with its own zero byte.",
            async |peer: &mut Script| fetch_together(peer).await,
        ),
        required(
            "zero_in_string",
            LAUNCH,
            "The character zero in a string is escaped both ways, and ends no message.",
            async |peer: &mut Script| echo(peer, "a\0z").await,
        ),
        required(
            "non_ascii",
            LAUNCH,
            "Text is UTF-8 both ways, and the zero byte comes after its last byte.",
            async |peer: &mut Script| echo(peer, &"é€😀".repeat(8 * KIB)).await,
        ),
        required(
            "nothing_but_messages",
            LAUNCH,
            "What a script or the server logs does not go to the pipe.",
            async |peer: &mut Script| {
                let expression =
                    "globalThis.console?.log('debugspec'); globalThis.console?.error('debugspec'); throw 1";
                peer.call("Runtime.evaluate", json!({"expression": expression})).await?;
                let _ = peer.try_call(INVENTED_METHOD, json!({})).await?;
                peer.fence().await.map(drop)
            },
        ),
    ]
}

fn ending() -> Vec<Case> {
    let cases = [
        required(
            "browser_close",
            Source::Client("Playwright, which waits for the end of a browser that it launched and has closed"),
            "After Browser.close the server ends its pipe.",
            async |browser: &mut Connection| {
                let command = browser.start("Browser.close", json!({})).await?;
                // The pipe may end before the reply is out.
                if let Ok(Err(refusal)) = browser.reply(&command).await.map(|reply| reply.result) {
                    return Err(browser.refused(&command, &refusal));
                }
                browser.ending().await.map(drop)
            },
        ),
        advisory(
            "end_of_input",
            Source::Other("Chromium, which does not outlive a client that was killed"),
            "When the client closes its pipe, the server ends its own.",
            async |peer: &mut Connection| {
                peer.fence().await?;
                peer.say_goodbye().await?;
                peer.ending().await.map(drop)
            },
        ),
        advisory(
            "end_inside_message",
            Source::Client("any client, whose process can be killed at any time"),
            "A command that lacks its zero byte when the pipe ends is not carried out.",
            async |peer: &mut Connection| {
                let (probe, text) = peer.announced_probe();
                peer.write(text.as_bytes(), "a command with no zero byte").await?;
                peer.say_goodbye().await?;
                peer.read_to_end().await;
                ensure(peer.take_reply(&probe).is_none(), "the command was answered")
            },
        ),
    ];
    cases.map(Case::may_crash).into()
}

fn announced(peer: &mut Peer, expression: &str) -> Command {
    let command = peer.command("Runtime.evaluate", json!({"expression": expression}));
    peer.announce(&command);
    command
}

async fn expect_value(peer: &mut Peer, command: &Command, value: Value) -> Outcome {
    expect("the result", &peer.result(command).await?, json!({"result": {"value": value}}))
}

async fn echo(peer: &mut Peer, text: &str) -> Outcome {
    let command = peer.start("Runtime.evaluate", json!({"expression": format!("'{text}'")})).await?;
    expect_value(peer, &command, json!(text)).await
}
