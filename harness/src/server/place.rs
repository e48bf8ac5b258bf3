//! What the placeholders of a command stand for in one start of a server.

use std::io;
use std::net::{Ipv4Addr, TcpListener};

use tempfile::TempDir;

use crate::platform;

/// A scratch folder that holds the program to debug, and two free ports.
#[derive(Debug)]
pub struct Place {
    pub folder: String,
    pub script: String,
    pub port: u16,
    pub host_port: u16,
    _scratch: TempDir,
}

impl Place {
    pub fn new(file_name: &str, source: &str) -> io::Result<Self> {
        let scratch = platform::scratch()?;
        let folder = scratch.path().to_string_lossy().into_owned();
        let script = format!("{folder}/{file_name}");
        std::fs::write(&script, source)?;
        let listen = || TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
        let (first, second) = (listen()?, listen()?);
        let (port, host_port) = (first.local_addr()?.port(), second.local_addr()?.port());
        Ok(Self { folder, script, port, host_port, _scratch: scratch })
    }

    pub fn fill(&self, word: &str) -> String {
        let ports = word.replace("{port}", &self.port.to_string()).replace("{host-port}", &self.host_port.to_string());
        ports.replace("{script}", &self.script).replace("{tmp}", &self.folder)
    }
}
