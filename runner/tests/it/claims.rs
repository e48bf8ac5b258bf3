//! What the runner claims: its links lead into the protocol, and each method, event and capability has a *witness*.
//!
//! A witness is a test that passes, and that fails once its client pretends that the runner lacks that one thing. So a
//! test that only sends a command, and checks neither its result nor its effect, is no witness.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::{Child, Command, Stdio};

use libtest_mimic::Trial;
use serde::Deserialize;
use serde_json::json;

use crate::support::editor::Editor;
use crate::support::files_in;
use crate::support::process::runner;
use crate::support::protocol::{find, manifest, model, names};
use crate::support::sabotage::{LACKING, MET, THROUGH_BROWSER};

const DOCUMENTATION: &str = "https://chromedevtools.github.io/devtools-protocol/tot/";

#[derive(Deserialize)]
struct Witnesses {
    cdp: BTreeMap<String, Vec<String>>,
    dap: BTreeMap<String, (String, String)>,
}

pub fn trials() -> Vec<Trial> {
    trials![
        protocol_links_lead_somewhere,
        every_method_and_event_has_a_witness,
        the_engines_witnesses_pass_on_the_browser_session,
        every_capability_has_a_witness,
        a_test_that_checks_no_effect_is_no_witness
    ]
}

fn protocol_links_lead_somewhere() {
    let model = model();
    let sources = ["src", "src/cdp", "src/cdp/protocol", "src/cdp/server"].map(text_in).concat();
    let links: Vec<_> =
        sources.split(DOCUMENTATION).skip(1).map(|rest| rest.split(['>', ')', '\n']).next().unwrap()).collect();
    assert!(links.len() > 100);
    for link in links {
        let (domain, (kind, name)) =
            link.split_once("/#").and_then(|(domain, item)| Some((domain, item.split_once('-')?))).expect(link);
        let section = if kind == "method" { "commands".into() } else { format!("{kind}s") };
        assert!(find(&model, &section, &format!("{domain}.{name}")).is_some(), "{link}");
    }
}

fn every_method_and_event_has_a_witness() {
    let Witnesses { cdp, .. } = witnesses();
    let pairs: Vec<_> = cdp.iter().flat_map(|(test, claims)| claims.iter().map(move |it| (&**it, &**test))).collect();
    let witnessed: BTreeSet<_> = pairs.iter().map(|(claim, _)| claim.to_string()).collect();
    assert_eq!(witnessed, &claims_of("engine") | &claims_of("browser"));
    assert_eq!(unnoticed(&pairs), [""; 0]);
}

fn the_engines_witnesses_pass_on_the_browser_session() {
    let (Witnesses { cdp, .. }, of_engine) = (witnesses(), claims_of("engine"));
    let tests = cdp.iter().filter(|(_, claims)| claims.iter().any(|claim| of_engine.contains(claim)));
    for (test, _) in tests {
        let output = start(test, THROUGH_BROWSER, "1").wait_with_output().unwrap();
        assert!(output.status.success(), "{test}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

fn every_capability_has_a_witness() {
    let Witnesses { dap, .. } = witnesses();
    let capabilities = Editor::spawn(runner().arg("--dap-stdio")).0.call("initialize", json!({}));
    assert_eq!(BTreeSet::from_iter(dap.keys()), capabilities.as_object().unwrap().keys().collect());
    assert_eq!(unnoticed(&Vec::from_iter(dap.values().map(|(claim, test)| (&**claim, &**test)))), [""; 0]);
}

fn a_test_that_checks_no_effect_is_no_witness() {
    let only_sends = ("HeapProfiler.collectGarbage", "frames::a_closure_made_by_evaluation_outlives_the_stop");
    let never_sends = ("Log.clear", only_sends.1);
    assert_eq!(unnoticed(&[only_sends, never_sends]), [only_sends.0, never_sends.0]);
}

/// The claims whose test does not fail for the lack of them. All run at once, since many fail by waiting.
fn unnoticed<'a>(claims_and_tests: &[(&'a str, &str)]) -> Vec<&'a str> {
    let runs: Vec<_> = claims_and_tests.iter().map(|&(claim, test)| (claim, start(test, LACKING, claim))).collect();
    let passed_over = runs.into_iter().filter_map(|(claim, run)| {
        let output = run.wait_with_output().unwrap();
        (output.status.success() || !String::from_utf8_lossy(&output.stderr).contains(MET)).then_some(claim)
    });
    passed_over.collect()
}

fn start(test: &str, variable: &str, value: &str) -> Child {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", test]).env(variable, value).env_remove("RUST_BACKTRACE");
    command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

fn claims_of(kind: &str) -> BTreeSet<String> {
    let manifest = manifest();
    ["methods", "events"].into_iter().flat_map(|list| names(&manifest, kind, list)).map(Into::into).collect()
}

fn witnesses() -> Witnesses {
    toml::from_str(include_str!("../witnesses.toml")).unwrap()
}

fn text_in(folder: &str) -> String {
    files_in(folder).into_iter().map(|file| fs::read_to_string(file).unwrap()).collect()
}
