//! Measures the runner beside `node --inspect`, and its hot loops beside its own plain run.
//!
//! The two sides of each ratio take turns, so that a busy machine slows both.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::Instant;

use cpu_time::ThreadTime;
use debugspec_runner::Target;
use debugspec_runner::cdp::Inspector;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, WebSocket};

/// With this variable set, the executable is `debugspec-runner`.
const AS_RUNNER: &str = "DEBUGSPEC_BE_THE_RUNNER";
const STARTS: usize = 21;
const ROUND_TRIPS: usize = 5000;
const LOOP_RUNS: usize = 61;

/// The engine's allocator is slow while a size class is exactly full, probes or not. This moves each heap on.
const BALLAST: &str =
    "(globalThis.ballast ??= []).push({}, { a: 1, b: 2, c: 3 }, [1], [1, 2, 3], () => {}, [].values())";

const HOT_LOOPS: [(&str, &str); 5] = [
    ("arithmetic", "let sum = 0; for (let i = 0; i < 300000; i++) { if (i % 3) sum += i; else sum -= 1; } return sum;"),
    ("empty loop", "for (var i = 0; i < 1000000; i++);"),
    ("recursion", "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); } return fib(25);"),
    ("methods", "const p = { x: 0, add(n) { this.x += n; return this; } }; for (let i = 0; i < 150000; i++) p.add(i);"),
    ("closures", "for (let i = 0; i < 15000; i++) for (const n of [1, 2, 3].map((n) => n + i)) Math.abs(n);"),
];

fn main() -> ExitCode {
    if std::env::var_os(AS_RUNNER).is_some() {
        return debugspec_runner::cli::main(std::env::args_os());
    }
    let Some(node) = debugspec_harness::installed::program("node") else {
        eprintln!("node is not installed: run scripts/install-peers");
        return ExitCode::FAILURE;
    };
    let programs = [std::env::current_exe().expect("this executable"), node];
    println!("{:<28}{:>12}{:>12}{:>8}{:>8}", "", "runner", "node", "ratio", "target");
    let start = |side: usize| {
        let began = Instant::now();
        Server::start(&programs[side]).evaluate(0);
        began.elapsed().as_secs_f64() * 1e3
    };
    row("start to first reply, ms", by_turns(STARTS, start).map(median), 0.5);
    let mut servers = programs.each_ref().map(|program| Server::start(program));
    let mut count = 0;
    let round_trip = |side: usize| {
        count += 1;
        servers[side].evaluate(count)
    };
    row("evaluate round trip, µs", by_turns(ROUND_TRIPS, round_trip).map(median), 0.5);
    if let [Some(runner), Some(node)] = servers.each_ref().map(Server::resident_mib) {
        row("resident memory, MiB", [runner, node], 0.25);
    }
    drop(servers);

    println!("\n{:<28}{:>12}{:>12}{:>8}{:>8}", "least processor time, ms", "attached", "plain", "ratio", "target");
    HOT_LOOPS.into_iter().for_each(|(name, body)| row(name, hot_loop(body), 1.1));
    ExitCode::SUCCESS
}

/// With a client that has a breakpoint elsewhere in the script, and with no probes at all.
fn hot_loop(body: &str) -> [f64; 2] {
    let mut hosts =
        [true, false].map(|debuggable| Target::builder().debuggable(debuggable).build().expect("an engine"));
    let inspector = Inspector::new();
    inspector.add(hosts[0].target());
    let client = inspector.connect(hosts[0].target()).expect("a listed target");
    client.send(r#"{"id":1,"method":"Runtime.enable"}"#);
    client.send(r#"{"id":2,"method":"Debugger.enable"}"#);
    client.send(r#"{"id":3,"method":"Debugger.setBreakpointByUrl","params":{"url":"hot.js","lineNumber":1}}"#);
    for host in &mut hosts {
        host.run_script("hot.js", &format!("function hot() {{ {body} }}\nfunction cold() {{}}"))
            .expect("a valid script");
    }
    let run = |side: usize| {
        hosts[side].with(|ctx| ctx.eval::<(), _>(BALLAST)).expect("a valid script");
        let began = ThreadTime::now();
        hosts[side].with(|ctx| ctx.eval::<(), _>("hot()")).expect("a loop that ends");
        began.elapsed().as_secs_f64() * 1e3
    };
    by_turns(LOOP_RUNS, run).map(|times| times.into_iter().fold(f64::MAX, f64::min))
}

fn by_turns(count: usize, mut measure: impl FnMut(usize) -> f64) -> [Vec<f64>; 2] {
    let (first, second) = (0..count).map(|_| (measure(0), measure(1))).unzip();
    [first, second]
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn row(name: &str, [ours, theirs]: [f64; 2], target: f64) {
    let ratio = ours / theirs;
    println!(
        "{name:<28}{ours:>12.1}{theirs:>12.1}{ratio:>8.2}{target:>8.2}{}",
        if ratio > target { "  missed" } else { "" }
    );
}

struct Server {
    child: Child,
    socket: WebSocket<TcpStream>,
}

impl Server {
    fn start(program: &Path) -> Self {
        let mut command = Command::new(program);
        command
            .env(AS_RUNNER, "1")
            .args(["--inspect=127.0.0.1:0", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/idle.js")]);
        let mut child = command.stderr(Stdio::piped()).spawn().expect("a server that starts");
        let mut lines = BufReader::new(child.stderr.as_mut().expect("a pipe")).lines().map_while(Result::ok);
        let url =
            lines.find_map(|line| line.strip_prefix("Debugger listening on ").map(str::to_owned)).expect("a banner");
        let stream = TcpStream::connect(url.split('/').nth(2).expect("a host")).expect("a listening server");
        stream.set_nodelay(true).expect("a TCP socket");
        let config = WebSocketConfig::default().read_buffer_size(4096);
        Self {
            child,
            socket: tungstenite::client::client_with_config(url, stream, Some(config)).expect("a handshake").0,
        }
    }

    /// In microseconds. Each expression is new, so that no side answers from a cache of compiled code.
    fn evaluate(&mut self, number: usize) -> f64 {
        let command = format!(r#"{{"id":1,"method":"Runtime.evaluate","params":{{"expression":"{number} + 1"}}}}"#);
        let began = Instant::now();
        self.socket.send(command.into()).expect("an open socket");
        let reply = self.socket.read().expect("a reply");
        let micros = began.elapsed().as_secs_f64() * 1e6;
        assert!(reply.to_string().contains(&format!(r#""value":{}"#, number + 1)), "{reply}");
        micros
    }

    /// Only Linux says.
    fn resident_mib(&self) -> Option<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).ok()?;
        let kib: f64 = status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()?;
        Some(kib / 1024.0)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
