//! Points the URLs in a discovery answer at the proxy, so that a client cannot slip past it.

use bytes::Bytes;
use debugspec_harness::json;
use debugspec_harness::secrets::REDACTED;
use debugspec_harness::wire::http::{self, Address};
use serde_json::Value;

/// The body with `proxy` as every advertised address, or nothing if it advertises none.
pub fn advertise(body: &[u8], server: &Address, proxy: &Address) -> Option<String> {
    let mut answer = json::parse(std::str::from_utf8(body).ok()?).ok()?;
    let targets = match &mut answer {
        Value::Array(targets) => targets.as_mut_slice(),
        target => std::slice::from_mut(target),
    };
    let mut changed = false;
    for (key, value) in targets.iter_mut().filter_map(Value::as_object_mut).flatten() {
        let rewritten = match (key.as_str(), value.as_str()) {
            ("webSocketDebuggerUrl", Some(url)) => {
                http::path_of(url).map(|path| format!("ws://{proxy}{}", local_path(server, &path)))
            }
            ("devtoolsFrontendUrl" | "devtoolsFrontendUrlCompat", Some(url)) => frontend_url(url, server, proxy),
            _ => None,
        };
        if let Some(url) = rewritten {
            *value = url.into();
            changed = true;
        }
    }
    changed.then(|| json::to_pretty(&answer))
}

/// What a socket of the server is called on the proxy. The prefix and query that the user gave are added on the way.
pub fn local_path(server: &Address, path: &str) -> String {
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    let inner = path.strip_prefix(&server.prefix).filter(|inner| inner.is_empty() || inner.starts_with('/'));
    let path = inner.filter(|_| !server.has_sockets_at_root).unwrap_or(path).trim_start_matches('/');
    let is_servers_own = |pair: &&str| !pair.is_empty() && given_query(server).all(|given| given != *pair);
    match query.split('&').filter(is_servers_own).collect::<Vec<_>>().join("&").as_str() {
        "" => format!("/{path}"),
        query => format!("/{path}?{query}"),
    }
}

/// A server may repeat the query or a header that it was given, and those are between it and the user.
pub fn without_credentials(body: &Bytes, server: &Address) -> Bytes {
    /// Anything shorter is no credential, and would be found where it is not meant.
    const SHORTEST: usize = 8;
    let Ok(text) = str::from_utf8(body) else { return body.clone() };
    let pairs = given_query(server).filter_map(|pair| pair.split_once('=')).map(|(_, value)| value);
    let headers = server.headers.iter().filter_map(|(_, value)| value.rsplit(' ').next());
    let given = pairs.chain(headers).filter(|value| value.len() >= SHORTEST);
    given.fold(text.to_owned(), |text, value| text.replace(value, REDACTED)).into()
}

fn given_query(server: &Address) -> impl Iterator<Item = &str> {
    server.query.iter().flat_map(|query| query.split('&'))
}

fn frontend_url(url: &str, server: &Address, proxy: &Address) -> Option<String> {
    let (start, key) = ["?ws=", "&ws=", "?wss=", "&wss="].iter().find_map(|key| Some((url.find(key)?, key)))?;
    let socket = &url[start + key.len()..];
    let (socket, after) = socket.split_at(socket.find('&').unwrap_or(socket.len()));
    let path = local_path(server, socket.find('/').map_or("", |end| &socket[end..]));
    Some(format!("{}ws={proxy}{path}{after}", &url[..=start]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn rewritten(answer: &Value) -> Option<Value> {
        advertise(answer.to_string().as_bytes(), &Address::loopback(9), &Address::loopback(7))
            .map(|body| json::parse(&body).unwrap())
    }

    #[test]
    fn every_advertised_address_becomes_the_proxy() {
        let target = |address: &str| {
            json!([{
                "url": "http://0.0.0.0:9229/",
                "webSocketDebuggerUrl": format!("ws://{address}/a?b=c"),
                "devtoolsFrontendUrl": format!("devtools://devtools/js_app.html?v8only=true&ws={address}/a"),
            }])
        };
        assert_eq!(rewritten(&target("0.0.0.0:9229")), Some(target("127.0.0.1:7")));
    }

    #[test]
    fn the_users_prefix_and_token_stay_behind_the_proxy() {
        let server = Address { prefix: "/a".into(), query: Some("key=open-sesame".into()), ..Address::loopback(9) };
        for (advertised, local) in
            [("/a/page/1?key=open-sesame&n=1", "/page/1?n=1"), ("/ab", "/ab"), ("/a", "/"), ("", "/")]
        {
            assert_eq!(local_path(&server, advertised), local);
        }
        assert_eq!(server.socket_path("/page/1?n=1"), "/a/page/1?n=1&key=open-sesame");
        assert_eq!(without_credentials(&"ws://h/a?key=open-sesame".into(), &server), "ws://h/a?key=REDACTED");
    }

    #[test]
    fn other_answers_are_left_as_they_are() {
        assert_eq!(rewritten(&json!({"domains": [], "webSocketDebuggerUrl": 3})), None);
        assert_eq!(advertise(b"Target is closing", &Address::loopback(9), &Address::loopback(7)), None);
    }
}
