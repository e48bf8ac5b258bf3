//! The event loop of a thread.

/// A runtime for the current thread. Cases are not `Send`, which keeps their code plain.
pub fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().expect("the system has room for an event loop")
}
