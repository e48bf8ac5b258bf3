//! The connections on which the documents are served.

use super::discovery::Discovery;
use crate::case::outcome::ensure;
use crate::case::{Case, Source, advisory, required};
use crate::protocols::cdp::Link;
use crate::wire::channel::SETTLE;
use crate::wire::traffic::Side;
use crate::wire::ws::End;

const FETCH: Source = Source::Client("Puppeteer, which asks with Node's fetch");

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "header_names_in_any_case",
            FETCH,
            "The case of a header's name does not matter.",
            async |site: &mut Discovery| {
                let answer =
                    site.fetch(&mut site.socket().await?).await.map_err(|end| site.failure("the answer", &end))?;
                ensure(answer.status == 200, format!("the status is {}", answer.status))
            },
        ),
        required(
            "keep_alive",
            FETCH,
            "A connection that the server leaves open can be used again.",
            async |site: &mut Discovery| {
                let mut socket = site.kept_alive().await?;
                match site.fetch(&mut socket).await {
                    Ok(answer) => ensure(answer.status == 200, format!("the second status is {}", answer.status)),
                    Err(End::Dropped) => Ok(()),
                    Err(end) => {
                        Err(site.failure("the answer to a second request, or the end of the connection,", &end))
                    }
                }
            },
        ),
        required(
            "open_connection_blocks_nobody",
            FETCH,
            "A WebSocket can be opened while the discovery connection is still open.",
            async |site: &mut Discovery| {
                let _discovery = site.kept_alive().await?;
                site.connection().await?.fence().await.map(drop)
            },
        ),
        advisory(
            "served_during_session",
            Source::Client("chrome://inspect and VS Code, which poll the list"),
            "The documents are served while a client is connected.",
            async |site: &mut Discovery| {
                let mut peer = site.connection().await?;
                peer.fence().await?;
                site.list("/json/list").await?;
                peer.fence().await.map(drop)
            },
        ),
        required(
            "not_http",
            Source::Other("port scanners, health checks and clients that try https:// first"),
            "Bytes that are not HTTP do no harm to other clients.",
            async |link: &mut Link| {
                link.needs_no_front()?;
                for bytes in [
                    &b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03\xff\r\n\r\n"[..],
                    b"GET\r\n\r\n",
                    b"GET /json/ver",
                    b"",
                ] {
                    let mut socket = link.socket().await?;
                    socket.log(Side::Client, &bytes.escape_ascii().to_string());
                    // The server may hang up at any point.
                    let _ = socket.write(bytes, link.deadline()).await;
                    tokio::time::sleep(SETTLE).await;
                }
                link.connection().await?.fence().await.map(drop)
            },
        )
        .may_crash(),
    ]
}
