//! `recorder import`.

use std::process::Command;

use debugspec_harness::installed;
use libtest_mimic::Trial;

use crate::support::{Folder, finish, start, test, verdicts};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const SECRET: &str = r#"pw:protocol SEND ► {"id":1,"method":"Network.setCookie","params":{"value":"hunter2"}}"#;

pub fn trials() -> Vec<Trial> {
    vec![
        test("import::logs_replay_on_chromium", &["chromium", "node", "puppeteer-core"], logs_replay_on_chromium),
        test("import::dap_logs_replay", &[], dap_logs_replay),
        test("import::secrets_are_redacted", &[], secrets_are_redacted),
        test("import::either_protocol_of_a_trace", &[], either_protocol_of_a_trace),
        test("import::a_refusal_loses_nothing", &[], a_refusal_loses_nothing),
    ]
}

fn import_sample(folder: &Folder, name: &str, more: &str) -> String {
    folder.run(&format!("recorder import '{ROOT}/recorder/tests/logs/{name}' {more}")).says(0, "Read a").stderr
}

fn assert_transcripts_pass(folder: &Folder, target: &str, count: usize) {
    folder
        .run(&format!("debugspec check {target} --recording logs --filter 'replay::log-*' --json run.json"))
        .says(0, "pass");
    let verdicts = verdicts(&folder.json("run.json"));
    let passed = verdicts.iter().filter(|(name, verdict)| name.ends_with("::transcript") && *verdict == "pass");
    assert_eq!(passed.count(), count, "{verdicts:?}");
}

/// The samples have none of a client's own scripts, so one log with them is made here.
fn logs_replay_on_chromium(folder: &Folder) {
    let browser = start("chromium");
    let url = format!("http://{}", browser.address);
    let mut client = Command::new(installed::program("node").unwrap());
    let package = installed::peers_folder().unwrap().join("npm/node_modules/puppeteer-core");
    client
        .arg(format!("{ROOT}/scripts/log-client.mjs"))
        .arg(package)
        .args([&url, "page"])
        .env("NODE_DEBUG", "puppeteer:*");
    let log = finish(client).says(0, "Input.dispatchMouseEvent").stderr;
    folder.write("live.log", &log);
    let commands = log.matches("PUPPETEER:PROTOCOL:SEND").count();
    folder.run("recorder import live.log -o logs/log-live.jsonl").says(0, &format!("{commands} commands"));
    let samples = ["playwright-terminal.log", "puppeteer-24.log", "monitor.json"];
    for (number, name) in samples.iter().enumerate() {
        import_sample(folder, name, &format!("-o logs/log-{number}.jsonl"));
    }
    assert_transcripts_pass(folder, &format!("--url {url} --timeout 60"), samples.len() + 1);
}

fn dap_logs_replay(folder: &Folder) {
    import_sample(folder, "helix.log", "-o logs/log-helix.jsonl");
    import_sample(folder, "debugpy.log", "-o logs/log-debugpy.jsonl");
    assert_transcripts_pass(folder, "--server runner-dap", 2);
}

fn secrets_are_redacted(folder: &Folder) {
    folder.write("a.log", SECRET);
    folder.run("recorder import a.log -o kept.jsonl --keep-secrets").says(0, "1 command");
    assert!(folder.read("kept.jsonl").contains("hunter2"));
    for source in ["a.log", "kept.jsonl"] {
        folder.run(&format!("recorder import {source} -o a.jsonl")).says(0, "redacted: 1");
        assert_eq!(folder.read("a.jsonl"), folder.read("kept.jsonl").replace("hunter2", "REDACTED"));
    }
}

fn either_protocol_of_a_trace(folder: &Folder) {
    assert!(import_sample(folder, "js-debug.json", "-o cdp.jsonl").contains("messages of the other protocol"));
    import_sample(folder, "js-debug.json", "-o dap.jsonl --protocol dap");
    folder.run("recorder show cdp.jsonl").says(0, "Debugger.enable");
    folder.run("recorder show dap.jsonl").says(0, "setBreakpoints");
}

fn a_refusal_loses_nothing(folder: &Folder) {
    folder.write("old.jsonl", "old");
    folder.write("a.log", SECRET);
    folder.run("recorder import a.log -o good.jsonl").says(0, "1 command");
    folder.write("damaged.jsonl", folder.read("good.jsonl") + "oops\n");
    std::fs::File::create(folder.path("huge.log")).unwrap().set_len((1 << 30) + 1).unwrap();
    std::fs::hard_link(folder.path("a.log"), folder.path("hard")).unwrap();
    debugspec_harness::platform::symlink("a.log", folder.path("soft")).unwrap();
    for (arguments, cause) in [
        ("a.log -o hard", "is the log itself"),
        ("a.log -o soft", "is the log itself"),
        ("missing.log -o old.jsonl", "missing.log: No such file"),
        ("huge.log -o old.jsonl", "larger than the limit of 1 GiB"),
        ("damaged.jsonl -o old.jsonl", "damaged.jsonl:4: damaged"),
        ("a.log -o old.jsonl --protocol dap", "has no message of DAP"),
        ("a.log -o ./a.log", "is the log itself"),
    ] {
        folder.run(&format!("recorder import {arguments}")).says(2, cause);
    }
    assert_eq!([folder.read("old.jsonl"), folder.read("a.log")], ["old", SECRET]);
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 7);
}
