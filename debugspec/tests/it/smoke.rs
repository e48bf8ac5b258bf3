//! `debugspec smoke`: that it passes good servers, catches planted faults, and finds its browser.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use debugspec_faults::{Message, Plant, Proxy, plant};
use debugspec_harness::installed;
use libtest_mimic::Trial;
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::support::{Folder, finish, start, test};

pub fn trials() -> Vec<Trial> {
    let frontend = ["node", "chromium"];
    vec![
        test("smoke::the_runner_passes", &["node", "chromium", "puppeteer-core"], the_runner_passes),
        test("smoke::planted_faults_fail_their_steps", &frontend, planted_faults_fail_their_steps),
        test(
            "smoke::a_client_breaks_at_its_step",
            &["node", "chromium", "puppeteer-core"],
            a_client_breaks_at_its_step,
        ),
        test("smoke::a_typed_client_minds_a_missing_field", &["node"], a_typed_client_minds_a_missing_field),
        test("smoke::the_browser_is_fetched_once", &frontend, the_browser_is_fetched_once),
        test("smoke::a_failed_fetch_falls_back_to_path", &frontend, a_failed_fetch_falls_back_to_path),
    ]
}

fn the_runner_passes(folder: &Folder) {
    let filters = "--filter smoke::*::engine --filter smoke::devtools::walk --filter smoke::playwright::pdf";
    folder
        .run(&format!("debugspec smoke --server runner --timeout 30 {filters} --json report.json"))
        .says(0, "Frontend: devtools");
    let report = folder.json("report.json");
    let compatible = report["clients"].as_array().unwrap().iter().filter(|client| client["verdict"] == "compatible");
    let compatible: Vec<_> = compatible.map(|client| &client["client"]).collect();
    assert_eq!(compatible, ["chrome-remote-interface", "chromiumoxide", "devtools", "playwright", "puppeteer"]);
}

/// Runs smoke against a server with a fault in it, and gives the report.
fn smoke_with(folder: &Folder, preset: &str, fault: Plant, filter: &str) -> Value {
    let good = start(preset);
    let faulty = Proxy::start(&good.address, fault).unwrap();
    let ended = folder
        .run(&format!("debugspec smoke --url {} --filter {filter} --json report.json", faulty.url()))
        .says(1, "fail");
    println!("{}", ended.stdout);
    folder.json("report.json")
}

fn steps_with(report: &Value, verdict: &str) -> Vec<String> {
    let cases = report["cases"].as_array().unwrap().iter().filter(|case| case["verdict"] == verdict);
    cases.map(|case| case["name"].as_str().unwrap().rsplit("::").next().unwrap().into()).collect()
}

fn planted_faults_fail_their_steps(folder: &Folder) {
    let no_function_source = |reply: &mut Message| {
        for property in reply.body()["result"].as_array_mut().into_iter().flatten() {
            if property["value"]["type"] == "function" {
                property["value"]["description"] = json!("[Function]");
            }
        }
    };
    let wrong_number = |reply: &mut Message| {
        if reply.command["params"]["expression"].as_str().is_some_and(|text| text.contains("sumTo(4)")) {
            reply.set("/result/result", json!({"type": "string", "value": "10"}));
        }
    };
    let faults = plant()
        .reply("Runtime.getProperties", no_function_source)
        .reply("Runtime.evaluate", wrong_number)
        .event("Debugger.paused", |event| event.set("/params/callFrames/0/functionName", ""));
    let report = smoke_with(folder, "node", faults, "smoke::devtools::walk");
    assert_eq!(steps_with(&report, "fail"), ["console", "call_stack", "scopes"]);
    assert_eq!(steps_with(&report, "pass").len(), 17);
    assert!(std::fs::read(folder.path("debugspec-smoke/devtools.walk.scopes.png")).unwrap().starts_with(b"\x89PNG"));
    let pictured = report["cases"].as_array().unwrap().iter().filter(|case| case["screenshot"].is_string());
    assert_eq!(pictured.count(), 4, "one for each failed step, and one of the paused frontend");
    folder.run("recorder show --full debugspec-smoke/devtools.walk.console.jsonl").says(0, r#""value":"10""#);
}

fn a_client_breaks_at_its_step(folder: &Folder) {
    let fault = plant().command("Page.navigate", |command| command.refuse(-32601, "'Page.navigate' wasn't found"));
    let report = smoke_with(folder, "chromium", fault, "smoke::puppeteer::page");
    assert_eq!(steps_with(&report, "pass"), ["connect", "new_page"]);
    assert_eq!(steps_with(&report, "fail"), ["goto"]);
    let client = &report["clients"][0];
    assert_eq!([&client["client"], &client["verdict"], &client["step"]], ["puppeteer", "breaks", "goto"]);
}

fn a_typed_client_minds_a_missing_field(folder: &Folder) {
    let fault = plant().event("Debugger.paused", |event| drop(event.remove("/params/callFrames/0/this")));
    assert_eq!(steps_with(&smoke_with(folder, "node", fault, "smoke::chromiumoxide::engine"), "fail"), ["pause"]);
}

fn the_browser_is_fetched_once(folder: &Folder) {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for program in ["chrome-linux64/chrome", "chrome-linux-arm64/chrome"] {
        archive.start_file(program, SimpleFileOptions::default().unix_permissions(0o755)).unwrap();
        archive.write_all(b"#!/bin/sh\necho the fetched browser ran; exit 1").unwrap();
    }
    let site = site_that_answers_once(archive.finish().unwrap().into_inner());
    for _ in 0..2 {
        let ended = finish(smoke_with_site(folder, &site)).says(2, "the fetched browser ran");
        ended.says(2, "because Chrome for Testing did not start").says(2, "the browser on PATH ran");
    }
}

fn a_failed_fetch_falls_back_to_path(folder: &Folder) {
    finish(smoke_with_site(folder, &site_that_answers_once(b"not an archive".into())))
        .says(2, "from PATH, because Chrome for Testing could not be fetched")
        .says(2, "the browser on PATH ran");
    assert_eq!(folder.path("cache").read_dir().unwrap().count(), 0);
}

/// As for a user who has chosen no browser.
fn smoke_with_site(folder: &Folder, site: &str) -> std::process::Command {
    folder.write("bin/chromium", "#!/bin/sh\necho the browser on PATH ran; exit 1");
    std::fs::set_permissions(folder.path("bin/chromium"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = folder.command("debugspec smoke --timeout 60 --filter smoke::devtools::walk::connect --");
    command.env("PATH", folder.path("bin"));
    command.arg(installed::program("node").unwrap()).args(["--inspect={port}", "{script}"]);
    command.env("DEBUGSPEC_CHROME_SITE", site).env("NO_PROXY", "*").env_remove("CHROME").env_remove("DEBUGSPEC_PEERS");
    command
}

/// A stand-in for the download site. It has only the archives of Chrome for Testing.
fn site_that_answers_once(archive: Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let site = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let head: Vec<_> =
            BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let status = if head[0].contains("64/chrome-linux") { "200 OK" } else { "404 Not Found" };
        write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", archive.len()).unwrap();
        stream.write_all(&archive).unwrap();
    });
    site
}
