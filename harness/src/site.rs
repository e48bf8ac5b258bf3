//! The web site that browsers under test are sent to.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::header::{CACHE_CONTROL, CONTENT_TYPE};
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::sync::oneshot;

use crate::{Error, Result, http};

/// Serves the fixture pages from a thread of its own until it is dropped.
///
/// `/drop` closes the connection without an answer, for a navigation that fails on every browser.
#[derive(Debug)]
pub struct Site {
    origin: String,
    _stop: oneshot::Sender<()>,
}

impl Site {
    /// `host` is the name by which the browser reaches this machine, if not by loopback.
    pub fn start(host: Option<&str>) -> Result<Self> {
        let host: Arc<str> = host.unwrap_or("127.0.0.1").into();
        let interface =
            if matches!(&*host, "127.0.0.1" | "localhost") { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED };
        let (stop, stopped) = oneshot::channel();
        let start = || -> std::io::Result<String> {
            let listener = TcpListener::bind((interface, 0))?;
            listener.set_nonblocking(true)?;
            let origin = format!("http://{host}:{}", listener.local_addr()?.port());
            std::thread::Builder::new().name("site".into()).spawn(move || {
                crate::schedule::runtime().block_on(async {
                    tokio::spawn(accept(listener, host));
                    let _ = stopped.await;
                });
            })?;
            Ok(origin)
        };
        let origin = start().map_err(|cause| Error::new(format!("cannot serve the fixture pages: {cause}")))?;
        Ok(Self { origin, _stop: stop })
    }

    /// Such as `http://127.0.0.1:40000`.
    pub fn origin(&self) -> &str {
        &self.origin
    }
}

async fn accept(listener: TcpListener, host: Arc<str>) -> std::io::Result<()> {
    let listener = tokio::net::TcpListener::from_std(listener)?;
    loop {
        let (stream, _) = listener.accept().await?;
        let host = Arc::clone(&host);
        let service = service_fn(move |request| std::future::ready(answer(&request, &host)));
        tokio::spawn(hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

fn answer(request: &Request<Incoming>, host: &str) -> Result<Response<Full<Bytes>>> {
    let trusted = |name: &str| {
        http::is_loopback(name) || name.rsplit_once(':').is_some_and(|(name, _)| name.eq_ignore_ascii_case(host))
    };
    let path = match request.uri().path() {
        "/drop" => return Err(Error::new("dropped on purpose")),
        "/" => "index.html",
        path => path.trim_start_matches('/'),
    };
    let (status, kind, body) = match debugspec_fixtures::page(path) {
        _ if !http::is_local(request.headers(), trusted) => (StatusCode::FORBIDDEN, "text/plain", &b"Forbidden"[..]),
        Some(body) => (StatusCode::OK, mime_guess::from_path(path).first_raw().unwrap_or("text/plain"), body),
        None => (StatusCode::NOT_FOUND, "text/plain", &b"Not found"[..]),
    };
    Response::builder()
        .status(status)
        .header(CONTENT_TYPE, format!("{kind}; charset=utf-8"))
        .header(CACHE_CONTROL, "no-store")
        .body(Full::new(Bytes::from_static(body)))
        .map_err(Error::new)
}
