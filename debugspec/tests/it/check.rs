//! `debugspec check` and the commands around it, on a real server.

use std::process::Stdio;
use std::time::{Duration, Instant};

use debugspec_faults::{Plant, Proxy, plant};
use debugspec_harness::protocols::cdp::Server;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{ENGINE, Folder, start, test, verdicts};

const DEBUG: &str = "replay::devtools::debug";

pub fn trials() -> Vec<Trial> {
    vec![
        test("check::list_and_explain", &[], list_and_explain),
        test("check::whole_browser", &["chromium"], whole_browser),
        test("check::init_writes_a_file_that_works", &["node"], init_writes_a_file_that_works),
        test("check::every_form_of_target", &["node"], every_form_of_target),
        test("check::a_failure_shows_its_evidence", &[], a_failure_shows_its_evidence),
        test("check::a_servers_text_stays_text", &[], a_servers_text_stays_text),
        test("check::a_server_that_refuses_everything_fails", &[], a_server_that_refuses_everything_fails),
        test("check::known_failures", &[], known_failures),
        test("check::a_manifest_holds_a_server_to_its_methods", &[], a_manifest_holds_a_server_to_its_methods),
        test(
            "check::a_server_that_dies_is_reported_and_restarted",
            &["node"],
            a_server_that_dies_is_reported_and_restarted,
        ),
        test("check::nothing_outlives_an_interrupt", &[], |folder| nothing_outlives(folder, "INT")),
        test("check::nothing_outlives_a_kill", &[], |folder| nothing_outlives(folder, "KILL")),
    ]
}

fn whole_browser(folder: &Folder) {
    folder.write("known.toml", include_str!("../../../fixtures/servers/known/chromium.toml"));
    folder.run("debugspec check --server chromium --known-failures known.toml --json report.json").says(0, "");
    assert!(verdicts(&folder.json("report.json")).values().filter(|verdict| *verdict == "pass").count() > 800);
}

/// The start of a command line that replays the frontend's recording through a proxy with this plant.
fn behind(server: &Server, plant: Plant) -> (Proxy, String) {
    let proxy = Proxy::start(&server.address, plant).unwrap();
    let line = format!("debugspec check --url {} --timeout 60 --filter '{DEBUG}::*' --json report.json", proxy.url());
    (proxy, line)
}

fn without_debugger_id() -> Plant {
    plant().reply("Debugger.enable", |reply| drop(reply.remove("/result/debuggerId")))
}

fn list_and_explain(folder: &Folder) {
    let listed = folder.run("debugspec list").says(0, "\nreplay::puppeteer::page::Audits.enable\n").stdout;
    let names: std::collections::HashSet<_> = listed.lines().collect();
    assert_eq!(names.len(), listed.lines().count(), "two cases have one name");
    let filtered = folder.run("debugspec list --filter 'replay::*::transcript' --filter replay::invented").stdout;
    assert!(
        filtered.lines().all(|name| name.ends_with("::transcript") || name.starts_with("replay::invented::")),
        "{filtered}"
    );
    folder
        .run("debugspec explain replay::playwright::page::transcript")
        .says(0, "source: a recording of playwright 1.");
    folder.run("debugspec explain invented::wording").says(0, "wasn't found");
}

fn init_writes_a_file_that_works(folder: &Folder) {
    folder.run("debugspec init").says(0, "Wrote debugspec.toml");
    // As an editor on Windows would save it, with each setting that the comments show turned on.
    let settings =
        ["name", "timeout", "start-timeout", "reuse", "env"].map(|key| (format!("# {key} = "), format!("{key} = ")));
    let edited = settings.iter().fold(folder.read("debugspec.toml"), |text, (from, to)| text.replace(from, to));
    folder.write("debugspec.toml", format!("\u{feff}{}", edited.replace('\n', "\r\n")));
    folder.run("debugspec init").says(2, "exists already");
    folder.run(&format!("debugspec check --timeout 60 --filter {DEBUG}::transcript")).says(0, "my-server (node.js/");
}

fn every_form_of_target(folder: &Folder) {
    let server = start("node");
    for target in [
        "--server node".into(),
        "-- node --inspect-brk=127.0.0.1:{port} {script}".into(),
        "-- node --inspect=0 -e 'setInterval(() => {}, 1000)'".into(),
        format!("--url http://{}", server.address),
        format!("--url ws://{}{}", server.address, server.surface.main().1),
    ] {
        folder.run(&format!("debugspec check --timeout 60 --filter {DEBUG}::transcript {target}")).says(0, "): 1 pass");
    }
}

fn a_failure_shows_its_evidence(folder: &Folder) {
    let server = start(ENGINE);
    let (proxy, check) = behind(&server, without_debugger_id());
    let printed = folder.run(&format!("{check} --junit junit.xml")).says(1, "1 fail").stdout;
    for part in [
        "FAIL replay::devtools::debug::Debugger.enable\n  the result of Debugger.enable breaks the schema: the required field debuggerId is missing",
        "\n  requirement: Debugger.enable is answered once",
        "\n  source: a recording of devtools ",
        "\n  difference: debuggerId (- expected, + received)\n    - a string\n    + nothing\n  last messages:\n",
        &format!("\n  rerun: debugspec check --filter {DEBUG}::Debugger.enable --url {} --timeout 60\n", proxy.url()),
    ] {
        assert!(printed.contains(part), "{part:?} is not in\n{printed}");
    }
    let rerun = printed.lines().find_map(|line| line.strip_prefix("  rerun: ")).unwrap();
    folder.run(rerun).says(1, "): 1 fail");

    let report = folder.json("report.json");
    assert_eq!((&report["format"], &report["server"]["protocol"]), (&json!(1), &json!("cdp")));
    let failed = report["cases"].as_array().unwrap().iter().find(|case| case["verdict"] == "fail").unwrap();
    assert!(failed["level"] == "required" && failed["message"].is_string() && failed["millis"].is_u64(), "{failed}");
    assert_eq!(folder.read("junit.xml").matches("<failure ").count(), 1);
}

fn a_server_that_refuses_everything_fails(folder: &Folder) {
    let server = start(ENGINE);
    let (_proxy, check) = behind(
        &server,
        plant().command("*", |command| command.refuse(-32601, &format!("'{}' wasn't found", command.method))),
    );
    folder.run(&check).says(1, "FAIL server::answers_something\n  the server answered nothing").says(1, ", 1 fail\n");
}

fn a_servers_text_stays_text(folder: &Folder) {
    let server = start(ENGINE);
    let hostile =
        plant().command("Profiler.enable", |command| command.refuse(-32000, "\u{1b}[2J\u{7}]]></failure><x>\u{0}"));
    let (_proxy, check) = behind(&server, hostile);
    let printed = folder.run(&format!("{check} --junit junit.xml")).says(1, "[2J").stdout;
    let junit = folder.read("junit.xml");
    assert!(
        !format!("{printed}{junit}").contains(['\u{1b}', '\u{7}', '\0']) && !junit.contains("<x>"),
        "{printed}{junit}"
    );
}

fn known_failures(folder: &Folder) {
    let server = start(ENGINE);
    let ((_broken, broken), (_mended, mended)) = (behind(&server, without_debugger_id()), behind(&server, plant()));
    let (broken, mended) = (broken + " --known-failures known.toml", mended + " --known-failures known.toml");
    let case = format!("{DEBUG}::Debugger.enable");

    folder.run(&format!("{broken} --bless")).says(0, "1 known");
    assert!(folder.read("known.toml").contains(&format!("case = \"{case}\"\nreason = \"the result of")));
    folder.run(&broken).says(0, "1 known");
    folder.run(&mended).says(1, "listed as a known failure");

    let entry =
        |case: &str, more: &str| format!("\n# About {case}.\n[[known]]\ncase = \"{case}\"\nreason = \"Mine.\"\n{more}");
    let (flaky, elsewhere) = (entry(&case, "intermittent = true\n"), entry("replay::puppeteer::*", ""));
    folder.write("known.toml", format!("format = 1\n{flaky}"));
    folder.run(&mended).says(0, "pass");

    folder.write(
        "known.toml",
        format!("format = 1\n{elsewhere}{}{}", entry("gone::*", ""), entry(&format!("{DEBUG}::*.enable"), "")),
    );
    folder.run(&broken).says(1, "no case matches gone::*");
    folder.run(&format!("{broken} --bless")).says(0, "1 known");
    let comments = format!("# About gone::*.\n# About {DEBUG}::*.enable.\n");
    let blessed = folder.read("known.toml");
    assert_eq!(
        blessed,
        format!("format = 1\n{elsewhere}\n{comments}\n[[known]]\ncase = \"{case}\"\nreason = \"Mine.\"\n")
    );
}

fn a_manifest_holds_a_server_to_its_methods(folder: &Folder) {
    folder
        .run(&format!("debugspec manifest --server {ENGINE} --timeout 60 -o manifest.toml"))
        .says(0, "engine sessions: ");
    let manifest = folder.read("manifest.toml");
    assert!(manifest.contains("\"Debugger.stepOver\"") && !manifest.contains("Page.navigate"), "{manifest}");
    let server = start(ENGINE);
    let (_proxy, check) = behind(&server, plant());
    folder.run(&format!("{check} --manifest manifest.toml")).says(0, "pass");

    folder.write("fewer.toml", manifest.replace("\"Runtime.getIsolateId\",", ""));
    folder
        .run(&format!("{check} --manifest fewer.toml"))
        .says(1, "Runtime.getIsolateId is not in the manifest under [engine]");

    let lost = plant()
        .command("Runtime.getIsolateId", |command| command.refuse(-32601, "'Runtime.getIsolateId' wasn't found"));
    let (_proxy, check) = behind(&server, lost);
    folder.run(&check).says(0, "`debugspec manifest` writes one");
    folder
        .run(&format!("{check} --manifest manifest.toml"))
        .says(1, "answered -32601, but the manifest claims it under [engine]");
}

fn a_server_that_dies_is_reported_and_restarted(folder: &Folder) {
    let dies = "globalThis.debuggee = { checkout() { require('fs').writeSync(2, 'last words\\n'); require('child_process').execSync('kill -9 ' + process.pid); } }";
    folder.write("dies.cjs", format!("setInterval(() => {{}}, 1000); {dies}"));
    let header = json!({"format": 1, "protocol": "cdp", "client": {"name": "c", "version": "1"}, "server": {"name": "s", "version": "1"}});
    let exchange = |id: u32, method: &str, params: Value| {
        format!(
            "{}\n{}\n",
            json!({"send": {"id": id, "method": method, "params": params}}),
            json!({"recv": {"id": id, "result": {}}})
        )
    };
    let fatal = exchange(1, "Runtime.evaluate", json!({"expression": "debuggee.checkout()"}));
    folder.write("fatal.jsonl", format!("{header}\n{fatal}{}", exchange(2, "Debugger.enable", json!({}))));
    let check = "debugspec check --recording fatal.jsonl --filter 'replay::fatal::*' --timeout 60 --json report.json";
    folder
        .run(&format!("{check} -- node --inspect={{port}} dies.cjs"))
        .says(1, "the server died (signal: 9")
        .says(1, "| last words");
    let verdicts = verdicts(&folder.json("report.json"));
    assert_eq!(
        (&*verdicts["replay::fatal::transcript"], &*verdicts["replay::fatal::Debugger.enable"]),
        ("fail", "pass")
    );
}

fn nothing_outlives(folder: &Folder, signal: &str) {
    let server = "sleep 600 & echo $! {tmp} > started.new; mv started.new started; wait";
    let mut check = folder.command(&format!("debugspec check --jobs 1 -- sh -c '{server}' {{port}}"));
    let mut check = check.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the server starts", || folder.path("started").exists());
    let started = folder.read("started");
    let (grandchild, scratch) = started.trim().split_once(' ').unwrap();
    assert!(
        std::process::Command::new("kill").args(["-s", signal, &check.id().to_string()]).status().unwrap().success()
    );
    check.wait().unwrap();
    eventually("the scratch folder goes", || !std::path::Path::new(scratch).parent().unwrap().exists());
    eventually("the server's child ends", || {
        let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", grandchild]).output().unwrap().stdout;
        state.trim_ascii().first().is_none_or(|state| *state == b'Z')
    });
}

/// Nothing announces what another process's watchdog has done, so this polls.
fn eventually(what: &str, has_happened: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !has_happened() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
