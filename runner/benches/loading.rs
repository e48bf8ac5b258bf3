//! Measures what a debugger flag adds to loading code, in processor time and peak memory. Only Linux gives the latter.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use cpu_time::ProcessTime;

/// With this variable set, the executable is `debugspec-runner`, and prints what it has used when it ends.
const AS_RUNNER: &str = "DEBUGSPEC_BE_THE_RUNNER";
const RUNS: usize = 5;
const INSPECT: &[&str] = &["--inspect=0"];

fn main() -> ExitCode {
    if std::env::var_os(AS_RUNNER).is_some() {
        let status = debugspec_runner::cli::main(std::env::args_os());
        println!("{} {}", ProcessTime::now().as_duration().as_secs_f64() * 1e3, peak_mib().unwrap_or(f64::NAN));
        return status;
    }
    let Some(typescript) = debugspec_harness::installed::npm_package("typescript") else {
        eprintln!("typescript is not installed: run scripts/install-peers");
        return ExitCode::FAILURE;
    };
    let bundle = typescript.join("lib/typescript.js");
    compare(["typescript.js", "--inspect", "plain"], [(INSPECT, &bundle), (&[], &bundle)], true, 2.0);

    let folder = tempfile::tempdir().expect("a folder");
    for number in 0..40 {
        let padding = "{ const twice = (n) => n * 2; }\n".repeat(200);
        let source = if number == 0 { "let let".into() } else { format!("import './{}.mjs';\n{padding}", number - 1) };
        fs::write(folder.path().join(format!("{number}.mjs")), source).expect("a file");
    }
    let [deep, shallow] = ["39.mjs", "19.mjs"].map(|name| folder.path().join(name));
    compare(["a broken import", "depth 40", "depth 20"], [(INSPECT, &deep), (INSPECT, &shallow)], false, 2.2);
    ExitCode::SUCCESS
}

/// The two sides take turns, and each figure is the least of its runs.
fn compare([title, first, second]: [&str; 3], sides: [(&[&str], &Path); 2], succeeds: bool, target: f64) {
    let runs: Vec<_> = (0..RUNS).map(|_| sides.map(|(flags, file)| usage(flags, file, succeeds))).collect();
    println!("{title:<24}{first:>12}{second:>12}{:>8}{:>8}", "ratio", "target");
    for (at, name) in ["processor time, ms", "peak memory, MiB"].into_iter().enumerate() {
        let [ours, base] = [0, 1].map(|side| runs.iter().map(|run| run[side][at]).fold(f64::NAN, f64::min));
        let (ratio, verdict) = (ours / base, if ours / base > target { "  missed" } else { "" });
        println!("{name:<24}{ours:>12.1}{base:>12.1}{ratio:>8.2}{target:>8.2}{verdict}");
    }
}

fn usage(flags: &[&str], file: &Path, succeeds: bool) -> Vec<f64> {
    let mut command = Command::new(std::env::current_exe().expect("this executable"));
    let output = command.env(AS_RUNNER, "1").args(flags).arg(file).output().expect("a process");
    assert_eq!(output.status.success(), succeeds, "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).split_whitespace().map(|it| it.parse().expect("a figure")).collect()
}

fn peak_mib() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    Some(status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
}
