//! What debugspec costs its users, each time beside something that they know. An argument selects ratios by name.

mod engine;
mod scenarios;

use std::net::{TcpListener, TcpStream};
use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use debugspec::Suite;
use debugspec_harness::case::Case;
use debugspec_harness::case::verdict::Verdict;
use debugspec_harness::installed;
use debugspec_harness::platform::{self, Group};
use debugspec_harness::protocols::cdp::Server;
use debugspec_harness::run::{Run, Settings, schedule};
use debugspec_harness::server::{ServerFile, Target};

use engine::{Client, Engine, free_port, median};
use scenarios::Scenarios;

const RUNNER: [&str; 3] = [env!("CARGO_BIN_EXE_debugspec-runner"), "--inspect-brk=127.0.0.1:{port}", "{script}"];
/// Set when this program is to be the test binary of a user's project.
const AS_TESTS: &str = "DEBUGSPEC_BENCH_TESTS";

/// A time of debugspec's, and the one that it is compared with.
type Measure = fn(&Scenarios) -> (Duration, Duration);

const RATIOS: [(&str, &str, f64, Measure); 4] = [
    ("recorder", "added to a round trip, beside a Node proxy", 0.5, |_| added_delays()),
    ("runner", "whole check, beside Playwright's page script", 5.0, |scripts| whole_check(scripts, "runner", 5)),
    ("chromium", "whole check, beside Playwright's page script", 60.0, |scripts| whole_check(scripts, "chromium", 1)),
    ("nextest", "a test's process, beside its server and case", 1.5, |_| test_processes()),
];

fn main() -> ExitCode {
    if std::env::var_os(AS_TESTS).is_some() {
        return Suite::command(RUNNER).manifest(concat!(env!("CARGO_MANIFEST_DIR"), "/../runner/manifest.toml")).main();
    }
    let names: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if let Some(unknown) = names.iter().find(|name| RATIOS.iter().all(|ratio| ratio.0 != *name)) {
        eprintln!("no ratio is called {unknown}; there are {}", RATIOS.map(|ratio| ratio.0).join(", "));
        return ExitCode::FAILURE;
    }
    let Some(scripts) = Scenarios::lay_out() else { return ExitCode::FAILURE };
    for (name, what, goal, measure) in RATIOS {
        if names.is_empty() || names.iter().any(|wanted| wanted == name) {
            let (ours, theirs) = measure(&scripts);
            let ratio = ours.div_duration_f64(theirs);
            let missed = if ratio <= goal { "" } else { ", missed" };
            println!("{name}: {what}: {ours:.1?} / {theirs:.1?} = {ratio:.2} (goal {goal}{missed})");
        }
    }
    drop(scripts);
    platform::clean_up();
    ExitCode::SUCCESS
}

/// The median round trip through each proxy, less the direct one. They take turns on one runner.
fn added_delays() -> (Duration, Duration) {
    const TURNS: usize = 50;
    const TRIPS: usize = 200;
    let (engine, folder) = (Engine::start(), platform::scratch().unwrap());
    let [ours, theirs] = [free_port(), free_port()].map(|port| port.to_string());
    let mut recorder = Command::new(env!("CARGO_BIN_EXE_recorder"));
    recorder.args(["capture", "--url", &engine.url, "--listen", &ours, "-o", "recorder.jsonl"]).stderr(Stdio::null());
    let mut node = Command::new(installed::program("node").unwrap());
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/ws-proxy.mjs"));
    node.arg(installed::peers_folder().unwrap().join("npm")).args([&theirs, &engine.url, "node.jsonl"]);
    let _proxies =
        [recorder, node].map(|mut proxy| Group::spawn(proxy.current_dir(&folder).stdout(Stdio::null())).unwrap());
    let path = engine.url.rsplit('/').next().unwrap();
    let through = |port: &str| format!("ws://127.0.0.1:{port}/{path}");
    let urls = [engine.url.clone(), through(&copy_bytes_to(&engine.url)), through(&ours), through(&theirs)];
    let mut ways = urls.map(|url| (Client::connect(&url), Vec::new()));
    // The first half warms up Node's compiler.
    for turn in 0..2 * TURNS {
        for (client, times) in &mut ways {
            for id in turn * TRIPS..(turn + 1) * TRIPS {
                let command = format!(r#"{{"id":{id},"method":"Runtime.evaluate","params":{{"expression":"6*7"}}}}"#);
                let started = Instant::now();
                client.send(&command);
                let reply = client.receive();
                times.extend((turn >= TURNS).then(|| started.elapsed()));
                assert!(reply.contains(r#""value":42"#), "{reply}");
            }
        }
    }
    let [direct, copied, ours, theirs] = ways.map(|(_, times)| median(times));
    println!("a relay that only copies bytes adds {:.1?} to {direct:.1?}", copied.saturating_sub(direct));
    (ours.saturating_sub(direct), theirs.saturating_sub(direct))
}

/// The least that any proxy can do, for one connection. It gives the port to connect to.
fn copy_bytes_to(url: &str) -> String {
    let server = TcpStream::connect(url.split('/').nth(2).unwrap()).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        let (client, _) = listener.accept().unwrap();
        std::thread::scope(|scope| {
            for (mut from, mut to) in [(&client, &server), (&server, &client)] {
                to.set_nodelay(true).unwrap();
                scope.spawn(move || std::io::copy(&mut from, &mut to));
            }
        });
    });
    port.to_string()
}

/// The script's browser is up already, so its time has no start of one in it. The check's has.
fn whole_check(scripts: &Scenarios, server: &str, rounds: usize) -> (Duration, Duration) {
    let script_times = || {
        let browser = schedule::runtime().block_on(Server::start(&ServerFile::named("chromium").unwrap().target));
        let browser = browser.unwrap();
        let url = format!("http://{}", browser.address);
        // The first page of a browser is slower than the others.
        (0..4).map(|_| scripts.visit_page("playwright", &url).unwrap()).collect::<Vec<_>>().split_off(1)
    };
    let before = script_times();
    let mut check = Command::new(env!("CARGO_BIN_EXE_debugspec"));
    check.args(["check", "--server", server]);
    let checks = (0..rounds).map(|_| time(&mut check)).collect();
    (median(checks), median([before, script_times()].concat()))
}

/// The mean over every tenth `cdp::` case that passes on the runner. A `replay::` case mostly starts no server at all.
fn test_processes() -> (Duration, Duration) {
    const ROUNDS: usize = 9;
    let target = Target::command(RUNNER.map(Into::into).into()).unwrap();
    let run = Arc::new(Run::new(Settings::new(target), debugspec_harness::suites::cdp::cases()));
    let passes = |case: &&Case| schedule::run_case(&run, case).verdict == Verdict::Pass;
    let cases: Vec<_> = run.cases.iter().step_by(10).filter(passes).collect();
    let (mut processes, mut bare) = (Duration::ZERO, Duration::ZERO);
    for case in &cases {
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.args(["--exact", &case.name, "--nocapture"]).env(AS_TESTS, "").env("NEXTEST", "1");
        test.env("NEXTEST_RUN_ID", format!("bench-{}", std::process::id()));
        let in_this_process = || {
            let started = Instant::now();
            assert!(passes(case), "{}", case.name);
            started.elapsed()
        };
        let (with, without) = (0..ROUNDS).map(|_| (time(&mut test), in_this_process())).unzip();
        (processes, bare) = (processes + median(with), bare + median(without));
    }
    (processes / cases.len() as u32, bare / cases.len() as u32)
}

/// From its start to its exit, which must be a success.
fn time(command: &mut Command) -> Duration {
    let started = Instant::now();
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    started.elapsed()
}
