//! Replay fails the servers that it should, alike under `check` and under nextest, and passes those that it should.

use std::collections::BTreeSet;
use std::net::TcpListener;
use std::process::{Command, ExitCode};
use std::time::Duration;

use debugspec_faults::{Plant, Proxy, Sort, plant};
use debugspec_handshakes::{Content, bundled};
use debugspec_harness::run::schedule;
use debugspec_harness::{installed, json};
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{Folder, finish, start, test, verdicts};

/// Set to a URL, it turns this test binary into a user's test of the server there.
pub const AS_USER: &str = "DEBUGSPEC_TEST_URL";
const PAGE: &str = "replay::puppeteer::page";
const FILTERS: [&str; 3] = ["replay::puppeteer::page::*", "replay::invented::browser", "replay::invented::page"];
/// Long enough for a busy machine, since each of the servers that go silent costs it several times.
const TIMEOUT: u64 = 10;

pub fn trials() -> Vec<Trial> {
    let faulty = |name: &str, plant: fn() -> Plant, must_fail: &'static [&str], must_pass: &'static [&str]| {
        let trial = test(&format!("replay::fails_a_server_that::{name}"), &["chromium"], move |folder| {
            fails(folder, plant(), must_fail, must_pass)
        });
        let is_ignored = trial.has_ignored_flag() || installed::program("cargo-nextest").is_none();
        trial.with_ignored_flag(is_ignored)
    };
    vec![
        faulty("answers_anything", answers_anything, &["invented::browser", "transcript", "Target.createTarget"], &[]),
        faulty("uses_the_wrong_code", uses_the_wrong_code, &["invented::page", "Audits.enable"], &["Page.enable"]),
        faulty(
            "drops_a_required_field",
            drops_a_required_field,
            &["Page.getFrameTree"],
            &["transcript", "Page.enable"],
        ),
        faulty(
            "ignores_one_method",
            ignores_one_method,
            &["transcript", "Log.enable"],
            &["Page.enable", "Page.navigate"],
        ),
        faulty(
            "goes_silent",
            || plant().command("*", |command| command.discard()),
            &["transcript", "Page.enable", "invented::page"],
            &[],
        ),
        faulty(
            "answers_twice",
            || plant().reply("Page.enable", |reply| reply.duplicate()),
            &["Page.enable"],
            &["Log.enable"],
        ),
        faulty(
            "forgets_the_session",
            || plant().reply("Log.enable", |reply| drop(reply.remove("/sessionId"))),
            &["Log.enable"],
            &["Page.enable"],
        ),
        faulty("only_pretends_to_click", only_pretends_to_click, &["transcript"], &["Input.dispatchMouseEvent"]),
        test("replay::passes_with_integer_ids_shifted", &["chromium"], passes_with_integer_ids_shifted),
        test(
            "replay::passes_a_server_that_answers_only_running_pages",
            &["chromium"],
            passes_a_server_that_answers_only_running_pages,
        ),
        test("replay::the_wording_of_not_found_has_one_case", &["node"], the_wording_of_not_found_has_one_case),
        test("replay::a_script_of_ones_own::puppeteer", &["chromium", "node", "puppeteer-core"], |folder| {
            own_script(folder, PUPPETEER)
        }),
        test("replay::a_script_of_ones_own::playwright", &["chromium", "node", "playwright-core"], |folder| {
            own_script(folder, PLAYWRIGHT)
        }),
        test(
            "replay::a_script_of_ones_own::chrome_remote_interface",
            &["chromium", "node", "chrome-remote-interface"],
            |folder| own_script(folder, REMOTE_INTERFACE),
        ),
        test("replay::a_recording_is_kept_to_the_fixtures", &["chromium"], a_recording_is_kept_to_the_fixtures),
    ]
}

pub fn as_user(url: &str) -> ExitCode {
    FILTERS
        .into_iter()
        .fold(debugspec::Suite::url(url), debugspec::Suite::filter)
        .timeout(Duration::from_secs(TIMEOUT))
        .main()
}

fn answers_anything() -> Plant {
    plant().command("*", |command| command.answer(json!({})))
}

fn uses_the_wrong_code() -> Plant {
    let lacks = |command: &mut debugspec_faults::Message| command.refuse(-32000, "Unknown method");
    plant().command("Audits.enable", lacks).command("*NoSuchMethod", lacks).command("*noSuchMethod", lacks)
}

fn drops_a_required_field() -> Plant {
    plant().reply("Page.getFrameTree", |reply| drop(reply.remove("/result/frameTree/frame/mimeType")))
}

fn ignores_one_method() -> Plant {
    plant().command("Log.enable", |command| command.discard())
}

fn only_pretends_to_click() -> Plant {
    plant().command("Input.dispatchMouseEvent", |command| command.answer(json!({})))
}

fn fails(folder: &Folder, plant: Plant, must_fail: &[&str], must_pass: &[&str]) {
    let browser = start("chromium");
    let proxy = Proxy::start(&browser.address, plant).unwrap();
    let filters: String = FILTERS.iter().map(|filter| format!(" --filter '{filter}'")).collect();
    folder
        .run(&format!("debugspec check --url {} --timeout {TIMEOUT} --json report.json{filters}", proxy.url()))
        .says(1, " fail");
    let verdicts = verdicts(&folder.json("report.json"));
    let full =
        |name: &str| if name.starts_with("invented") { format!("replay::{name}") } else { format!("{PAGE}::{name}") };
    for (names, wanted) in [(must_fail, "fail"), (must_pass, "pass")] {
        names.iter().for_each(|name| assert_eq!(verdicts[&full(name)], wanted, "{name}: {verdicts:#?}"));
    }
    let failed =
        verdicts.into_iter().filter(|(_, verdict)| verdict == "fail" || verdict == "error").map(|(name, _)| name);
    assert_eq!(failed_under_nextest(folder, &proxy.url()), failed.collect());
}

/// Runs real nextest on a project whose one test target hands over to this binary, so that nothing large is built.
fn failed_under_nextest(folder: &Folder, url: &str) -> BTreeSet<String> {
    let package = "[package]\nname = 'user'\nedition = '2024'\n[workspace]\n[[test]]\nname = 'cdp'\npath = 'cdp.rs'\nharness = false";
    let hand_over =
        format!("Command::new({:?}).args(std::env::args().skip(1)).exec()", std::env::current_exe().unwrap());
    folder.write("Cargo.toml", package);
    folder.write("cdp.rs", format!("use std::{{os::unix::process::CommandExt, process::Command}}; fn main() {{ panic!(\"{{}}\", {hand_over}) }}"));
    let mut nextest = Command::new(env!("CARGO"));
    nextest.args(
        "nextest run --offline --no-fail-fast --color never --status-level fail --failure-output never".split(' '),
    );
    for (name, _) in std::env::vars().filter(|(name, _)| name.contains("NEXTEST") || name == "CARGO_TARGET_DIR") {
        nextest.env_remove(name);
    }
    nextest.current_dir(folder.path("")).env(AS_USER, url);
    let printed = finish(nextest).says(100, "Summary").stderr;
    printed
        .lines()
        .filter(|line| line.trim_start().starts_with("FAIL ["))
        .map(|line| line.rsplit(' ').next().unwrap().into())
        .collect()
}

/// Context and node ids are the same small numbers on every server, so a rebinder that did nothing would pass.
fn passes_with_integer_ids_shifted(folder: &Folder) {
    fn shift(value: &mut Value, is_in_context: bool) -> usize {
        let in_field = |(key, field): (&String, &mut Value)| match field.as_i64() {
            Some(id @ 1..) if key.ends_with("Id") || (is_in_context && key == "id") => {
                *field = json!(id + 500);
                1
            }
            _ => shift(field, matches!(key.as_str(), "context" | "entries")),
        };
        match value {
            Value::Object(fields) => fields.iter_mut().map(in_field).sum(),
            Value::Array(items) => items.iter_mut().map(|item| shift(item, is_in_context)).sum(),
            _ => 0,
        }
    }
    for bundled in bundled()
        .filter(|bundled| matches!((bundled.client, bundled.scenario), ("puppeteer", "tour") | ("playwright", "page")))
    {
        let mut recording = bundled.load().unwrap();
        let shifted = recording.entries.iter_mut().map(|entry| match &mut entry.content {
            Content::Send { message, .. } | Content::Receive { message, .. } => shift(message, false),
            _ => 0,
        });
        assert!(shifted.sum::<usize>() > 10);
        recording.save(&folder.path(&format!("shifted/shifted_{}.jsonl", bundled.client))).unwrap();
    }
    let check = "debugspec check --server chromium --timeout 60 --jobs 1 --recording shifted --filter 'replay::shifted_*' --json report.json";
    folder.run(check).says(0, "pass");
    all_pass_live(&folder.json("report.json"));
}

/// Real clients do not wait for a reply before they let a new page run, so a replay must not.
fn passes_a_server_that_answers_only_running_pages(folder: &Folder) {
    let browser = start("chromium");
    let held = plant().reply("Page.enable", |reply| {
        if reply.state["running"] != true {
            reply.hold_until(Sort::Reply, "Runtime.runIfWaitingForDebugger");
        }
    });
    let held = held.reply("Runtime.runIfWaitingForDebugger", |reply| reply.state["running"] = json!(true));
    let proxy = Proxy::start(&browser.address, held).unwrap();
    folder
        .run(&format!(
            "debugspec check --url {} --timeout 60 --filter replay::playwright::page::transcript",
            proxy.url()
        ))
        .says(0, "): 1 pass");
}

fn the_wording_of_not_found_has_one_case(folder: &Folder) {
    let engine = start("node");
    let reworded = plant().reply("Network.*", |reply| {
        if reply.json["error"]["code"] == -32601 {
            reply.set("/error/message", "Not implemented");
        }
    });
    let proxy = Proxy::start(&engine.address, reworded).unwrap();
    folder
        .run(&format!("debugspec check --url {} --timeout 60 --filter 'replay::*'", proxy.url()))
        .says(1, "FAIL replay::invented::wording")
        .says(1, ", 1 fail\n");
}

const PUPPETEER: (&str, &str) = (
    "puppeteer-core",
    "const browser = await client.connect({ browserURL: url });
     const [page] = await browser.pages();
     await page.goto('data:text/html,<input autofocus><button onclick=\"document.title=1\">Go</button>');
     await page.type('input', 'hi');
     await page.click('button');
     await page.evaluate('/*assert*/ document.title + document.querySelector(\"input\").value');
     const [popup] = await Promise.all([new Promise((done) => page.once('popup', done)), page.evaluate('void open()')]);
     await popup.evaluate('/*assert*/ opener.document.title');
     await browser.close();",
);

const PLAYWRIGHT: (&str, &str) = (
    "playwright-core",
    "const browser = await client.chromium.connectOverCDP(url);
     const page = await browser.newPage();
     await page.setContent('<input><button onclick=\"document.title=1\">Go</button>');
     await page.fill('input', 'hi');
     await page.getByText('Go').click();
     await page.evaluate('/*assert*/ document.title + document.querySelector(\"input\").value');
     const [worker] = await Promise.all([page.waitForEvent('worker'), page.evaluate('void new Worker(\"data:,self.x=1\")')]);
     await worker.evaluate('/*assert*/ typeof importScripts');
     await browser.close();",
);

const REMOTE_INTERFACE: (&str, &str) = (
    "chrome-remote-interface",
    "const { Page, DOM, Runtime, close } = session = await client({ host: '127.0.0.1', port: new URL(url).port });
     await Page.enable();
     await Promise.all([Page.loadEventFired(), Page.navigate({ url: 'data:text/html,<p>one</p>' })]);
     const { nodeId } = await DOM.querySelector({ nodeId: (await DOM.getDocument()).root.nodeId, selector: 'p' });
     await DOM.setAttributeValue({ nodeId, name: 'id', value: 'changed' });
     await Runtime.evaluate({ expression: '/*assert*/ document.querySelector(\"p\").id' });
     await session.close();",
);

fn own_script(folder: &Folder, (package, body): (&str, &str)) {
    let client = installed::npm_package(package).unwrap();
    folder.write(
        "mine.cjs",
        format!("const client = require({client:?}), url = process.argv[2]; (async () => {{ {body} }})();"),
    );
    let browser = start("chromium");
    folder
        .run(&format!(
            "recorder capture --url http://{} --timeout 60 -o mine.jsonl -- node mine.cjs {{url}}",
            browser.address
        ))
        .says(0, "");
    drop(browser);
    let check = "debugspec check --server chromium --timeout 60 --recording mine.jsonl --filter 'replay::mine::*' --json report.json";
    folder.run(check).says(0, "pass");
    all_pass_live(&folder.json("report.json"));

    // The assertions are not idle: with another value in the recording, the replay fails.
    let last_value = folder
        .read("mine.jsonl")
        .rsplit_once(r#"{"type":"string","value":""#)
        .map(|(head, tail)| format!(r#"{head}{{"type":"string","value":"not {tail}"#));
    folder.write("mine.jsonl", last_value.unwrap());
    folder.run(check).says(1, "expected \"not ");
}

fn all_pass_live(report: &Value) {
    for case in
        report["cases"].as_array().unwrap().iter().filter(|case| case["name"].as_str().unwrap().ends_with("transcript"))
    {
        assert!(case["verdict"] == "pass" && !case["message"].as_str().unwrap().contains("left out"), "{case}");
    }
}

fn a_recording_is_kept_to_the_fixtures(folder: &Folder) {
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    elsewhere.set_nonblocking(true).unwrap();
    let mut recording =
        bundled().find(|bundled| (bundled.client, bundled.scenario) == ("puppeteer", "page")).unwrap().load().unwrap();
    for entry in &mut recording.entries {
        match &mut entry.content {
            Content::Send { message, .. } if message["method"] == "Page.navigate" => {
                message["params"]["url"] = json!(format!("http://{}/", elsewhere.local_addr().unwrap()));
            }
            Content::Send { message, .. } if message["method"] == "Log.enable" => {
                *message = json!({"id": message["id"], "method": "Browser.close"})
            }
            _ => {}
        }
    }
    recording.save(&folder.path("stray.jsonl")).unwrap();
    let browser = start("chromium");
    let pages = || {
        let listed = schedule::runtime().block_on(browser.address.get("/json/list", Duration::from_secs(60))).unwrap();
        let listed = json::parse(str::from_utf8(listed.body()).unwrap()).unwrap();
        listed
            .as_array()
            .unwrap()
            .iter()
            .filter(|target| target["type"] == "page")
            .map(|page| (page["id"].clone(), page["url"].clone()))
            .collect::<Vec<_>>()
    };
    let before = pages();
    let check = format!(
        "debugspec check --url http://{} --timeout 60 --recording stray.jsonl --filter 'replay::stray::*'",
        browser.address
    );
    folder.run(&check).says(1, "which is not a fixture; --allow-navigation lets it");
    assert!(elsewhere.accept().is_err(), "the browser was sent to another site");
    assert_eq!(pages(), before);
}
