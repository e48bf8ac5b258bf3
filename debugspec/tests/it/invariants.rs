//! Those invariants of docs/architecture.md that the manifests and the sources can show.

use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::imports::Imports;

pub fn trials() -> Vec<Trial> {
    let checks: [(&str, fn()); 10] = [
        ("dependencies_point_one_way", dependencies_point_one_way),
        ("only_the_front_door_has_binaries", only_the_front_door_has_binaries),
        ("the_bare_library_is_light", the_bare_library_is_light),
        ("unsafe_is_in_one_module", unsafe_is_in_one_module),
        ("rules_have_no_socket_and_no_clock", rules_have_no_socket_and_no_clock),
        ("no_verdict_is_keyed_on_a_server", no_verdict_is_keyed_on_a_server),
        ("imports_make_no_circle", imports_make_no_circle),
        ("a_protocol_is_named_in_its_own_folders", a_protocol_is_named_in_its_own_folders),
        ("no_message_is_parsed", no_message_is_parsed),
        ("platform_code_is_in_one_place", platform_code_is_in_one_place),
    ];
    let trial = |(name, check): (&str, fn())| {
        Trial::test(format!("invariants::{name}"), move || {
            check();
            Ok(())
        })
    };
    checks.map(trial).into()
}

fn dependencies_point_one_way() {
    // A crate may use those of a lower rank. Only the front door is above the runner, and nothing is above the faults.
    let rank = |name: &str| match name.strip_prefix("debugspec")? {
        "-fixtures" => Some(0),
        "-harness" => Some(1),
        "-handshakes" => Some(2),
        "-replay" | "-recorder" => Some(3),
        "-smoke" | "-runner" => Some(4),
        "" | "-faults" => Some(5),
        other => panic!("debugspec{other} has no place in the order"),
    };
    for package in packages() {
        let name = package["name"].as_str().unwrap();
        let used = package["dependencies"].as_array().unwrap().iter().filter(|used| used["kind"] != "dev");
        for used in used.map(|used| used["name"].as_str().unwrap()).filter(|used| rank(used).is_some()) {
            assert!(rank(used) < rank(name) && name != "debugspec-runner", "{name} depends on {used}");
        }
    }
}

fn only_the_front_door_has_binaries() {
    let has_binary = |package: &Value| package["targets"].as_array().unwrap().iter().any(|it| it["kind"][0] == "bin");
    let names: Vec<_> = packages().into_iter().filter(has_binary).map(|mut it| it["name"].take()).collect();
    assert_eq!(names, ["debugspec"]);
}

fn the_bare_library_is_light() {
    let tree = |features| cargo(&format!("tree --package debugspec --edges no-dev --prefix none {features}"));
    let (whole, bare) = (tree(""), tree("--no-default-features"));
    for heavy in ["rquickjs-sys v", "chromiumoxide v"] {
        assert!(whole.contains(heavy) && !bare.contains(heavy), "{heavy}");
    }
}

fn unsafe_is_in_one_module() {
    assert_eq!(sources_with(&["."], &["unsafe_code"]), ["runner/src/engine/raw/mod.rs"]);
    for package in packages() {
        let manifest = std::fs::read_to_string(package["manifest_path"].as_str().unwrap()).unwrap();
        let lints = ["[lints]\nworkspace = true", "unsafe_code = \"deny\""];
        assert!(lints.iter().any(|lint| manifest.contains(lint)), "{} allows unsafe code", package["name"]);
    }
}

fn rules_have_no_socket_and_no_clock() {
    let pure = [
        "handshakes/src/transcript.rs",
        "harness/src/protocols/cdp/monitor.rs",
        "harness/src/protocols/dap/codec.rs",
        "harness/src/protocols/dap/monitor.rs",
        "harness/src/schema",
        "harness/src/wire/ws/assembler.rs",
        "harness/src/wire/ws/deflate.rs",
        "harness/src/wire/ws/frame.rs",
        "replay/src/cdp/compile",
        "replay/src/cdp/explore/compare.rs",
        "replay/src/cdp/player",
        "replay/src/cdp/repair",
        "replay/src/dap/bindings.rs",
        "replay/src/dap/explore/judge.rs",
    ];
    assert_eq!(sources_with(&pure, &["tokio", "Instant", "SystemTime", "std::net", "std::thread"]), [""; 0]);
}

fn no_verdict_is_keyed_on_a_server() {
    // `node` is missing because it is also a type of target and of value, and chromiumoxide is a client.
    let names = ["\"chromium\"", "\"deno", "\"lightpanda", "\"debugpy", "\"gdb", "\"lldb", "\"runner"];
    // That file finds the programs of the presets.
    assert_eq!(sources_with(&["harness", "handshakes", "replay"], &names), ["harness/src/installed.rs"]);
}

fn a_protocol_is_named_in_its_own_folders() {
    let signs = [
        "Protocol::Cdp",
        "Protocol::Dap",
        "Self::Cdp",
        "Self::Dap",
        "protocols::cdp",
        "protocols::dap",
        "suites::cdp",
        "suites::dap",
        "&cdp::",
        "&dap::",
        "use crate::cdp::{",
        "use crate::dap::",
        "super::cdp",
        "super::dap",
    ];
    let mut found = sources_with(&["debugspec", "handshakes", "harness", "recorder", "replay", "smoke"], &signs);
    found.retain(|file| !file.trim_end_matches(".rs").split('/').any(|part| part == "cdp" || part == "dap"));
    let matches = [
        "debugspec/src/cli/tooling/mod.rs",
        "harness/src/protocols/name.rs",
        "harness/src/protocols/registry.rs",
        "recorder/src/protocols.rs",
        "replay/src/registry.rs",
        "smoke/src/drivers.rs",
    ];
    assert_eq!(found, matches);
}

fn no_message_is_parsed() {
    let words = [
        "failure.message",
        "result.message",
        "case.message",
        ".message()",
        ".headline()",
        ".summary",
        ".because",
        "lack.reason",
        ".words",
    ];
    let readings = [
        "contains",
        "starts_with",
        "ends_with",
        "strip_prefix",
        "strip_suffix",
        "split_once",
        "find",
        "split_whitespace",
    ];
    let signs: Vec<_> = words.iter().flat_map(|words| readings.map(|reading| format!("{words}.{reading}("))).collect();
    let members = ["debugspec", "handshakes", "harness", "recorder", "replay", "smoke"];
    // A report of the first release has only words for some things.
    let migration = ["harness/src/report/load.rs"];
    assert_eq!(sources_with(&members, &signs.iter().map(String::as_str).collect::<Vec<_>>()), migration);
}

fn imports_make_no_circle() {
    for member in ["harness", "replay"] {
        let src = root().join(member).join("src");
        assert_eq!(Imports::read(&src, &sources(&src)).circles(), [""; 0]);
    }
}

fn platform_code_is_in_one_place() {
    let signs = ["::unix::", "::windows::", "nix::", "libc::", "target_os", "(unix)", "(windows)", "consts::OS"];
    // The runner shares no code with the harness, and has one socket option to choose.
    assert_eq!(sources_with(&["."], &signs), ["harness/src/platform.rs", "runner/src/listener.rs"]);
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn cargo(line: &str) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.args(line.split_whitespace()).arg("--frozen").current_dir(root()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn packages() -> Vec<Value> {
    let mut metadata: Value = serde_json::from_str(&cargo("metadata --no-deps --format-version 1")).unwrap();
    serde_json::from_value(metadata["packages"].take()).unwrap()
}

/// The files of the crates' `src` folders that are in one of `places` and hold one of `signs`.
fn sources_with(places: &[&str], signs: &[&str]) -> Vec<String> {
    let places: Vec<_> = places.iter().map(|place| root().join(place)).collect();
    places.iter().for_each(|place| assert!(place.exists(), "{place:?} has moved"));
    let has_sign = |file: &PathBuf| {
        // A call may be broken over lines, and a test may say what it likes.
        let code = std::fs::read_to_string(file).unwrap();
        let code: String = code.split("#[cfg(test)]\nmod tests {").next().unwrap().lines().map(str::trim).collect();
        !file.ends_with("tests.rs") && signs.iter().any(|sign| code.contains(sign))
    };
    let files = entries(root()).flat_map(|member| sources(&member.join("src")));
    let found = files.filter(|file| places.iter().any(|place| file.starts_with(place))).filter(has_sign);
    let mut names: Vec<_> = found.map(|file| file.strip_prefix(root()).unwrap().display().to_string()).collect();
    names.sort();
    names
}

fn sources(path: &Path) -> Vec<PathBuf> {
    if path.extension() == Some("rs".as_ref()) {
        return vec![path.into()];
    }
    entries(path).flat_map(|entry| sources(&entry)).collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path())
}
