//! Real clients fail on a faulty browser, and their logs are shrunk.

use std::io::{BufRead, BufReader, Write};
use std::process::Command;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use debugspec_faults::study::{lacks, late, unknown};
use debugspec_faults::{Plant, Proxy, Sort, plant};
use debugspec_handshakes::client::{self, Client};
use debugspec_harness::run::site::Site;
use debugspec_harness::{installed, platform};
use libtest_mimic::Trial;

use super::{PEERS, commands, tells_apart};
use crate::support::{Folder, start, test};

/// What the scenario prints when the client throws.
const THROWS: &str = r#"{"failed""#;

struct Report {
    name: &'static str,
    client: &'static str,
    plant: Plant,
    /// The reporter gives up once the client has logged this.
    until: &'static str,
    finding: &'static str,
}

pub fn trials() -> Vec<Trial> {
    let shrinks = |report: Report| test(&format!("repro::shrinks::{}", report.name), &PEERS, |it| shrinks(it, report));
    let clean = |client: &'static str| {
        test(&format!("repro::finds_nothing_in_a_tour_of::{client}"), &PEERS, move |it| finds_nothing(it, client))
    };
    let cut = test("repro::finds_a_fault_in_a_log_without_its_start", &PEERS, finds_a_fault_in_a_tail);
    reports().into_iter().map(shrinks).chain(["puppeteer", "playwright"].map(clean)).chain([cut]).collect()
}

fn reports() -> Vec<Report> {
    let never_sends = |event| plant().event(event, |event| event.discard());
    let report = |name, client, plant, until, finding| Report { name, client, plant, until, finding };
    vec![
        report(
            "unanswered_screenshot",
            "puppeteer",
            plant().reply("Page.captureScreenshot", |reply| reply.discard()),
            "Page.captureScreenshot",
            "the reply to Page.captureScreenshot did not come",
        ),
        report("missing_method", "puppeteer", unknown("Audits.enable"), THROWS, "Audits.enable answered -32601"),
        report(
            "refused_command",
            "puppeteer",
            plant().command("DOM.resolveNode", |command| command.refuse(-32000, "no such world")),
            THROWS,
            "DOM.resolveNode was refused",
        ),
        report(
            "dropped_socket",
            "puppeteer",
            plant().command("Target.closeTarget", |command| command.hang_up()),
            "Target.closeTarget",
            "waited for the reply to Target.closeTarget",
        ),
        report(
            "no_contexts",
            "puppeteer",
            never_sends("Runtime.executionContextCreated"),
            "Page.loadEventFired",
            "the event Runtime.executionContextCreated",
        ),
        report(
            "no_attach",
            "puppeteer",
            never_sends("Target.attachedToTarget"),
            r#""result":{"targetId""#,
            "the event Target.attachedToTarget",
        ),
        report(
            "no_load",
            "playwright",
            plant().event("Page.lifecycleEvent", |event| {
                if event.body()["name"] == "load" {
                    event.discard();
                }
            }),
            "Page.loadEventFired",
            "the event Page.lifecycleEvent",
        ),
        report(
            "missing_field",
            "playwright",
            lacks("Page.getLayoutMetrics", "/result/visualViewport"),
            THROWS,
            "Page.getLayoutMetrics",
        ),
        report(
            "message_size_limit",
            "playwright",
            plant().frame_in(|frame, wire| {
                if frame.payload.len() > 65_535 {
                    wire.hang_up();
                }
            }),
            THROWS,
            "waited for the reply to Runtime.evaluate",
        ),
        report(
            "late_attach",
            "playwright",
            plant().event("Target.attachedToTarget", |event| {
                if event.is_outstanding("Target.createTarget") {
                    event.hold_until(Sort::Reply, "Target.createTarget");
                }
            }),
            THROWS,
            "Target.attachedToTarget came after the reply to Target.createTarget",
        ),
        report(
            "second_reply",
            "playwright",
            plant().reply("Page.navigate", |reply| reply.duplicate()),
            THROWS,
            "Page.navigate was answered a second time",
        ),
        report(
            "missing_method_deep_in_a_click",
            "playwright",
            unknown("DOM.getContentQuads"),
            "wasn't found",
            "DOM.getContentQuads answered -32601",
        ),
        report(
            "response_after_load",
            "playwright",
            late("Network.responseReceived", Sort::Event, "Page.frameStoppedLoading"),
            "Network.responseReceived\"",
            "Network.responseReceived came after",
        ),
    ]
}

fn shrinks(folder: &Folder, Report { client, plant, until, finding, .. }: Report) {
    let good = start("chromium");
    let faulty = Proxy::start(&good.address, plant).unwrap();
    log_a_run(folder, client, "page", &faulty.url(), until);
    let (on_faulty, on_good) = (format!("--url {}", faulty.url()), format!("--url http://{}", good.address));
    let started = Instant::now();
    let shrunk = folder.run(&format!("debugspec repro client.log --shrink -o bugs/bug.jsonl {on_faulty}"));
    println!(
        "{}took {:.1?}\n{}",
        shrunk.says(1, finding).says(1, "Shrunk from").stdout,
        started.elapsed(),
        folder.read("bugs/bug.jsonl")
    );
    assert!(commands(folder).len() <= 8);
    tells_apart(folder, &on_faulty, finding, &on_good);
    folder.run(&format!("debugspec repro client.log {on_good}")).says(0, "No finding");
}

/// The tour has frames, dialogs, interception and history, on pages that the replay does not have.
fn finds_nothing(folder: &Folder, client: &str) {
    let logged = start("chromium");
    log_a_run(folder, client, "tour", &format!("http://{}", logged.address), r#"{"done""#);
    let ended = folder.run("debugspec repro client.log --server chromium");
    println!("{}", ended.says(0, "No finding").says(0, "Mapped to the fixture page: http://127.0.0.1:").stdout);
    let log = folder.read("client.log");
    // It begins within a line, and within a navigation whose request is lost.
    let (_, since_the_reload) = log.split_once(r#"{"step":"reload"}"#).unwrap();
    let (_, tail) = since_the_reload.split_once("Network.requestWillBeSent\"").unwrap();
    folder.write("tail.log", tail);
    folder.run("debugspec repro tail.log --server chromium").says(0, "No finding").says(0, "began before the log");
}

/// Mending a lost start must not mend the fault away.
fn finds_a_fault_in_a_tail(folder: &Folder) {
    let good = start("chromium");
    let faulty = Proxy::start(&good.address, unknown("DOM.getContentQuads")).unwrap();
    log_a_run(folder, "playwright", "page", &faulty.url(), "wasn't found");
    folder.write("tail.log", folder.read("client.log").split_once(r#"{"step":"goto"}"#).unwrap().1);
    let found = folder.run(&format!("debugspec repro tail.log --url {}", faulty.url()));
    found.says(1, "began before the log").says(1, "DOM.getContentQuads answered -32601");
    folder.run(&format!("debugspec repro tail.log --url http://{}", good.address)).says(0, "No finding");
}

/// Writes all that the client prints to `client.log`. Its pages are gone by the time that the log is replayed.
fn log_a_run(folder: &Folder, client: &str, scenario: &str, url: &str, until: &str) {
    client::unpack(&Client::named(client).unwrap().home, folder.0.path()).unwrap();
    let modules = installed::peers_folder().unwrap().join("npm/node_modules");
    std::os::unix::fs::symlink(modules, folder.path("node_modules")).unwrap();
    // It waits for a line before each step, and gets them all in advance.
    let ((input, mut steps), (output, printed)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    steps.write_all(&[b'\n'; 100]).unwrap();
    let (site, mut node) = (Site::start(None).unwrap(), Command::new(installed::program("node").unwrap()));
    node.arg(folder.path(client).join("driver.mjs"));
    node.envs([("DEBUGSPEC_SCENARIO", scenario), ("DEBUGSPEC_URL", url), ("DEBUGSPEC_ORIGIN", site.origin())]);
    node.env("DEBUG", "pw:protocol").env("NODE_DEBUG", "puppeteer:*");
    let _node = platform::Group::spawn(node.stdin(input).stdout(printed.try_clone().unwrap()).stderr(printed)).unwrap();
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || BufReader::new(output).lines().map_while(Result::ok).try_for_each(|it| sender.send(it)));
    let mut log = String::new();
    loop {
        let line = lines.recv_timeout(Duration::from_secs(120)).unwrap_or_else(|_| panic!("no {until} came in\n{log}"));
        log += &format!("{line}\n");
        if line.contains(until) {
            return folder.write("client.log", log);
        }
        assert!(!line.contains(THROWS), "{line}");
    }
}
