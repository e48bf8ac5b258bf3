//! The close handshake, with every payload that a close frame may have and some that it may not.

use serde_json::json;

use crate::case::outcome::{Outcome, Stop, ensure};
use crate::case::{Case, Source, advisory, required};
use crate::protocols::cdp::{Connection, Link, Script};
use crate::wire::ws::{End, Frame, Opcode, is_close_code};

const WAITS: Source = Source::Client("Puppeteer and Playwright, whose WebSocket library waits 30 seconds for the end");

pub fn cases() -> Vec<Case> {
    [handshake(), payloads(), invalid_payloads()].concat()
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
        required(
            "close_between_fragments",
            Source::Rfc6455("5.4"),
            "A client may close while a fragmented message is unfinished.",
            async |peer: &mut Connection| {
                peer.send_all(&[Frame::text(" ").more(), Frame::close(1000)]).await?;
                // What the server makes of the fragment is for the cases about fragments.
                peer.raw_ending().await.map(drop)
            },
        ),
        advisory(
            "frames_after_close",
            Source::Rfc6455("1.4 and 5.5.2"),
            "A command or a ping that follows a close frame is not answered.",
            async |peer: &mut Connection| {
                let (probe, text) = peer.announced_probe();
                peer.send_all(&[Frame::close(1000), Frame::text(text), Frame::ping("late")]).await?;
                peer.ending().await?;
                ensure(peer.take_reply(&probe).is_none(), "the command was answered")?;
                ensure(peer.socket()?.pongs.is_empty(), "the ping was answered")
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

fn payloads() -> Vec<Case> {
    vec![
        required(
            "close_with_any_code",
            Source::Rfc6455("7.4"),
            "A close frame ends the connection whichever of the defined, registered or private codes it has.",
            async |link: &mut Link| {
                for code in [1001, 1002, 1003, 1007, 1008, 1009, 1010, 1011, 3000, 3999, 4000, 4999] {
                    close_with(link, code, b"").await.map_err(|stop| stop.at(format!("with the code {code}")))?;
                }
                Ok(())
            },
        ),
        required(
            "close_with_long_reason",
            Source::Rfc6455("5.5.1"),
            "A reason may be 123 bytes of any text, and the close frame that answers it is well formed.",
            async |link: &mut Link| close_with(link, 1000, "€".repeat(41).as_bytes()).await.map(drop),
        ),
        required(
            "close_code_of_server",
            Source::Client(
                "Puppeteer and Playwright, which close with no code, and whose WebSocket library refuses 1005",
            ),
            "The server's close frame has no code, or one that may be sent.",
            async |peer: &mut Connection| {
                peer.send(Frame::new(Opcode::CLOSE, [])).await?;
                match peer.ending().await? {
                    End::Closed(Some(code)) => ensure(
                        is_close_code(code),
                        format!("the server sent the close code {code}, which no frame may have"),
                    ),
                    _ => Ok(()),
                }
            },
        ),
    ]
}

fn invalid_payloads() -> Vec<Case> {
    let cases = [
        advisory(
            "close_with_invalid_code",
            Source::Rfc6455("7.4.2"),
            "A close code that no frame may have is a protocol error.",
            async |link: &mut Link| {
                for code in [0, 999, 1004, 1005, 1006, 1015, 2999, 5000] {
                    let end = close_with(link, code, b"").await;
                    end.and_then(reports_error).map_err(|stop| stop.at(format!("with the code {code}")))?;
                }
                Ok(())
            },
        ),
        advisory(
            "close_of_one_byte",
            Source::Rfc6455("5.5.1"),
            "A close frame with half a code is a protocol error.",
            async |peer: &mut Connection| {
                peer.send(Frame::new(Opcode::CLOSE, [3])).await?;
                reports_error(peer.ending().await?)
            },
        ),
        advisory(
            "close_reason_too_long",
            Source::Rfc6455("5.5"),
            "A close frame of over 125 bytes is a protocol error.",
            async |link: &mut Link| reports_error(close_with(link, 1000, &[b'*'; 124]).await?),
        ),
        advisory(
            "close_reason_not_utf8",
            Source::Rfc6455("5.5.1 and 8.1"),
            "A reason that is not UTF-8 is an error.",
            async |link: &mut Link| reports_error(close_with(link, 1000, b"\xc3\x28").await?),
        ),
    ];
    cases.map(Case::may_crash).into()
}

/// How the server ends a new connection that the client closes.
async fn close_with(link: &Link, code: u16, reason: &[u8]) -> Outcome<End> {
    let mut peer = link.connection().await?;
    peer.fence().await?;
    peer.send(Frame::new(Opcode::CLOSE, [&code.to_be_bytes(), reason].concat())).await?;
    peer.ending().await
}

/// Section 7.1.7 lets a server fail a connection with no close frame, or with one that has no code.
fn reports_error(end: End) -> Outcome {
    ensure(
        matches!(end, End::Dropped | End::Closed(None | Some(1002 | 1007 | 1009))),
        format!("{end}, which reports no error"),
    )
}
