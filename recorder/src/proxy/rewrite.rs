//! Points the URLs in a discovery answer at the proxy, so that a client cannot slip past it.

use debugspec_harness::json;
use debugspec_harness::wire::http::{self, Address};
use serde_json::Value;

/// The body with `proxy` as every advertised address, or nothing if it advertises none.
pub fn advertise(body: &[u8], proxy: &Address) -> Option<String> {
    let mut answer = json::parse(std::str::from_utf8(body).ok()?).ok()?;
    let targets = match &mut answer {
        Value::Array(targets) => targets.as_mut_slice(),
        target => std::slice::from_mut(target),
    };
    let mut changed = false;
    for (key, value) in targets.iter_mut().filter_map(Value::as_object_mut).flatten() {
        let rewritten = match (key.as_str(), value.as_str()) {
            ("webSocketDebuggerUrl", Some(url)) => http::path_of(url).map(|path| format!("ws://{proxy}{path}")),
            ("devtoolsFrontendUrl" | "devtoolsFrontendUrlCompat", Some(url)) => frontend_url(url, proxy),
            _ => None,
        };
        if let Some(url) = rewritten {
            *value = url.into();
            changed = true;
        }
    }
    changed.then(|| json::to_pretty(&answer))
}

fn frontend_url(url: &str, proxy: &Address) -> Option<String> {
    let start = url.find("?ws=").or_else(|| url.find("&ws="))? + "?ws=".len();
    let (before, socket) = url.split_at(start);
    let after = socket.find(['/', '&']).map_or("", |end| &socket[end..]);
    Some(format!("{before}{proxy}{after}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn rewritten(answer: &Value) -> Option<Value> {
        advertise(answer.to_string().as_bytes(), &Address::loopback(7)).map(|body| json::parse(&body).unwrap())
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
    fn other_answers_are_left_as_they_are() {
        assert_eq!(rewritten(&json!({"domains": [], "webSocketDebuggerUrl": 3})), None);
        assert_eq!(advertise(b"Target is closing", &Address::loopback(7)), None);
    }
}
