//! The socket server: HTTP discovery and WebSocket sessions, on one thread of its own.

mod access;
mod discovery;
mod socket;

use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use self::discovery::{Factory, Site};
use super::Inspector;
use crate::controller::{ClientId, Controller};
use crate::{Error, Target};

const MAX_HEADER: usize = 64 << 10;
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a connection that is ending may take to write out what it has.
const FAREWELL: Duration = Duration::from_secs(1);

/// Serves an [`Inspector`]'s targets to DevTools, editors and other CDP clients.
///
/// Dropping it detaches its clients and starts any target that still waits for one, so no script stays stopped.
/// Whoever can connect can run code in the host's process: keep the address on loopback.
pub struct Server {
    inspector: Inspector,
    address: SocketAddr,
    stop: watch::Sender<bool>,
    thread: Option<JoinHandle<()>>,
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
        self.address
    }

    /// The `ws:` URL that leads straight to a target.
    pub fn url(&self, target: &Target) -> String {
        format!("ws://{}/{}", self.address, target.id())
    }

    fn start(address: SocketAddr, inspector: &Inspector, factory: Option<Factory>) -> Result<Self, Error> {
        let failed = |source| Error::Listen { address, source };
        let listener = std::net::TcpListener::bind(address).map_err(failed)?;
        listener.set_nonblocking(true).map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::Thread)?;
        let listener = {
            let _inside = runtime.enter();
            TcpListener::from_std(listener).map_err(failed)?
        };
        let (stop, stopped) = watch::channel(false);
        let site = Site { inspector: inspector.clone(), address, factory };
        let thread = thread::Builder::new()
            .name("cdp server".into())
            .spawn(move || runtime.block_on(accept(listener, site, stopped)));
        Ok(Self { inspector: inspector.clone(), address, stop, thread: Some(thread.map_err(Error::Thread)?) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop.send_replace(true);
        self.thread.take().map(JoinHandle::join);
        for target in &self.inspector.hub().targets {
            target.shared.mailbox.notify(ClientId::unique(), Controller::release);
        }
    }
}

async fn accept(listener: TcpListener, site: Site, mut stopped: watch::Receiver<bool>) {
    let mut clients = JoinSet::new();
    let stop = stopped.clone();
    loop {
        tokio::select! {
            _ = stopped.changed() => break,
            Some(_) = clients.join_next() => {}
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => _ = clients.spawn(serve(stream, site.clone(), stop.clone())),
                // Out of file descriptors, most likely. Trying again at once would spin.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            },
        }
    }
    drop(listener);
    _ = tokio::time::timeout(FAREWELL, clients.join_all()).await;
}

async fn serve(stream: TcpStream, site: Site, mut stopped: watch::Receiver<bool>) {
    // A reply must not wait for the acknowledgement of the event before it.
    _ = stream.set_nodelay(true);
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
        _ = stopped.changed() => return,
    }
    if let Ok((upgrade, connection)) = upgrades.try_recv()
        && let Ok(upgraded) = upgrade.await
    {
        socket::run(TokioIo::new(upgraded), connection, stopped).await;
    }
}
