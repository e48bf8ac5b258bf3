//! How long a replay of a `page` transcript takes, beside the real client's own script, on one running Lightpanda.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use debugspec_harness::server::{Server, ServerFile};
use debugspec_harness::site::Site;
use debugspec_harness::{installed, platform, schedule};

const ROUNDS: usize = 9;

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
        let (real, replay): (Vec<_>, Vec<_>) =
            (0..ROUNDS).map(|_| (time_scenario(&mut real), time_check(&mut replay))).unzip();
        let (real, replay) = (median(real), median(replay));
        println!("{client}: replay {replay:.0?}, real client {real:.0?}, ratio {:.3}", replay.div_duration_f64(real));
    }
    drop((server, scripts));
    platform::clean_up();
}

/// From its start to its last step's end. It waits for a line before each step, and gets them all in advance.
fn time_scenario(command: &mut Command) -> Duration {
    let (input, mut lines) = std::io::pipe().unwrap();
    lines.write_all(&[b'\n'; 100]).unwrap();
    let started = Instant::now();
    let mut node = platform::Group::spawn(command.stdin(input).stdout(Stdio::piped())).unwrap();
    let mut reports = BufReader::new(node.leader.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(reports.find(|report| !report.starts_with(r#"{"step""#)).as_deref(), Some(r#"{"done":{}}"#));
    started.elapsed()
}

/// From its start to its exit.
fn time_check(command: &mut Command) -> Duration {
    let started = Instant::now();
    let printed = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert!(printed.ends_with("): 1 pass\n"), "{printed}");
    started.elapsed()
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
