//! How a connection ends, by the close handshake or after a frame that no client may send.

use serde_json::json;

use crate::case::outcome::{Outcome, Stop, ensure};
use crate::case::{Case, Source, advisory, required};
use crate::protocols::cdp::{Connection, Link, Peer, Script};
use crate::wire::ws::{End, Frame, Opcode};

const WAITS: Source = Source::Client("Puppeteer and Playwright, whose WebSocket library waits 30 seconds for the end");

pub fn cases() -> Vec<Case> {
    [handshake(), invalid_frames()].concat()
}

fn handshake() -> Vec<Case> {
    vec![
        required(
            "close",
            WAITS,
            "A close frame ends the connection, with a code, a code and a reason, or neither.",
            async |link: &mut Link| {
                for payload in [&b"\x03\xe8"[..], b"\x03\xe9going away", b""] {
                    let mut peer = link.connection().await?;
                    peer.fence().await?;
                    peer.send(Frame::new(Opcode::CLOSE, payload)).await?;
                    peer.ending().await?;
                }
                Ok(())
            },
        ),
        required(
            "close_with_command_outstanding",
            WAITS,
            "A command that never finishes does not hold up the close.",
            async |peer: &mut Script| {
                peer.start("Runtime.evaluate", json!({"expression": "new Promise(() => {})", "awaitPromise": true}))
                    .await?;
                peer.send(Frame::close(1000)).await?;
                peer.ending().await.map(drop)
            },
        )
        .may_crash(),
        advisory(
            "close_is_answered",
            Source::Rfc6455("5.5.1"),
            "A close frame is answered by one that reports no error.",
            async |peer: &mut Connection| {
                peer.send(Frame::close(1000)).await?;
                let end = peer.ending().await?;
                ensure(matches!(end, End::Closed(None | Some(1000 | 1001))), end)
            },
        ),
        advisory(
            "close_comes_last",
            Source::Rfc6455("5.5.1 and 7.1.1"),
            "No reply follows the close frame of the server, which then ends the TCP connection.",
            async |peer: &mut Connection| {
                let probes = (0..20).map(|_| Frame::text(peer.announced_probe().1));
                let frames: Vec<_> = probes.chain([Frame::close(1000)]).collect();
                peer.send_all(&frames).await?;
                peer.ending().await?;
                let deadline = peer.link.deadline();
                match peer.socket()?.next(deadline).await {
                    Err(End::Dropped) => Ok(()),
                    Err(end) => Err(peer.link.failure("the end of the TCP connection", &end)),
                    Ok(_) => Err(Stop::failed("the server sent more after its close frame")),
                }
            },
        ),
    ]
}

fn invalid_frames() -> Vec<Case> {
    let cases = [
        refused("unmasked_frame", "5.1", "A frame that is not masked ends the connection.", |text| {
            vec![Frame::text(text).unmasked()]
        }),
        refused("reserved_bit", "5.2", "A reserved bit that no extension defines ends the connection.", |text| {
            vec![Frame { reserved: 2, ..Frame::text(text) }]
        }),
        refused("reserved_opcode", "5.2", "An unknown opcode ends the connection.", |text| {
            vec![Frame::new(Opcode(3), text)]
        }),
        refused(
            "orphan_continuation",
            "5.4",
            "A continuation frame with nothing to continue ends the connection.",
            |text| vec![Frame::continuation(text)],
        ),
        refused(
            "message_inside_fragments",
            "5.4",
            "A new message inside a fragmented one ends the connection.",
            |text| vec![Frame::text(" ").more(), Frame::text(text)],
        ),
        refused("long_ping", "5.5", "A control frame of over 125 bytes ends the connection.", |_| {
            vec![Frame::ping([b'*'; 126])]
        }),
        refused("fragmented_ping", "5.5", "A fragmented control frame ends the connection.", |_| {
            vec![Frame::ping("*").more()]
        }),
        refused("invalid_utf8", "8.1", "Text that is not UTF-8 ends the connection.", |_| {
            vec![Frame::text(*b"{\"id\":99,\"method\":\"Runtime.\xc3\x28\"}")]
        }),
        advisory(
            "close_code_after_invalid_frame",
            Source::Rfc6455("7.4.1"),
            "A protocol error is reported with the close code 1002.",
            async |peer: &mut Connection| match peer.provoke_with_frames(&[Frame::new(Opcode(11), [])]).await?.end {
                Some(end) => ensure(end == End::Closed(Some(1002)), end),
                None => Err(Stop::failed("the connection stayed open")),
            },
        ),
        advisory(
            "binary_frame",
            Source::Rfc6455("7.4.1"),
            "A command in a binary frame is answered, or ends the connection.",
            async |peer: &mut Connection| {
                let frame = Frame::new(Opcode::BINARY, peer.probe().text());
                let reaction = peer.provoke_with_frames(&[frame]).await?;
                ensure(reaction.end.is_some() || !reaction.messages.is_empty(), "the command was ignored")
            },
        ),
        required(
            "enormous_length",
            Source::Rfc6455("10.4"),
            "A frame that claims to be endless does no harm to other clients.",
            async |link: &mut Link| {
                for length in [u64::MAX, u64::MAX >> 1, 1 << 40] {
                    let mut peer = link.connection().await?;
                    let (probe, text) = peer.announced_probe();
                    let bytes =
                        [&Frame::text(text).encode()[..], &[0x81, 0xff], &length.to_be_bytes(), b"mask and more"]
                            .concat();
                    peer.write(&bytes, &format!("a whole frame, then the start of one of {length} bytes")).await?;
                    // The server is free to hang up on this client.
                    let _ = peer.settle(&probe).await;
                }
                link.connection().await?.fence().await.map(drop)
            },
        ),
    ];
    cases.map(Case::may_crash).into()
}

/// `frames` gets the text of a harmless command.
fn refused(name: &str, section: &'static str, requirement: &str, frames: fn(String) -> Vec<Frame>) -> Case {
    advisory(name, Source::Rfc6455(section), requirement, async move |peer: &mut Connection| {
        ends_connection(peer, frames).await
    })
}

async fn ends_connection(peer: &mut Peer, frames: fn(String) -> Vec<Frame>) -> Outcome {
    let frames = frames(peer.probe().text());
    let reaction = peer.provoke_with_frames(&frames).await?;
    let handled = if reaction.messages.is_empty() { "" } else { "the frame was answered, and " };
    ensure(reaction.end.is_some(), format!("{handled}the connection stayed open"))
}
