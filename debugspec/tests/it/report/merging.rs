//! `debugspec report`: merging, comparing, Markdown, and files that it has to refuse.

use debugspec_faults::{Proxy, plant};
use libtest_mimic::Trial;
use serde_json::{Value, json};

use super::stored::{client, report};
use crate::replay::AS_USER;
use crate::support::{ENGINE, Folder, finish, start, test};

pub fn trials() -> Vec<Trial> {
    vec![
        test("report::shards_add_up_to_the_whole", &[], shards_add_up_to_the_whole),
        test("report::single_tests_add_up_to_the_whole", &[], single_tests_add_up_to_the_whole),
        test("report::only_versions_part_a_server", &[], only_versions_part_a_server),
        test("report::servers_stand_side_by_side", &[], servers_stand_side_by_side),
        test("report::the_worst_duplicate_stands", &[], the_worst_duplicate_stands),
        test("report::a_live_client_outweighs_its_replay", &[], a_live_client_outweighs_its_replay),
        test("report::against_shows_what_broke_and_was_fixed", &[], against_shows_what_broke_and_was_fixed),
        test("report::against_fails_only_on_new_failures", &[], against_fails_only_on_new_failures),
        test("report::markdown_keeps_text_as_text", &[], markdown_keeps_text_as_text),
        test("report::an_interrupted_run_is_never_taken_for_a_whole_one", &[], an_interrupted_run_is_partial),
        test("report::bad_files_are_refused", &[], bad_files_are_refused),
        test("report::an_unwritable_file_costs_no_other", &[], an_unwritable_file_costs_no_other),
    ]
}

/// Stores the reports as `0.json` and so on, and gives the Markdown.
#[track_caller]
fn markdown(folder: &Folder, reports: &[Value], arguments: &str, status: i32) -> String {
    for (index, report) in reports.iter().enumerate() {
        folder.write(&format!("{index}.json"), report.to_string());
    }
    folder.run(&format!("debugspec report {arguments} --markdown out.md --html out.html")).says(status, "");
    folder.read("out.md")
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in\n{text}"));
}

fn shards_add_up_to_the_whole(folder: &Folder) {
    let [first, second] = ["--filter '*::devtools::debug'", "--filter cdp::upgrade"];
    for (name, filters) in [("first", first), ("second", second), ("whole", &format!("{first} {second}"))] {
        folder.run(&format!("debugspec check --timeout 60 {filters} --json {name}.json")).says(0, " pass");
    }
    let merged = markdown(folder, &[], "second.json first.json", 0);
    assert_has(&merged, &["| `devtools, debug` | ", "| `cdp::upgrade` | ✅ "]);
    assert_eq!(merged, markdown(folder, &[], "whole.json", 0));
}

/// A process for each test, as nextest runs a user's suite.
fn single_tests_add_up_to_the_whole(folder: &Folder) {
    let server = start(ENGINE);
    let url = format!("http://{}", server.address);
    let tests = [
        ("one", "replay::invented::browser"),
        ("one", "replay::puppeteer::page::Target.setAutoAttach"),
        ("two", "replay::puppeteer::page::transcript"),
        ("two", "replay::invented::page"),
    ];
    for (shard, name) in tests {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", name]).env(AS_USER, &url).env("DEBUGSPEC_REPORTS", folder.path(shard));
        finish(command).says(0, "1 passed");
    }
    let filters = tests.map(|(_, name)| format!("--filter {name}")).join(" ");
    folder.run(&format!("debugspec check --url {url} --timeout 60 {filters} --json whole.json")).says(0, "2 pass");
    let merged = markdown(folder, &[], "one two", 0);
    assert_has(&merged, &["| `puppeteer, page` | n/a |", "| **All cases** | 2/4 |"]);
    assert_eq!(merged, markdown(folder, &[], "whole.json", 0));
}

fn only_versions_part_a_server(folder: &Folder) {
    let reports = ["unknown", "1", "2"].map(|version| {
        let mut report = report("s", &[&format!("a::b::{version} pass")], &[]);
        report["server"]["version"] = json!(version);
        report
    });
    assert_has(&markdown(folder, &reports, "0.json 1.json", 0), &["| Suite | `s` `1` |\n", "| `a::b` | ✅ 2/2 |"]);
    assert_has(&markdown(folder, &[], "0.json 1.json 2.json", 0), &["| Suite | `s` | `s` `1` | `s` `2` |\n"]);
}

fn servers_stand_side_by_side(folder: &Folder) {
    let no_browser = client("p", "breaks", Some("the server offers no browser session"));
    let one = report("one", &["cdp::ws::a pass", "cdp::ws::b fail lost", "cdp::ws::c fail lost"], &[no_browser]);
    let two = report("two", &["cdp::ws::a warn odd", "cdp::http::d pass"], &[client("p", "compatible", None)]);
    let mut adapter = report("one", &["dap::framing::e unsupported"], &[]);
    adapter["server"] = json!({"name": "one", "version": "unknown", "protocol": "dap"});
    let parts = [
        "| Client | `one` `1` | `two` `1` |\n|---|---|---|\n| `p, page` | n/a | ✅ compatible |\n",
        "| `cdp::http` | not run | ✅ 1/1 |\n| `cdp::ws` | ❌ 1/3 (2 fail) | ⚠️ 0/1 (1 warn) |\n",
        "## DAP\n\n| Suite | `one` |\n|---|---|\n| `dap::framing` | 0/1 |\n",
        "- `cdp::ws::b` and 1 more: `lost`\n",
    ];
    assert_has(&markdown(folder, &[one, adapter, two], "0.json 1.json 2.json", 1), &parts);
}

fn the_worst_duplicate_stands(folder: &Folder) {
    let good = report("s", &["a::b::c pass", "a::b::d pass"], &[client("p", "compatible", None)]);
    let bad = report("s", &["a::b::c fail lost", "a::b::d pass"], &[client("p", "breaks", Some("lost"))]);
    let merged = markdown(folder, &[good, bad], "0.json 1.json", 1);
    let disputes = "stands:\n\n- `a::b::c`: pass and fail\n- `p, page`: compatible and breaks\n";
    assert_has(&merged, &["| `a::b` | ❌ 1/2 (1 fail) |", "| `p, page` | ❌ breaks |", disputes]);
    assert_eq!(merged, markdown(folder, &[], "1.json 0.json", 1));

    let (lenient, mut strict) = (report("s", &["a::b::c warn odd"], &[]), report("s", &["a::b::d warn odd"], &[]));
    strict["strict"] = json!(true);
    assert_has(&markdown(folder, &[lenient, strict], "0.json 1.json", 1), &["cause:\n\n- `a::b::d`: `odd`\n"]);
}

fn a_live_client_outweighs_its_replay(folder: &Folder) {
    let replayed = ["p", "q"].map(|name| client(name, "breaks", Some("lost")));
    let live = [client("p", "compatible", None), client("q", "unknown", Some("npm is missing"))];
    let reports =
        [report("s", &["replay::p::page::x pass"], &replayed), report("s", &["smoke::p::page::y pass"], &live)];
    let merged = markdown(folder, &reports, "0.json 1.json", 0);
    assert_has(
        &merged,
        &["`p, page` | ✅ compatible (live; replay: breaks)", "`q, page` | ❌ breaks (replay; live: unknown)"],
    );
    assert!(!merged.contains("disagree"), "{merged}");
}

fn against_shows_what_broke_and_was_fixed(folder: &Folder) {
    let old = ["broke pass", "lost pass", "fixed fail was wrong", "listed fail x", "stale known y", "gone pass"];
    let new = [
        "broke fail is wrong",
        "lost unsupported -32601",
        "fixed pass",
        "listed known x",
        "stale fail z",
        "new warn w",
    ];
    let old = report("s", &old, &[client("p", "compatible", None)]);
    let mut new = report("s", &new, &[client("p", "breaks", Some("no context"))]);
    (new["server"]["version"], new["cases"][4]["reason"]) = (json!("2"), json!("y"));
    let changes = "## Changes in `s (2)` since `s (1)`

Broke:

- `p, page`, compatible → breaks: `no context`
- `broke`, pass → fail: `is wrong`
- `lost`, pass → unsupported: `-32601`

New, and wrong:

- `new`, warn: `w`

Fixed:

- `fixed`, fail → pass: `was wrong`
- `stale`, known → mended, but still listed as known: `y`

Cases that only the old run has: 1.
";
    assert_has(&markdown(folder, &[old, new], "1.json --against 0.json", 1), &[changes]);
    folder.run("debugspec report 1.json --against 0.json").says(1, "  Fixed:\n    fixed: fail → pass\n");
}

fn against_fails_only_on_new_failures(folder: &Folder) {
    let reports = ["127.0.0.1:1", "127.0.0.1:2", "other"].map(|name| report(name, &["a fail wrong"], &[]));
    assert_has(&markdown(folder, &reports, "1.json --against 0.json", 0), &["Nothing broke, and nothing was fixed."]);
    assert_has(&markdown(folder, &[], "0.json 2.json --against 0.json", 1), &["no counterpart of this server"]);
    folder.run("debugspec report 1.json 2.json --against 0.json").says(2, "cannot tell how to compare 127.0.0.1:2 (1)");
}

fn markdown_keeps_text_as_text(folder: &Folder) {
    let report = report("a\\|b\n# c", &["x fail ``<img src=x>` @all [y](z)\u{1b}[2J"], &[]);
    let parts = ["| Suite | `a\\\\u{7c}b # c` `1` |\n", "- `x`: ``` ``<img src=x>` @all [y](z)\\u{1b}[2J ```\n"];
    assert_has(&markdown(folder, &[report], "0.json", 1), &parts);
}

fn an_interrupted_run_is_partial(folder: &Folder) {
    let server = start(ENGINE);
    let (heard, has_been_heard) = std::sync::mpsc::channel();
    let silent = plant().command("Profiler.enable", move |command| {
        command.discard();
        let _ = heard.send(());
    });
    let proxy = Proxy::start(&server.address, silent).unwrap();
    let mut check = std::process::Command::new(env!("CARGO_BIN_EXE_debugspec"));
    check.args(["check", "--url", &proxy.url(), "--timeout", "600", "--json", "run.json", "--junit", "run.xml"]);
    check.args(["--filter", "replay::chrome-remote-interface::engine", "--filter", "replay::devtools::debug"]);
    let mut check = check.current_dir(&folder.0).stdout(std::process::Stdio::null()).spawn().unwrap();
    has_been_heard.recv_timeout(std::time::Duration::from_secs(300)).unwrap();
    std::process::Command::new("kill").arg(check.id().to_string()).status().unwrap();
    assert_eq!(check.wait().unwrap().code(), Some(143));

    let report = folder.json("run.json");
    assert!(report["partial"] == true && report["cases"][0]["verdict"] == "pass", "{report}");
    assert_has(&folder.read("run.xml"), &["<error message=\"The run was interrupted"]);
    folder.run("debugspec report run.json --markdown out.md --html out.html").says(2, "interrupted");
    ["out.md", "out.html"].into_iter().for_each(|file| assert_has(&folder.read(file), &["this report is partial"]));
}

fn bad_files_are_refused(folder: &Folder) {
    let good = report("s", &["a pass"], &[]).to_string();
    for (contents, words) in [
        ("", "run.json: is empty"),
        (&good[..good.len() / 2], "run.json: is cut short at line 1"),
        (r#"{"format": 2, "cases": {}}"#, "has format 2, and this debugspec reads up to 1"),
        (r#"{"format": 1}"#, "missing field `server`"),
        ("<testsuites/>", "is not a report of `check --json`"),
        (&good.replace("pass", "passed"), "unknown variant `passed`"),
        (&good.replace(r#""millis""#, r#""screenshot":"/etc/hosts","millis""#), "not a PNG image"),
        (&report("s", &[], &[]).to_string(), "has no cases"),
    ] {
        folder.write("run.json", contents);
        folder.run("debugspec report run.json --html out.html").says(2, words);
        assert!(!folder.path("out.html").exists());
    }
    folder.write("run.json", format!("\u{feff}{}\r\n", good.replace(r#""millis""#, r#""later":[],"millis""#)));
    folder.run("debugspec report run.json").says(0, "s (1): 1 pass");
    folder.write("shard/junit.xml", "");
    folder.run("debugspec report shard").says(2, "shard: is a folder with no .json file");
    folder.run("debugspec report missing.json").says(2, "missing.json: No such file");
    folder.run("debugspec report --html old.json run.json").says(2, "old.json: is named like a report");
}

fn an_unwritable_file_costs_no_other(folder: &Folder) {
    let line = "debugspec check --timeout 60 --filter cdp::ws::fragmented_text --json . --html out.html";
    folder.run(line).says(2, "cannot be written");
    assert_has(&folder.read("out.html"), &["fragmented_text"]);
}
