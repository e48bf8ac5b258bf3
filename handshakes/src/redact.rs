//! Taking cookies, credentials and tokens out of what is recorded.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::What;

/// Valid as a cookie value, a header value and in a URL, so that a redacted command still replays.
pub const REDACTED: &str = "REDACTED";

pub fn entry(what: &mut What) {
    match what {
        What::Send { message, .. } | What::Receive { message, .. } => {
            let is_cookie = message["method"].as_str().is_some_and(|method| method.ends_with(".setCookie"));
            walk(message, if is_cookie { Within::Cookie } else { Within::Other });
        }
        What::Http(http) => {
            in_text(&mut http.path);
            walk(&mut http.body, Within::Other);
        }
        What::Open { path, .. } => in_text(path),
        What::Step(_) | What::Close { .. } => {}
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Cookie,
    Headers,
    Other,
}

fn walk(value: &mut Value, within: Within) {
    match value {
        Value::String(text) => in_text(text),
        Value::Array(items) => items.iter_mut().for_each(|item| walk(item, within)),
        Value::Object(fields) => {
            // Headers come as a map, or as a list of names and values.
            let names_secret = fields.get("name").and_then(Value::as_str).is_some_and(is_secret_header);
            for (key, field) in fields {
                let is_secret = match (within, key.as_str()) {
                    (_, "password" | "cookieLine" | "headersText" | "requestHeadersText") => true,
                    (Within::Cookie, "value") => true,
                    (Within::Headers, "value") => names_secret,
                    (Within::Headers, name) => is_secret_header(name),
                    _ => false,
                };
                match key.as_str() {
                    _ if is_secret && field.is_string() => *field = REDACTED.into(),
                    "cookie" | "cookies" => walk(field, Within::Cookie),
                    // DAP's environments and variables have the same two shapes.
                    "headers" | "env" | "environment" | "variables" => walk(field, Within::Headers),
                    key if key.ends_with("Headers") => walk(field, Within::Headers),
                    "params" => walk(field, within),
                    _ => walk(field, Within::Other),
                }
            }
        }
        _ => {}
    }
}

fn is_secret_header(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('_', "-");
    ["cookie", "authorization", "token", "secret", "password", "api-key", "apikey"]
        .iter()
        .any(|word| name.contains(word))
}

/// The password of a URL, and parameters of a query or form that hold a credential.
fn in_text(text: &mut String) {
    static PASSWORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^([a-z]+://[^/:@\s]*:)[^/@\s]+@").expect("valid"));
    static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)((?:^|[?&#])[\w-]*(?:token|secret|password|api[_-]?key|signature)=)(?u:[^&#]+)")
            .expect("valid")
    });
    // Text with white space is a script or prose, where the same letters mean something else.
    if !text.contains(['=', '@']) || text.contains([' ', '\n']) {
        return;
    }
    for (pattern, replacement) in [(&PASSWORD, "${1}REDACTED@"), (&PARAMETER, "${1}REDACTED")] {
        if let Cow::Owned(redacted) = pattern.replace_all(text, replacement) {
            *text = redacted;
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn redacted(message: Value) -> String {
        let mut what = What::Send { connection: 1, message };
        entry(&mut what);
        format!("{what:?}")
    }

    #[test]
    fn secrets_go() {
        for params in [
            json!({"headers": {"Authorization": "Bearer hunter2"}}),
            json!({"request": {"headers": {"cookie": "id=hunter2"}}}),
            json!({"responseHeaders": [{"name": "Set-Cookie", "value": "id=hunter2"}]}),
            json!({"cookies": [{"name": "id", "value": "hunter2"}]}),
            json!({"associatedCookies": [{"cookie": {"name": "id", "value": "hunter2"}}]}),
            json!({"authChallengeResponse": {"username": "me", "password": "hunter2"}}),
            json!({"url": "https://me:hunter2@example.com/?page=1&access_token=hunter2"}),
            json!({"postData": "user=me&password=hunter2"}),
            json!({"env": {"MY_API_KEY": "hunter2"}}),
            json!({"variables": [{"name": "token", "value": "hunter2"}]}),
        ] {
            assert!(!redacted(json!({"method": "Any.method", "params": params})).contains("hunter2"), "{params}");
        }
        assert!(!redacted(json!({"method": "Network.setCookie", "params": {"value": "hunter2"}})).contains("hunter2"));
    }

    #[test]
    fn other_values_stay() {
        let params =
            json!({"arguments": [{"value": "a"}], "headers": {"Accept": "*/*"}, "expression": "x &&token=== 1"});
        assert!(!redacted(json!({"method": "Any.method", "params": params})).contains(REDACTED));
    }
}
