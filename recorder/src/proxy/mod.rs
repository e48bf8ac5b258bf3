//! The recording proxy: HTTP discovery and WebSockets, passed on to one server and written down on the way.

mod relay;
mod rewrite;
#[cfg(test)]
mod tests;

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use debugspec_harness::wire::http::{self, Address};
use debugspec_harness::{Error, Result};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::header::{self, HeaderName};
use hyper::service::service_fn;
use hyper::{HeaderMap, Request, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::journal::Journal;
use crate::tamper::Tampering;

/// The largest WebSocket message that is passed on. A larger one ends its connection.
pub const MAX_MESSAGE_BYTES: usize = 256 << 20;

pub struct Settings {
    /// The only address that the proxy connects to.
    pub server: Address,
    /// The origin of the frontend that the tool has started, which is the only web page that may connect.
    pub frontend: Option<String>,
    pub tampering: Option<Tampering>,
}

/// Serves until it is dropped.
pub struct Proxy {
    shared: Arc<Shared>,
    _listener: JoinSet<()>,
}

/// A port on loopback that has been taken for a proxy.
pub struct Port {
    pub(crate) listener: TcpListener,
    pub address: Address,
}

/// 0 takes any free port.
pub async fn listen(port: u16) -> Result<Port> {
    let refused = |cause| Error::new(format!("cannot listen on port {port}: {cause}"));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(refused)?;
    Ok(Port { address: Address::loopback(listener.local_addr().map_err(refused)?.port()), listener })
}

impl Proxy {
    pub fn start(Port { listener, address }: Port, settings: Settings, journal: Journal) -> Self {
        let shared = Arc::new(Shared { settings, address, journal, relays: Mutex::default() });
        let mut tasks = JoinSet::new();
        tasks.spawn(accept(listener, Arc::clone(&shared)));
        Self { shared, _listener: tasks }
    }

    pub fn address(&self) -> &Address {
        &self.shared.address
    }

    /// Waits until all that the clients have sent so far is in the journal, or their connections have ended.
    pub async fn catch_up(&self) {
        let relays: Vec<_> = self.shared.relays().iter().map(relay::Handle::catch_up).collect();
        // A client that has stopped reading must not hold up the recording.
        let _ = tokio::time::timeout(CATCH_UP_DEADLINE, futures_util::future::join_all(relays)).await;
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.relays().clear();
    }
}

const SERVER_DEADLINE: Duration = Duration::from_secs(30);
const CATCH_UP_DEADLINE: Duration = Duration::from_secs(5);

/// No web page can claim this origin: it is a browser's own DevTools window.
const BUILT_IN_FRONTEND: &str = "devtools://devtools";

type Response = hyper::Response<Full<Bytes>>;

struct Shared {
    settings: Settings,
    address: Address,
    journal: Journal,
    relays: Mutex<Vec<relay::Handle>>,
}

impl Shared {
    fn relays(&self) -> std::sync::MutexGuard<'_, Vec<relay::Handle>> {
        let mut relays = self.relays.lock().unwrap_or_else(PoisonError::into_inner);
        relays.retain(relay::Handle::is_open);
        relays
    }

    /// The server never sees the client's Host and Origin, so its own check of them has to be made here.
    fn admits(&self, headers: &HeaderMap) -> bool {
        let trusted = [Some(BUILT_IN_FRONTEND), self.settings.frontend.as_deref()];
        let values = |name| headers.get_all(name).into_iter().map(|value| value.to_str().unwrap_or_default());
        values(header::HOST).all(http::is_loopback)
            && values(header::ORIGIN).all(|origin| trusted.contains(&Some(origin)))
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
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
        let service = service_fn(move |request| answer(request, Arc::clone(&shared)));
        let server = hyper::server::conn::http1::Builder::new();
        connections.spawn(server.serve_connection(TokioIo::new(stream), service).with_upgrades());
        while connections.try_join_next().is_some() {}
    }
}

async fn answer(request: Request<Incoming>, shared: Arc<Shared>) -> Result<Response, Infallible> {
    if !shared.admits(request.headers()) {
        return Ok(plain(StatusCode::FORBIDDEN, "the recorder refuses a foreign Host or Origin".into()));
    }
    let path = request.uri().path_and_query().map_or("/", |path| path.as_str()).to_owned();
    let answered = if request.headers().contains_key(header::UPGRADE) {
        relay::open(request, &path, &shared).await
    } else {
        discover(&request, &path, &shared).await
    };
    let server = &shared.settings.server;
    Ok(answered.unwrap_or_else(|cause| plain(StatusCode::BAD_GATEWAY, format!("{path} on {server}: {cause}"))))
}

async fn discover(request: &Request<Incoming>, path: &str, shared: &Shared) -> Result<Response> {
    let method = request.method().as_str();
    let headers: Vec<_> =
        end_to_end(request.headers()).filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?))).collect();
    let answer = shared.settings.server.request(method, path, &headers, SERVER_DEADLINE).await.map_err(Error::new)?;
    shared.journal.http(method, path, &answer).await;
    let body = rewrite::advertise(answer.body(), &shared.address).map_or_else(|| answer.body().clone(), Bytes::from);
    Ok(pass_on(answer.status(), answer.headers(), body))
}

fn pass_on(status: StatusCode, headers: &HeaderMap, body: Bytes) -> Response {
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    response.headers_mut().extend(end_to_end(headers).map(|(name, value)| (name.clone(), value.clone())));
    response
}

fn plain(status: StatusCode, message: String) -> Response {
    let headers = HeaderMap::from_iter([(header::CONTENT_TYPE, header::HeaderValue::from_static("text/plain"))]);
    pass_on(status, &headers, message.into())
}

/// The headers that are meant for the other end, such as Authorization, and not for this hop.
fn end_to_end(headers: &HeaderMap) -> impl Iterator<Item = (&HeaderName, &header::HeaderValue)> {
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
    headers
        .iter()
        .filter(|(name, _)| !OF_THIS_HOP.contains(&name.as_str()) && !name.as_str().starts_with("sec-websocket-"))
}
