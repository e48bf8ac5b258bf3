//! The socket server: HTTP discovery and WebSocket sessions, on one thread of its own.

mod access;
mod discovery;
mod socket;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpStream;
use tokio::sync::mpsc;

use self::discovery::{Factory, Site};
use super::Inspector;
use crate::listener::{Listener, MAX_HEADER, Shutdown};
use crate::{Error, Target};

const HEADER_TIMEOUT: Duration = Duration::from_secs(30);

/// Serves an [`Inspector`]'s targets to DevTools, editors and other CDP clients.
///
/// Dropping it detaches its clients and starts any target that still waits for one, so no script stays stopped.
/// Whoever can connect can run code in the host's process: keep the address on loopback.
pub struct Server {
    inspector: Inspector,
    listener: Listener,
}

impl Server {
    /// Listens on `address`. Port 0 takes a free port.
    pub fn bind(address: impl Into<SocketAddr>, inspector: &Inspector) -> Result<Self, Error> {
        Self::start(address.into(), inspector, None)
    }

    /// As [`Self::bind`], and `/json/new` adds the target that `factory` makes of a URL. This also turns on
    /// `/json/activate` and `/json/close`.
    pub fn bind_with_factory(
        address: impl Into<SocketAddr>,
        inspector: &Inspector,
        factory: impl Fn(&str) -> Result<Target, Box<dyn std::error::Error + Send + Sync>> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Self::start(address.into(), inspector, Some(Arc::new(factory)))
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.listener.address()
    }

    /// The `ws:` URL that leads straight to a target.
    pub fn url(&self, target: &Target) -> String {
        format!("ws://{}/{}", self.address(), target.id())
    }

    fn start(address: SocketAddr, inspector: &Inspector, factory: Option<Factory>) -> Result<Self, Error> {
        let listed = inspector.clone();
        let listener = Listener::start("cdp server", address, move |stream, address, shutdown| {
            serve(stream, Site { inspector: listed.clone(), address, factory: factory.clone() }, shutdown)
        })?;
        Ok(Self { inspector: inspector.clone(), listener })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.listener.stop();
        self.inspector.hub().targets.iter().for_each(Target::release);
    }
}

async fn serve(stream: TcpStream, site: Site, shutdown: Shutdown) {
    let (upgrade, mut upgrades) = mpsc::channel(1);
    let service = service_fn(|request| std::future::ready(site.respond(request, &upgrade)));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT)
        .max_header_size(MAX_HEADER)
        .title_case_headers(true);
    tokio::select! {
        biased;
        _ = http.serve_connection(TokioIo::new(stream), service).with_upgrades() => {}
        () = shutdown.clone().begun() => return,
    }
    if let Ok((upgrade, connection)) = upgrades.try_recv()
        && let Ok(upgraded) = upgrade.await
    {
        socket::run(TokioIo::new(upgraded), connection, shutdown).await;
    }
}
