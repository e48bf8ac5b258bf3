//! The HTML report in a real browser. `page.mjs` does the reading and the typing.

use debugspec_faults::{Proxy, plant};
use debugspec_harness::installed;
use libtest_mimic::Trial;
use serde_json::json;

use super::stored::{client, report};
use crate::support::{ENGINE, Folder, finish, start, test};

/// Would leave an element, an attribute or a comment, and would show if it did.
const MARKUP: &str = r#""'></title></pre></script>--><img class="planted" src="x" onerror="document.title='ran'">"#;
/// One pixel.
const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

pub fn trials() -> Vec<Trial> {
    vec![test("report::pages_work_in_a_browser", &["node", "chromium", "playwright-core"], pages_work_in_a_browser)]
}

fn pages_work_in_a_browser(folder: &Folder) {
    let _server = check_a_faulty_server(folder);
    store_markup_in_every_string(folder);
    folder.run("debugspec report check.json --html stored.html").says(1, "fail");
    assert!(folder.read("stored.html") == folder.read("check.html"), "a stored report gives another page");
    folder.run("debugspec report check.json markup.json --against old.json --html matrix.html").says(1, "Broke");

    let browser = start("chromium");
    let mut command = std::process::Command::new(installed::program("node").unwrap());
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/report/page.mjs"));
    command.arg(installed::npm_package("playwright-core").unwrap());
    command.args([&format!("http://{}", browser.address), MARKUP]).current_dir(&folder.0);
    finish(command).says(0, "every page was read");

    let mut pasted = std::process::Command::new("sh");
    pasted.arg("-c").arg(r#"PATH=${0%/*}:$PATH; . ./rerun.sh"#).arg(env!("CARGO_BIN_EXE_debugspec"));
    pasted.current_dir(&folder.0);
    finish(pasted).says(1, "FAIL replay::devtools::debug::Debugger.enable");
}

fn check_a_faulty_server(folder: &Folder) -> impl Sized + use<> {
    let faults = plant()
        .reply("Debugger.enable", |reply| drop(reply.remove("/result/debuggerId")))
        .command("Profiler.enable", |command| command.refuse(-32000, MARKUP));
    let server = start(ENGINE);
    let proxy = Proxy::start(&server.address, faults).unwrap();
    let files = "--json check.json --html check.html";
    let line = format!("debugspec check --url {} --timeout 60 --filter replay::devtools::debug {files}", proxy.url());
    folder.run(&line).says(1, "fail");
    (proxy, server)
}

fn store_markup_in_every_string(folder: &Folder) {
    let text = format!("{MARKUP}\u{202e}{}", "W".repeat(200));
    let mut new = report(&text, &["a fail", "b known", "smoke::c pass"], &[client(&text, "breaks", Some(&text))]);
    new["server"]["version"] = json!(text);
    for (key, value) in [("version", json!(text)), ("scenario", json!(text)), ("step", json!(text))] {
        new["clients"][0][key] = value;
    }
    new["clients"][0]["missing_methods"] = json!([{"method": text, "fatal": true}]);
    for case in new["cases"].as_array_mut().unwrap() {
        case["name"] = json!(format!("{}{text}", case["name"].as_str().unwrap()));
        ["message", "requirement", "source", "rerun"].into_iter().for_each(|key| case[key] = json!(text));
        case["diff"] = json!({"path": text, "expected": text, "actual": MARKUP});
        case["traffic"] = json!([{"connection": 1, "from": "server", "text": json!({"method": text}).to_string()}]);
        (case["stderr"], case["screenshot"]) = (json!([text]), json!(PNG));
    }
    new["cases"][1]["reason"] = json!(text);
    let mut old = new.clone();
    (old["server"]["version"], old["cases"][0]["verdict"]) = (json!(MARKUP), json!("pass"));
    folder.write("markup.json", new.to_string());
    folder.write("old.json", old.to_string());
}
