//! The recording format of debugspec, and its recordings of real clients.
