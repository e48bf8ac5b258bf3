//! A listening socket on a thread of its own, and the limits that hold for every client of either protocol.

use std::io;
use std::net::SocketAddr;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::Error;

pub const MAX_HEADER: usize = 64 << 10;
pub const MAX_MESSAGE: usize = 64 << 20;
/// How long a connection that is ending may take to write out what it has.
pub const FAREWELL: Duration = Duration::from_secs(1);

pub struct Listener {
    address: SocketAddr,
    phase: watch::Sender<Phase>,
    thread: Option<JoinHandle<()>>,
}

/// Tells a connection when its server stops.
#[derive(Clone)]
pub struct Shutdown(watch::Receiver<Phase>);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Accepting,
    #[cfg(feature = "cli")]
    Draining,
    Stopping,
}

impl Listener {
    /// `serve` gets each client, with the address that was bound.
    pub fn start<F: Future<Output = ()> + Send + 'static>(
        name: &str,
        address: SocketAddr,
        serve: impl Fn(TcpStream, SocketAddr, Shutdown) -> F + Send + 'static,
    ) -> Result<Self, Error> {
        let failed = |source| Error::Listen { address, source };
        let runtime = runtime().map_err(Error::Thread)?;
        let bound = {
            let _inside = runtime.enter();
            bind(address)
        };
        let (address, listener) = match bound.and_then(|listener| Ok((listener.local_addr()?, listener))) {
            Ok(bound) => bound,
            Err(error) => {
                // Dropping it would panic in a host's own async code.
                runtime.shutdown_background();
                return Err(failed(error));
            }
        };
        let (phase, watched) = watch::channel(Phase::Accepting);
        let accepting = accept(listener, Shutdown(watched), move |stream, shutdown| serve(stream, address, shutdown));
        let thread = thread::Builder::new().name(name.into()).spawn(move || runtime.block_on(accepting));
        Ok(Self { address, phase, thread: Some(thread.map_err(Error::Thread)?) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Takes no more clients, and waits for those it has to leave.
    #[cfg(feature = "cli")]
    pub fn drain(&mut self) {
        self.end(Phase::Draining);
    }

    /// Ends every connection.
    pub fn stop(&mut self) {
        self.end(Phase::Stopping);
    }

    fn end(&mut self, phase: Phase) {
        self.phase.send_replace(phase);
        self.thread.take().map(JoinHandle::join);
    }
}

impl Shutdown {
    pub async fn begun(mut self) {
        _ = self.0.wait_for(|&phase| phase == Phase::Stopping).await;
    }
}

pub fn runtime() -> io::Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

/// Closing with input unread would reset the connection, and the client might never see the last that it was sent.
pub async fn part(stream: &mut (impl AsyncRead + AsyncWrite + Unpin)) {
    _ = stream.shutdown().await;
    _ = tokio::io::copy(stream, &mut tokio::io::sink()).await;
}

fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // Elsewhere, this option would let the port be shared with a listener on the wildcard address.
    socket.set_reuseaddr(cfg!(target_os = "linux"))?;
    socket.bind(address)?;
    socket.listen(128)
}

async fn accept<F: Future<Output = ()> + Send + 'static>(
    listener: TcpListener,
    shutdown: Shutdown,
    serve: impl Fn(TcpStream, Shutdown) -> F,
) {
    let (mut clients, mut phase) = (JoinSet::new(), shutdown.0.clone());
    loop {
        tokio::select! {
            _ = phase.changed() => break,
            Some(_) = clients.join_next() => {}
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => {
                    // A reply must not wait for the acknowledgement of the event before it.
                    _ = stream.set_nodelay(true);
                    clients.spawn(serve(stream, shutdown.clone()));
                }
                // Out of file descriptors, most likely. Trying again at once would spin.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            },
        }
    }
    drop(listener);
    let overdue = async {
        shutdown.begun().await;
        tokio::time::sleep(FAREWELL).await;
    };
    tokio::select! {
        _ = clients.join_all() => {}
        () = overdue => {}
    }
}
