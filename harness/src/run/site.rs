//! The web site that browsers under test are sent to.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::header::{CACHE_CONTROL, CONTENT_TYPE, LOCATION};
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::sync::oneshot;

use crate::wire::http;
use crate::{Error, Result};

/// Serves the fixture pages from a thread of its own until it is dropped.
///
/// Some paths are not files:
/// - `/drop` closes the connection without an answer, for a navigation that fails on every browser.
/// - `/hang` is never answered.
/// - `/redirect` leads to `/second.html`.
/// - `/empty` has the status 204.
/// - `/headers` gives the headers of the request as text.
/// - Those under `/cases/` are in the module `routes`.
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
                super::runtime::runtime().block_on(async {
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
        let service = service_fn(move |request| answer(request, Arc::clone(&host)));
        let connection = hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service);
        tokio::spawn(connection.with_upgrades());
    }
}

async fn answer(request: Request<Incoming>, host: Arc<str>) -> Result<Response<Full<Bytes>>> {
    let trusted = |name: &str| {
        http::is_loopback(name) || name.rsplit_once(':').is_some_and(|(name, _)| name.eq_ignore_ascii_case(&host))
    };
    let uri = request.uri().clone();
    let path = match uri.path() {
        "/" => "index.html",
        path => path.trim_start_matches('/'),
    };
    let typed = |kind: &str| {
        Response::builder().header(CONTENT_TYPE, format!("{kind}; charset=utf-8")).header(CACHE_CONTROL, "no-store")
    };
    let text = typed("text/plain");
    let response = match (path, debugspec_fixtures::page(path)) {
        _ if !http::is_local(request.headers(), trusted) => text.status(StatusCode::FORBIDDEN).body("Forbidden".into()),
        ("drop", _) => return Err(Error::new("dropped on purpose")),
        ("hang", _) => std::future::pending().await,
        ("redirect", _) => text.status(StatusCode::FOUND).header(LOCATION, "/second.html").body(Full::default()),
        ("empty", _) => text.status(StatusCode::NO_CONTENT).body(Full::default()),
        ("headers", _) => text.body(format!("{:?}", request.headers()).into()),
        (_, Some(page)) => typed(mime_guess::from_path(path).first_raw().unwrap_or("text/plain")).body(page.into()),
        (_, None) if path.starts_with("cases/") => super::routes::answer(&path["cases/".len()..], request).await,
        (_, None) => text.status(StatusCode::NOT_FOUND).body("Not found".into()),
    };
    response.map_err(Error::new)
}
