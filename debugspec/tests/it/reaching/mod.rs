//! The ways to a server: TLS and headers, a pipe, and servers that start or answer in a way of their own.

mod headers;
mod kinds;
mod pipe;
mod starting;
mod tls;

use std::process::ExitCode;
use std::time::Duration;

use debugspec::Suite;
use debugspec_harness::protocols::cdp::Server;
use debugspec_harness::{installed, json};
use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::Folder;

/// Makes this binary the test binary of a user's project. It holds a URL and a header, or `pipe` and a command, in lines.
pub const AS_SUITE: &str = "DEBUGSPEC_TEST_REACH";

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/reaching");
const CHECK: &str = "debugspec check --timeout 60 --json report.json";

/// Playwright's log of a command that every browser answers.
const LOG: &str = r#"pw:protocol SEND ► {"id":1,"method":"Browser.getVersion"}
pw:protocol ◀ RECV {"id":1,"result":{"protocolVersion":"1.3","product":"","revision":"","userAgent":"","jsVersion":""}}
"#;

pub fn trials() -> Vec<Trial> {
    [tls::trials(), headers::trials(), pipe::trials(), starting::trials(), kinds::trials()]
        .into_iter()
        .flatten()
        .collect()
}

pub fn as_suite(target: &str) -> ExitCode {
    let suite = match target.lines().collect::<Vec<_>>()[..] {
        ["pipe", ref command @ ..] => Suite::command(command).pipe(),
        [url, header] => Suite::url(url).header(header),
        _ => panic!("{AS_SUITE} is {target:?}"),
    };
    suite.timeout(Duration::from_secs(60)).main()
}

/// The command that runs one test of the [`AS_SUITE`] binary.
fn suite_test(target: &[&str], name: &str) -> std::process::Command {
    let mut test = std::process::Command::new(std::env::current_exe().unwrap());
    test.args(["--exact", name]).env(AS_SUITE, target.join("\n"));
    test
}

/// The command of a server that has nothing but a WebSocket at `path`.
fn socket_server(port: &str, path: &str, good: &str) -> String {
    format!("node {HERE}/socket.mjs {} {port} {path} {good}", installed::npm_package("ws").unwrap().display())
}

fn main_socket(server: &Server) -> String {
    format!("ws://{}{}", server.address, server.surface.main().1)
}

fn filters(globs: &[&str]) -> String {
    globs.iter().map(|glob| format!("--filter '{glob}' ")).collect()
}

/// Requires each of the cases to have the verdict in `report.json`, and the words in its message.
#[track_caller]
fn have(folder: &Folder, verdict: &str, words: &str, names: &[&str]) {
    let report = folder.json("report.json");
    for name in names {
        let case = json::items(&report["cases"]).iter().find(|case| case["name"] == *name).unwrap_or(&Value::Null);
        let has_words = case["message"].as_str().unwrap_or_default().contains(words);
        assert!(case["verdict"] == verdict && has_words, "{name} is not {verdict} with {words:?}: {case:#}");
    }
}
