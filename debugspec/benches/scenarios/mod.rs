//! The real clients' scenario `page`, run straight against a server, with no recording proxy in between.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use debugspec_handshakes::client::{self, Client};
use debugspec_harness::run::site::Site;
use debugspec_harness::{installed, platform};
use tempfile::TempDir;

const STEP_DEADLINE: Duration = Duration::from_secs(20);

pub struct Scenarios {
    node: PathBuf,
    folder: TempDir,
    site: Site,
}

impl Scenarios {
    pub fn lay_out() -> Option<Self> {
        let (Some(node), Some(peers)) = (installed::program("node"), installed::peers_folder()) else {
            println!("run scripts/install-peers first");
            return None;
        };
        let folder = platform::scratch().unwrap();
        for client in Client::bundled().unwrap() {
            client::unpack(&client.home, folder.path()).unwrap();
        }
        std::os::unix::fs::symlink(peers.join("npm/node_modules"), folder.path().join("node_modules")).unwrap();
        Some(Self { node, folder, site: Site::start(None).unwrap() })
    }

    /// The time from the client's start to its last step's end, or else how it broke.
    pub fn visit_page(&self, client: &str, url: &str) -> Result<Duration, String> {
        let mut command = Command::new(&self.node);
        command.arg(self.folder.path().join(client).join("driver.mjs"));
        command.envs([
            ("DEBUGSPEC_SCENARIO", "page"),
            ("DEBUGSPEC_URL", url),
            ("DEBUGSPEC_ORIGIN", self.site.origin()),
        ]);
        // It waits for a line before each step, and gets them all in advance.
        let (input, mut lines) = std::io::pipe().unwrap();
        lines.write_all(&[b'\n'; 100]).unwrap();
        let started = Instant::now();
        let mut node = platform::Group::spawn(command.stdin(input).stdout(Stdio::piped())).unwrap();
        let (output, (sender, reports)) = (BufReader::new(node.leader.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let mut step = reports.recv_timeout(STEP_DEADLINE * 6).expect("the client loads");
        loop {
            match reports.recv_timeout(STEP_DEADLINE) {
                Ok(report) if report.starts_with(r#"{"step""#) => step = report,
                Ok(report) if report == r#"{"done":{}}"# => return Ok(started.elapsed()),
                Ok(report) => return Err(format!("{step} {report}")),
                Err(_) => return Err(format!("{step} hangs")),
            }
        }
    }
}
