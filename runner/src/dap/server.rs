//! The socket server, on one thread of its own.

use std::net::SocketAddr;

use tokio::time::timeout;

use super::Connection;
use super::link::carry;
use crate::listener::{self, FAREWELL, Listener};
use crate::{Error, Target};

/// Lets editors attach to a target over TCP, any number at once.
///
/// Dropping it detaches its clients and starts the target if it still waits for one, so no script stays stopped.
/// Whoever can connect can run code in the host's process: keep the address on loopback.
pub struct Server {
    listener: Listener,
    target: Option<Target>,
}

impl Server {
    /// Listens on `address`. Port 0 takes a free port.
    pub fn bind(address: impl Into<SocketAddr>, target: &Target) -> Result<Self, Error> {
        let debugged = target.clone();
        Self::start(address.into(), Some(target.clone()), move || Ok(Connection::open(&debugged)))
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.listener.address()
    }

    pub(crate) fn start(
        address: SocketAddr,
        target: Option<Target>,
        connect: impl Fn() -> Result<Connection, Error> + Send + 'static,
    ) -> Result<Self, Error> {
        let listener = Listener::start("dap server", address, move |mut stream, _, shutdown| {
            let connection = connect();
            async move {
                let (Ok(connection), (input, output)) = (connection, stream.split()) else { return };
                _ = carry(input, output, connection, shutdown.begun()).await;
                _ = timeout(FAREWELL, listener::part(&mut stream)).await;
            }
        })?;
        Ok(Self { listener, target })
    }

    /// Takes no more clients, and waits for those it has to leave.
    #[cfg(feature = "cli")]
    pub(crate) fn drain(mut self) {
        self.listener.drain();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.listener.stop();
        self.target.iter().for_each(Target::release);
    }
}
