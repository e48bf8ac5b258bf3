//! An embeddable JavaScript debugger for QuickJS that speaks the Chrome DevTools Protocol and the Debug Adapter Protocol.
//!
//! A [`Target`] is an engine that can be debugged. The library can give it a thread ([`TargetBuilder::spawn`]), or the
//! host can keep it on its own and pump it ([`TargetBuilder::build`]). Debug it over a socket with [`cdp`] or
//! [`dap`], or from Rust with a [`Debugger`]:
//!
//! ```
//! use debugspec_runner::Target;
//!
//! let host = Target::builder().build()?;
//! let debugger = host.target().attach(|stop| {
//!     assert_eq!(stop.evaluate(0, "price * 2").unwrap().text, "14");
//!     stop.resume();
//! });
//! debugger.set_breakpoint("file:///shop.js", 2);
//! host.run_script("file:///shop.js", "const price = 7;\nconsole.log(price);")?;
//! # Ok::<(), debugspec_runner::Error>(())
//! ```
//!
//! The feature `server`, on by default, holds all socket code. Nothing listens until a host asks for it.

pub mod cdp;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod controller;
pub mod dap;
mod debugger;
mod engine;
mod error;
mod host;
#[cfg(feature = "server")]
mod listener;
mod outbox;
#[cfg(feature = "cli")]
mod program;
mod stop;
mod surrogates;
mod target;
mod text;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// The engine bindings, in the one version that works with this crate.
pub use rquickjs;

pub use crate::controller::{Start, Stream};
pub use crate::debugger::{BreakpointId, Debugger};
pub use crate::error::Error;
pub use crate::host::Host;
pub use crate::stop::{Snapshot, StackFrame, Stop, StopReason, Variable};
pub use crate::target::{Target, TargetBuilder};

/// Every state behind a lock here is whole between statements, so a panic elsewhere does not spoil it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
