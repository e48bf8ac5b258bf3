//! A verdict is about the server, and not about CI, the temporary folder or what an earlier run has left.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use debugspec_faults::{Proxy, plant};
use debugspec_harness::protocols::cdp::Program;
use libtest_mimic::Trial;
use serde_json::json;

use crate::known::AS_SUITE;
use crate::support::{ENGINE, Folder, finish, start, test};

pub fn trials() -> Vec<Trial> {
    let odd_tmpdir = |server: &'static str, needs, filter: &'static str| {
        test(&format!("surroundings::any_tmpdir_suits::{server}"), needs, move |it| {
            any_tmpdir_suits(it, server, filter)
        })
    };
    vec![
        test("surroundings::ci_has_no_default_server", &[], ci_has_no_default_server),
        odd_tmpdir("runner", &[], "replay::chrome-remote-interface::engine::transcript"),
        odd_tmpdir("node", &["node"], "replay::devtools::debug::transcript"),
        odd_tmpdir("chromium", &["chromium"], "cdp::ws::ping"),
        test("surroundings::a_programs_url_is_encoded", &[], |_| {
            assert_eq!(Program::in_folder("/a b/é#").url(), "file:///a%20b/%C3%A9%23/debuggee.js");
        }),
        test("surroundings::a_retry_replays_again", &[], a_retry_replays_again),
        test("surroundings::latest_is_asked_for_each_time", &["node"], latest_is_asked_for_each_time),
    ]
}

fn ci_has_no_default_server(folder: &Folder) {
    let run = |line: &str, ci| {
        let mut command = folder.command(line);
        command.env("CI", ci);
        finish(command)
    };
    for line in ["debugspec check", "debugspec smoke", "debugspec manifest -o manifest.toml"] {
        run(line, "true").says(2, "no server is named");
    }
    let check = "debugspec check --timeout 60 --filter cdp::ws::fragmented_text";
    run(check, "1").says(2, "--server runner");
    run(check, "false").says(0, "1 pass");
    run(&format!("{check} --server runner"), "true").says(0, "1 pass");
    let runner = env!("CARGO_BIN_EXE_debugspec-runner");
    folder.write("debugspec.toml", format!("command = ['{runner}', '--inspect={{port}}', '{{script}}']"));
    run(check, "true").says(0, "1 pass");
}

fn any_tmpdir_suits(folder: &Folder, server: &str, filter: &str) {
    for name in ["é (1)", &"long".repeat(25)] {
        std::fs::create_dir(folder.path(name)).unwrap();
        let mut check = folder.command(&format!("debugspec check --timeout 60 --server {server} --filter {filter}"));
        check.env("TMPDIR", folder.path(name));
        finish(check).says(0, "): 1 pass");
        assert_eq!(folder.path(name).read_dir().unwrap().count(), 0);
    }
}

fn a_retry_replays_again(folder: &Folder) {
    let (server, is_broken) = (start(ENGINE), Arc::new(AtomicBool::new(true)));
    let is_still_broken = Arc::clone(&is_broken);
    let flaky = plant().reply("Debugger.enable", move |reply| {
        if is_still_broken.load(Ordering::Relaxed) {
            reply.remove("/result/debuggerId");
        }
    });
    let proxy = Proxy::start(&server.address, flaky).unwrap();
    folder.write("server.toml", format!("url = '{}'\ntimeout = 60", proxy.url()));
    let run = |attempt, round| {
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.args(["--exact", "replay::devtools::debug::Debugger.enable"]).env(AS_SUITE, folder.path("server.toml"));
        test.env("NEXTEST_RUN_ID", folder.0.path().file_name().unwrap());
        test.envs([("NEXTEST_ATTEMPT", attempt), ("NEXTEST_STRESS_CURRENT", round)]);
        finish(test)
    };
    run("1", "0").says(101, "debuggerId");
    is_broken.store(false, Ordering::Relaxed);
    run("1", "0").says(101, "debuggerId");
    run("2", "0").says(0, "1 passed");
    run("1", "1").says(0, "1 passed");
}

fn latest_is_asked_for_each_time(folder: &Folder) {
    let latest = Arc::new(AtomicU32::new(0));
    let registry = serve_registry(folder, Arc::clone(&latest));
    for release in [1, 2] {
        folder.write("package/package.json", json!({"name": PACKAGE, "version": format!("0.0.{release}")}).to_string());
        for part in ["browser", "js"] {
            let protocol = json!({"domains": [{"domain": part, "commands": [{"name": "enable"}]}]});
            folder.write(&format!("package/json/{part}_protocol.json"), protocol.to_string());
        }
        let mut tar = Command::new("tar");
        tar.args(["-czf", &format!("{release}.tgz"), "package"]).current_dir(&folder.0);
        finish(tar).says(0, "");
        latest.store(release, Ordering::Relaxed);
        let mut diff = folder.command("debugspec protocol diff pinned latest");
        diff.env("npm_config_registry", &registry).env("npm_config_cache", folder.path("npm")).env("NO_PROXY", "*");
        diff.envs([("npm_config_prefer_offline", "true"), ("npm_config_update_notifier", "false")]);
        finish(diff).says(0, &format!("{PACKAGE}@0.0.{release}"));
    }
}

const PACKAGE: &str = "devtools-protocol";

/// Has one package, and lets its description be cached as long as npm's own registry does.
fn serve_registry(folder: &Folder, latest: Arc<AtomicU32>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, files) = (format!("http://{}", listener.local_addr().unwrap()), folder.path(""));
    let origin = url.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: String =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
            let release = latest.load(Ordering::Relaxed);
            let version = format!("0.0.{release}");
            let about =
                json!({"name": PACKAGE, "version": version, "dist": {"tarball": format!("{origin}/{release}.tgz")}});
            let body = match head.split(' ').nth(1).and_then(|path| path.strip_prefix('/')) {
                Some(archive) if archive.ends_with(".tgz") => std::fs::read(files.join(archive)).unwrap(),
                _ => json!({"name": PACKAGE, "dist-tags": {"latest": version}, "versions": {&version: about}})
                    .to_string()
                    .into(),
            };
            let head = format!(
                "HTTP/1.1 200 OK\r\nCache-Control: max-age=300\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                body.len()
            );
            let _ = stream.write_all(&[head.into_bytes(), body].concat());
        }
    });
    url
}
