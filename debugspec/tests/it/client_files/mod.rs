//! Clients of the user's own: their files, their drivers, and the ways in which they reach the recorder.

use std::time::{Duration, Instant};

use debugspec_faults::{Proxy, plant};
use debugspec_harness::{installed, platform};
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{ENGINE, Folder, finish, start, test, verdicts};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/client_files");

pub fn trials() -> Vec<Trial> {
    let clients = ["node", "chromium", "puppeteer-core", "playwright-core"];
    vec![
        test("client_files::a_bad_file_is_named_with_its_line", &[], a_bad_file_is_named_with_its_line),
        test("client_files::a_bad_driver_is_not_the_servers_fault", &[], a_bad_driver_is_not_the_servers_fault),
        test("client_files::offline_is_said_once_and_soon", &["node"], offline_is_said_once_and_soon),
        test("client_files::a_driver_is_recorded_measured_and_run", &["node"], a_driver_is_recorded_measured_and_run),
        test("client_files::a_plain_command_is_one_step", &["node", "ws"], a_plain_command_is_one_step),
        test("client_files::a_launch_leaves_a_running_browser_up", &clients, a_launch_leaves_a_running_browser_up),
        test("client_files::the_recorder_wraps_a_browser", &clients, the_recorder_wraps_a_browser),
        test("client_files::clients_reach_a_server_on_a_pipe", &clients, clients_reach_a_server_on_a_pipe),
    ]
}

fn a_bad_file_is_named_with_its_line(folder: &Folder) {
    let command = "command = ['true']\n";
    for (text, cause) in [
        ("name = 'a'".into(), "c.toml: has no `command`"),
        ("format = 2".into(), "c.toml: has format 2"),
        ("comand = ['true']".into(), "c.toml:1: unknown field `comand`"),
        ("command = []".into(), "c.toml:1: the command is empty"),
        ("command = ['node',\n'--to={ulr}']".into(), "c.toml:2: {ulr} stands for nothing here"),
        (format!("{command}install.npm = ['ws']"), "c.toml:2: \"ws\" has no version"),
        (format!("{command}install.pypi = ['../x==1']"), "c.toml:2: \"../x\" is not the name of a package"),
        (format!("{command}timeout = 0"), "c.toml:2: a timeout is between"),
        (format!("{command}[scenarios.'a::b']"), "c.toml:2: \"a::b\" will not do"),
        (format!("{command}[scenarios.a]\nsteps = ['x', 'x']"), "c.toml:3: the step \"x\" is listed twice"),
        (format!("{command}[scenarios.a]\nsubject = 'tab'"), "c.toml:3: unknown variant `tab`"),
        ("built-in = 'other'".into(), "names the built-in driver \"other\""),
    ] as [(String, _); _]
    {
        folder.write("c.toml", text);
        folder.run(&format!("debugspec smoke --client c.toml --server {ENGINE}")).says(2, cause);
    }
    folder.run("debugspec smoke --client missing.toml").says(2, "missing.toml: No such file");
}

fn a_bad_driver_is_not_the_servers_fault(folder: &Folder) {
    for (script, cause) in [
        ("echo lorem ipsum", "never came to the recorder"),
        ("while :; do echo lorem ipsum; done", "neither reported a step nor connected within 2s"),
        (r#"echo "{\"step\": 7}"; sleep 600"#, r#"printed {"step": 7}, but `step` takes a string"#),
        (r#"echo "{\"step\": \"connect\"}"; sleep 600"#, "c hangs"),
        ("echo lorem ipsum >&2; exit 3", "c exited (exit status: 3)"),
    ] {
        folder.write("c.toml", format!("command = ['sh', '-c', '{script}']\nsubject = 'engine'\nstart-timeout = 2"));
        let smoke = format!("debugspec smoke --client c.toml --server {ENGINE} --timeout 3 --json report.json");
        let ended = folder.run(&smoke).says(2, cause);
        assert_eq!(ended.stdout.contains("| lorem ipsum"), script.contains("lorem"), "{}", ended.stdout);
        assert_eq!(folder.json("report.json")["clients"][0]["verdict"], "unknown");
    }
}

fn offline_is_said_once_and_soon(folder: &Folder) {
    // Nothing listens on this socket, and no other test can take its port.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let registry = format!("http://{}", closed.local_addr().unwrap());
    let mut smoke =
        folder.command(&format!("debugspec smoke --filter smoke::p*::engine --server {ENGINE} --timeout 60"));
    smoke.env("DEBUGSPEC_PEERS", folder.0.path()).env("npm_config_registry", registry).env("NO_PROXY", "*");
    smoke.env("npm_config_cache", folder.path("npm")).env("PATH", installed::search_path());
    let started = Instant::now();
    let ended = finish(smoke).says(2, "its registry cannot be reached");
    assert_eq!(ended.stderr.matches("Installing").count(), 1, "{}", ended.stderr);
    assert!(started.elapsed() < Duration::from_secs(60), "npm's own retries take 70 s");
}

fn a_driver_is_recorded_measured_and_run(folder: &Folder) {
    folder.write(
        "mine/client.toml",
        format!("command = ['node', '{HERE}/engine.mjs', '{{socket}}']\nsubject = 'engine'"),
    );
    let client = "--client mine/client.toml --server node --timeout 60";
    folder.run(&format!("debugspec smoke {client} --json report.json")).says(0, "compatible");
    assert_eq!(Vec::from_iter(verdicts(&folder.json("report.json")).keys()), ["smoke::mine::main::run"]);

    folder.run(&format!("recorder capture {client} -o mine/client.toml")).says(2, "is also an input");
    folder.run(&format!("recorder capture {client} -o mine/main.jsonl")).says(0, "mine, scenario main,");
    folder.run(&format!("recorder needs {client} --only effects --jobs 1 -o mine/main.needs.json")).says(0, "needs 1,");
    let needs = folder.json("mine/main.needs.json");
    assert_eq!([&needs["needs"][0]["method"], &needs["needs"][0]["step"]], ["Runtime.addBinding", "bind"]);

    let good = start("node");
    let hollow = Proxy::start(&good.address, plant().command("Runtime.addBinding", |it| it.answer(json!({})))).unwrap();
    folder
        .run(&format!("debugspec smoke --client mine --url {} --timeout 60 --json report.json", hollow.url()))
        .says(1, "");
    let report = folder.json("report.json");
    assert_eq!(Vec::from_iter(verdicts(&report).values()), ["fail", "pass"], "bind, then connect");
    let row = &report["clients"][0];
    assert_eq!([&row["client"], &row["scenario"], &row["verdict"], &row["step"]], ["mine", "main", "breaks", "bind"]);
    assert_eq!(report["cases"][1]["cause"]["subject"], "Runtime.addBinding");
}

fn a_plain_command_is_one_step(folder: &Folder) {
    let script = format!(
        "const socket = new (require({:?}))(process.argv[2], {{ origin: 'http://mine.test' }});
         socket.on('open', () => socket.send('{{\"id\":1,\"method\":\"Runtime.getIsolateId\"}}'));
         socket.on('message', (reply) => process.exit(JSON.parse(reply).result ? 0 : 1));",
        installed::npm_package("ws").unwrap()
    );
    folder.write("plain.cjs", script);
    let (server, command) = ("--server node --timeout 60", "-- node plain.cjs {socket}");
    folder
        .run(&format!("recorder capture {server} -o plain.jsonl {command}"))
        .says(2, "refused the Origin \"http://mine.test\"");
    folder
        .run(&format!("recorder capture {server} --allow-origin http://mine.test -o plain.jsonl {command}"))
        .says(0, "");
    assert_eq!(summary(folder, "plain.jsonl")["steps"], json!(["run"]));

    folder.write("plain.cjs", folder.read("plain.cjs").replace("origin:", "unused:"));
    let needs = folder.run(&format!("recorder needs {server} --only methods --jobs 1 {command}"));
    needs.says(0, "needs the method Runtime.getIsolateId: at run");

    // Its first failure leaves a lock behind, after which it would seem to need everything.
    let lock = "const fs = require('fs');
        process.on('exit', (status) => status ? fs.writeFileSync('lock', '') : (process.exitCode = +fs.existsSync('lock')));";
    folder.write("plain.cjs", format!("{lock}{}", folder.read("plain.cjs")));
    folder.run(&format!("recorder needs {server} --only methods --jobs 1 {command}")).says(2, "cannot be trusted");
}

/// Puppeteer launches with a port.
fn a_launch_leaves_a_running_browser_up(folder: &Folder) {
    let browser = start("chromium");
    let url = format!("--url http://{} --timeout 60", browser.address);
    let client = format!("node {HERE}/launch.mjs {} {{executable}} {{origin}}/second.html", module("puppeteer-core"));
    folder.run(&format!("recorder capture {url} -o launch.jsonl -- {client}")).says(0, "Second");
    assert_eq!(summary(folder, "launch.jsonl")["methods"]["Browser.close"], 1);
    folder.run(&format!("debugspec check {url} --filter cdp::http::version")).says(0, "1 pass");
}

/// Playwright launches with a pipe, and here its own arguments reach the browser.
fn the_recorder_wraps_a_browser(folder: &Folder) {
    let (recorder, wrapper) = (env!("CARGO_BIN_EXE_recorder"), folder.path("browser"));
    let script =
        format!("#!/bin/sh\nexec '{recorder}' capture --timeout 60 --pipe -o wrapped.jsonl -- chromium \"$@\"");
    platform::write_script(&wrapper, &script).unwrap();
    let mut client = std::process::Command::new(installed::program("node").unwrap());
    client.arg(format!("{HERE}/launch.mjs")).arg(module("playwright-core")).arg(wrapper);
    client.arg("data:text/html,<title>Wrapped</title>").current_dir(&folder.0);
    finish(client).says(0, "Wrapped");
    assert_eq!(summary(folder, "wrapped.jsonl")["methods"]["Page.navigate"], 1);
    let replay = "debugspec check --server chromium --timeout 60 --recording wrapped.jsonl";
    folder.run(&format!("{replay} --filter replay::wrapped::transcript")).says(0, " pass");
}

fn clients_reach_a_server_on_a_pipe(folder: &Folder) {
    let preset = include_str!("../../../../fixtures/servers/chromium.toml");
    folder.write("debugspec.toml", preset.replace("-port={port}", "-pipe") + "pipe = true\n");
    let filters = "--filter smoke::puppeteer::page --filter smoke::chromiumoxide::page";
    folder.run(&format!("debugspec smoke --timeout 60 {filters}")).says(0, "14 pass");
}

fn module(package: &str) -> String {
    let mut node = std::process::Command::new(installed::program("node").unwrap());
    node.args(["--input-type=module", "-e", &format!("console.log(import.meta.resolve('{package}'))")]);
    node.current_dir(installed::npm_package(package).unwrap());
    finish(node).says(0, "file://").stdout.trim().into()
}

fn summary(folder: &Folder, file: &str) -> Value {
    serde_json::from_str(&folder.run(&format!("recorder show --json {file}")).says(0, "").stdout).unwrap()
}
