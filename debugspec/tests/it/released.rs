//! The files in `tests/released`, which release 0.1.0 wrote, open with nothing lost. They are never written again.

use std::path::{Path, PathBuf};

use debugspec_handshakes::Recording;
use debugspec_handshakes::needs::Needs;
use debugspec_harness::case::outcome::expect;
use debugspec_harness::manifest::Manifest;
use debugspec_harness::report::Report;
use debugspec_harness::run::known::KnownFailures;
use debugspec_harness::server::{Reach, ServerFile};
use debugspec_harness::{Protocol, text};
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{Folder, test};

pub fn trials() -> Vec<Trial> {
    vec![
        test("released::recordings", &[], |_| PROTOCOLS.into_iter().for_each(recording)),
        test("released::needs", &[], |_| needs()),
        test("released::manifests", &[], |_| PROTOCOLS.into_iter().for_each(manifest)),
        test("released::known_failures", &[], |_| known_failures()),
        test("released::server_files", &[], |_| server_files()),
        test("released::reports", &[], |folder| PROTOCOLS.into_iter().for_each(|it| report(folder, it))),
        test("released::recordings_replay", &[], recordings_replay),
    ]
}

const PROTOCOLS: [&str; 2] = ["cdp", "dap"];

fn path(protocol: &str, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(protocol).join(name)
}

/// What was read may have more keys than what was written, but no fewer.
#[track_caller]
fn assert_holds(read: Value, written: &str) {
    expect("what was read", &read, serde_json::from_str(written).unwrap()).unwrap();
}

fn recording(protocol: &str) {
    let file = path(protocol, "session.jsonl");
    let (recording, written) = (Recording::load(&file).unwrap(), text::read(&file).unwrap());
    let read: Vec<_> =
        [json!(recording.header)].into_iter().chain(recording.entries.iter().map(|it| json!(it))).collect();
    assert_eq!(read.len(), written.lines().count());
    read.into_iter().zip(written.lines()).for_each(|(read, written)| assert_holds(read, written));
}

fn needs() {
    let file = path("cdp", "session.needs.json");
    assert_holds(json!(Needs::load(&file).unwrap()), &text::read(&file).unwrap());
}

fn manifest(protocol: &str) {
    let file = path(protocol, "manifest.toml");
    let written = text::read(&file).unwrap();
    let settings: Vec<_> = written.lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!(Manifest::load(&file).unwrap().to_toml().lines().collect::<Vec<_>>(), settings);
}

fn known_failures() {
    for (protocol, cases) in [
        ("cdp", ["cdp::ws::fragmented_text", "cdp::ws::ping"]),
        ("dap", ["dap::envelope::seq", "dap::envelope::unknown_command"]),
    ] {
        // With no case to match, every entry is named.
        assert_eq!(KnownFailures::load(&path(protocol, "known.toml")).unwrap().dead_patterns(&[""; 0]), cases);
    }
}

fn server_files() {
    let [server, adapter] = PROTOCOLS.map(|it| ServerFile::load(&path(it, "debugspec.toml")).unwrap().target);
    let command = |reach: &Reach| match reach {
        Reach::Launch(launch) => [&launch.programs[..], &launch.arguments].concat().join(" "),
        other => panic!("{other:?}"),
    };
    assert_eq!(
        (server.protocol, &*command(&server.reach)),
        (Protocol::Cdp, "node --inspect=127.0.0.1:{port} {script}")
    );
    assert_eq!((adapter.protocol, &*command(&adapter.reach)), (Protocol::Dap, "python3 -m debugpy.adapter"));
    let setup = adapter.setup.unwrap();
    assert_eq!((&*setup.debuggee.file_name, setup.request), ("debuggee.py", "launch"));
    assert_eq!(setup.arguments, json!({"program": "{script}"}));
}

fn report(folder: &Folder, protocol: &str) {
    let file = path(protocol, "report.json");
    assert_holds(json!(Report::load_all(&file).unwrap()[0]), &text::read(&file).unwrap());
    folder.run(&format!("debugspec report {file:?} --against {file:?} --html page.html")).says(0, " pass");
}

fn recordings_replay(folder: &Folder) {
    for (protocol, server) in [("cdp", "runner"), ("dap", "runner-dap")] {
        let check = format!("debugspec check --timeout 60 --server {server} --filter replay::session::transcript");
        folder.run(&format!("{check} --recording {:?}", path(protocol, "session.jsonl"))).says(0, ": 1 pass");
    }
}
