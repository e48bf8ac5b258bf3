//! What can go wrong for a host.

use std::io;
use std::net::SocketAddr;

use crate::controller::Unserved;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A script threw this, or did not compile. The text has the stack, if the value is an error.
    #[error("Uncaught {0}")]
    Uncaught(String),
    /// A debugger, the budget or the closing of the target ended the script.
    #[error("the script was terminated")]
    Terminated,
    /// The target has been closed.
    #[error("the target is closed")]
    Closed,
    /// The host did not call [`Host::pump`](crate::Host::pump) in time.
    #[error("the engine is not being pumped")]
    NotPumped,
    /// The call needs a stop, and the script is running.
    #[error("the script is not stopped")]
    NotStopped,
    /// The stop has no frame with this index.
    #[error("there is no frame {0}")]
    NoSuchFrame(usize),
    /// A variable does not exist, is a constant, or is not initialized yet.
    #[error("{0}")]
    Variable(String),
    /// No message arrived in time.
    #[error("no message arrived in time")]
    TimedOut,
    /// The address is in use, or may not be bound.
    #[error("cannot listen on {address}: {source}")]
    #[non_exhaustive]
    Listen {
        /// What was asked for.
        address: SocketAddr,
        /// What the system said.
        source: io::Error,
    },
    /// A thread could not be started.
    #[error("cannot start a thread: {0}")]
    Thread(#[source] io::Error),
    /// The engine could not be set up.
    #[error("cannot start the engine: {0}")]
    Engine(String),
    /// The QuickJS in this build is not the one whose private structs the debugger knows.
    #[error("this build of QuickJS cannot be debugged: {0}")]
    UnknownEngine(String),
}

impl From<Unserved> for Error {
    fn from(unserved: Unserved) -> Self {
        match unserved {
            Unserved::NotPumped => Self::NotPumped,
            Unserved::Closed => Self::Closed,
        }
    }
}
