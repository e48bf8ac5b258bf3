//! The Chrome DevTools Protocol front.
//!
//! An [`Inspector`] lists targets. Clients reach it through a `Server`, or in this process through a [`Connection`]:
//!
//! ```
//! use std::time::Duration;
//!
//! use debugspec_runner::Target;
//! use debugspec_runner::cdp::Inspector;
//!
//! let (inspector, target) = (Inspector::new(), Target::builder().spawn()?);
//! inspector.add(&target);
//! let connection = inspector.connect(&target)?;
//! connection.send(r#"{"id":1,"method":"Runtime.evaluate","params":{"expression":"6 * 7"}}"#);
//! assert!(connection.receive(Duration::from_secs(10))?.contains(r#""value":42"#));
//! # Ok::<(), debugspec_runner::Error>(())
//! ```

mod bindings;
mod breakpoints;
mod browser;
mod connection;
mod debugger;
mod deep;
mod envelope;
mod evaluation;
mod exceptions;
mod frames;
mod inspector;
mod logging;
mod preview;
mod profiler;
mod properties;
#[rustfmt::skip]
mod protocol;
mod remote;
mod runtime;
mod scripts;
#[cfg(feature = "server")]
mod server;
mod session;
mod violations;
mod wire;

pub use self::connection::Connection;
pub use self::inspector::Inspector;
#[cfg(feature = "server")]
pub use self::server::Server;
