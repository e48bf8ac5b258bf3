//! What debugspec costs its users, each time beside something that they know. An argument selects ratios by name.

mod engine;
mod scenarios;

use std::net::{TcpListener, TcpStream};
use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use debugspec::Suite;
use debugspec_faults::{Proxy, plant};
use debugspec_harness::case::Case;
use debugspec_harness::case::verdict::Verdict;
use debugspec_harness::installed;
use debugspec_harness::platform::{self, Group};
use debugspec_harness::protocols::cdp::Server;
use debugspec_harness::run::{Run, Settings, schedule};
use debugspec_harness::server::{ServerFile, Target};
use debugspec_harness::wire::http::Address;

use engine::{Client, Engine, free_port, median};
use scenarios::Scenarios;

const RUNNER: [&str; 3] = [env!("CARGO_BIN_EXE_debugspec-runner"), "--inspect-brk=127.0.0.1:{port}", "{script}"];
/// Set when this program is to be the test binary of a user's project.
const AS_TESTS: &str = "DEBUGSPEC_BENCH_TESTS";

/// The first argument when it is to be a server.
const AS_SERVER: &str = "--serve";

/// A time of debugspec's, and the one that it is compared with.
type Measure = fn(&Scenarios) -> (Duration, Duration);

const RATIOS: [(&str, &str, Option<f64>, Measure); 7] = [
    ("recorder", "added to a round trip, beside a Node proxy", None, |_| added_delays()),
    ("runner", WHOLE_CHECK, Some(5.0), |scripts| whole_check(scripts, "runner", 3)),
    ("lightpanda", WHOLE_CHECK, Some(25.0), |scripts| whole_check(scripts, "lightpanda", 1)),
    ("chromium", WHOLE_CHECK, Some(100.0), |scripts| whole_check(scripts, "chromium", 1)),
    ("silence", "whole check with one method unanswered, beside the sound server", Some(2.0), |_| silent_method()),
    ("recordings", "a check of 200 recordings, beside one of 20", Some(10.0), |_| many_recordings()),
    ("nextest", "a test's process, beside its server and case", None, |_| test_processes()),
];
const WHOLE_CHECK: &str = "whole check, beside Playwright's page script";

fn main() -> ExitCode {
    if std::env::var_os(AS_TESTS).is_some() {
        return Suite::command(RUNNER).manifest(concat!(env!("CARGO_MANIFEST_DIR"), "/../runner/manifest.toml")).main();
    }
    if let [flag, how, port, script] = &std::env::args().skip(1).collect::<Vec<_>>()[..]
        && flag == AS_SERVER
    {
        serve(how, port, script);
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
            let goal = goal.map(|goal| format!(" (goal {goal}{})", if ratio <= goal { "" } else { ", missed" }));
            println!("{name}: {what}: {ours:.1?} / {theirs:.1?} = {ratio:.2}{}", goal.unwrap_or_default());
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

/// Both go through the faulty proxy, so that only the fault differs.
fn silent_method() -> (Duration, Duration) {
    let check = |how: &str| {
        let mut check = Command::new(env!("CARGO_BIN_EXE_debugspec"));
        time(
            check
                .args(["check", "--"])
                .arg(std::env::current_exe().unwrap())
                .args([AS_SERVER, how, "{port}", "{script}"]),
        )
    };
    (check("silent"), check("sound"))
}

/// The runner on a port, behind a proxy that may leave a method unanswered which many cases send.
fn serve(how: &str, port: &str, script: &str) -> ! {
    let inner = free_port();
    let mut runner =
        Command::new(RUNNER[0]).arg(format!("--inspect-brk=127.0.0.1:{inner}")).arg(script).spawn().unwrap();
    while TcpStream::connect(("127.0.0.1", inner)).is_err() && runner.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    let fault = if how == "silent" { plant().command("Debugger.enable", |command| command.discard()) } else { plant() };
    let _proxy = Proxy::start_on(port.parse().unwrap(), &Address::loopback(inner), fault).unwrap();
    std::process::exit(runner.wait().unwrap().code().unwrap_or(1))
}

fn many_recordings() -> (Duration, Duration) {
    let bundled = debugspec_handshakes::bundled().find(|it| (it.client, it.scenario) == ("puppeteer", "engine"));
    let recording = bundled.unwrap().load().unwrap();
    let check = |count: usize| {
        let folder = platform::scratch().unwrap();
        (0..count).for_each(|copy| recording.clone().save(&folder.path().join(format!("copy{copy}.jsonl"))).unwrap());
        let mut check = Command::new(env!("CARGO_BIN_EXE_debugspec"));
        time(check.args(["check", "--server", "runner", "--filter", "replay::copy*", "--recording"]).arg(folder.path()))
    };
    (check(200), check(20))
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

/// From its start to its exit, which must be with a verdict.
fn time(command: &mut Command) -> Duration {
    let started = Instant::now();
    let output = command.output().unwrap();
    assert!(
        matches!(output.status.code(), Some(0 | 1)),
        "{}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    );
    started.elapsed()
}
