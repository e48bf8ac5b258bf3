//! The address that a server advertises, and the names and origins that it lets in.

use super::discovery::Discovery;
use crate::case::outcome::ensure;
use crate::case::{Case, Source, advisory, required};
use crate::suites::cdp::upgrade::{FOREIGN_HOST, REBINDING, localhost};
use crate::wire::http;

pub fn cases() -> Vec<Case> {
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
                    let is_right = reaches && matches!(url.scheme(), "ws" | "wss");
                    // Behind a front end, the server cannot know how it is reached.
                    if !is_right {
                        site.needs_no_front()?;
                    }
                    ensure(is_right, format!("the server at {} advertises {url}", site.address))
                })
            },
        ),
        advisory(
            "address_follows_host",
            Source::Other("Chromium and Node, which can be used through a tunnel or a container's port"),
            "The advertised address is the one that the client asked for.",
            async |site: &mut Discovery| {
                site.needs_no_front()?;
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
                site.needs_no_front()?;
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
