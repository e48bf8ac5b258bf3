//! Keeps the links to the protocol, the manifest and the tests in step.

use std::collections::BTreeMap;
use std::fs;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::generator::{find, names};
use crate::support::{files_in, in_crate};

const DOCUMENTATION: &str = "https://chromedevtools.github.io/devtools-protocol/tot/";

pub fn trials() -> Vec<Trial> {
    trials![protocol_links_lead_somewhere, every_claim_has_a_test]
}

pub fn manifest() -> Value {
    toml::from_str(&fs::read_to_string(in_crate("manifest.toml")).unwrap()).unwrap()
}

pub fn model() -> Value {
    serde_json::from_slice(&fs::read(in_crate("../harness/protocol/cdp.json")).unwrap()).unwrap()
}

fn protocol_links_lead_somewhere() {
    let model = model();
    let sources: String = ["src", "src/cdp", "src/cdp/protocol", "src/cdp/server"]
        .into_iter()
        .flat_map(|it| texts(it).into_values())
        .collect();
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

fn every_claim_has_a_test() {
    let (manifest, tests): (_, String) = (manifest(), texts("tests/it").into_values().collect());
    let claims = ["engine", "browser"]
        .into_iter()
        .flat_map(|kind| ["methods", "events"].map(|list| names(&manifest, kind, list)));
    let untested: Vec<_> = claims.flatten().filter(|claim| !tests.contains(&format!("{claim:?}"))).collect();
    assert_eq!(untested, [""; 0]);
}

fn texts(folder: &str) -> BTreeMap<String, String> {
    let read = |file: std::path::PathBuf| {
        (file.file_name().unwrap().to_str().unwrap().into(), fs::read_to_string(&file).unwrap().replace('\r', ""))
    };
    files_in(folder).into_iter().map(read).collect()
}
