//! How messages are cut out of the stream of bytes, in both directions.

use serde_json::json;

use super::fixtures::{Idle, Listening, Paused};
use super::sources::BASE_PROTOCOL;
use super::tour;
use crate::case::outcome::{Outcome, Stop, ensure};
use crate::case::{Case, Source, advisory, required, suite};
use crate::protocols::dap::{Link, Peer, Request, codec, rule};
use crate::server::Mark;
use crate::wire::channel::{End, SETTLE};
use crate::wire::traffic::Side;

const STREAM: Source = Source::Other("pipes and TCP, which keep no boundaries between writes");
const SHARED_PORT: Source = Source::Other("a port that any program on the machine, and any web page, can write to");

pub fn cases() -> Vec<Case> {
    suite("dap::framing", [valid_input(), output(), broken_input(), other_clients()].concat())
}

fn valid_input() -> Vec<Case> {
    vec![
        required(
            "split_header",
            STREAM,
            "A message may be cut at any byte of its header.",
            async |Idle(peer): &mut Idle| {
                // Each cut is in a new probe, whose header has the same length.
                for cut in 1..=codec::header(10).len() {
                    let probe = peer.probe();
                    send_cut(peer, &probe, |_| cut).await.map_err(|stop| stop.at(format!("cut after {cut} bytes")))?;
                }
                Ok(())
            },
        ),
        required("split_body", STREAM, "A message may be cut anywhere in its body.", async |Idle(peer): &mut Idle| {
            for before_end in [20, 1] {
                let probe = peer.probe();
                send_cut(peer, &probe, |bytes| bytes.len() - before_end).await?;
            }
            Ok(())
        }),
        required(
            "split_inside_character",
            STREAM,
            "A message may be cut between the bytes of one character.",
            async |Idle(peer): &mut Idle| {
                let probe = padded(peer, "😀");
                send_cut(peer, &probe, |bytes| bytes.iter().position(|byte| !byte.is_ascii()).unwrap_or(0) + 2).await
            },
        ),
        required("joined_messages", STREAM, "Several messages may come in one read.", async |Idle(peer): &mut Idle| {
            pipeline(peer, 3).await
        }),
        required(
            "message_and_a_half",
            STREAM,
            "A read may hold one message and the start of the next.",
            async |Idle(peer): &mut Idle| {
                let (first, second) = (peer.probe(), peer.probe());
                let bytes = [peer.announce(&first), peer.announce(&second)].concat();
                let (head, tail) = bytes.split_at(bytes.len() - 30);
                peer.write(head).await?;
                peer.response(&first).await?;
                peer.write(tail).await?;
                peer.response(&second).await.map(drop)
            },
        ),
        required(
            "non_ascii_request",
            BASE_PROTOCOL,
            "The Content-Length of a request counts bytes, not characters.",
            async |Idle(peer): &mut Idle| {
                let probe = padded(peer, "é€😀 日本語");
                peer.submit(&probe).await?;
                peer.response(&probe).await?;
                peer.fence().await
            },
        ),
        required(
            "large_request",
            Source::Other(
                "the base protocol, which sets no limit, and VS Code, which sends all that is pasted into its console",
            ),
            "A request of up to 1 MiB is read.",
            async |Idle(peer): &mut Idle| {
                for kibibytes in [5, 70, 1024] {
                    let probe = padded(peer, &"x".repeat(kibibytes << 10));
                    let answered = async {
                        peer.submit(&probe).await?;
                        peer.response(&probe).await
                    };
                    answered.await.map_err(|stop| stop.at(format!("with {kibibytes} KiB")))?;
                }
                Ok(())
            },
        ),
        required(
            "slow_reader",
            Source::Schema("Response"),
            "No response is lost while a client sends 1,000 requests and is slow to read.",
            async |Idle(peer): &mut Idle| pipeline(peer, 1000).await,
        ),
        advisory(
            "lower_case_header",
            BASE_PROTOCOL,
            "The name of a header is read in any case.",
            async |Idle(peer): &mut Idle| with_header(peer, |length| format!("content-length: {length}\r\n\r\n")).await,
        )
        .may_crash(),
        advisory(
            "extra_header",
            BASE_PROTOCOL,
            "A header other than Content-Length is passed over.",
            async |Idle(peer): &mut Idle| {
                const TYPE: &str = "Content-Type: application/vscode-jsonrpc; charset=utf-8";
                with_header(peer, |length| format!("Content-Length: {length}\r\n{TYPE}\r\n\r\n")).await?;
                with_header(peer, |length| format!("{TYPE}\r\nContent-Length: {length}\r\n\r\n")).await
            },
        )
        .may_crash(),
    ]
}

fn output() -> Vec<Case> {
    vec![
        tour::owner(
            "no_stray_output",
            rule::STRAY_OUTPUT,
            BASE_PROTOCOL,
            "Nothing comes between messages: no log line, and none of the program's output.",
        ),
        tour::owner(
            "header_spelling",
            rule::HEADER,
            Source::Client("VS Code, which looks for exactly `Content-Length` and for CRLF CRLF"),
            "Each message starts with `Content-Length: N`, and each line of its header ends in CRLF.",
        ),
        tour::owner("utf8", rule::UTF8, BASE_PROTOCOL, "Each message is UTF-8."),
        required(
            "non_ascii_response",
            BASE_PROTOCOL,
            "The Content-Length of a response counts bytes, and text beyond ASCII comes through unharmed.",
            async |Paused(peer): &mut Paused| {
                let (frame, marker) = (peer.top_frame().await?, peer.marker(Mark::Stop)?);
                peer.expect_values(&frame, &marker, |_, value| !value.is_ascii()).await?;
                peer.fence().await
            },
        ),
    ]
}

fn broken_input() -> Vec<Case> {
    let never_wedges = |name, what, bytes: &'static [u8]| {
        let requirement = format!("After {what}, the adapter answers the next request or ends the session.");
        advisory(name, BASE_PROTOCOL, requirement, async move |Idle(peer): &mut Idle| {
            recovers_or_ends(peer, bytes).await
        })
    };
    let cases = [
        never_wedges("invalid_json", "a body that is not JSON", b"Content-Length: 9\r\n\r\n{\"seq\": ]"),
        never_wedges("body_is_no_object", "a body that is not an object", b"Content-Length: 2\r\n\r\n[]"),
        never_wedges("length_is_no_number", "a length that is not a number", b"Content-Length: many\r\n\r\n"),
        never_wedges("missing_length", "a header block with no length", b"Content-Type: text/plain\r\n\r\n"),
        advisory(
            "http_request_is_not_executed",
            SHARED_PORT,
            "A request in the body of an HTTP POST, which a web page can send to the port, is not carried out.",
            async |link: &mut Link| {
                let mut peer = link.connect().await?;
                let greeting = peer.greeting();
                let post = http_post(&mut peer, &greeting)?;
                send_broken(&mut peer, &post).await;
                peer.connection().channel.close_sending().await;
                let response = peer.try_wait(link.deadline(), |peer| peer.take_response(&greeting)).await;
                ensure(!response.is_ok_and(|response| response.success), "the initialize in the POST was carried out")
            },
        ),
    ];
    cases.map(Case::may_crash).into()
}

fn other_clients() -> Vec<Case> {
    let spares = |name, what, bytes: fn(&mut Peer) -> Outcome<Vec<u8>>| {
        let requirement = format!("A client that sends {what} does not keep the next from being served.");
        advisory(
            format!("next_client_after_{name}"),
            SHARED_PORT,
            requirement,
            async move |Listening(link): &mut Listening| {
                let mut peer = link.connect().await?;
                let bytes = bytes(&mut peer)?;
                send_broken(&mut peer, &bytes).await;
                // A reset throws away what the adapter has not read yet.
                tokio::time::sleep(SETTLE).await;
                link.next_client(peer).await.map(drop)
            },
        )
        .may_crash()
    };
    vec![
        spares("half_a_message", "half a message", |_| Ok(b"Content-Length: 100\r\n\r\n{\"seq\":".into())),
        spares("invalid_json", "a body that is not JSON", |_| Ok(codec::encode("{\"seq\": ]"))),
        spares("negative_length", "a negative length", |_| Ok(b"Content-Length: -1\r\n\r\n".into())),
        spares("huge_length", "a length of 100 TB", |_| Ok(codec::header(100_000_000_000_000).into())),
        spares("endless_header", "4 MiB of a header", |_| {
            Ok([&b"Content-Length: 1"[..], &vec![b' '; 4 << 20]].concat())
        }),
        spares("http_request", "an HTTP request", |_| Ok(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n".into())),
    ]
}

/// A probe with an argument that no adapter knows.
fn padded(peer: &mut Peer, padding: &str) -> Request {
    peer.request("threads", json!({"padding": padding}))
}

async fn send_cut(peer: &mut Peer, probe: &Request, cut: impl Fn(&[u8]) -> usize) -> Outcome {
    let bytes = peer.announce(probe);
    let (head, tail) = bytes.split_at(cut(&bytes));
    peer.write(head).await?;
    tokio::time::sleep(SETTLE).await;
    peer.write(tail).await?;
    peer.response(probe).await.map(drop)
}

async fn with_header(peer: &mut Peer, header: impl Fn(usize) -> String) -> Outcome {
    let probe = peer.probe();
    let (text, header) = (probe.text(), header(probe.text().len()));
    peer.connection().channel.log(Side::Client, &header.escape_debug().to_string());
    peer.announce(&probe);
    peer.write((header + &text).as_bytes()).await?;
    peer.response(&probe).await.map(drop)
}

/// Sends so many probes in one write, and only begins to read a while later.
async fn pipeline(peer: &mut Peer, count: usize) -> Outcome {
    let probes: Vec<_> = (0..count).map(|_| peer.probe()).collect();
    let bytes: Vec<u8> = probes.iter().flat_map(|probe| peer.announce(probe)).collect();
    peer.write(&bytes).await?;
    tokio::time::sleep(SETTLE * count.ilog2()).await;
    for (number, probe) in (1..).zip(&probes) {
        peer.response(probe).await.map_err(|stop| stop.at(format!("request {number} of {count}")))?;
    }
    Ok(())
}

/// The adapter may hang up at any point.
async fn send_broken(peer: &mut Peer, bytes: &[u8]) {
    peer.connection().monitor.expects_strays = true;
    peer.connection().channel.log(Side::Client, &bytes[..bytes.len().min(300)].escape_ascii().to_string());
    let deadline = peer.link.deadline();
    let _ = peer.connection().channel.write(bytes, deadline).await;
}

async fn recovers_or_ends(peer: &mut Peer, bytes: &[u8]) -> Outcome {
    send_broken(peer, bytes).await;
    // The first may be lost while the adapter finds its place in the stream again.
    let probes = [peer.probe(), peer.probe()];
    let bytes = probes.each_ref().map(|probe| peer.announce(probe)).concat();
    let deadline = peer.link.deadline();
    let _ = peer.connection().channel.write(&bytes, deadline).await;
    let take =
        |peer: &mut Peer| peer.take_response(&probes[1]).map(drop).or(peer.take_event(&["terminated"]).map(drop));
    match peer.try_wait(peer.link.deadline(), take).await {
        Ok(()) | Err(End::Dropped) => Ok(()),
        Err(end) => {
            let awaited = "the response to the next request, or the end of the session,";
            Err(peer.link.watch.failure(awaited, &end, peer.link.target.timeout))
        }
    }
}

fn http_post(peer: &mut Peer, request: &Request) -> Outcome<Vec<u8>> {
    let host = peer.stage.address.clone().ok_or_else(|| Stop::unsupported("the adapter does not listen on TCP"))?;
    peer.connection().monitor.sent(request);
    let head = format!("POST / HTTP/1.1\r\nHost: {host}\r\nOrigin: http://example.com\r\nContent-Type: text/plain\r\n");
    Ok([head.into_bytes(), codec::encode(request.text())].concat())
}
