//! Keeps web pages out: they could otherwise reach a loopback port, and through it run code.

use hyper::HeaderMap;
use hyper::header::{HOST, ORIGIN};
use url::{Host, Url};

/// The reason to refuse a request, if there is one.
pub fn objection(headers: &HeaderMap) -> Option<&'static str> {
    let all =
        |name, is_fine: fn(&str) -> bool| headers.get_all(name).iter().all(|value| value.to_str().is_ok_and(is_fine));
    if !all(HOST, is_direct_host) {
        Some("The Host header must be an IP address or localhost")
    } else if !all(ORIGIN, is_frontend_origin) {
        Some("Requests from this origin are not allowed")
    } else {
        None
    }
}

/// Any other name could have been pointed at this machine by whoever owns it.
fn is_direct_host(host: &str) -> bool {
    let is_direct = |url: Url| url.username().is_empty() && url.domain().is_none_or(|name| name == "localhost");
    !host.contains(['/', '\\', '?', '#']) && Url::parse(&format!("http://{host}")).is_ok_and(is_direct)
}

/// DevTools runs under its own scheme, or is served by a browser on this machine.
fn is_frontend_origin(origin: &str) -> bool {
    Url::parse(origin).is_ok_and(|origin| match (origin.scheme(), origin.host()) {
        ("devtools" | "chrome-devtools", _) => true,
        ("http", Some(Host::Domain(name))) => name == "localhost",
        ("http", Some(Host::Ipv4(address))) => address.is_loopback(),
        ("http", Some(Host::Ipv6(address))) => address.is_loopback(),
        _ => false,
    })
}
