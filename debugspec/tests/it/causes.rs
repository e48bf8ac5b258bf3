//! When a planted fault breaks a real client, `smoke` names the method or event that it was planted in.

use debugspec_faults::stock::{hollow, lacks, never_sends, returns};
use debugspec_faults::{Plant, Proxy, plant};
use libtest_mimic::Trial;
use serde_json::json;

use crate::support::{Folder, start, test};

type Planting = fn(&str) -> Plant;

const FAULTS: [(&str, &str, &str, Planting); 12] = [
    ("no_click", "puppeteer::page", "Input.dispatchMouseEvent", hollow),
    ("no_context", "puppeteer::page", "Runtime.executionContextCreated", never_sends),
    ("two_attachments", "puppeteer::page", "Target.attachedToTarget", |it| {
        plant().event(it, |event| event.duplicate())
    }),
    ("no_quads", "playwright::page", "DOM.getContentQuads", |it| returns(it, "/result/quads", json!([]))),
    ("no_commit", "playwright::page", "Page.frameNavigated", never_sends),
    ("no_frame_id", "playwright::page", "Page.getFrameTree", |it| lacks(it, "/result/frameTree/frame/id")),
    ("two_replies", "playwright::page", "Page.navigate", |it| plant().reply(it, |reply| reply.duplicate())),
    ("no_cookie", "puppeteer::tour", "Storage.setCookies", hollow),
    ("no_dialog", "puppeteer::tour", "Page.javascriptDialogOpening", never_sends),
    ("no_binding", "puppeteer::tour", "Runtime.bindingCalled", never_sends),
    ("no_viewport", "playwright::tour", "Emulation.setDeviceMetricsOverride", hollow),
    ("no_interception", "playwright::tour", "Fetch.requestPaused", never_sends),
];

pub fn trials() -> Vec<Trial> {
    let trial = |(name, scenario, subject, planting): (&str, &'static str, &'static str, Planting)| {
        let needs = ["node", "chromium", "puppeteer-core", "playwright-core"];
        test(&format!("causes::{name}"), &needs, move |folder| is_named(folder, scenario, subject, planting(subject)))
    };
    FAULTS.map(trial).into()
}

fn is_named(folder: &Folder, scenario: &str, subject: &str, fault: Plant) {
    let good = start("chromium");
    let faulty = Proxy::start(&good.address, fault).unwrap();
    let smoke = format!("debugspec smoke --url {} --filter smoke::{scenario} --json report.json", faulty.url());
    let ended = folder.run(&smoke).says(1, "breaks at");
    let report = folder.json("report.json");
    let failed = report["cases"].as_array().unwrap().iter().find(|case| case["verdict"] == "fail").unwrap();
    assert_eq!(failed["cause"]["subject"], subject, "{}", ended.stdout);
}
