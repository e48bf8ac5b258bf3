//! How often the verdict of `check` on a feature is what the real client then does under `smoke`.
//!
//! An argument names a server, or a client if it has a colon in front: `lightpanda node :puppeteer`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use debugspec_harness::report::{ClientResult, ClientVerdict, Report};
use debugspec_harness::run::schedule;
use debugspec_harness::{installed, platform};
use debugspec_recorder::npm;

const PRESETS: [&str; 5] = ["chromium", "lightpanda", "node", "deno", "runner"];
/// Each with its version, and the scope of its builds in npm.
const FROM_NPM: [(&str, &str, &str); 2] = [("bun", "1.5.0", "@oven"), ("workerd", "1.20261217.1", "@cloudflare")];

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let clients: Vec<_> = arguments.iter().filter_map(|argument| argument.strip_prefix(':')).collect();
    let is_wanted = |server: &&str| arguments.len() == clients.len() || arguments.iter().any(|it| it == server);
    let mut rows = Vec::new();
    for server in PRESETS.into_iter().chain(FROM_NPM.map(|(name, ..)| name)).filter(is_wanted) {
        let (predicted, live) =
            (verdicts("check", "client", server, &clients), verdicts("smoke", "smoke", server, &clients));
        rows.push(format!(
            "| {server} | {} |",
            compare(server, &predicted, &live).map(|it| it.to_string()).join(" | ")
        ));
    }
    println!(
        "\n| Server | Features | Both compatible | Both break | `unknown` | `compatible`, but breaks | `breaks`, but works |"
    );
    println!("{}|\n{}", "|---".repeat(7), rows.join("\n"));
    platform::clean_up();
}

/// Those that apply, by feature.
fn verdicts(command: &str, cases: &str, server: &str, clients: &[&str]) -> BTreeMap<String, ClientResult> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("agreement");
    let report = folder.join(format!("{server}.{command}.json"));
    let mut run = Command::new(env!("CARGO_BIN_EXE_debugspec"));
    run.arg(command).arg("--json").arg(&report).current_dir(env!("CARGO_TARGET_TMPDIR")).stdout(Stdio::null());
    for client in if clients.is_empty() { &["*"] } else { clients } {
        run.args(["--filter", &format!("{cases}::{client}")]);
    }
    match FROM_NPM.into_iter().find(|(name, ..)| *name == server) {
        Some(engine) => {
            let peers = installed::search_path();
            let path = std::env::join_paths([programs_of(engine)].into_iter().chain(std::env::split_paths(&peers)));
            let file = format!("{}/benches/servers/{server}.toml", env!("CARGO_MANIFEST_DIR"));
            run.env("PATH", path.unwrap()).args(["--server", &file])
        }
        None => run.args(["--server", server]),
    };
    let _ = std::fs::remove_file(&report);
    run.status().unwrap();
    let results = Report::load_all(&report).unwrap().remove(0).clients;
    results.into_iter().filter(|result| !result.inapplicable).map(|result| (result.feature(), result)).collect()
}

/// The folder of an engine's program. Its package would move that there with an install script, which is not run.
fn programs_of((name, version, scope): (&str, &str, &str)) -> PathBuf {
    let modules = schedule::runtime().block_on(npm::install(name, version)).unwrap().modules;
    let builds = modules.join(scope).read_dir().unwrap().map(|build| build.unwrap().path().join("bin"));
    builds.filter(|folder| folder.join(name).exists()).min().unwrap()
}

/// The columns of the table. Each disagreement is printed with both reasons.
fn compare(
    server: &str,
    predicted: &BTreeMap<String, ClientResult>,
    live: &BTreeMap<String, ClientResult>,
) -> [usize; 6] {
    use ClientVerdict::{Breaks, Compatible, Unknown};
    let mut counts = [0; 6];
    for (feature, predicted, live) in predicted.iter().filter_map(|(name, it)| Some((name, it, live.get(name)?))) {
        let column = match (predicted.verdict, live.verdict) {
            (_, Unknown) => {
                println!("{server} {feature} could not be run: {}", live.describe());
                continue;
            }
            (Compatible, Compatible) => 1,
            (Breaks, Breaks) => 2,
            (Unknown, _) => 3,
            (Compatible, Breaks) => 4,
            (Breaks, Compatible) => 5,
        };
        (counts[0], counts[column]) = (counts[0] + 1, counts[column] + 1);
        if column > 2 {
            println!("{server} {feature}\n  check: {}\n  smoke: {}", predicted.describe(), live.describe());
        }
    }
    counts
}
