//! Real clients do ordinary things on a site that the replay does not have.

use std::process::Command;

use debugspec_faults::stock::late;
use debugspec_faults::{Proxy, Sort, plant};
use debugspec_harness::installed;
use libtest_mimic::Trial;

use super::{PEERS, commands, tells_apart};
use crate::support::{Ended, Folder, finish, start, test};

pub fn trials() -> Vec<Trial> {
    let sound = |client: &'static str| {
        test(&format!("repro::finds_nothing_in_the_flows_of::{client}"), &PEERS, move |it| finds_nothing(it, client))
    };
    let faulty = test("repro::shrinks_a_fault_after_a_post", &PEERS, shrinks_a_fault_after_a_post);
    let slow = test("repro::a_late_stop_is_not_the_next_load", &PEERS, a_late_stop_is_not_the_next_load);
    ["puppeteer", "playwright"].map(sound).into_iter().chain([faulty, slow]).collect()
}

fn finds_nothing(folder: &Folder, client: &str) {
    let browser = start("chromium");
    let log = log_flows(folder, &[client, &format!("http://{}", browser.address)]).says(0, r#""POST""#).stderr;
    folder.run("debugspec repro client.log --server chromium").says(0, "No finding");
    // This one begins while the client is attaching. A fault shows that its pages are replayed all the same.
    folder.write("tail.log", log.split_once("Target.createBrowserContext").unwrap().1);
    let refuses = plant().command("Page.reload", |command| command.refuse(-32000, "no reloads"));
    let faulty = Proxy::start(&browser.address, refuses).unwrap();
    folder.run("debugspec repro tail.log --server chromium").says(0, "No finding");
    folder.run(&format!("debugspec repro tail.log --url {}", faulty.url())).says(1, "no reloads");
}

/// A return from the back-forward cache has no loader to tell its load by.
fn a_late_stop_is_not_the_next_load(folder: &Folder) {
    let browser = start("chromium");
    log_flows(folder, &["puppeteer", &format!("http://{}", browser.address), "challengeDialogAndReturn"])
        .says(0, "BackForwardCacheRestore");
    let slow = Proxy::start(&browser.address, late("Page.frameStoppedLoading", Sort::Reply, "Page.navigate")).unwrap();
    folder.run(&format!("debugspec repro client.log --url {}", slow.url())).says(0, "No finding");
}

fn shrinks_a_fault_after_a_post(folder: &Folder) {
    let good = start("chromium");
    let refuses = plant().command("Network.getResponseBody", |command| command.refuse(-32000, "no bodies"));
    let faulty = Proxy::start(&good.address, refuses).unwrap();
    log_flows(folder, &["puppeteer", &faulty.url(), "post"]).says(1, "no bodies");
    let (on_faulty, on_good) = (format!("--url {}", faulty.url()), format!("--url http://{}", good.address));
    let shrunk = folder.run(&format!("debugspec repro client.log --shrink -o bugs/bug.jsonl {on_faulty}"));
    println!("{}{}", shrunk.says(1, "no bodies").says(1, "Shrunk from").stdout, folder.read("bugs/bug.jsonl"));
    assert!(commands(folder).len() <= 8);
    tells_apart(folder, &on_faulty, "no bodies", &on_good);
}

/// Runs `flows.mjs` to its end, and writes the client's log to `client.log`.
fn log_flows(folder: &Folder, arguments: &[&str]) -> Ended {
    folder.write("flows.mjs", include_str!("flows.mjs"));
    let modules = installed::peers_folder().unwrap().join("npm/node_modules");
    std::os::unix::fs::symlink(modules, folder.path("node_modules")).unwrap();
    let mut node = Command::new(installed::program("node").unwrap());
    node.arg(folder.path("flows.mjs")).args(arguments).env("DEBUG", "pw:protocol").env("NODE_DEBUG", "puppeteer:*");
    let ended = finish(node);
    folder.write("client.log", &ended.stderr);
    ended
}
