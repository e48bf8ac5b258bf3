//! `cdp::compression`: the extension permessage-deflate of RFC 7692, on a server that agrees to it.

use serde_json::json;

use super::letters::{KIB, MIB, fetch_letters, send_letters};
use crate::case::outcome::{Outcome, Stop, ensure};
use crate::case::{Case, Source, advisory, required, suite};
use crate::protocols::cdp::{Link, Peer};
use crate::wire::ws::{COMPRESSED, EXTENSIONS, End, Frame, Upgrade};

/// That of browsers, Node's own WebSocket and Python's websockets.
const USUAL: &str = "permessage-deflate; client_max_window_bits";
const NO_TAKEOVER: &str = "permessage-deflate; server_no_context_takeover; client_no_context_takeover";
const SMALL_WINDOW: &str = "permessage-deflate; server_max_window_bits=10";

pub fn cases() -> Vec<Case> {
    suite("cdp::compression", [offers(), streams(), frames()].concat())
}

fn offers() -> Vec<Case> {
    vec![
        required(
            "other_offers",
            Source::Other("RFC 7692, section 7.1"),
            "An offer with any parameters, or with a fallback, is declined or gets an answer that fits it.",
            async |link: &mut Link| {
                for offer in [
                    "permessage-deflate",
                    NO_TAKEOVER,
                    SMALL_WINDOW,
                    "permessage-deflate; client_max_window_bits=10",
                    "permessage-deflate; server_max_window_bits=10, permessage-deflate",
                ] {
                    let connected = async { offering(link, offer).connection().await?.fence().await };
                    connected.await.map_err(|stop| stop.at(format!("with the offer `{offer}`")))?;
                }
                Ok(())
            },
        ),
        advisory(
            "invalid_offer",
            Source::Other("RFC 7692, section 7"),
            "An offer with an unknown parameter or an impossible window is declined.",
            async |link: &mut Link| {
                for offer in ["permessage-deflate; x_debugspec=1", "permessage-deflate; server_max_window_bits=16"] {
                    let (_, answer) = link.try_upgrade(&upgrade(link, offer)).await?;
                    let is_agreed = answer.is_ok_and(|answer| answer.header(EXTENSIONS).is_some());
                    ensure(!is_agreed, format!("the server agreed to `{offer}`"))?;
                }
                Ok(())
            },
        )
        .may_crash(),
    ]
}

fn streams() -> Vec<Case> {
    let repeats = |name, section, requirement, offer, letters| {
        required(name, Source::Other(section), requirement, async move |link: &mut Link| {
            let (mut peer, text) = (compressing(link, offer).await?, noise(letters));
            for count in 1..=3 {
                echo(&mut peer, &text)
                    .await
                    .map_err(|stop| stop.at(format!("in message {count} of 3 that are alike")))?;
            }
            Ok(())
        })
    };
    vec![
        repeats(
            "context_takeover",
            "RFC 7692, section 7.1.1",
            "A message may refer to earlier ones, unless the server's answer forbids it.",
            USUAL,
            100,
        ),
        repeats(
            "no_context_takeover",
            "RFC 7692, section 7.1.1.1",
            "A server that agrees to server_no_context_takeover compresses each message by itself.",
            NO_TAKEOVER,
            2 * KIB,
        ),
        repeats(
            "client_window",
            "RFC 7692, section 7.1.2.2",
            "A message may refer 32 KiB back, unless the server's answer names a smaller window.",
            USUAL,
            30 * KIB,
        ),
        repeats(
            "server_window",
            "RFC 7692, section 7.1.2.1",
            "A server that agrees to a small window refers no further back than that.",
            SMALL_WINDOW,
            4 * KIB,
        ),
        required(
            "large_messages",
            Source::Client("Playwright, which compresses its long commands"),
            "A message may be a thousand times as large as its compressed form.",
            async |link: &mut Link| {
                let mut peer = compressing(link, USUAL).await?;
                send_letters(&mut peer, [MIB - KIB]).await?;
                fetch_letters(&mut peer, MIB).await
            },
        )
        .may_crash(),
        advisory(
            "final_block",
            Source::Other("RFC 7692, section 7.2.3.4"),
            "A message may end with a final block, and another may follow it.",
            async |link: &mut Link| {
                let mut peer = compressing(link, USUAL).await?;
                for _ in 0..2 {
                    let (probe, text) = peer.announced_probe();
                    let length = text.len() as u16;
                    // A final block that is stored as it is, and the head of an empty block.
                    let payload = [&[1], &length.to_le_bytes()[..], &(!length).to_le_bytes(), text.as_bytes(), &[0]];
                    peer.deliver(&probe, &[Frame { reserved: COMPRESSED, ..Frame::text(payload.concat()) }]).await?;
                }
                Ok(())
            },
        )
        .may_crash(),
        advisory(
            "damaged_stream",
            Source::Other("RFC 7692, section 7.2.2"),
            "A message that cannot be decompressed ends the connection.",
            async |link: &mut Link| {
                let frame = Frame { reserved: COMPRESSED, ..Frame::text([0xff; 16]) };
                let reaction = compressing(link, USUAL).await?.provoke_with_frames(&[frame]).await?;
                ensure(reaction.end.is_some(), "the connection stayed open")
            },
        )
        .may_crash(),
    ]
}

fn frames() -> Vec<Case> {
    vec![
        required(
            "uncompressed_message",
            Source::Client("Playwright, which leaves its short commands uncompressed"),
            "Compressed and uncompressed messages may alternate, and only the former are part of the stream.",
            async |link: &mut Link| {
                let (mut peer, text) = (compressing(link, USUAL).await?, noise(100));
                for _ in 0..2 {
                    echo(&mut peer, &text).await?;
                    let (probe, text) = peer.announced_probe();
                    peer.deliver(&probe, &[Frame::text(text)]).await?;
                }
                Ok(())
            },
        ),
        required(
            "fragmented_message",
            Source::Other("RFC 7692, section 6.1"),
            "A compressed message may come in fragments, of which only the first is marked as compressed.",
            async |link: &mut Link| {
                let mut peer = compressing(link, USUAL).await?;
                let (probe, text) = peer.announced_probe();
                let mut frames = Frame::fragments(peer.socket()?.compressed(&text).payload.chunks(10));
                frames[0].reserved = COMPRESSED;
                peer.deliver(&probe, &frames).await
            },
        ),
        required(
            "control_frames",
            Source::Other("RFC 7692, section 6.1"),
            "Pongs and close frames are never compressed.",
            async |link: &mut Link| {
                let (mut peer, payload) = (compressing(link, USUAL).await?, [b'*'; 100]);
                peer.send(Frame::ping(payload)).await?;
                ensure(peer.pong().await? == payload, "the pong does not have the bytes of the ping")?;
                peer.leave().await
            },
        ),
    ]
}

fn offering(link: &Link, offer: &str) -> Link {
    Link { offer: Some(offer.into()), ..link.clone() }
}

fn upgrade(link: &Link, offer: &str) -> Upgrade {
    Upgrade::new(&link.address, link.surface.main().1).with(EXTENSIONS, offer)
}

/// A session that runs JavaScript, on a connection with compression. A wrong answer is left to the cases about offers.
async fn compressing(link: &Link, offer: &str) -> Outcome<Peer> {
    let upgrade = upgrade(link, offer);
    let answer = link.try_upgrade(&upgrade).await?.1;
    match answer.as_ref().map_err(End::to_string).and_then(|answer| upgrade.check(answer)) {
        Ok(Some(_)) => offering(link, offer).script().await,
        Ok(None) => Err(Stop::unsupported(format!("the server declines the offer `{offer}`"))),
        Err(_) => Err(Stop::unsupported(format!("the server has no valid answer to the offer `{offer}`"))),
    }
}

/// Sends a text in a compressed command, and requires it back.
async fn echo(peer: &mut Peer, text: &str) -> Outcome {
    let command = peer.command("Runtime.evaluate", json!({"expression": format!("'{text}'")}));
    peer.announce(&command);
    let frame = peer.socket()?.compressed(&command.text());
    peer.send(frame).await?;
    ensure(peer.result(&command).await?["result"]["value"] == text, "a string came back changed")
}

/// Letters with no long repeats, so that all that a compressor gains comes from the message before.
fn noise(length: usize) -> String {
    let next = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    std::iter::successors(Some(1), next)
        .take(length)
        .map(|state| char::from(b'a' + ((state >> 16) % 26) as u8))
        .collect()
}
