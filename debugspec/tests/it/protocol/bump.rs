//! `debugspec protocol bump`, on a copy of the files that it reads and writes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use libtest_mimic::Trial;
use serde_json::json;

use super::{in_repository, list, pinned, release, remove};
use crate::support::{Folder, finish, test};

const LAYER: &str = "runner/src/cdp/protocol";
const MODEL: &str = "harness/protocol/cdp.json";
const MANIFEST: &str = "runner/manifest.toml";

pub fn trials() -> Vec<Trial> {
    vec![
        test("protocol::nothing_has_drifted_from_the_pin", &[], nothing_has_drifted_from_the_pin),
        test("protocol::each_drift_is_noticed", &[], each_drift_is_noticed),
        test("protocol::a_bump_and_back_changes_nothing", &[], a_bump_and_back_changes_nothing),
        test("protocol::a_refused_bump_writes_nothing", &[], a_refused_bump_writes_nothing),
    ]
}

fn sources(root: &Path) -> BTreeMap<PathBuf, String> {
    let files = [LAYER, "harness/protocol"].into_iter().flat_map(|folder| root.join(folder).read_dir().unwrap());
    let files = files.map(|entry| entry.unwrap().path()).chain([root.join(MANIFEST)]);
    files.map(|file| (file.strip_prefix(root).unwrap().into(), std::fs::read_to_string(&file).unwrap())).collect()
}

/// With those recordings whose names start so.
fn check_out(folder: &Folder, recordings: &str) {
    sources(&in_repository("")).iter().for_each(|(name, text)| folder.write(name.to_str().unwrap(), text));
    let entries = |path: PathBuf| path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    for file in entries(in_repository("handshakes/clients")).flat_map(entries).filter(|file| file.is_file()) {
        let name = file.strip_prefix(in_repository("handshakes/clients")).unwrap().to_str().unwrap();
        if name.replacen('/', ".", 1).starts_with(&recordings.replacen('/', ".", 1)) {
            folder.write(&format!("handshakes/clients/{name}"), std::fs::read(&file).unwrap());
        }
    }
}

fn edit(folder: &Folder, file: &str, from: &str, to: &str) {
    let text = folder.read(file);
    assert!(text.contains(from), "{file} lacks {from}");
    folder.write(file, text.replace(from, to));
}

/// If this fails, run `cargo run -- protocol bump pinned`.
fn nothing_has_drifted_from_the_pin(folder: &Folder) {
    check_out(folder, "");
    let recordings = debugspec_handshakes::bundled().count();
    folder
        .run("debugspec protocol bump pinned")
        .says(0, "The models and the typed layer are up to date.")
        .says(0, &format!("{recordings} of {recordings} recordings fit."));
}

fn each_drift_is_noticed(folder: &Folder) {
    let (runtime, dap) = (&*format!("{LAYER}/runtime.rs"), "harness/protocol/dap.json");
    let (cdp_recording, dap_recording) =
        ("handshakes/clients/puppeteer/engine.jsonl", "handshakes/clients/helix/debug.jsonl");
    for (file, from, to, status, words) in [
        (MODEL, r#""revision":"0."#, r#""revision":"9."#, 2, "cdp.json: is not what its revision and checksum say"),
        (MODEL, r#""name":"loaderId""#, r#""name":"loader""#, 2, "cdp.json: is not what"),
        (dap, r#""verified""#, r#""checked""#, 2, "dap.json: is not what"),
        (MANIFEST, "Console.clearMessages", "Console.clear", 2, "nothing was written: Console.clear"),
        (MANIFEST, r#""Console.clearMessages","#, "", 0, "Wrote runner/src/cdp/protocol/mod.rs."),
        (MANIFEST, r#""Schema.getDomains","#, "", 0, "Removed runner/src/cdp/protocol/schema.rs."),
        (runtime, "pub expression: String", "pub expression: Json", 0, "Wrote runner/src/cdp/protocol/runtime.rs."),
        (cdp_recording, "Runtime.enable", "Runtime.begin", 1, "Runtime.begin is not in the protocol"),
        (cdp_recording, r#""uniqueId""#, r#""unique""#, 1, "the required field context.uniqueId is missing"),
        (cdp_recording, r#""autoAttach""#, r#""auto""#, 1, "the command Target.setAutoAttach: the required field"),
        (dap_recording, r#""stackFrames""#, r#""frames""#, 1, "the result of stackTrace: the required field"),
        (dap_recording, r#""arguments":null"#, r#""arguments":{}"#, 1, "listed as known, and not so: the command"),
    ] {
        let _ = std::fs::remove_dir_all(folder.path("handshakes"));
        check_out(folder, if file == dap_recording { "helix" } else { "puppeteer.engine" });
        edit(folder, file, from, to);
        folder.run("debugspec protocol bump pinned").says(status, words);
    }
}

fn a_bump_and_back_changes_nothing(folder: &Folder) {
    check_out(folder, "puppeteer.engine");
    let (before, mut model) = (sources(folder.0.path()), pinned("cdp"));
    let pin = model["revision"].as_str().unwrap().to_owned();
    release(folder, &pin, &model);
    let realm = json!({"name": "realm", "description": "Somebody's prose.", "type": "string"});
    list(&mut model, "Runtime/types/ExecutionContextDescription/properties").push(realm);
    release(folder, "0.0.9", &model);

    let mut from_below = folder.command("debugspec protocol bump 0.0.9");
    from_below.current_dir(folder.path("runner/src"));
    finish(from_below)
        .says(1, "manifest: [browser] Runtime.executionContextCreated, [engine] Runtime.executionContextCreated")
        .says(1, "puppeteer.engine does not fit devtools-protocol@0.0.9");
    assert_eq!(folder.json(MODEL)["revision"], "0.0.9");
    assert!(folder.read(MODEL).contains(r#"{"name":"realm","type":"string"}"#));
    assert!(folder.read(&format!("{LAYER}/runtime.rs")).contains("pub realm: String,"));

    folder.run(&format!("debugspec protocol bump {pin}")).says(0, "1 of 1 recordings fit.");
    assert!(sources(folder.0.path()) == before);

    edit(folder, MODEL, r#""name":"loaderId""#, r#""name":"loader""#);
    folder.run(&format!("debugspec protocol bump {pin}")).says(0, "Wrote harness/protocol/cdp.json.");
    assert!(sources(folder.0.path()) == before);
}

fn a_refused_bump_writes_nothing(folder: &Folder) {
    folder.run("debugspec protocol bump 0.0.9").says(2, "not in a checkout");
    check_out(folder, "puppeteer.engine");
    let (before, mut model) = (sources(folder.0.path()), pinned("cdp"));
    remove(&mut model, "Debugger/commands/pause");
    release(folder, "0.0.9", &model);
    folder.run("debugspec protocol bump 0.0.9").says(2, "lacks, so nothing was written: Debugger.pause");
    folder.run("debugspec protocol bump devtools-protocol@../x").says(2, "is not an npm version");
    assert!(sources(folder.0.path()) == before);
}
