//! `cdp::http`: the documents by which a client finds a socket, and the HTTP that serves them.

mod discovery;

use std::collections::HashSet;

use serde_json::{Value, json};

use self::discovery::{Discovery, SOCKET, declared_and_answered, new_listed_page, socket_path, strings};
use super::upgrade::{FOREIGN_HOST, REBINDING, localhost};
use crate::case::{Case, Source, advisory, required, suite};
use crate::cdp::{Browser, Link, Page, Script};
use crate::channel::SETTLE;
use crate::http;
use crate::manifest::Kind;
use crate::outcome::{Stop, ensure, expect};
use crate::traffic::Side;
use crate::ws::End;

const ENDPOINTS: Source = Source::Other("the HTTP endpoints in the protocol's documentation");
const LISTS: Source =
    Source::Client("chrome-remote-interface, chrome://inspect and VS Code, which choose from this list");
const BUILDS_API: Source = Source::Client("chrome-remote-interface, which builds its API from /json/protocol");
const FETCH: Source = Source::Client("Puppeteer, which asks with Node's fetch");
const MANAGES: Source = Source::Client("chrome-remote-interface, which opens, attaches to and closes pages this way");

pub fn cases() -> Vec<Case> {
    suite("cdp::http", [documents(), addresses(), protocol(), pages(), transport()].concat())
}

fn documents() -> Vec<Case> {
    vec![
        required(
            "version",
            ENDPOINTS,
            "/json/version names the product and the version of the protocol.",
            async |site: &mut Discovery| {
                strings("/json/version", &site.document("/json/version", &[]).await?, &["Browser", "Protocol-Version"])
            },
        ),
        required(
            "version_names_browser_socket",
            Source::Client("Puppeteer and Playwright, which connect to that URL"),
            "A server with pages gives its browser endpoint in /json/version.",
            async |site: &mut Discovery| {
                if !site.surface.offers(Kind::Page) {
                    return Err(Stop::lacks_kind(Kind::Page));
                }
                strings("/json/version", &site.document("/json/version", &[]).await?, &[SOCKET])
            },
        ),
        required(
            "version_with_slash",
            Source::Client("Playwright, which asks for /json/version/"),
            "A server with a browser endpoint gives it at /json/version/ too.",
            async |site: &mut Discovery| {
                site.surface.browser.as_ref().ok_or(Stop::lacks_kind(Kind::Browser))?;
                strings("/json/version/", &site.document("/json/version/", &[]).await?, &[SOCKET])
            },
        ),
        required(
            "list",
            LISTS,
            "/json/list gives each target's id, type, title and URL.",
            async |site: &mut Discovery| {
                let targets = site.list("/json/list").await?;
                targets
                    .iter()
                    .try_for_each(|target| strings("a target in /json/list", target, &["id", "type", "title", "url"]))
            },
        ),
        required(
            "list_at_json",
            Source::Client("older releases of chrome://inspect, which ask for /json"),
            "/json is the list of targets too.",
            async |site: &mut Discovery| site.list("/json").await.map(drop),
        ),
        advisory(
            "list_with_slash_or_query",
            ENDPOINTS,
            "A slash or a query after /json/list changes nothing.",
            async |site: &mut Discovery| {
                site.list("/json/list/").await?;
                site.list("/json/list?t=1").await.map(drop)
            },
        ),
        required(
            "target_ids",
            LISTS,
            "Each listed target has an id of its own, and keeps it.",
            async |site: &mut Discovery| {
                let (first, second) = (site.list("/json/list").await?, site.list("/json/list").await?);
                let ids: HashSet<_> = first.iter().map(|target| &target["id"]).collect();
                ensure(ids.len() == first.len(), "two targets have the same id")?;
                // Targets come and go, so the same socket is what shows that a target is the same.
                let twin =
                    |old: &Value| second.iter().find(|new| old[SOCKET].is_string() && new[SOCKET] == old[SOCKET]);
                first.iter().try_for_each(|old| {
                    twin(old).map_or(Ok(()), |new| expect("the target, listed again", new, json!({"id": old["id"]})))
                })
            },
        ),
        advisory(
            "content_type",
            ENDPOINTS,
            "The documents are served as application/json.",
            async |site: &mut Discovery| {
                let response = site.request("GET", "/json/version", &[]).await?;
                let kind =
                    response.headers().get("content-type").and_then(|kind| kind.to_str().ok()).unwrap_or_default();
                ensure(kind.to_lowercase().starts_with("application/json"), format!("the Content-Type is {kind:?}"))
            },
        ),
        advisory(
            "unknown_path",
            ENDPOINTS,
            "A path that the server does not know gets an error status.",
            async |site: &mut Discovery| site.refuses("/json/noSuchDocument", &[]).await,
        ),
    ]
}

fn addresses() -> Vec<Case> {
    vec![
        required(
            "advertised_address",
            Source::Client("every client, which connects to the URL as it is given"),
            "Each webSocketDebuggerUrl is a ws:// URL with a host and port that reach the server.",
            async |site: &mut Discovery| {
                site.advertised(&[]).await?.iter().try_for_each(|url| {
                    let (host, port) = (url.host_str().unwrap_or_default(), url.port_or_known_default());
                    // Of a server on another machine, we cannot know all the names.
                    let reaches = match (http::is_loopback(&site.address.host), http::is_loopback(host)) {
                        (true, true) => port == Some(site.address.port),
                        (false, false) => !["0.0.0.0", "[::]"].contains(&host),
                        _ => false,
                    };
                    ensure(
                        reaches && matches!(url.scheme(), "ws" | "wss"),
                        format!("the server at {} advertises {url}", site.address),
                    )
                })
            },
        ),
        advisory(
            "address_follows_host",
            Source::Other("Chromium and Node, which can be used through a tunnel or a container's port"),
            "The advertised address is the one that the client asked for.",
            async |site: &mut Discovery| {
                let urls = site.advertised(&[("Host", "127.0.0.1:1")]).await?;
                urls.iter().try_for_each(|url| {
                    ensure(url.port() == Some(1), format!("asked as 127.0.0.1:1, the server advertises {url}"))
                })
            },
        ),
        required(
            "localhost",
            Source::Client("chrome-remote-interface, whose default host is localhost"),
            "A server on loopback may be called localhost.",
            async |site: &mut Discovery| site.document("/json/version", &[("Host", &localhost(site)?)]).await.map(drop),
        ),
        advisory(
            "foreign_host",
            REBINDING,
            "A Host that is not this machine's is refused.",
            async |site: &mut Discovery| {
                site.refuses("/json/list", &[("Host", FOREIGN_HOST)]).await?;
                site.refuses("/json/list", &[("Host", &format!("localhost.{FOREIGN_HOST}"))]).await
            },
        ),
        advisory(
            "foreign_origin",
            Source::Other("the Fetch standard: Access-Control-Allow-Origin lets a web page read a response"),
            "A web page from elsewhere cannot read the list of targets.",
            async |site: &mut Discovery| {
                let origin = format!("https://{FOREIGN_HOST}");
                let Some(response) = site.granted("GET", "/json/list", &[("Origin", &origin)]).await? else {
                    return Ok(());
                };
                let allowed = response.headers().get("access-control-allow-origin");
                let readable = allowed.is_some_and(|allowed| allowed == "*" || allowed == &origin);
                ensure(!readable, "Access-Control-Allow-Origin lets the page in")
            },
        ),
    ]
}

fn protocol() -> Vec<Case> {
    vec![
        required(
            "protocol",
            BUILDS_API,
            "/json/protocol describes the server's domains.",
            async |site: &mut Discovery| {
                ensure(!site.declared().await?.is_empty(), "/json/protocol declares no command")
            },
        ),
        required(
            "answered_methods_are_declared",
            BUILDS_API,
            "A method that the server answers is in /json/protocol.",
            async |peer: &mut Script| {
                let (declared, answered) = declared_and_answered(peer).await?;
                let missing: Vec<_> = answered.difference(&declared).collect();
                ensure(missing.is_empty(), format!("/json/protocol lacks {missing:?}"))
            },
        ),
        advisory(
            "declared_methods_are_answered",
            BUILDS_API,
            "A method that is in /json/protocol is not -32601.",
            async |peer: &mut Script| {
                let (declared, answered) = declared_and_answered(peer).await?;
                let missing: Vec<_> = declared.difference(&answered).collect();
                ensure(missing.is_empty(), format!("/json/protocol declares {missing:?}, answered with -32601"))
            },
        ),
    ]
}

fn pages() -> Vec<Case> {
    vec![
        required(
            "list_has_new_page",
            LISTS,
            "A new page is listed under its target id, with a socket that leads to it.",
            async |browser: &mut Browser| {
                let (target, path) = new_listed_page(browser).await?;
                let info =
                    browser.link.connect(&path, Kind::Page).await?.call("Target.getTargetInfo", json!({})).await?;
                expect("the target behind the socket", &info, json!({"targetInfo": {"targetId": target}}))
            },
        ),
        required(
            "page_socket_ends_with_page",
            Source::Client("the DevTools frontend and chrome-remote-interface, which would wait for ever"),
            "When a page is closed, so is its own socket.",
            async |browser: &mut Browser| {
                let (target, path) =
                    new_listed_page(browser).await.map_err(|stop| Stop::unsupported(stop.message()))?;
                let mut page = browser.link.connect(&path, Kind::Page).await?;
                page.fence().await?;
                browser.call("Target.closeTarget", json!({"targetId": target})).await?;
                page.ending().await.map(drop)
            },
        ),
        required(
            "non_ascii_title",
            Source::Other("RFC 9110, section 8.6: Content-Length counts bytes"),
            "The list is whole, and valid JSON, whatever a page's title is.",
            async |page: &mut Page| {
                let site = Discovery::of(&page.link)?;
                if page.session.is_none() && !site.launched {
                    return Err(Stop::unsupported("the server's only page is not ours to change"));
                }
                page.find_context().await?;
                page.call("Runtime.evaluate", json!({"expression": r#"document.title = 'debugspec "é€😀\\'"#})).await?;
                // No event says when the list has the title, and some servers never list one.
                for _ in 0..40 {
                    if site
                        .list("/json/list")
                        .await?
                        .iter()
                        .any(|target| target["title"].as_str().is_some_and(|title| title.contains('😀')))
                    {
                        break;
                    }
                    tokio::time::sleep(SETTLE).await;
                }
                Ok(())
            },
        ),
        required(
            "new_activate_close",
            MANAGES,
            "PUT /json/new opens a page, /json/activate finds it and /json/close closes it.",
            async |browser: &mut Browser| {
                let site = Discovery::of(&browser.link)?;
                let target =
                    site.open_page("PUT").await?.ok_or(Stop::unsupported("the server does not offer /json/new"))?;
                strings("the answer to /json/new", &target, &["id", SOCKET])?;
                let id = target["id"].as_str().unwrap_or_default();
                let mut page = site.connect(&socket_path(&target)?, Kind::Page).await?;
                page.fence().await?;
                site.get(&format!("/json/activate/{id}"), &[]).await?;
                site.get(&format!("/json/close/{id}"), &[]).await?;
                page.ending().await.map(drop)
            },
        ),
        advisory(
            "new_refuses_get",
            ENDPOINTS,
            "GET /json/new, which any web page can send, opens nothing.",
            async |browser: &mut Browser| {
                ensure(Discovery::of(&browser.link)?.open_page("GET").await?.is_none(), "a page was opened")
            },
        ),
        advisory(
            "close_unknown_target",
            ENDPOINTS,
            "/json/close of a target that does not exist gets an error status.",
            async |site: &mut Discovery| site.refuses("/json/close/no-such-target", &[]).await,
        ),
    ]
}

fn transport() -> Vec<Case> {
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
