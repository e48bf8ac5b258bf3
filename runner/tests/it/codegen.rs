//! Keeps the generated protocol layer, the manifest and the tests in step.

use std::collections::BTreeMap;
use std::fs;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::generator::{DOCUMENTATION, find, generate, names};
use crate::support::{files_in, in_crate};

pub fn trials() -> Vec<Trial> {
    trials![the_protocol_layer_is_fresh, protocol_links_lead_somewhere, every_claim_has_a_test]
}

pub fn manifest() -> Value {
    toml::from_str(&fs::read_to_string(in_crate("manifest.toml")).unwrap()).unwrap()
}

pub fn model() -> Value {
    serde_json::from_slice(&fs::read(in_crate("../harness/protocol/cdp.json")).unwrap()).unwrap()
}

fn the_protocol_layer_is_fresh() {
    let fresh = generate(&model(), &manifest());
    if std::env::var_os("UPDATE_PROTOCOL").is_some() {
        files_in("src/cdp/protocol").iter().for_each(|file| fs::remove_file(file).unwrap());
        fresh.iter().for_each(|(name, text)| fs::write(in_crate("src/cdp/protocol").join(name), text).unwrap());
    }
    assert!(
        texts("src/cdp/protocol") == fresh,
        "stale: run `UPDATE_PROTOCOL=1 cargo test -p debugspec-runner codegen`"
    );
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
    let mut tests = texts("tests/it");
    tests.remove("generator.rs");
    let (manifest, tests): (_, String) = (manifest(), tests.into_values().collect());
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
