//! The Host and Origin check, which keeps web pages away from what debugspec serves.

use hyper::HeaderMap;
use hyper::header::{HOST, ORIGIN};
use url::{Host, Url};

/// Whether `host`, with or without a port, names this machine.
pub fn is_loopback(host: &str) -> bool {
    Url::parse(&format!("http://{host}")).is_ok_and(|url| match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    })
}

/// Whether a request's Host and Origin, where it has them, both pass `trusted`, which gets a host and its port.
pub fn is_local(headers: &HeaderMap, trusted: impl Fn(&str) -> bool) -> bool {
    let host = headers.get_all(HOST).iter().map(|host| host.to_str().ok());
    let origin = headers.get_all(ORIGIN).iter().map(|origin| Some(origin.to_str().ok()?.split_once("://")?.1));
    host.chain(origin).all(|host| host.is_some_and(&trusted))
}
