//! What the runner claims: its links lead into the protocol, and all that its manifest lists has a test.

use std::fs;

use libtest_mimic::Trial;

use crate::support::files_in;
use crate::support::protocol::{find, manifest, model, names};

const DOCUMENTATION: &str = "https://chromedevtools.github.io/devtools-protocol/tot/";

pub fn trials() -> Vec<Trial> {
    trials![protocol_links_lead_somewhere, every_claim_has_a_test]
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

fn every_claim_has_a_test() {
    let (manifest, tests) = (manifest(), text_in("tests/it"));
    let claims = ["engine", "browser"]
        .into_iter()
        .flat_map(|kind| ["methods", "events"].map(|list| names(&manifest, kind, list)));
    let untested: Vec<_> = claims.flatten().filter(|claim| !tests.contains(&format!("{claim:?}"))).collect();
    assert_eq!(untested, [""; 0]);
}

fn text_in(folder: &str) -> String {
    files_in(folder).into_iter().map(|file| fs::read_to_string(file).unwrap()).collect()
}
