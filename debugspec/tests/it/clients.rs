//! The verdict for each client, given what it needs.

use debugspec_faults::study::{lacks, late, returns, unknown};
use debugspec_faults::{Proxy, Sort, plant};
use debugspec_handshakes::bundled;
use libtest_mimic::Trial;
use serde_json::json;

use crate::support::{ENGINE, Folder, start, test};

pub fn trials() -> Vec<Trial> {
    vec![
        test("clients::each_kind_of_cause_is_weighed", &["chromium"], each_kind_of_cause_is_weighed),
        test("clients::a_page_is_not_asked_of_an_engine", &[], a_page_is_not_asked_of_an_engine),
        test("clients::lightpanda_will_do_for_a_page", &["lightpanda"], lightpanda_will_do_for_a_page),
        test("clients::what_is_fatal_depends_on_the_client", &["lightpanda"], what_is_fatal_depends_on_the_client),
        test("clients::a_second_enable_is_not_the_method", &["node"], a_second_enable_is_not_the_method),
        test("clients::features_have_the_real_clients_causes", &["lightpanda"], features_have_the_real_clients_causes),
        test("clients::only_a_required_client_fails_the_run", &[], only_a_required_client_fails_the_run),
    ]
}

fn a_page_is_not_asked_of_an_engine(folder: &Folder) {
    let ended = folder
        .run(&format!("debugspec check --server {ENGINE} --timeout 60 --filter client::puppeteer::page"))
        .says(0, "page  n/a: Target.createTarget answered -32601");
    assert!(!ended.stdout.contains("Fix first") && !ended.stdout.contains("still to build"), "{}", ended.stdout);
}

fn lightpanda_will_do_for_a_page(folder: &Folder) {
    let filters =
        "--filter client::playwright::page --filter client::puppeteer*::page --filter client::chrome-r*::page";
    folder.run(&format!("debugspec check --server lightpanda --timeout 20 {filters}")).says(0, "4 pass");
}

fn what_is_fatal_depends_on_the_client(folder: &Folder) {
    let browser = start("lightpanda");
    let refuses = |method| plant().command(method, |command| command.refuse(-32000, "Not today"));
    let other_loader = plant().event("Page.frameNavigated", |event| event.set("/params/frame/loaderId", "other"));
    let no_url = plant().event("Page.frameNavigated", |event| drop(event.remove("/params/frame/url")));
    let no_copies = plant().command("Runtime.callFunctionOn", |command| command.set("/params/returnByValue", false));
    let late_commit = late("Page.frameNavigated", Sort::Event, "Page.frameStoppedLoading");
    let no_attaching_on_pages = plant().command("Target.setAutoAttach", |command| {
        if command.json["sessionId"].is_string() {
            command.refuse(-32601, "'Target.setAutoAttach' wasn't found");
        }
    });
    for (plant, wanted) in [
        (late_commit, ["breaks", "compatible"]),
        (no_attaching_on_pages, ["breaks", "compatible"]),
        (returns("DOM.getContentQuads", "/result/quads", json!([])), ["breaks", "compatible"]),
        (refuses("Network.enable"), ["breaks", "breaks"]),
        (unknown("Network.enable"), ["breaks", "compatible"]),
        (other_loader, ["breaks", "compatible"]),
        (unknown("Page.createIsolatedWorld").and(no_url), ["compatible", "compatible"]),
        (no_copies, ["breaks", "breaks"]),
        (returns("DOM.describeNode", "/result/node/backendNodeId", json!(1)), ["compatible", "breaks"]),
        (refuses("Runtime.releaseObject"), ["compatible", "compatible"]),
    ] {
        let proxy = Proxy::start(&browser.address, plant).unwrap();
        let check = "debugspec check --timeout 20 --filter client::playwright::page --filter client::puppeteer::page --json report.json";
        let ended = folder.run(&format!("{check} --url {}", proxy.url()));
        let clients = &folder.json("report.json")["clients"];
        assert_eq!([&clients[0]["client"], &clients[1]["client"]], ["playwright", "puppeteer"]);
        assert_eq!([&clients[0]["verdict"], &clients[1]["verdict"]], wanted, "{}", ended.stdout);
    }
}

fn features_have_the_real_clients_causes(folder: &Folder) {
    for (feature, words) in [
        ("puppeteer::link", "compatible"),
        ("playwright::timezone", "breaks at use: Emulation.setTimezoneOverride had no effect"),
        ("browser-use::fill", "breaks at use: DOMSnapshot.captureSnapshot"),
        ("puppeteer::worker", "breaks at use: the event Target.attachedToTarget"),
        ("rod::pdf", "breaks: IO.read"),
    ] {
        folder
            .run(&format!("debugspec check --server lightpanda --timeout 5 --filter client::{feature}"))
            .says(0, words);
    }
}

/// js-debug cannot do without Debugger.enable, and does not mind if the second of its two is refused.
fn a_second_enable_is_not_the_method(folder: &Folder) {
    let engine = start("node");
    let once = plant().command("Debugger.enable", |command| {
        if std::mem::replace(&mut command.state["enabled"], json!(true)) == true {
            command.refuse(-32000, "Enabled already");
        }
    });
    let proxy = Proxy::start(&engine.address, once).unwrap();
    let check = format!("debugspec check --url {} --allow-crash --filter client::js-debug::console", proxy.url());
    folder.run(&check).says(0, "unknown at connect: Debugger.enable was refused").says(0, "last messages:");
}

fn each_kind_of_cause_is_weighed(folder: &Folder) {
    let method = |method| json!({"kind": "method", "method": method});
    let needs = json!({
        "format": 1, "client": "c", "version": "1", "scenario": "page", "server": "s", "unsettled": [],
        "survives": [
            method("WebMCP.enable"),
            {"kind": "field", "message": "Page.getFrameTree", "path": "frameTree.frame.mimeType", "declared": "Page.Frame.mimeType", "optional": false},
        ],
        "needs": [
            {"kind": "method", "method": "Performance.enable", "step": "new_page", "symptom": ""},
            {"kind": "field", "message": "DOM.resolveNode", "path": "object.subtype", "declared": "Runtime.RemoteObject.subtype", "optional": true, "step": "click", "symptom": ""},
            {"kind": "event_before_reply", "event": "Target.attachedToTarget", "method": "Target.createTarget", "step": "new_page", "symptom": ""},
        ],
    });
    for bundled in bundled().filter(|it| it.scenario == "page" && ["playwright", "puppeteer"].contains(&it.client)) {
        bundled.load().unwrap().save(&folder.path(&format!("my_{}.jsonl", bundled.client))).unwrap();
        let mut needs = needs.clone();
        // Puppeteer hears of its page through a tab, after the reply.
        needs["needs"].as_array_mut().unwrap().truncate(if bundled.client == "playwright" { 3 } else { 2 });
        folder.write(&format!("my_{}.needs.json", bundled.client), needs.to_string());
    }
    let browser = start("chromium");
    let late_attach = plant().event("Target.attachedToTarget", |event| {
        if event.is_outstanding("Target.createTarget") {
            event.hold_until(Sort::Reply, "Target.createTarget");
        }
    });
    let no_slash = plant().response(|request, response| {
        if request.path == "/json/version/" {
            response.status = 404;
        }
    });
    for (client, plant, wanted) in [
        (
            "puppeteer",
            unknown("WebMCP.enable"),
            "compatible\nMethods still to build:\n  clients do without: WebMCP.enable",
        ),
        (
            "puppeteer",
            unknown("Performance.enable"),
            "breaks at new_page: Performance.enable answered -32601\nMethods still to build:\n  Performance.enable, without which puppeteer breaks\nFix first:\n  1. Performance.enable answered -32601\n     unblocks puppeteer::my_puppeteer",
        ),
        ("puppeteer", unknown("Log.enable"), "unknown at new_page: Log.enable answered -32601"),
        ("playwright", plant(), "compatible"),
        ("puppeteer", lacks("Page.getFrameTree", "/result/frameTree/frame/mimeType"), "compatible"),
        ("puppeteer", lacks("DOM.resolveNode", "/result/object/subtype"), "breaks at click: the field object.subtype"),
        ("playwright", late_attach, "breaks at new_page: Target.attachedToTarget came after the reply"),
        ("playwright", no_slash, "breaks at connect: GET /json/version/ was answered with status 404"),
    ] {
        let proxy = Proxy::start(&browser.address, plant).unwrap();
        let check = format!("debugspec check --url {} --timeout 60 --recording my_{client}.jsonl", proxy.url());
        folder.run(&format!("{check} --filter client::my_{client}")).says(0, &format!(", my_{client}  {wanted}"));
    }
}

fn only_a_required_client_fails_the_run(folder: &Folder) {
    let check = format!("debugspec check --server {ENGINE} --timeout 60 --json report.json");
    folder
        .run(&format!("{check} --filter replay::devtools::startup::transcript"))
        .says(0, "startup  n/a: the server offers no page session");
    let client = &folder.json("report.json")["clients"][0];
    assert_eq!(
        [&client["client"], &client["scenario"], &client["verdict"]],
        [&json!("devtools"), &json!("startup"), &json!("breaks")]
    );
    assert!(client["version"].is_string() && client["step"].is_string() && client["because"].is_string(), "{client}");

    let check = format!("{check} --filter replay::invented::engine --require-client");
    folder.run(&format!("{check} puppeteer")).says(1, "FAIL client::puppeteer::page");
    folder.run(&format!("{check} puppeteer::engine")).says(0, "engine  compatible");
    folder.run(&format!("{check} selenium")).says(2, "there is no recording of the client \"selenium\"");
}
