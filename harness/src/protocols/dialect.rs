//! All that the harness has to know of a protocol.

use std::sync::Arc;

use futures_util::future::LocalBoxFuture;

use crate::case::Case;
use crate::case::context::Cx;
use crate::case::outcome::Outcome;
use crate::schema::{Model, Operation, Shape};
use crate::server::{Running, Target};

pub trait Dialect: Sync {
    fn facts(&self) -> &'static Facts;

    /// The revision that this release is pinned to.
    fn model(&self) -> Arc<Model>;

    /// Adds a file of the protocol's official JSON to a model.
    fn read_schema(&self, model: &mut Model, text: &str) -> serde_json::Result<()>;

    /// The fields that a client gives with a command.
    fn parameters<'a>(&self, model: &'a Model, command: &'a Operation) -> &'a [Shape];

    /// The cases that no recording can give.
    fn cases(&self) -> Vec<Case>;

    /// Starts or finds a server. It fails if the server is there and answers nothing, and is an error otherwise.
    fn start<'a>(&self, target: &'a Target, has_come_up: bool) -> LocalBoxFuture<'a, Outcome<Box<dyn Running>>>;

    /// Fails if the server is of no use to any client.
    fn answers<'a>(&self, cx: &'a Cx) -> LocalBoxFuture<'a, Outcome>;
}

#[derive(Debug)]
pub struct Facts {
    pub title: &'static str,
    /// The schemes of a URL that names a server as a whole, and of one that names a socket.
    pub server_schemes: &'static [&'static str],
    pub socket_schemes: &'static [&'static str],
    /// Whether it is spoken over WebSocket or on descriptors 3 and 4, and not on a bare stream.
    pub has_web_wires: bool,
    /// Whether each connection gets a process and a program to debug of its own.
    pub has_debuggee: bool,
    /// Whether a manifest lists methods for each kind of session, and not capabilities.
    pub has_sessions: bool,
    /// The key by which a file of its official JSON is known.
    pub schema_key: &'static str,
    /// What stands before the fields of a command, and before those of its result, where a change is named.
    pub field_prefixes: [&'static str; 2],
    /// The commands that a server sends to its client.
    pub server_commands: &'static [&'static str],
    /// The type whose fields a server claims, as another claims methods.
    pub claims_type: Option<&'static str>,
    /// The type of an error, where any reply may be one and the schema does not say so.
    pub error_type: Option<&'static str>,
}
