//! Frames that no client may send.

use crate::case::outcome::{Outcome, Stop, ensure};
use crate::case::{Case, Source, advisory, required};
use crate::protocols::cdp::{Connection, Link, Peer};
use crate::wire::ws::{End, Frame, Opcode};

pub fn cases() -> Vec<Case> {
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
        refused("invalid_utf8", "8.1", "Text that is not UTF-8 ends the connection.", |_| in_method(b"\xc3\x28")),
        refused("overlong_utf8", "8.1", "A character in more bytes than it needs ends the connection.", |_| {
            in_method(b"\xc0\xaf")
        }),
        refused("surrogate_in_utf8", "8.1", "A surrogate that is encoded as a character ends the connection.", |_| {
            in_method(b"\xed\xa0\xbd\xed\xb8\x80")
        }),
        refused("utf8_beyond_unicode", "8.1", "A number above U+10FFFF ends the connection.", |_| {
            in_method(b"\xf4\x90\x80\x80")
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

/// A command that would be good JSON if these bytes were text.
fn in_method(bytes: &[u8]) -> Vec<Frame> {
    vec![Frame::text([br#"{"id":99,"method":"Runtime."#, bytes, br#""}"#].concat())]
}
