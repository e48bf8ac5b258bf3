//! A replay of a user's own client follows the live server, and names what that server has to mend.

use debugspec_faults::study::{returns, unknown};
use debugspec_faults::{Message, Plant, Proxy, plant};
use debugspec_handshakes::{Content, Recording, bundled};
use debugspec_harness::installed;
use debugspec_harness::protocols::cdp::Server;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{Folder, start, test, verdicts};

const PEERS: [&str; 3] = ["chromium", "node", "chrome-remote-interface"];

pub fn trials() -> Vec<Trial> {
    vec![
        test("following::a_server_with_ways_of_its_own_is_compatible", &PEERS, ways_of_its_own),
        test("following::each_fault_is_named", &PEERS, each_fault_is_named),
        test("following::the_first_page_is_the_servers_own", &[&PEERS[..], &["lightpanda"]].concat(), first_page),
        test("following::equal_ids_on_two_sessions_stay_equal", &["chromium"], equal_ids),
        test("following::a_failing_case_decides_its_feature", &["chromium"], a_failing_case_decides),
        test("following::a_reference_shows_a_hollow_success", &PEERS, a_reference_shows_a_hollow_success),
        test(
            "following::a_recording_with_no_tabs_replays_where_there_are_some",
            &["chromium", "lightpanda", "node", "puppeteer-core"],
            no_tabs,
        ),
        test("following::a_reference_that_stops_vouches_for_nothing", &PEERS, a_reference_that_stops),
    ]
}

/// Puppeteer asks for tabs and not for pages. Lightpanda has no tabs, and gives it pages.
fn no_tabs(folder: &Folder) {
    folder.run("recorder capture --client puppeteer --server lightpanda --timeout 60 -o mine.jsonl").says(0, "");
    assert!(!folder.read("mine.jsonl").contains(r#""type":"tab""#));
    let (report, words) = check(folder, "--server chromium", "mine");
    assert_eq!(report["clients"][0]["verdict"], "compatible", "{words}");
}

fn a_reference_that_stops(folder: &Folder) {
    let browser = recorded_browser(folder);
    let mute = plant().command("Input.insertText", |command| command.discard());
    let reference = Proxy::start(&browser.address, mute).unwrap();
    folder.write("reference.toml", format!("url = '{}'\ntimeout = 10", reference.url()));
    folder
        .run(&format!("debugspec repro agent.jsonl --url http://{} --against reference.toml", browser.address))
        .says(2, "the reference stopped at command");
}

/// Leaves `agent.jsonl`.
fn record(folder: &Folder, url: &str) {
    folder.write("agent.cjs", include_str!("agent.cjs"));
    let library = installed::npm_package("chrome-remote-interface").unwrap();
    folder
        .run(&format!(
            "recorder capture --url {url} --timeout 60 -o agent.jsonl -- node agent.cjs {library:?} {{url}} {{origin}}"
        ))
        .says(0, "");
}

fn recorded_browser(folder: &Folder) -> Server {
    let browser = start("chromium");
    record(folder, &format!("http://{}", browser.address));
    browser
}

/// The report, and the verdict in words.
fn check(folder: &Folder, target: &str, name: &str) -> (Value, String) {
    let timeout = if target.contains("--timeout") { "" } else { "--timeout 60" };
    folder.run(&format!(
        "debugspec check {target} {timeout} --recording {name}.jsonl --filter replay::{name}::* --json report.json"
    ));
    let report = folder.json("report.json");
    let client = &report["clients"][0];
    let words = format!("{}: {}", client["verdict"].as_str().unwrap(), client["because"].as_str().unwrap_or_default());
    (report, words)
}

fn ways_of_its_own(folder: &Folder) {
    let browser = recorded_browser(folder);
    let magnified = |reply: &mut Message| {
        for quad in reply.body()["model"].as_object_mut().unwrap().values_mut().filter_map(Value::as_array_mut) {
            quad.iter_mut().for_each(|number| *number = json!(number.as_f64().unwrap() * 3.0 + 1000.0));
        }
    };
    let reduced = |command: &mut Message| {
        for axis in ["x", "y"] {
            command.body()[axis] = json!((command.body()[axis].as_f64().unwrap() - 1000.0) / 3.0);
        }
    };
    let plant = plant()
        .reply("DOM.getBoxModel", magnified)
        .command("Input.dispatchMouseEvent", reduced)
        .reply("Accessibility.getFullAXTree", |reply| reply.body()["nodes"].as_array_mut().unwrap().reverse())
        .reply("DOM.performSearch", |reply| {
            reply.body()["searchId"] = json!(format!("s{}", reply.body()["searchId"].as_str().unwrap()))
        })
        .command("DOM.getSearchResults", |command| {
            command.body()["searchId"] = json!(command.body()["searchId"].as_str().unwrap()[1..])
        });
    let proxy = Proxy::start(&browser.address, plant).unwrap();
    let (report, verdict) = check(folder, &format!("--url {}", proxy.url()), "agent");
    assert_eq!(verdict, "compatible: ");
    let transcript =
        report["cases"].as_array().unwrap().iter().find(|case| case["name"] == "replay::agent::transcript");
    assert_eq!(transcript.map(|case| [&case["verdict"], &case["message"]]), Some([&json!("pass"), &json!("")]));
}

fn each_fault_is_named(folder: &Folder) {
    let browser = recorded_browser(folder);
    let swallows = |method| plant().command(method, |command| command.answer(json!({})));
    let nameless = plant().reply("Accessibility.getFullAXTree", |reply| {
        reply.body()["nodes"].as_array_mut().unwrap().retain(|node| node["role"]["value"] != "textbox");
    });
    let garbled = plant().event("Target.receivedMessageFromTarget", |event| event.set("/params/message", ""));
    for (plant, wanted) in [
        (
            swallows("Input.insertText"),
            "breaks: Input.insertText had no effect: `document.getElementById('name').value` gives \"\"",
        ),
        (swallows("Input.dispatchMouseEvent"), "breaks: Input.dispatchMouseEvent had no effect: "),
        (
            nameless,
            "breaks: the result of Accessibility.getFullAXTree lacks the node textbox \"Name\" that DOM.focus needs",
        ),
        (unknown("DOMSnapshot.captureSnapshot"), "breaks: DOMSnapshot.captureSnapshot answered -32601"),
        (garbled, "breaks: the server sent Target.receivedMessageFromTarget with \"\" for its message"),
    ] {
        let proxy = Proxy::start(&browser.address, plant).unwrap();
        let (_, verdict) = check(folder, &format!("--url {}", proxy.url()), "agent");
        assert!(verdict.starts_with(wanted), "{verdict}");
    }

    let hollow = [
        ("Accessibility.getFullAXTree", "/result/nodes", json!([])),
        ("DOMSnapshot.captureSnapshot", "/result/documents", json!([])),
        ("DOM.querySelectorAll", "/result/nodeIds", json!([])),
        (
            "DOM.getBoxModel",
            "/result/model",
            json!({"content": vec![0; 8], "padding": vec![0; 8], "border": vec![0; 8], "margin": vec![0; 8], "width": 0, "height": 0}),
        ),
    ];
    let plants = hollow.iter().map(|(method, pointer, value)| returns(method, pointer, value.clone()));
    let proxy = Proxy::start(&browser.address, plants.fold(plant(), Plant::and)).unwrap();
    let (report, verdict) = check(folder, &format!("--url {}", proxy.url()), "agent");
    assert!(verdict.starts_with("breaks: Accessibility.getFullAXTree gave [] for nodes"), "{verdict}");
    let failed = verdicts(&report).into_iter().filter(|(_, verdict)| verdict == "fail").map(|(name, _)| name);
    let mut wanted: Vec<_> =
        hollow.iter().map(|it| it.0).chain(["transcript"]).map(|it| format!("replay::agent::{it}")).collect();
    wanted.sort();
    assert_eq!(failed.collect::<Vec<_>>(), wanted);
}

fn first_page(folder: &Folder) {
    drop(recorded_browser(folder));
    let (report, verdict) = check(folder, "--server chromium --jobs 1", "agent");
    assert_eq!(verdict, "compatible: ", "{report:#}");
    let (_, verdict) = check(folder, "--server lightpanda --jobs 1", "agent");
    assert!(
        verdict.contains("the server has no page open at the start (Target.getTargets tells of none)"),
        "{verdict}"
    );
}

/// A proxy that files the commands of all sessions by their ids alone loses one of two that are equal.
fn equal_ids(folder: &Folder) {
    let browser = start("chromium");
    let confused = || {
        let sent = |command: &mut Message| {
            let id = command.json["id"].to_string();
            command.state[&id] = command.json["sessionId"].clone();
        };
        plant().command("*", sent).reply("*", |reply| {
            if reply.state[&reply.json["id"].to_string()] != reply.json["sessionId"] {
                reply.discard();
            }
        })
    };
    // PuppeteerSharp counts its ids for each session.
    bundled()
        .find(|bundled| bundled.client == "puppeteersharp")
        .unwrap()
        .load()
        .unwrap()
        .save(&folder.path("sharp.jsonl"))
        .unwrap();
    assert_eq!(check(folder, &format!("--url http://{}", browser.address), "sharp").1, "compatible: ");
    let proxy = Proxy::start(&browser.address, confused()).unwrap();
    let (_, verdict) = check(folder, &format!("--url {} --timeout 10", proxy.url()), "sharp");
    assert!(verdict.starts_with("breaks: the reply to "), "{verdict}");
}

fn a_failing_case_decides(folder: &Folder) {
    let browser = start("chromium");
    let twice = plant().event("Target.attachedToTarget", |event| event.duplicate());
    let proxy = Proxy::start(&browser.address, twice).unwrap();
    folder.run(&format!(
        "debugspec check --url {} --allow-crash --timeout 60 --filter client::playwright::page --json report.json",
        proxy.url()
    ));
    let client = &folder.json("report.json")["clients"][0];
    assert!(client["verdict"] == "breaks" && client["case"].as_str().unwrap().starts_with("cdp::target::"), "{client}");
}

fn a_reference_shows_a_hollow_success(folder: &Folder) {
    let browser = start("chromium");
    let deaf = plant().command("Input.insertText", |command| command.answer(json!({})));
    let proxy = Proxy::start(&browser.address, deaf).unwrap();
    record(folder, &proxy.url());
    let repro = format!("debugspec repro agent.jsonl --url {} --timeout 60", proxy.url());
    folder.run(&repro).says(0, "No finding");
    folder
        .run(&format!("{repro} --against http://{} --shrink -o deaf.jsonl", browser.address))
        .says(1, "Input.insertText had no effect")
        .says(1, "The reference passes this case.");
    let entries = Recording::load(&folder.path("deaf.jsonl")).unwrap().entries;
    assert!(entries.iter().filter(|entry| matches!(entry.content, Content::Send { .. })).count() <= 8);
    let case = "debugspec check --timeout 60 --recording deaf.jsonl --filter replay::deaf::* --url";
    folder.run(&format!("{case} {}", proxy.url())).says(1, "had no effect");
    folder.run(&format!("{case} http://{}", browser.address)).says(0, "1 pass");
}
