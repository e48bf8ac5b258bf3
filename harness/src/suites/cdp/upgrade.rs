//! `cdp::upgrade`: the opening handshake, in all the ways that clients spell it.

use crate::case::outcome::{Outcome, Stop, ensure};
use crate::case::{Case, Source, advisory, required, suite};
use crate::protocols::cdp::{Link, Peer};
use crate::wire::channel::SETTLE;
use crate::wire::http;
use crate::wire::ws::{EXTENSIONS, End, SUBPROTOCOL, Upgrade};

pub(super) const FOREIGN_HOST: &str = "debugspec.invalid";
pub(super) const REBINDING: Source =
    Source::Other("CVE-2018-7160: a web page can reach a debug port through DNS rebinding");

pub fn cases() -> Vec<Case> {
    suite("cdp::upgrade", [spellings(), offers(), refusals()].concat())
}

fn spellings() -> Vec<Case> {
    let accepted = |name, source, requirement, change: fn(Upgrade) -> Upgrade| {
        required(name, source, requirement, async move |link: &mut Link| connect(link, change(plain(link))).await)
    };
    vec![
        accepted(
            "handshake",
            Source::Rfc6455("4.2.2"),
            "The upgrade is answered with 101 and the hash of its key.",
            |upgrade| upgrade,
        ),
        accepted(
            "header_names_in_any_case",
            Source::Client("Node's own WebSocket, which sends header names in lower case"),
            "The case of a header's name does not matter.",
            |mut upgrade| {
                upgrade.headers.iter_mut().for_each(|(name, _)| name.make_ascii_lowercase());
                upgrade
            },
        ),
        accepted(
            "header_values_in_any_case",
            Source::Rfc6455("4.2.1"),
            "The case of `websocket` and `Upgrade` does not matter.",
            |upgrade| upgrade.with("Upgrade", "WebSocket").with("Connection", "upgrade"),
        ),
        accepted(
            "headers_in_any_order",
            Source::Rfc6455("4.1"),
            "Headers may come in any order, with others between them.",
            |upgrade| {
                let mut upgrade = upgrade.with("X-Sec-WebSocket-Key", "another");
                upgrade.headers.reverse();
                upgrade
            },
        ),
        accepted(
            "connection_is_a_list",
            Source::Rfc6455("4.2.1"),
            "Connection may list more than Upgrade, as Firefox's does.",
            |upgrade| upgrade.with("Connection", "keep-alive, Upgrade"),
        ),
        accepted(
            "long_request",
            Source::Client("the DevTools frontend, whose browser adds all the cookies that it has for the host"),
            "The request may have 3 KiB of other headers.",
            |upgrade| upgrade.with("Cookie", &format!("session={}", "c".repeat(3 << 10))),
        ),
        required(
            "localhost",
            Source::Client("chrome-remote-interface, whose default host is localhost"),
            "A server on loopback may be called localhost.",
            async |link: &mut Link| connect(link, plain(link).with("Host", &localhost(link)?)).await,
        ),
        required(
            "split_request",
            Source::Rfc6455("4.2.1"),
            "TCP may deliver the request in parts.",
            async |link: &mut Link| {
                let (upgrade, mut socket) = (plain(link), link.socket().await?);
                let request = upgrade.encode();
                let (head, last_byte) = request.as_bytes().split_at(request.len() - 1);
                for part in head.chunks(37).chain([last_byte]) {
                    tokio::time::sleep(SETTLE).await;
                    socket
                        .write(part, link.deadline())
                        .await
                        .map_err(|end| link.failure("its request to be read", &end))?;
                }
                let answer = socket.answer(link.deadline()).await;
                link.accept(&upgrade, socket, answer, link.surface.main().0)?.fence().await.map(drop)
            },
        ),
    ]
}

fn offers() -> Vec<Case> {
    vec![
        required(
            "compression_offer",
            Source::Client("Playwright and the DevTools frontend, which offer permessage-deflate"),
            "An offer of compression is declined, or else compressed messages are understood.",
            async |link: &mut Link| {
                for extensions in [
                    "permessage-deflate; client_no_context_takeover; client_max_window_bits",
                    "permessage-deflate; client_max_window_bits",
                ] {
                    let (mut peer, _) = offer(link, extensions).await?;
                    let (probe, text) = peer.announced_probe();
                    let frame = peer.socket()?.compressed(&text);
                    peer.deliver(&probe, &[frame]).await?;
                }
                Ok(())
            },
        ),
        required(
            "unknown_extension",
            Source::Rfc6455("9.1"),
            "An extension that the server does not know is declined.",
            async |link: &mut Link| match offer(link, "x-debugspec; level=1").await? {
                (_, Some(agreed)) => Err(Stop::failed(format!("the server agreed to {agreed:?}"))),
                (mut peer, None) => peer.fence().await.map(drop),
            },
        ),
        advisory(
            "subprotocol_offer",
            Source::Rfc6455("4.2.2"),
            "An offer of subprotocols is answered with one of them or with none.",
            async |link: &mut Link| connect(link, plain(link).with(SUBPROTOCOL, "x-debugspec, x-debugspec-2")).await,
        ),
    ]
}

fn refusals() -> Vec<Case> {
    let refused = |name, source, requirement, change: fn(Upgrade) -> Upgrade| {
        advisory(name, source, requirement, async move |link: &mut Link| {
            link.needs_no_front()?;
            match link.try_upgrade(&change(plain(link))).await?.1 {
                Ok(answer) => ensure(answer.status != 101, "the upgrade was accepted"),
                Err(End::Dropped) => Ok(()),
                Err(end) => Err(link.failure("the refusal of the upgrade", &end)),
            }
        })
    };
    vec![
        refused("foreign_origin", Source::Rfc6455("10.2"), "A web page from elsewhere is refused.", |upgrade| {
            upgrade.with("Origin", &format!("https://{FOREIGN_HOST}"))
        }),
        refused("foreign_host", REBINDING, "A Host that is not this machine's is refused.", |upgrade| {
            upgrade.with("Host", FOREIGN_HOST)
        }),
        refused("unknown_path", Source::Rfc6455("4.2.2"), "A path that names no target is refused.", |upgrade| {
            let query = upgrade.path.find('?').map_or("", |start| &upgrade.path[start..]);
            Upgrade { path: format!("/devtools/page/no-such-target{query}"), ..upgrade }
        }),
        refused("missing_key", Source::Rfc6455("4.2.1"), "A request with no key is refused.", |upgrade| {
            upgrade.without("Sec-WebSocket-Key")
        })
        .may_crash(),
        refused(
            "malformed_key",
            Source::Rfc6455("4.2.1"),
            "A key that is not 16 bytes in base64 is refused.",
            |upgrade| upgrade.with("Sec-WebSocket-Key", "no key"),
        )
        .may_crash(),
        refused(
            "not_a_get",
            Source::Rfc6455("4.2.1"),
            "An upgrade with another method than GET is refused.",
            |upgrade| Upgrade { method: "POST", ..upgrade.with("Content-Length", "0") },
        )
        .may_crash(),
        refused("unknown_version", Source::Rfc6455("4.4"), "A version other than 13 is refused.", |upgrade| {
            upgrade.with("Sec-WebSocket-Version", "99")
        }),
    ]
}

/// The Host of a client that reaches the server by that name.
pub(super) fn localhost(link: &Link) -> Outcome<String> {
    link.needs_no_front()?;
    if !http::is_loopback(&link.address.host) {
        return Err(Stop::unsupported("the server is not on this machine"));
    }
    Ok(format!("localhost:{}", link.address.port))
}

fn plain(link: &Link) -> Upgrade {
    Upgrade::new(&link.address, link.surface.main().1)
}

async fn connect(link: &Link, upgrade: Upgrade) -> Outcome {
    link.upgrade(&upgrade, link.surface.main().0).await?.fence().await.map(drop)
}

/// Connects with an offer of extensions, and says which the server agreed to.
async fn offer(link: &Link, extensions: &str) -> Outcome<(Peer, Option<String>)> {
    let upgrade = plain(link).with(EXTENSIONS, extensions);
    let (socket, answer) = link.try_upgrade(&upgrade).await?;
    let agreed = answer.as_ref().ok().and_then(|answer| answer.header(EXTENSIONS)).map(Into::into);
    Ok((link.accept(&upgrade, socket, answer, link.surface.main().0)?, agreed))
}
