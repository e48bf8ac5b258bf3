//! What carries messages, from bytes up to a [`transport::Transport`]. Nothing here knows a debug protocol.

pub mod channel;
pub mod http;
pub mod pipe;
pub(crate) mod side;
pub mod stream;
mod tls;
pub mod traffic;
pub mod transport;
pub mod ws;
