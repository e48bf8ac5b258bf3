//! How long a replay of a `page` transcript takes, beside the real client's own script, on one running Lightpanda.

mod scenarios;

use std::process::Command;
use std::time::{Duration, Instant};

use debugspec_harness::platform;
use debugspec_harness::protocols::cdp::Server;
use debugspec_harness::run::schedule;
use debugspec_harness::server::ServerFile;

use scenarios::Scenarios;

const ROUNDS: usize = 9;

fn main() {
    let Some(scripts) = Scenarios::lay_out() else { return };
    let server = schedule::runtime().block_on(Server::start(&ServerFile::named("lightpanda").unwrap().target)).unwrap();
    let url = format!("http://{}", server.address);

    for client in ["puppeteer", "playwright"] {
        let mut replay = Command::new(env!("CARGO_BIN_EXE_debugspec"));
        replay.args(["check", "--url", &url, "--filter", &format!("replay::{client}::page::transcript")]);
        let (real, replay): (Vec<_>, Vec<_>) =
            (0..ROUNDS).map(|_| (scripts.visit_page(client, &url).unwrap(), time_check(&mut replay))).unzip();
        let (real, replay) = (median(real), median(replay));
        println!("{client}: replay {replay:.0?}, real client {real:.0?}, ratio {:.3}", replay.div_duration_f64(real));
    }
    drop((server, scripts));
    platform::clean_up();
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
