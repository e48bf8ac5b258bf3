//! Pings and pongs.

use crate::case::outcome::ensure;
use crate::case::{Case, Source, required};
use crate::protocols::cdp::Connection;
use crate::wire::ws::Frame;

const BURST: u8 = 100;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "ping",
            Source::Rfc6455("5.5.2"),
            "A ping is answered by a pong, and the session goes on.",
            async |peer: &mut Connection| {
                peer.send(Frame::ping([])).await?;
                peer.pong().await?;
                peer.fence().await.map(drop)
            },
        ),
        required(
            "pong_echoes_ping",
            Source::Rfc6455("5.5.3"),
            "A pong has the bytes of its ping, which need not be text.",
            async |peer: &mut Connection| {
                for payload in [b"hello".to_vec(), vec![0, 0xff, 0xfe, 0x80], vec![b'*'; 125]] {
                    peer.send(Frame::ping(payload.clone())).await?;
                    let pong = peer.pong().await?;
                    ensure(pong == payload, format!("the pong has {pong:02x?}, and the ping had {payload:02x?}"))?;
                }
                Ok(())
            },
        ),
        required(
            "ping_burst",
            Source::Rfc6455("5.5.3"),
            "Of many pings in one write the last is answered, and any other pongs come before its own.",
            async |peer: &mut Connection| {
                peer.send_all(&(0..BURST).map(|number| Frame::ping([number])).collect::<Vec<_>>()).await?;
                let mut unanswered = 0..BURST;
                while !unanswered.is_empty() {
                    let pong = peer.pong().await.map_err(|stop| stop.at(format!("with {BURST} pings at once")))?;
                    let is_due = unanswered.any(|number| pong == [number]);
                    ensure(is_due, format!("the pong with {pong:02x?} is out of order, or belongs to no ping"))?;
                }
                peer.fence().await.map(drop)
            },
        ),
        required(
            "unsolicited_pong",
            Source::Rfc6455("5.5.3"),
            "A client may send a pong unasked, as a heartbeat.",
            async |peer: &mut Connection| {
                let (probe, text) = peer.announced_probe();
                peer.deliver(&probe, &[Frame::pong("beat"), Frame::text(text)]).await
            },
        ),
        required(
            "ping_between_fragments",
            Source::Rfc6455("5.4"),
            "A control frame may come between the fragments of a message.",
            async |peer: &mut Connection| {
                let (probe, text) = peer.announced_probe();
                let (head, tail) = text.split_at(20);
                peer.deliver(&probe, &[Frame::text(head).more(), Frame::ping("hi"), Frame::continuation(tail)]).await?;
                peer.pong().await.map(drop)
            },
        ),
    ]
}
