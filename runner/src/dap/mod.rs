//! The Debug Adapter Protocol front, for VS Code, Helix and other editors.
//!
//! Editors attach to a target through a `Server`. In this process, a [`Connection`] does the same without a socket:
//!
//! ```
//! use std::time::Duration;
//!
//! use debugspec_runner::Target;
//! use debugspec_runner::dap::Connection;
//!
//! let connection = Connection::open(&Target::builder().spawn()?);
//! connection.send(r#"{"seq":1,"type":"request","command":"initialize","arguments":{"adapterID":"quickjs"}}"#);
//! assert!(connection.receive(Duration::from_secs(10))?.contains(r#""success":true"#));
//! # Ok::<(), debugspec_runner::Error>(())
//! ```

mod breakpoints;
mod completions;
mod connection;
mod envelope;
mod evaluation;
#[cfg(feature = "server")]
mod framing;
mod handles;
mod hits;
mod lifecycle;
#[cfg(feature = "server")]
mod link;
#[cfg(feature = "server")]
mod server;
mod session;
mod source_maps;
mod sources;
mod stops;
mod variables;

pub use self::connection::Connection;
#[cfg(feature = "cli")]
pub(crate) use self::link::serve_stdio;
#[cfg(feature = "server")]
pub use self::server::Server;
