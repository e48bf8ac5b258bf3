//! The table of features: one gap hides no other, and a feature that is lost turns a run red.

use debugspec_faults::study::unknown;
use debugspec_faults::{Proxy, plant};
use debugspec_handshakes::client::Client;
use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::{ENGINE, Folder, start, test};

pub fn trials() -> Vec<Trial> {
    vec![
        test("features::each_has_its_recording_and_its_needs", &[], |_| each_has_its_recording_and_its_needs()),
        test("features::a_gap_breaks_only_those_that_need_it", &["chromium"], a_gap_breaks_only_those_that_need_it),
        test("features::a_manifest_holds_those_that_work", &[], a_manifest_holds_those_that_work),
        test("features::a_silence_is_waited_out_only_twice", &[], a_silence_is_waited_out_only_twice),
    ]
}

fn each_has_its_recording_and_its_needs() {
    let clients = Client::bundled().unwrap();
    let features = clients.iter().flat_map(|client| client.scenarios.iter().map(move |it| (client, it)));
    let features: Vec<_> = features.filter(|(_, scenario)| scenario.is_feature).collect();
    for (client, feature) in &features {
        let needs = client.needs(&feature.name).unwrap();
        let is_whole =
            client.recording(&feature.name).unwrap().is_some() && needs.is_some_and(|it| it.habits().next().is_some());
        assert!(is_whole, "{}::{}", client.name, feature.name);
    }
    assert_eq!(features.len(), debugspec_handshakes::bundled_features().count());
}

fn verdicts(report: &Value) -> Vec<String> {
    let text = |it: &Value, key: &str| it[key].as_str().unwrap().to_owned();
    let row = |it: &Value| format!("{}::{} {}", text(it, "client"), text(it, "scenario"), text(it, "verdict"));
    report["clients"].as_array().unwrap().iter().map(row).collect()
}

fn a_gap_breaks_only_those_that_need_it(folder: &Folder) {
    let browser = start("chromium");
    let no_console = plant().event("Runtime.consoleAPICalled", |event| event.discard());
    let proxy = Proxy::start(&browser.address, unknown("Page.printToPDF").and(no_console)).unwrap();
    let features = ["playwright::pdf", "puppeteer::console", "puppeteer::pdf", "puppeteer::reload"];
    let filters = features.map(|feature| format!("--filter client::{feature}")).join(" ");
    let check = format!("debugspec check --url {} --timeout 20 --json run.json", proxy.url());
    let first = "Fix first:\n  1. Page.printToPDF answered -32601\n     unblocks playwright::pdf, puppeteer::pdf\n  \
                 2. the event Runtime.consoleAPICalled";
    folder.run(&format!("{check} {filters}")).says(0, first);
    let report = folder.json("run.json");
    let wanted = features.into_iter().zip(["breaks", "breaks", "breaks", "compatible"]);
    assert_eq!(verdicts(&report), wanted.map(|(name, verdict)| format!("{name} {verdict}")).collect::<Vec<_>>());

    let case = report["cases"].as_array().unwrap().iter().find(|it| it["name"] == "client::puppeteer::pdf").unwrap();
    assert!(case["traffic"].to_string().contains("Page.printToPDF"), "{case}");
    folder.run(case["rerun"].as_str().unwrap()).says(0, "pdf  breaks at use: Page.printToPDF answered -32601");
    let gate = format!("{check} --filter replay::invented::browser --require-client");
    folder.run(&format!("{gate} puppeteer::pdf")).says(1, "FAIL client::puppeteer::pdf");
    folder.run(&format!("{gate} puppeteer::reload")).says(0, "reload  compatible");
}

fn a_manifest_holds_those_that_work(folder: &Folder) {
    folder.run(&format!("debugspec manifest --server {ENGINE} --timeout 60 -o manifest.toml")).says(0, "");
    let manifest = folder.read("manifest.toml");
    assert!(manifest.contains("\"js-debug::steps\"") && !manifest.contains("puppeteer::pdf"), "{manifest}");

    let server = start(ENGINE);
    let proxy = Proxy::start(&server.address, unknown("Debugger.stepOut")).unwrap();
    let check = format!(
        "debugspec check --url {} --timeout 60 --manifest manifest.toml --filter client::js-debug",
        proxy.url()
    );
    folder.run(&format!("{check}::steps")).says(1, "the manifest claims js-debug::steps, which is now: breaks");
    folder.write("manifest.toml", manifest.replace("js-debug::steps", "js-debug::dances"));
    folder.run(&check).says(2, "claims the feature \"js-debug::dances\", and no recording has it");
}

fn a_silence_is_waited_out_only_twice(folder: &Folder) {
    let server = start(ENGINE);
    let proxy = Proxy::start(&server.address, plant().command("Debugger.enable", |command| command.discard())).unwrap();
    let check = format!("debugspec check --url {} --timeout 5 --filter cdp::debugger --json run.json", proxy.url());
    let ended = folder.run(&check).says(1, "the reply to Debugger.enable did not come");
    assert!(ended.stdout.lines().count() + ended.stderr.lines().count() <= 150, "{}", ended.stdout);
    let report = folder.json("run.json");
    let silent = report["cases"].as_array().unwrap().iter().filter(|it| it["cause"]["subject"] == "Debugger.enable");
    let (whole, cut): (Vec<_>, Vec<_>) =
        silent.partition(|it| !it["message"].as_str().unwrap().contains("in other cases"));
    assert!(whole.len() == 2 && cut.len() > 10, "{} and {}", whole.len(), cut.len());
    assert!(cut.iter().all(|case| case["traffic"].to_string().contains("Debugger.enable")));
}
