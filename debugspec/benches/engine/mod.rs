//! The runner as a server, and a plain client of it.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use debugspec_harness::platform::Group;
use tokio_tungstenite::tungstenite::{self, WebSocket};

const DEADLINE: Duration = Duration::from_secs(30);

pub struct Engine {
    pub url: String,
    _process: Group,
}

pub struct Client(WebSocket<TcpStream>);

impl Engine {
    pub fn start() -> Self {
        let (port, idle) = (free_port(), concat!(env!("CARGO_MANIFEST_DIR"), "/../runner/tests/support/idle.js"));
        let mut command = Command::new(env!("CARGO_BIN_EXE_debugspec-runner"));
        let process = Group::spawn(command.args([&format!("--inspect=127.0.0.1:{port}"), idle]).stderr(Stdio::null()));
        let _process = process.unwrap();
        drop(reach(port));
        let address = debugspec_harness::wire::http::Address::loopback(port);
        let listed =
            debugspec_harness::run::schedule::runtime().block_on(address.request("GET", "/json", &[], DEADLINE));
        let listed: serde_json::Value = serde_json::from_slice(listed.unwrap().body()).unwrap();
        Self { url: listed[0]["webSocketDebuggerUrl"].as_str().unwrap().into(), _process }
    }
}

impl Client {
    /// Waits for something to listen at the URL.
    pub fn connect(url: &str) -> Self {
        let port = url.parse::<tungstenite::http::Uri>().unwrap().port_u16().unwrap();
        Self(tungstenite::client(url, reach(port)).unwrap().0)
    }

    pub fn send(&mut self, text: &str) {
        self.0.send(text.into()).unwrap();
    }

    pub fn receive(&mut self) -> String {
        self.0.read().unwrap().into_text().unwrap().as_str().into()
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port()
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn reach(port: u16) -> TcpStream {
    let started = Instant::now();
    loop {
        if let Ok(stream) = TcpStream::connect((Ipv4Addr::LOCALHOST, port)) {
            stream.set_nodelay(true).unwrap();
            stream.set_read_timeout(Some(DEADLINE)).unwrap();
            return stream;
        }
        assert!(started.elapsed() < DEADLINE, "nothing listens on port {port}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
