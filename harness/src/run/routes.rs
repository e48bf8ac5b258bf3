//! The paths of the fixture site, all under `/cases/`, whose answers are made for the behaviour cases.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::{StreamExt, TryStreamExt, future};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::header::{self, HeaderName};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::{Map, json};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;

/// The body of `text`, `gzip` and `download`.
pub const TEXT: &str = "grüner Tee 🍵";
/// The body of `script.js`.
pub const SCRIPT: &str = "globalThis.brewed = 'tea';";
/// The user and the password that `auth/REALM/` wants.
pub const CREDENTIALS: (&str, &str) = ("tea", "pot");

const AUTHORIZATION: &str = "Basic dGVhOnBvdA==";
const MAX_ECHO_BYTES: usize = 1 << 20;

/// The body of `bytes`, which is not UTF-8.
pub fn every_byte() -> Vec<u8> {
    (0..=u8::MAX).collect()
}

/// The body of `large`: over a megabyte, with no two lines alike.
pub fn large_text() -> String {
    (0..30_000).map(|line| format!("{line:>39}\n")).collect()
}

/// `route` is the path after `/cases/`.
pub(super) async fn answer(route: &str, request: Request<Incoming>) -> hyper::http::Result<Response<Full<Bytes>>> {
    static VISITS: AtomicU64 = AtomicU64::new(0);
    let typed =
        |kind: &str| Response::builder().header(header::CONTENT_TYPE, kind).header(header::CACHE_CONTROL, "no-store");
    let text = typed("text/plain; charset=utf-8");
    let sent = |name: HeaderName| request.headers().get(name).map(|value| value.as_bytes());
    match route.split_once('/').unwrap_or((route, "")) {
        ("text", _) => text.header("X-Drink", "tea").body(TEXT.into()),
        ("twice", _) => text.header("X-Drink", "tea").header("X-Drink", "milk").body(TEXT.into()),
        ("latin", _) => text.header("X-Drink", &b"th\xE9 vert"[..]).body(TEXT.into()),
        ("bytes", _) => typed("application/octet-stream").body(every_byte().into()),
        ("nothing", _) => text.body(Full::default()),
        ("large", _) => text.body(large_text().into()),
        ("gzip", _) => text.header(header::CONTENT_ENCODING, "gzip").body(gzip(TEXT).into()),
        ("script.js", _) => typed("text/javascript").body(SCRIPT.into()),
        ("events", _) => typed("text/event-stream").body("event: brew\nid: 7\ndata: tea\n\n".into()),
        ("echo", _) => text.body(echo(request).await.into()),
        ("moved", _) => text.status(307).header(header::LOCATION, "/cases/echo").body(Full::default()),
        ("cached", _) => Response::builder()
            .header(header::CONTENT_TYPE, "text/plain")
            .header(header::CACHE_CONTROL, "max-age=600")
            .body(VISITS.fetch_add(1, Ordering::Relaxed).to_string().into()),
        // A recording keeps no password, so its replay can get in only where any will do.
        ("auth", "any") if sent(header::AUTHORIZATION).is_some() => text.body(TEXT.into()),
        ("auth", _) if sent(header::AUTHORIZATION) == Some(AUTHORIZATION.as_bytes()) => text.body(TEXT.into()),
        ("auth", realm) => text
            .status(401)
            .header(header::WWW_AUTHENTICATE, format!("Basic realm=\"{}\"", realm.trim_end_matches('/')))
            .body("Who is there?".into()),
        ("set-cookie", _) => text
            .header(header::SET_COOKIE, "debugspec_open=1; Path=/")
            .header(header::SET_COOKIE, "debugspec_hidden=2; Path=/; HttpOnly")
            .body(TEXT.into()),
        ("download", _) => {
            text.header(header::CONTENT_DISPOSITION, "attachment; filename=\"tea.txt\"").body(TEXT.into())
        }
        ("no-scripts", _) => typed("text/html")
            .header(header::CONTENT_SECURITY_POLICY, "script-src 'none'")
            .body("<script>globalThis.brewed = 'tea'</script>".into()),
        ("socket", _) => {
            let accept = derive_accept_key(sent(header::SEC_WEBSOCKET_KEY).unwrap_or_default());
            tokio::spawn(echo_messages(request));
            Response::builder()
                .status(101)
                .header(header::CONNECTION, "Upgrade")
                .header(header::UPGRADE, "websocket")
                .header(header::SEC_WEBSOCKET_ACCEPT, accept)
                .body(Full::default())
        }
        _ => text.status(404).body("Not found".into()),
    }
}

/// The request as JSON. Its cookies are left out unless they are a case's own, since they may be those of a user.
async fn echo(request: Request<Incoming>) -> String {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, MAX_ECHO_BYTES).collect().await.map(|body| body.to_bytes()).unwrap_or_default();
    let mut headers = Map::new();
    for (name, value) in &head.headers {
        let mut value = String::from_utf8_lossy(value.as_bytes()).into_owned();
        if name == header::COOKIE {
            value = value.split("; ").filter(|pair| pair.starts_with("debugspec")).collect::<Vec<_>>().join("; ");
        }
        headers.insert(name.to_string(), value.into());
    }
    let body = String::from_utf8_lossy(&body);
    json!({"method": head.method.as_str(), "query": head.uri.query(), "headers": headers, "body": body}).to_string()
}

async fn echo_messages(request: Request<Incoming>) {
    let Ok(upgraded) = hyper::upgrade::on(request).await else { return };
    let (sink, messages) = WebSocketStream::from_raw_socket(TokioIo::new(upgraded), Role::Server, None).await.split();
    // The browser may go at any time.
    let _ = messages.try_filter(|message| future::ready(message.is_text())).forward(sink).await;
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish()).expect("vectors grow")
}
