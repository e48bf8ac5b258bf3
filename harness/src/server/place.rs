//! What the placeholders of a command stand for in one start of a server.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::ops::Range;

use tempfile::TempDir;

use crate::platform;

/// Below the ports that a system hands out by itself, one of which it could give away before the server has bound it.
const PORTS: Range<u16> = 20_000..32_768;

/// A scratch folder that holds the program to debug, and two free ports.
#[derive(Debug)]
pub struct Place {
    pub folder: String,
    pub script: String,
    pub port: u16,
    pub host_port: u16,
    _claims: [UdpSocket; 2],
    _scratch: TempDir,
}

impl Place {
    pub fn new(file_name: &str, source: &str) -> io::Result<Self> {
        let scratch = platform::scratch()?;
        let folder = scratch.path().to_string_lossy().into_owned();
        let script = format!("{folder}/{file_name}");
        std::fs::write(&script, source)?;
        let claims = [claim_port()?, claim_port()?];
        let (port, host_port) = (claims[0].local_addr()?.port(), claims[1].local_addr()?.port());
        Ok(Self { folder, script, port, host_port, _claims: claims, _scratch: scratch })
    }

    pub fn fill(&self, word: &str) -> String {
        let ports = word.replace("{port}", &self.port.to_string()).replace("{host-port}", &self.host_port.to_string());
        ports.replace("{script}", &self.script).replace("{tmp}", &self.folder)
    }
}

/// The UDP port of a free TCP port's number. Holding it keeps other runs away, and is not in the server's way.
fn claim_port() -> io::Result<UdpSocket> {
    let first = RandomState::new().hash_one(()) as usize % PORTS.len();
    let claim = |port| {
        let address = (Ipv4Addr::LOCALHOST, port);
        UdpSocket::bind(address).ok().filter(|_| TcpListener::bind(address).is_ok())
    };
    let found = PORTS.cycle().skip(first).take(PORTS.len()).find_map(claim);
    found.ok_or_else(|| io::Error::other(format!("no port from {} to {} is free", PORTS.start, PORTS.end - 1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_places_share_a_port_though_no_server_has_bound_it() {
        let claims: Vec<_> = (0..500).map(|_| claim_port().unwrap()).collect();
        let ports: std::collections::HashSet<_> = claims.iter().map(|it| it.local_addr().unwrap().port()).collect();
        assert_eq!(ports.len(), claims.len());
    }
}
