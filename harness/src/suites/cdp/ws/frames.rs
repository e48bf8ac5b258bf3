//! Valid frames in every form that a client may send, and the form of the server's own.

use serde_json::json;

use crate::case::outcome::{Outcome, expect};
use crate::case::{Case, Source, required};
use crate::protocols::cdp::{Command, Connection, Peer, Script, rule};
use crate::suites::cdp::letters::{DEADLINES_FOR_MEBIBYTES, KIB, MIB, fetch_letters, fetch_together, send_letters};
use crate::wire::ws::{Frame, Opcode};

pub fn cases() -> Vec<Case> {
    [layout(), lengths(), fragments(), splits()].concat()
}

fn layout() -> Vec<Case> {
    vec![
        required(
            "text_frames",
            Source::Client("the DevTools frontend, which cannot read a binary message"),
            "The server sends its messages as text.",
            async |peer: &mut Connection| peer.fence().await.map(drop),
        )
        .owning(rule::BINARY_FRAME),
        required(
            "frame_layout",
            Source::Rfc6455("5.1 and 5.2"),
            "The server's frames are not masked, and give their length in the shortest form.",
            async |peer: &mut Script| {
                for letters in [0, 200, 70 * KIB] {
                    fetch_letters(peer, letters).await?;
                }
                Ok(())
            },
        )
        .owning(rule::FRAME_LAYOUT),
        required(
            "any_mask",
            Source::Rfc6455("5.3"),
            "A client may mask a frame of any length with any key.",
            async |peer: &mut Connection| {
                for (index, key) in [[0; 4], [0xff; 4], [0, 0x80, 0, 0x7f], *b"{\"id"].into_iter().enumerate() {
                    let (probe, frame) = padded_probe(peer, 100 + index);
                    peer.deliver(&probe, &[Frame { mask: Some(key), ..frame }]).await?;
                }
                Ok(())
            },
        ),
        required(
            "utf8_boundaries",
            Source::Rfc6455("5.6"),
            "The first and the last character of each length in UTF-8 are valid text, and so are noncharacters.",
            async |peer: &mut Script| {
                let text = "\u{7f}\u{80}\u{7ff}\u{800}\u{d7ff}\u{e000}\u{feff}\u{fffd}\u{ffff}\u{10000}\u{10ffff}";
                let expression = "[...'TEXT'].map(character => character.codePointAt(0)).join()";
                let command = peer.command("Runtime.evaluate", json!({"expression": expression}));
                peer.announce(&command);
                peer.send_texts(&[command.text().replace("TEXT", text)]).await?;
                let numbers: Vec<_> = text.chars().map(|character| u32::from(character).to_string()).collect();
                expect("the result", &peer.result(&command).await?, json!({"result": {"value": numbers.join(",")}}))
            },
        ),
        required(
            "frames_in_one_write",
            Source::Rfc6455("5.2"),
            "One read may bring several frames.",
            async |peer: &mut Connection| {
                let (probes, frames): (Vec<_>, Vec<_>) = (0..5).map(|_| padded_probe(peer, 100)).unzip();
                peer.send_all(&frames).await?;
                for probe in &probes {
                    peer.arrived_intact(probe).await?;
                }
                Ok(())
            },
        ),
        required(
            "one_value_per_message",
            Source::Client("every client, which parses each message by itself"),
            "Large and small replies and events that are ready together come whole, each in a message of its own.",
            async |peer: &mut Script| fetch_together(peer).await,
        ),
    ]
}

fn lengths() -> Vec<Case> {
    let (upload, screenshot) = (
        Source::Client("Playwright and Puppeteer, which send their scripts, page contents and files as parameters"),
        Source::Client("Playwright and Puppeteer, which get screenshots and response bodies as results"),
    );
    vec![
        required(
            "commands_around_126_bytes",
            Source::Rfc6455("5.2"),
            "A length has 7 bits up to 125, and 16 from 126.",
            async |peer: &mut Connection| send_each_length(peer, &[125, 126, 127, 128, 255, 256]).await,
        ),
        required(
            "commands_around_64_kib",
            Source::Rfc6455("5.2"),
            "A length has 16 bits up to 65535, and 64 from 65536.",
            async |peer: &mut Connection| {
                send_each_length(peer, &[32 * KIB, 64 * KIB - 1, 64 * KIB, 64 * KIB + 1]).await
            },
        )
        .may_crash(),
        required(
            "replies_around_126_bytes",
            Source::Rfc6455("5.2"),
            "Replies of 125, 126 and 127 bytes come whole.",
            async |peer: &mut Script| fetch_around(peer, 126).await,
        )
        .owning(rule::FRAME_LAYOUT),
        required(
            "replies_around_64_kib",
            Source::Rfc6455("5.2"),
            "Replies of 65535 and 65536 bytes come whole.",
            async |peer: &mut Script| fetch_around(peer, 64 * KIB).await,
        )
        .owning(rule::FRAME_LAYOUT),
        required(
            "commands_to_1_mib",
            upload.clone(),
            "Commands of up to 1 MiB are read whole.",
            async |peer: &mut Script| send_letters(peer, [100 * KIB, 400 * KIB, MIB - KIB]).await,
        )
        .may_crash(),
        required(
            "commands_to_16_mib",
            upload,
            "Commands of up to 16 MiB are read whole.",
            async |peer: &mut Script| {
                peer.link.timeout *= DEADLINES_FOR_MEBIBYTES;
                send_letters(peer, [3 * MIB, 16 * MIB - KIB]).await
            },
        )
        .may_crash(),
        required(
            "replies_to_1_mib",
            screenshot.clone(),
            "Replies of up to 1 MiB come whole.",
            async |peer: &mut Script| {
                fetch_letters(peer, 200 * KIB).await?;
                fetch_letters(peer, MIB).await
            },
        ),
        required("replies_to_16_mib", screenshot, "Replies of up to 16 MiB come whole.", async |peer: &mut Script| {
            peer.link.timeout *= DEADLINES_FOR_MEBIBYTES;
            fetch_letters(peer, 3 * MIB).await?;
            fetch_letters(peer, 16 * MIB).await
        })
        .may_crash(),
    ]
}

fn fragments() -> Vec<Case> {
    vec![
        required(
            "fragmented_text",
            Source::Rfc6455("5.4"),
            "A message may come in fragments, and so may the next.",
            async |peer: &mut Connection| {
                for size in [30, 20, 1] {
                    let (probe, text) = peer.announced_probe();
                    peer.deliver(&probe, &Frame::fragments(text.as_bytes().chunks(size))).await?;
                }
                peer.fence().await.map(drop)
            },
        ),
        required(
            "empty_fragments",
            Source::Rfc6455("5.4"),
            "Any fragment may be empty, as the last one of a stream is.",
            async |peer: &mut Connection| {
                let (probe, text) = peer.announced_probe();
                let (head, tail) = text.split_at(20);
                peer.deliver(&probe, &Frame::fragments(["", head, "", tail, ""])).await
            },
        ),
        required(
            "fragments_inside_character",
            Source::Rfc6455("5.6"),
            "Only a whole message has to be UTF-8.",
            async |peer: &mut Script| {
                let command = peer.command("Runtime.evaluate", json!({"expression": "'é€😀'"}));
                peer.announce(&command);
                peer.send_all(&Frame::fragments(command.text().as_bytes().chunks(1))).await?;
                expect("the result", &peer.result(&command).await?, json!({"result": {"value": "é€😀"}}))
            },
        ),
    ]
}

fn splits() -> Vec<Case> {
    vec![
        required(
            "split_header",
            Source::Rfc6455("5.2"),
            "TCP may deliver a frame in two parts, cut at any byte of its header.",
            async |peer: &mut Connection| {
                for length in [100, 200, 64 * KIB] {
                    let header = Frame::new(Opcode::TEXT, vec![0; length]).header_bytes();
                    send_each_cut(peer, length, 1..header).await?;
                }
                Ok(())
            },
        )
        .may_crash(),
        required(
            "split_payload",
            Source::Rfc6455("5.2"),
            "TCP may deliver a frame in two parts, cut after its header, inside its payload or before its last byte.",
            async |peer: &mut Connection| send_each_cut(peer, 100, [6, 7, 51, 105]).await,
        )
        .may_crash(),
    ]
}

/// A probe in a frame whose payload has exactly this length. The padding is inside, so that no part can be lost unseen.
fn padded_probe(peer: &mut Peer, length: usize) -> (Command, Frame) {
    let (probe, mut text) = peer.announced_probe();
    text.insert_str(1, &" ".repeat(length.saturating_sub(text.len())));
    (probe, Frame::text(text))
}

async fn send_each_length(peer: &mut Peer, lengths: &[usize]) -> Outcome {
    for &length in lengths {
        let (probe, frame) = padded_probe(peer, length);
        peer.deliver(&probe, &[frame]).await.map_err(|stop| stop.at(format!("with {length} bytes")))?;
    }
    Ok(())
}

async fn send_each_cut(peer: &mut Peer, length: usize, cuts: impl IntoIterator<Item = usize>) -> Outcome {
    for cut in cuts {
        let (probe, frame) = padded_probe(peer, length);
        let place = format!("with a frame of {} bytes cut after {cut}", frame.header_bytes() + length);
        peer.send_split(&frame.encode(), cut).await.map_err(|stop| stop.at(&place))?;
        peer.arrived_intact(&probe).await.map_err(|stop| stop.at(&place))?;
    }
    Ok(())
}

/// Measures what a reply has besides its string, to make replies of the lengths next to `boundary`.
async fn fetch_around(peer: &mut Peer, boundary: usize) -> Outcome {
    let command = peer.start("Runtime.evaluate", json!({"expression": "''"})).await?;
    let (_, overhead) = peer.raw_until("the reply to Runtime.evaluate", |reply| reply["id"] == command.id).await?;
    for length in boundary - 3..=boundary + 2 {
        fetch_letters(peer, length.saturating_sub(overhead)).await?;
    }
    Ok(())
}
