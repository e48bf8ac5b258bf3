//! Secrets and other people's tabs reach no file and no message, and what is left still replays.

use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use debugspec_faults::{Proxy, plant};
use debugspec_harness::installed;
use debugspec_harness::run::schedule;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{ENGINE, Ended, Folder, finish, start, test};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/secrets");
const REPORTS: &str = "--json run.json --junit run.xml --html run.html";

const SECRETS: [(&str, &str); 14] = [
    ("submitted", "Qu1nce & jam+é"),
    ("filled", "damsonplum"),
    ("typed", "greengage"),
    ("assigned", "loganberry"),
    ("json", "M3dlar/\"tree\""),
    ("basic", "s0rbapple!"),
    ("key", "k-51f0c2aa97d3"),
    ("session", "s-0d77be41c6f2"),
    ("signature", "Zm9+c2ln/bmF0dXJl=="),
    ("multipart", "cloudberry pie"),
    ("stored", "st-93ab07e1d5c4"),
    ("oauth", "oc-6e1fd0b8a274"),
    ("fulfilled", "at-28c9e5f3b6a0"),
    ("cookie", "ck-7b4a1d90e3f5"),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        test("secrets::a_command_line_stays_out_of_reports", &[], a_command_line_stays_out_of_reports),
        test("secrets::a_url_stays_out_of_reports", &[], a_url_stays_out_of_reports),
    ];
    for client in ["puppeteer-core", "playwright-core"] {
        let needs = ["node", "chromium", client];
        trials.push(test(&format!("secrets::signing_in::{client}"), &needs, move |it| signing_in(it, client)));
        trials.push(test(&format!("secrets::assertions::{client}"), &needs, move |it| assertions(it, client)));
    }
    trials
}

/// As it is, in JSON, percent-encoded, and in base64 at each offset.
fn spellings(secret: &str) -> Vec<String> {
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_.!".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let escaped: String = secret.bytes().map(escape).collect();
    let in_json = json!(secret).to_string().trim_matches('"').to_owned();
    let plain = [secret.into(), in_json, escaped.replace("%20", "+"), escaped];
    let base64 = |text: &String, offset: usize| {
        BASE64_STANDARD_NO_PAD.encode(&text.as_bytes()[offset..][..(text.len() - offset) / 3 * 3])
    };
    plain.iter().flat_map(|text| [text.clone(), base64(text, 0), base64(text, 1), base64(text, 2)]).collect()
}

#[track_caller]
fn assert_clean(secrets: &[&str], place: &str, text: &str) {
    let lines = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let keys: String = lines.filter_map(|line| line["send"]["params"]["text"].as_str().map(String::from)).collect();
    for spelling in secrets.iter().flat_map(|secret| spellings(secret)) {
        let line = text.lines().chain([keys.as_str()]).find(|line| line.contains(&spelling));
        assert!(line.is_none(), "{place} has {spelling}: {line:?}");
    }
}

#[track_caller]
fn assert_all_clean(secrets: &[&str], folder: &Folder, ended: &Ended, files: &[&str]) {
    assert_clean(secrets, "the terminal", &format!("{}{}", ended.stdout, ended.stderr));
    files.iter().for_each(|file| assert_clean(secrets, file, &folder.read(file)));
}

fn signing_in(folder: &Folder, client: &str) {
    folder.write("secrets.json", Value::from_iter(SECRETS).to_string());
    let browser = start("chromium");
    let url = format!("http://{}", browser.address);
    schedule::runtime().block_on(async {
        let tab = "/json/new?data:text/html,%3Ctitle%3Esomebodys-savings%3C/title%3E";
        browser.link().request("PUT", tab, &[]).await.unwrap();
    });
    let secrets: Vec<_> = SECRETS.iter().map(|(_, secret)| *secret).chain(["somebodys-savings"]).collect();
    let (script, package) = (format!("{HERE}/sign-in.mjs"), installed::npm_package(client).unwrap());

    let capture = format!("recorder capture --url {url} --timeout 60 -o captured.jsonl");
    let captured =
        folder.run(&format!("{capture} -- node '{script}' {package:?} {{url}} secrets.json")).says(0, "Wrote");
    assert_all_clean(&secrets, folder, &captured, &["captured.jsonl"]);

    let mut logged = Command::new(installed::program("node").unwrap());
    logged.arg(script).arg(package).arg(&url).arg(folder.path("secrets.json"));
    logged.env("NODE_DEBUG", "puppeteer:*").env("DEBUG", "pw:protocol");
    folder.write("client.log", finish(logged).says(0, "Fetch.fulfillRequest").stderr);
    let imported = folder.run("recorder import client.log -o imported.jsonl").says(0, "redacted");
    assert_all_clean(&secrets, folder, &imported, &["imported.jsonl"]);
    folder.run("recorder import client.log -o kept.jsonl --keep-secrets").says(0, "Read a");
    let kept = folder.read("kept.jsonl");
    for secret in secrets.iter().filter(|secret| **secret != "greengage") {
        assert!(spellings(secret).iter().any(|spelling| kept.contains(spelling)), "{secret} was never in the log");
    }

    let faulty = Proxy::start(&browser.address, plant().reply("Input.dispatchKeyEvent", |it| it.duplicate())).unwrap();
    let on_faulty = format!("--url {} --timeout 10", faulty.url());
    let reproduced = folder.run(&format!("debugspec repro client.log -o bug.jsonl {on_faulty}")).says(1, "Wrote");
    assert_all_clean(&secrets, folder, &reproduced, &["bug.jsonl"]);
    let check = format!("debugspec check --recording bug.jsonl --filter 'replay::bug::*' {REPORTS} {on_faulty}");
    assert_all_clean(&secrets, folder, &folder.run(&check).says(1, "FAIL"), &["run.json", "run.xml", "run.html"]);
}

/// Redacted and elided, a recording passes on a good server, and each of its assertions can still fail.
fn assertions(folder: &Folder, client: &str) {
    let browser = start("chromium");
    let target = format!("--url http://{} --timeout 60", browser.address);
    let package = installed::npm_package(client).unwrap();
    let script = format!("node '{HERE}/asserting.mjs' {package:?} {{url}} {{origin}}");
    folder.run(&format!("recorder capture {target} --elide -o mine.jsonl -- {script}")).says(0, "Wrote");
    let recording = folder.read("mine.jsonl");
    assert_clean(&["quince"], "the recording", &recording);
    let check = |name: &str| {
        folder.run(&format!("debugspec check {target} --recording {name}.jsonl --filter replay::{name}::transcript"))
    };
    check("mine").says(0, "1 pass");
    for value in ["expression 1", "function() 1", "element button"] {
        assert!(recording.contains(&format!("\"value\":\"{value}\"")), "{value}");
        folder.write("other.jsonl", recording.replace(&format!("\"value\":\"{value}\""), "\"value\":\"another\""));
        check("other").says(1, value);
    }
}

fn a_command_line_stays_out_of_reports(folder: &Folder) {
    let secrets = ["elderflower", "n3ctarine-stone", "t4yberry-in-env", "inherited-m4ngo"];
    // It prints them with nothing around them that would give them away, and one where a long line is split.
    let script = r#"echo "got $2 and $3 $ANY $MY_TOKEN" >&2; printf '%495s%s\n' - "$2" >&2; exit 3"#;
    folder.write("server.sh", script);
    let words = format!("--password {} redis://me:{}@db", secrets[0], secrets[1]);
    let command: Vec<_> = ["sh", "server.sh"].into_iter().chain(words.split(' ')).collect();
    folder.write("server.toml", format!("command = {command:?}\nenv = {{ ANY = {:?} }}", secrets[2]));
    let mut check = folder.command("debugspec check --server server.toml");
    check.env("MY_TOKEN", secrets[3]);
    let ended = finish(check).says(2, "got REDACTED and redis://me:REDACTED@db REDACTED REDACTED");
    assert!(!ended.stderr.contains("flower"), "{}", ended.stderr);
    assert_all_clean(&secrets, folder, &ended, &[]);

    let runner = env!("CARGO_BIN_EXE_debugspec-runner");
    folder.write("server.sh", format!("echo \"got $2\" >&2; exec '{runner}' --inspect-brk=127.0.0.1:$4 \"$5\""));
    folder.write("claims.toml", "[engine]\nmethods = [\"Page.navigate\"]");
    let check =
        format!("debugspec check --manifest claims.toml --filter 'replay::*::Runtime.evaluate' {REPORTS} --timeout 60");
    let ended =
        folder.run(&format!("{check} -- sh server.sh {words} {{port}} {{script}}")).says(1, "--password REDACTED");
    assert_all_clean(&secrets, folder, &ended, &["run.json", "run.xml", "run.html"]);
}

fn a_url_stays_out_of_reports(folder: &Folder) {
    let secrets = ["rosalind", "p0megranate", "t0k3n-of-the-url", "k3y-with-no-name"];
    let [user, password, token, key] = secrets;
    let good = start(ENGINE);
    let faulty = Proxy::start(&good.address, plant().reply("Runtime.evaluate", |it| it.duplicate())).unwrap();
    let url = faulty.url().replace("://", &format!("://{user}:{password}@")) + &format!("/?token={token}&k={key}&v=2");
    let ended = folder.run(&format!("debugspec check --url '{url}' --filter 'cdp::envelope::*' {REPORTS}"));
    let ended = ended.says(1, "://REDACTED:REDACTED@").says(1, "?token=REDACTED&k=REDACTED&v=2");
    folder.run("debugspec report run.json --markdown run.md").says(1, "fail");
    assert_all_clean(&secrets, folder, &ended, &["run.json", "run.xml", "run.html", "run.md"]);
    let refused = folder.run(&format!("debugspec check --url '{}'", url.replace("http", "ftp"))).says(2, "must start");
    assert_all_clean(&secrets, folder, &refused, &[]);
}
