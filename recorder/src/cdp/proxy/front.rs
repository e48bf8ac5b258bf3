//! The proxy's side towards clients that come by HTTP.

use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use debugspec_harness::case::outcome::Stop;
use debugspec_harness::wire::http::{self, Response};
use debugspec_harness::wire::ws::EXTENSIONS;
use debugspec_harness::{Error, Result, text};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::header::{self, HeaderValue};
use hyper::service::service_fn;
use hyper::{HeaderMap, Request, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::bridge::config;
use super::shared::{SERVER_DEADLINE, Shared};
use super::upstream::{self, Refusal};
use super::{relay, rewrite};

/// No web page can claim this origin: it is a browser's own DevTools window.
const BUILT_IN_FRONTEND: &str = "devtools://devtools";

pub async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of file descriptors, most likely, until some connection ends.
            connections.join_next().await;
            continue;
        };
        // This fails only on a connection that is gone already.
        let _ = stream.set_nodelay(true);
        let shared = Arc::clone(&shared);
        let service = service_fn(move |request| {
            let shared = Arc::clone(&shared);
            async move { Ok::<_, Infallible>(answer(request, shared).await.map(Full::new)) }
        });
        let server = hyper::server::conn::http1::Builder::new();
        connections.spawn(server.serve_connection(TokioIo::new(stream), service).with_upgrades());
        while connections.try_join_next().is_some() {}
    }
}

async fn answer(request: Request<Incoming>, shared: Arc<Shared>) -> Response {
    if let Some(objection) = objection(request.headers(), &shared.settings.origins) {
        shared.journal.hinder(Stop::Error(objection));
        return plain(StatusCode::FORBIDDEN, "the recorder refuses a foreign Host or Origin".into());
    }
    shared.journal.visit().await;
    let path = request.uri().path_and_query().map_or("/", |path| path.as_str()).to_owned();
    let method = request.method().to_string();
    let answered = match request.headers().contains_key(header::UPGRADE) {
        true => upgrade(request, &path, &shared).await,
        false => discover(&request, &path, &shared).await.map_err(Refusal::Trouble),
    };
    let refusal = match answered {
        Ok(response) => return response,
        Err(Refusal::Answer(refusal)) => pass_on(refusal.status(), refusal.headers(), refusal.body().clone()),
        Err(Refusal::Trouble(cause)) => plain(StatusCode::BAD_GATEWAY, format!("{path} on the server: {cause}")),
    };
    shared.journal.http(&method, &path, refusal.status().as_u16(), refusal.body().clone()).await;
    refusal
}

/// The server never sees the client's Host and Origin, so its own check of them has to be made here.
fn objection(headers: &HeaderMap, origins: &[String]) -> Option<String> {
    let values = |name| headers.get_all(name).into_iter().map(|value| value.to_str().unwrap_or_default());
    let is_admitted = |origin: &&str| {
        let is_named = |named: &String| named.trim_end_matches('/').eq_ignore_ascii_case(origin.trim_end_matches('/'));
        *origin == BUILT_IN_FRONTEND || origins.iter().any(is_named)
    };
    if let Some(host) = values(header::HOST).find(|host| !http::is_loopback(host)) {
        return Some(format!("the recorder refused the Host {:?}, which is not loopback", text::clip(host, 100)));
    }
    let origin = text::clip(values(header::ORIGIN).find(|origin| !is_admitted(origin))?, 100);
    Some(format!(
        "the recorder refused the Origin {origin:?}. If that is your client's, admit it with --allow-origin, or with \
         `origin` in its client file"
    ))
}

/// Connects to the server first, so that the client hears of a refusal as the server worded it.
async fn upgrade(mut request: Request<Incoming>, path: &str, shared: &Arc<Shared>) -> Result<Response, Refusal> {
    let Some(accepted) = acceptance(request.headers()) else {
        let cause = "the client asked for an upgrade that is not to a WebSocket, or has no key";
        shared.journal.hinder(Stop::Error(cause.into()));
        return Ok(plain(StatusCode::BAD_REQUEST, cause.into()));
    };
    let offers = request.headers().get_all(EXTENSIONS).into_iter().filter_map(|offer| offer.to_str().ok());
    let offer = Some(offers.collect::<Vec<_>>().join(", ")).filter(|offer| !offer.is_empty());
    let server = upstream::connect(shared, path, &end_to_end(request.headers()), offer.as_deref()).await?;
    let upgraded = hyper::upgrade::on(&mut request);
    let client = async {
        let client = TokioIo::new(upgraded.await.ok()?);
        Some(WebSocketStream::from_raw_socket(client, Role::Server, Some(config())).await)
    };
    let relay = relay::open(shared, path, offer).await;
    shared.spawn(relay.run(client, server));
    Ok(accepted)
}

/// Any key will do, as it does for Chromium: some clients send one that is not valid.
fn acceptance(headers: &HeaderMap) -> Option<Response> {
    headers.get(header::UPGRADE).filter(|wanted| wanted.as_bytes().eq_ignore_ascii_case(b"websocket"))?;
    let accept = derive_accept_key(headers.get(header::SEC_WEBSOCKET_KEY)?.as_bytes());
    let response = hyper::Response::builder().status(StatusCode::SWITCHING_PROTOCOLS);
    let response = response.header(header::CONNECTION, "Upgrade").header(header::UPGRADE, "websocket");
    response.header(header::SEC_WEBSOCKET_ACCEPT, accept).body(Bytes::new()).ok()
}

async fn discover(request: &Request<Incoming>, path: &str, shared: &Shared) -> Result<Response> {
    let server = &shared.settings.server;
    if server.pipe.is_some() {
        return Ok(stand_in_for_discovery(request.uri().path(), shared));
    }
    let (method, headers) = (request.method().as_str(), end_to_end(request.headers()));
    let headers: Vec<_> = headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    let answer = server.address.request(method, path, &headers, SERVER_DEADLINE).await.map_err(Error::new)?;
    let recorded = rewrite::without_credentials(answer.body(), &server.address);
    shared.journal.http(method, path, answer.status().as_u16(), recorded.clone()).await;
    let body = rewrite::advertise(answer.body(), &server.address, &shared.address).map_or(recorded, Bytes::from);
    Ok(pass_on(answer.status(), answer.headers(), body))
}

/// A pipe has no documents, and some clients know no other way in. The server did not say this, so it is not recorded.
fn stand_in_for_discovery(path: &str, shared: &Shared) -> Response {
    if path.trim_end_matches('/') != "/json/version" {
        let cause = format!("the client asked for {}, and a server on a pipe has no HTTP", text::clip(path, 100));
        shared.journal.hinder(Stop::unsupported(&cause));
        return plain(StatusCode::NOT_FOUND, cause);
    }
    let version = json!({
        "Browser": shared.settings.server.surface.product.as_deref().unwrap_or("unknown"),
        "Protocol-Version": "1.3",
        "User-Agent": "",
        "V8-Version": "",
        "WebKit-Version": "",
        "webSocketDebuggerUrl": format!("ws://{}{}", shared.address, shared.settings.path),
    });
    of_type("application/json", StatusCode::OK, version.to_string())
}

fn pass_on(status: StatusCode, headers: &HeaderMap, body: Bytes) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    let kept = headers.iter().filter(|(name, _)| is_end_to_end(name.as_str()));
    response.headers_mut().extend(kept.map(|(name, value)| (name.clone(), value.clone())));
    response
}

fn plain(status: StatusCode, message: String) -> Response {
    of_type("text/plain", status, message)
}

fn of_type(kind: &'static str, status: StatusCode, body: String) -> Response {
    pass_on(status, &HeaderMap::from_iter([(header::CONTENT_TYPE, HeaderValue::from_static(kind))]), body.into())
}

fn end_to_end(headers: &HeaderMap) -> Vec<(String, String)> {
    let kept = headers.iter().filter(|(name, _)| is_end_to_end(name.as_str()));
    kept.filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into()))).collect()
}

/// Whether a header is meant for the other end, as Authorization is, and not for this hop.
fn is_end_to_end(name: &str) -> bool {
    const OF_THIS_HOP: &[&str] = &[
        "accept-encoding",
        "connection",
        "content-length",
        "host",
        "keep-alive",
        "origin",
        "transfer-encoding",
        "upgrade",
    ];
    !OF_THIS_HOP.contains(&name) && !name.starts_with("sec-websocket-")
}
