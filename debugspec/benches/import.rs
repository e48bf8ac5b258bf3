//! The time and memory of importing and replaying a log, at two sizes.
//!
//! The log is of a real conversation with the runner, written down in the manner of each logger.

mod engine;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use debugspec_harness::platform;
use serde_json::{Value, json};

use engine::{Client, Engine, median};

const SIZES: [usize; 2] = [10_000, 100_000];
const ROUNDS: usize = 3;
/// Set in the process that imports, so that its peak memory is the import's alone.
const AS_IMPORTER: &str = "DEBUGSPEC_BENCH_IMPORT";

/// Whether the client sent it, and its text.
type Message = (bool, String);
type Logger = fn(&[Message]) -> String;

fn main() {
    if let Some(log) = std::env::var_os(AS_IMPORTER) {
        return import_and_report(Path::new(&log));
    }
    let folder = platform::scratch().unwrap();
    let conversations = SIZES.map(converse);
    let log = |size: usize| folder.path().join(format!("of_{}.log", SIZES[size]));
    println!("{:<22} {:>22} {:>22}  ratio", "messages", SIZES[0], SIZES[1]);
    for (name, logger) in [("HAR on one line", har as Logger), ("Puppeteer 24", puppeteer), ("Playwright", playwright)]
    {
        (0..2).for_each(|size| std::fs::write(log(size), logger(&conversations[size])).unwrap());
        let runs: Vec<_> = (0..ROUNDS).map(|_| [0, 1].map(|size| import(&log(size)))).collect();
        let peaks = [0, 1].map(|size| runs.iter().map(|run| run[size].1).fold(0.0, f64::max));
        print_times(&format!("import {name}"), &runs.iter().map(|run| run.map(|(time, _)| time)).collect::<Vec<_>>());
        println!("{:<22} {:>18.1} MiB {:>18.1} MiB  {:.2}", "  peak memory", peaks[0], peaks[1], peaks[1] / peaks[0]);
    }
    let runs: Vec<_> = (0..ROUNDS).map(|_| [0, 1].map(|size| replay(&log(size).with_extension("jsonl")))).collect();
    print_times("replay on the runner", &runs);
    drop(folder);
    platform::clean_up();
}

fn print_times(name: &str, runs: &[[Duration; 2]]) {
    let [small, large] = [0, 1].map(|size| median(runs.iter().map(|run| run[size]).collect()));
    println!("{name:<22} {small:>22.1?} {large:>22.1?}  {:.2}", large.div_duration_f64(small));
}

/// Rounds in which ids come from replies and from events, and in which the replay has an event to wait for.
fn converse(size: usize) -> Vec<Message> {
    let engine = Engine::start();
    let (mut client, mut messages, mut id) = (Client::connect(&engine.url), Vec::new(), 0);
    // Gives the reply, or the event if one is named.
    let mut ask = |method: &str, params: Value, event: Option<&str>| {
        id += 1;
        let command = json!({"id": id, "method": method, "params": params}).to_string();
        client.send(&command);
        messages.push((true, command));
        loop {
            messages.push((false, client.receive()));
            let message: Value = serde_json::from_str(&messages[messages.len() - 1].1).unwrap();
            assert!(message["error"].is_null(), "{message}");
            if event.map_or(message["id"] == id, |event| message["method"] == event) {
                return (message, messages.len());
            }
        }
    };
    ask("Runtime.enable", json!({}), None);
    ask("Debugger.enable", json!({}), None);
    ask("Runtime.evaluate", json!({"expression": "function stop(n) { debugger; return {n}; }"}), None);
    for round in 0.. {
        let (reply, _) = ask("Runtime.evaluate", json!({"expression": format!("({{round: {round}}})")}), None);
        let object = &reply["result"]["result"]["objectId"];
        ask("Runtime.getProperties", json!({"objectId": object, "ownProperties": true}), None);
        let (pause, _) = ask("Runtime.evaluate", json!({"expression": "stop(1).n"}), Some("Debugger.paused"));
        let frame = &pause["params"]["callFrames"][0]["callFrameId"];
        ask("Debugger.evaluateOnCallFrame", json!({"callFrameId": frame, "expression": "n"}), None);
        ask("Debugger.resume", json!({}), Some("Debugger.resumed"));
        if ask("Runtime.releaseObject", json!({"objectId": object}), None).1 >= size {
            break;
        }
    }
    messages
}

fn playwright(messages: &[Message]) -> String {
    let line = |(is_sent, text): &Message| {
        format!("2026-01-01T00:00:00.000Z pw:protocol {} {text}\n", if *is_sent { "SEND ►" } else { "◀ RECV" })
    };
    messages.iter().map(line).collect()
}

fn puppeteer(messages: &[Message]) -> String {
    let lines = |(is_sent, text): &Message| {
        let (way, literal) =
            (if *is_sent { "SEND ►" } else { "RECV ◀" }, text.replace('\\', r"\\").replace('\'', r"\'"));
        format!("2026-01-01T00:00:00.000Z puppeteer:protocol:{way} [\n  '{literal}'\n]\n")
    };
    messages.iter().map(lines).collect()
}

fn har(messages: &[Message]) -> String {
    let frame = |(is_sent, text): &Message| json!({"type": if *is_sent { "send" } else { "receive" }, "time": 0, "opcode": 1, "data": text});
    json!({"log": {"entries": [{"_webSocketMessages": messages.iter().map(frame).collect::<Value>()}]}}).to_string()
}

/// The time of a process that imports, and its peak memory in MiB.
fn import(log: &Path) -> (Duration, f64) {
    let started = Instant::now();
    let output = Command::new(std::env::current_exe().unwrap()).env(AS_IMPORTER, log).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (started.elapsed(), String::from_utf8(output.stdout).unwrap().parse::<f64>().unwrap() / 1024.0)
}

fn import_and_report(log: &Path) {
    let summary = debugspec_recorder::import::convert(log, &log.with_extension("jsonl"), None, false).unwrap();
    assert_eq!(summary.to_string().lines().count(), 1, "{summary}");
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    print!("{}", status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1).unwrap());
}

fn replay(recording: &Path) -> Duration {
    let case = format!("replay::{}::transcript", recording.file_stem().unwrap().display());
    let mut check = Command::new(env!("CARGO_BIN_EXE_debugspec"));
    check.args(["check", "--server", "runner", "--filter", &case, "--recording"]).arg(recording);
    let started = Instant::now();
    let printed = String::from_utf8(check.output().unwrap().stdout).unwrap();
    assert!(printed.ends_with(" pass\n"), "{printed}");
    started.elapsed()
}
