//! How long a replay of a `page` transcript takes, beside the real client's own script, on one running Lightpanda.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use debugspec_harness::server::{Server, ServerFile};
use debugspec_harness::site::Site;
use debugspec_harness::{installed, platform, schedule};

const ROUNDS: usize = 15;

fn main() {
    let (Some(node), Some(peers)) = (installed::program("node"), installed::peers_folder()) else {
        return println!("run scripts/install-peers first");
    };
    let server = schedule::runtime().block_on(Server::start(&ServerFile::named("lightpanda").unwrap().target)).unwrap();
    let (url, site, scripts) =
        (format!("http://{}", server.address), Site::start(None).unwrap(), platform::scratch().unwrap());
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../recorder/scenarios")).unwrap().flatten() {
        std::fs::copy(file.path(), scripts.path().join(file.file_name())).unwrap();
    }
    std::os::unix::fs::symlink(peers.join("npm/node_modules"), scripts.path().join("node_modules")).unwrap();

    for client in ["puppeteer", "playwright"] {
        let mut real = Command::new(&node);
        real.arg(scripts.path().join("run.js")).args([client, "page", &url, site.origin()]);
        let mut replay = Command::new(env!("CARGO_BIN_EXE_debugspec"));
        replay.args(["check", "--url", &url, "--filter", &format!("replay::{client}::page::transcript")]);
        let (real, replay): (Vec<_>, Vec<_>) = (0..ROUNDS).map(|_| (time(&mut real), time(&mut replay))).unzip();
        let (real, replay) = (median(real), median(replay));
        println!("{client}: replay {replay:.0?}, real client {real:.0?}, ratio {:.3}", replay.div_duration_f64(real));
    }
    drop((server, scripts));
    platform::clean_up();
}

/// From start to exit. A scenario waits for a line before each step, and gets them all in advance.
fn time(command: &mut Command) -> Duration {
    let (input, mut lines) = std::io::pipe().unwrap();
    lines.write_all(&[b'\n'; 100]).unwrap();
    let started = Instant::now();
    let status = command.stdin(input).stdout(Stdio::null()).status().unwrap();
    assert!(status.success(), "{command:?} ended with {status}");
    started.elapsed()
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
