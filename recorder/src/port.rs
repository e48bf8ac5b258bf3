//! The loopback port on which the recorder meets a client.

use std::net::Ipv4Addr;

use debugspec_harness::wire::http::Address;
use debugspec_harness::{Error, Result};
use tokio::net::TcpListener;

pub struct Port {
    pub(crate) listener: TcpListener,
    pub address: Address,
}

/// 0 takes any free port.
pub async fn listen(port: u16) -> Result<Port> {
    let refused = |cause| Error::new(format!("cannot listen on port {port}: {cause}"));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(refused)?;
    Ok(Port { address: Address::loopback(listener.local_addr().map_err(refused)?.port()), listener })
}
