//! A server that is ready for a scenario, and the relay that takes a client to it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use debugspec_handshakes::needs::Habit;
use debugspec_handshakes::{Header, Software};
use debugspec_harness::Result;
use debugspec_harness::manifest::Kind;
use futures_util::future::LocalBoxFuture;
use serde_json::Value;

use crate::journal::Journal;
use crate::port::Port;

pub trait Stage {
    fn header(&self, client: Software, scenario: Option<&str>) -> Header;

    /// Starts taking clients on a port.
    fn open(&self, port: Port, journal: Journal, conduct: Conduct) -> Result<(Box<dyn Relay>, Endpoint)>;
}

/// Passes messages between clients and the server, and notes them in a journal.
pub trait Relay {
    /// Waits until all that the clients have sent so far is in the journal, or their connections have ended.
    fn catch_up(&self) -> LocalBoxFuture<'_, ()>;

    /// Ends every connection, and leaves the server free for another client.
    fn close(self: Box<Self>) -> LocalBoxFuture<'static, ()>;
}

/// How a relay behaves. By default it changes as little as it can.
#[derive(Clone, Default)]
pub struct Conduct {
    /// The values of the header `Origin` that are let in. `{port}` is the relay's own.
    pub origins: Vec<String>,
    /// Whether a command that would end the server ends only the client's connection.
    pub keeps_server_up: bool,
    /// Whether the server gets the client's offer of compression, and has to keep to what it agrees.
    pub passes_offer: bool,
    pub withholding: Option<Withholding>,
}

/// Habits to take away from a working server.
#[derive(Clone, Default)]
pub struct Withholding {
    pub habits: Vec<Habit>,
    /// What to answer to a method that is not passed on.
    pub results: Arc<BTreeMap<String, Value>>,
    /// Those that the run has come to, over all its connections.
    withheld: Arc<Mutex<BTreeSet<Habit>>>,
}

/// What a client is told.
#[derive(Clone, Debug, Default)]
pub struct Endpoint {
    /// Where to connect, as a user would give it.
    pub url: String,
    /// The socket that this leads to.
    pub socket: String,
    pub port: u16,
    /// That of the fixture site.
    pub origin: String,
    /// How the fixture program's URL ends. A server that has been used before holds other copies, in other folders.
    pub program: String,
    /// What to launch in place of the server. Empty unless the scenario launches one.
    pub executable: String,
    /// For an editor: JSON that says how to start the debuggee, and where its markers are.
    pub session: String,
    /// What is behind the URL, if it is one target's own socket.
    pub kind: Option<Kind>,
}

impl Withholding {
    pub fn new(habits: Vec<Habit>, results: Arc<BTreeMap<String, Value>>) -> Self {
        Self { habits, results, withheld: Arc::default() }
    }

    pub fn withheld(&self) -> Vec<Habit> {
        self.withheld.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    pub fn note(&self, habit: &Habit) {
        self.withheld.lock().unwrap_or_else(PoisonError::into_inner).insert(habit.clone());
    }
}

impl Endpoint {
    /// The value of each of the placeholders that depend on the server.
    pub fn values(&self) -> Vec<(&'static str, String)> {
        let Self { url, socket, port, origin, program, executable, session, kind: _ } = self.clone();
        let names = ["url", "socket", "port", "origin", "program", "executable", "session"];
        names.into_iter().zip([url, socket, port.to_string(), origin, program, executable, session]).collect()
    }
}
