//! `debugspec protocol diff`.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use debugspec_faults::{Proxy, plant};
use debugspec_harness::installed;
use libtest_mimic::Trial;
use serde_json::json;

use super::{in_repository, list, pinned, release, remove};
use crate::support::{ENGINE, Folder, finish, start, test};

/// An alias of that release among the peers.
const OLDER: &str = "devtools-protocol-0.0.1566079";

pub fn trials() -> Vec<Trial> {
    vec![
        test("protocol::only_what_breaks_the_manifest_fails", &[], only_what_breaks_the_manifest_fails),
        test("protocol::an_adapter_is_touched_by_its_claims", &[], an_adapter_is_touched_by_its_claims),
        test("protocol::the_json_is_format_1", &[], the_json_is_format_1),
        test("protocol::a_live_server_is_a_revision", &[], a_live_server_is_a_revision),
        test("protocol::mistakes_are_named", &[], mistakes_are_named),
        test("protocol::an_older_revision_agrees_with_a_count", &["node", OLDER], agrees_with_a_count),
    ]
}

fn only_what_breaks_the_manifest_fails(folder: &Folder) {
    let mut model = pinned("cdp");
    // A server sends this type in events, and receives it in commands.
    list(&mut model, "Debugger/types/Location/properties").push(json!({"name": "depth", "type": "integer"}));
    release(folder, "0.0.9", &model);
    let diff = "debugspec protocol diff pinned 0.0.9";
    folder
        .run(diff)
        .says(0, "Breaking for a server\n  + type Debugger.Location: depth is added, and required")
        .says(0, "devtools.debug");
    for (claims, status, entry) in [
        ("methods = ['Debugger.setBreakpointByUrl']", 1, "Debugger.setBreakpointByUrl"),
        ("methods = ['Debugger.continueToLocation']", 0, "Debugger.continueToLocation"),
        ("events = ['Debugger.paused']", 1, "Debugger.paused"),
        ("methods = ['Debugger.enable']", 1, "Debugger.enable"),
    ] {
        folder.write("m.toml", format!("[engine]\n{claims}"));
        folder.run(&format!("{diff} --manifest m.toml")).says(status, &format!("manifest: [engine] {entry}\n"));
    }
    folder.write("m.toml", "[engine]\nmethods = ['Debugger.enable']\nevents = ['Debugger.resumed']");
    folder.run(&format!("{diff} --manifest m.toml")).says(0, "breaking: 1, 0 of them for the manifest");
}

fn an_adapter_is_touched_by_its_claims(folder: &Folder) {
    let mut model = pinned("dap");
    model["definitions"]["CompletionItem"]["required"] = json!(["label", "text"]);
    model["definitions"]["Capabilities"]["properties"].as_object_mut().unwrap().remove("supportsLogPoints");
    model["definitions"]["Thread"]["properties"]["state"] = json!({"type": "string"});
    folder.write("dap.json", model.to_string());
    for (capability, status) in [("supportsCompletionsRequest", 1), ("supportsLogPoints", 1), ("supportsStepBack", 0)] {
        folder.write("m.toml", format!("[adapter]\ncapabilities = ['{capability}']"));
        let ended = folder.run("debugspec protocol diff pinned dap.json --manifest m.toml");
        assert_eq!(ended.stdout.contains(&format!("[adapter] {capability}")), status == 1, "{ended:?}");
        ended.says(
            status,
            "manifest: [adapter] threads\n      recordings: emacs.debug, helix.debug, neovim.debug, vscode.debug\n",
        );
    }
}

fn the_json_is_format_1(folder: &Folder) {
    let mut model = pinned("cdp");
    remove(&mut model, "Schema/types/Domain/properties/version");
    folder.write("old.json", model.to_string());
    release(folder, "0.0.9", &pinned("cdp"));
    folder.write("m.toml", "[engine]\nmethods = ['Schema.getDomains']");
    let header =
        r#"{"format":1,"protocol":"cdp","client":{"name":"c","version":"1"},"server":{"name":"s","version":"1"}}"#;
    folder.write("mine.jsonl", format!("{header}\n{}\n", json!({"send": {"id": 1, "method": "Schema.getDomains"}})));
    folder
        .run("debugspec protocol diff old.json 0.0.9 --manifest m.toml --recording mine.jsonl --json d.json")
        .says(1, "");
    let counts = |added, changed| json!({"added": added, "removed": 0, "changed": changed});
    let wanted = json!({
        "format": 1, "protocol": "cdp", "old": "old.json", "new": "devtools-protocol@0.0.9",
        "counts": {"commands": counts(0, 0), "events": counts(0, 0), "fields": counts(1, 0), "types": counts(0, 1)},
        "changes": [{
            "item": "type", "name": "Schema.Domain", "field": "version", "action": "added",
            "detail": "is added, and required", "sent_in": ["Schema.getDomains"], "received_in": [],
            "breaks": ["Schema.getDomains"], "breaking": true,
            "manifest": [{"table": "engine", "entry": "Schema.getDomains", "breaking": true}],
            "recordings": ["mine.jsonl"],
        }],
    });
    assert_eq!(folder.json("d.json"), wanted);
}

fn a_live_server_is_a_revision(folder: &Folder) {
    let server = start(ENGINE);
    let diff = |url: String| folder.run(&format!("debugspec protocol diff {url} pinned"));
    diff(format!("http://{}", server.address)).says(0, "+ command Page.navigate is added").says(0, "breaking: 0\n");
    for (status, body, exit, words) in [
        (404, "", 2, "GET /json/protocol was answered with 404"),
        (200, "<html>", 2, "gave no protocol description"),
        (200, r#"{"domains": []}"#, 2, "describes no command"),
        (
            200,
            r#"{"domains": [{"domain": "A", "commands": [{"name": "\u001b[2J\n"}]}]}"#,
            0,
            r"A.\u{1b}[2J\n is removed",
        ),
    ] {
        let served = plant().response(move |_, response| (response.status, response.body) = (status, body.into()));
        let proxy = Proxy::start(&server.address, served).unwrap();
        diff(proxy.url()).says(exit, words);
    }
}

fn mistakes_are_named(folder: &Folder) {
    folder.write("both/cdp.json", r#"{"domains": [{"domain": "A", "commands": [{"name": "b"}]}]}"#);
    folder.write("both/dap.json", r#"{"definitions": {"NextRequest": {}}}"#);
    folder.write("cut.json", "{\n\"domains\": [");
    folder.write("adapter.toml", "[adapter]\ncapabilities = []");
    for (arguments, words) in [
        ("pinned nothing.json", "\"nothing.json\" is no file or folder"),
        ("pinned devtools-protocol@file:x", "is no file or folder"),
        ("pinned cut.json", "cut.json:2: EOF"),
        ("pinned both", "as the files beside it are"),
        ("both/cdp.json both/dap.json", "the new revision is for DAP, and the old revision is of CDP"),
        ("0.0.9 1.68.0", "the new revision is for DAP"),
        ("pinned both/cdp.json --manifest adapter.toml", "the manifest is for DAP"),
        ("pinned pinned --recording cut.json", "cut.json:1:"),
    ] {
        folder.run(&format!("debugspec protocol diff {arguments}")).says(2, words);
    }
}

/// `count.mjs` shares nothing with the product. The two must name the same things, and not only as many.
fn agrees_with_a_count(folder: &Folder) {
    let package = installed::npm_package(OLDER).unwrap();
    folder.run(&format!("debugspec protocol diff '{}' pinned --json d.json", package.display())).says(0, "");
    let mut node = Command::new(installed::program("node").unwrap());
    node.arg(in_repository("debugspec/tests/it/protocol/count.mjs")).arg(package);
    node.arg(in_repository("harness/protocol/cdp.json"));
    let counted: BTreeMap<String, BTreeSet<String>> = serde_json::from_str(&finish(node).says(0, "").stdout).unwrap();

    let (diff, mut named) = (folder.json("d.json"), BTreeMap::<_, BTreeSet<_>>::new());
    for change in diff["changes"].as_array().unwrap() {
        let [item, name, field, action] = ["item", "name", "field", "action"].map(|key| change[key].as_str());
        let (item, name, action) = (item.unwrap(), name.unwrap(), action.unwrap());
        named.entry(format!("{item}s {}", field.map_or(action, |_| "changed"))).or_default().insert(name.to_owned());
        if let Some(field) = field {
            named.entry(format!("fields {action}")).or_default().insert(format!("{item} {name} {field}"));
        }
    }
    assert!(!counted.is_empty());
    assert_eq!(named, counted);
    for (what, names) in counted {
        assert_eq!(
            diff["counts"].pointer(&format!("/{}", what.replace(' ', "/"))),
            Some(&json!(names.len())),
            "{what}"
        );
    }
    let mut changes = diff["changes"].as_array().unwrap().iter();
    assert!(changes.any(|change| change["name"] == "Network.ClientSecurityState" && change["breaking"] == true));
}
