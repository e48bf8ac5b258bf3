//! The recording proxy of debugspec, and the scenarios that drive real clients.
