//! `recorder capture`, `show`, `diff` and `needs`.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use debugspec_handshakes::Bundled;
use debugspec_handshakes::client::{Client, Registry};
use debugspec_harness::installed;
use debugspec_harness::platform::Group;
use debugspec_harness::protocols::cdp::Server;
use debugspec_harness::run::schedule;
use debugspec_harness::server::Target;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{ENGINE, Folder, finish, start, test};

pub fn trials() -> Vec<Trial> {
    let browser = ["node", "chromium", "puppeteer-core"];
    let mut trials = vec![
        test("recorder::show_tells_the_conversation", &[], show_tells_the_conversation),
        test("recorder::show_keeps_text_as_text", &[], show_keeps_text_as_text),
        test("recorder::diff_compares_needs", &[], diff_compares_needs),
        test("recorder::bad_input_is_named", &[], bad_input_is_named),
        test("recorder::a_release_is_installed_once", &[], a_release_is_installed_once),
        test("recorder::a_killed_capture_opens", &[], a_killed_capture_opens),
        test("recorder::ctrl_c_ends_listening", &[], ctrl_c_ends_listening),
        test("recorder::a_busy_port_loses_nothing", &[], a_busy_port_loses_nothing),
        test("recorder::a_false_start_loses_nothing", &[], a_false_start_loses_nothing),
        test("recorder::a_failed_client_is_kept", &["node", "puppeteer-core"], a_failed_client_is_kept),
        test("recorder::a_script_of_ones_own", &browser, a_script_of_ones_own),
        test("recorder::needs_are_told_from_habits", &browser, needs_are_told_from_habits),
    ];
    let clients = Client::bundled().unwrap();
    for Bundled { client, scenario, .. } in debugspec_handshakes::bundled() {
        let Some(own) = clients.iter().find(|own| own.name == client && own.driver.is_some()) else { continue };
        // The editors are not installed with the other peers, and have tests of their own.
        if own.protocol != debugspec_harness::Protocol::Cdp {
            continue;
        }
        // The recorder installs those of other registries itself.
        let from_npm = own.packages.iter().filter(|package| package.registry == Registry::Npm);
        let packages: Vec<_> = from_npm.map(|package| package.name.as_str()).collect();
        let (name, is_pinned) =
            (format!("recorder::captures_what_is_bundled::{client}::{scenario}"), !packages.is_empty());
        let body = move |folder: &Folder| captures_what_is_bundled(folder, client, scenario, is_pinned);
        trials.push(test(&name, &[&["node", "chromium"], &packages[..]].concat(), body));
    }
    trials
}

const HEADER: &str =
    r#"{"format":1,"protocol":"cdp","client":{"name":"c","version":"1"},"server":{"name":"s","version":"2"}}"#;

fn bundled(name: &str) -> String {
    format!("'{}/../handshakes/clients/{}.jsonl'", env!("CARGO_MANIFEST_DIR"), name.replacen('.', "/", 1))
}

fn summary(folder: &Folder, file: &str) -> Value {
    serde_json::from_str(&folder.run(&format!("recorder show --json {file}")).says(0, "").stdout).unwrap()
}

fn captures_what_is_bundled(folder: &Folder, client_name: &str, name: &str, is_pinned: bool) {
    folder
        .run(&format!("recorder capture --client {client_name} --scenario {name} --elide -o new.jsonl"))
        .says(0, "Wrote");
    let old = bundled(&format!("{client_name}.{name}"));
    assert_eq!(summary(folder, "new.jsonl")["steps"], summary(folder, &old)["steps"]);
    assert!(!folder.read("new.jsonl").contains(env!("CARGO_MANIFEST_DIR").trim_end_matches("/debugspec")));
    // The frontend is whichever the browser brings, so it is not pinned.
    if is_pinned {
        folder.run(&format!("recorder diff {old} new.jsonl")).says(0, "No difference.");
    }
}

fn show_tells_the_conversation(folder: &Folder) {
    let file = bundled("puppeteer.page");
    folder.run(&format!("recorder show {file}")).says(0, "\n== goto\n").says(0, " Page.navigate {\"frameId\"");
    let counts = summary(folder, &file);
    assert_eq!(counts["steps"], json!(["connect", "new_page", "goto", "evaluate", "click", "screenshot", "close"]));
    assert_eq!(counts["methods"]["Input.dispatchMouseEvent"], 3);
    assert_eq!(counts["commands"], counts["replies"]);
}

fn show_keeps_text_as_text(folder: &Folder) {
    let lines = [HEADER, r#"{"send":{"id":1,"method":"A.\u001b[2J\nb"}}"#, r#"{"recv":"nonsense"}"#, r#"{"recv":{"id"#];
    folder.write("odd.jsonl", lines.join("\n"));
    let shown = folder.run("recorder show odd.jsonl").says(0, "→ 1 A.\\u{1b}[2J\\nb\n");
    shown.says(0, "neither a reply nor an event: \"nonsense\"").says(0, "line 4, the last, was cut short");
}

fn diff_compares_needs(folder: &Folder) {
    let side = |name: &str, needs: &[&str], survives: &[&str]| {
        let sends =
            [needs, survives].concat().into_iter().map(|method| format!("\n{}", json!({"send": {"method": method}})));
        folder.write(&format!("{name}.jsonl"), HEADER.to_owned() + &sends.collect::<String>());
        let habit = |method: &&str| json!({"kind": "method", "method": method, "step": "goto", "symptom": "hangs"});
        let (needs, survives): (Vec<_>, Vec<_>) =
            (needs.iter().map(habit).collect(), survives.iter().map(habit).collect());
        let measured = json!({"format": 1, "client": "c", "version": "1", "scenario": "page", "server": "s",
            "needs": needs, "survives": survives, "unsettled": []});
        folder.write(&format!("{name}.needs.json"), measured.to_string());
    };
    side("old", &["A.always", "A.relaxed"], &[]);
    side("new", &["A.always", "A.new"], &["A.relaxed"]);
    let changes = "\n\n+ A.new\n+ needs the method A.new, at step goto\n- needed the method A.relaxed, at step goto\n";
    assert!(folder.run("recorder diff old.jsonl new.jsonl").says(0, changes).stdout.ends_with(changes));
}

fn bad_input_is_named(folder: &Folder) {
    folder.write("damaged.jsonl", format!("{HEADER}\n{{oops\n"));
    for (line, cause) in [
        ("show missing.jsonl", "missing.jsonl: No such file"),
        ("show damaged.jsonl", "damaged.jsonl:2: damaged"),
        ("capture -o x", "name a client with --client"),
        ("capture --client selenium -o x", "is neither a client file nor a bundled client (agent-browser, "),
        ("capture --client puppeteer --scenario walk -o x", "it has page, tour, engine"),
        ("capture --client puppeteer --server node -o x -- node", "one too many"),
        ("capture --url ftp://x -o x", "must start with http://"),
    ] {
        folder.run(&format!("recorder {line}")).says(2, cause);
    }
    assert!(!folder.path("x").exists());
}

/// The stand-in for npm counts its runs, and installs version 9.9.9 whatever it is asked for.
fn a_release_is_installed_once(folder: &Folder) {
    let npm = r#"#!/bin/sh
        echo run >> npm.log
        case "$*" in *@0.0.0*) echo 'no such version' >&2; exit 1;; esac
        for prefix; do package=$prefix/node_modules/puppeteer-core; done
        mkdir -p "$package" && echo '{"version": "9.9.9"}' > "$package/package.json""#;
    folder.write("bin/npm", npm);
    std::fs::set_permissions(folder.path("bin/npm"), PermissionsExt::from_mode(0o755)).unwrap();
    let capture = |version: &str| {
        let mut command = folder.command(&format!("recorder capture --client puppeteer@{version} -o x -- ./no-server"));
        command.env("DEBUGSPEC_PEERS", folder.0.path());
        finish(command)
    };
    capture("latest").says(2, "./no-server");
    capture("9.9.9").says(2, "./no-server");
    assert_eq!(folder.read("npm.log"), "run\n");
    capture("0.0.0").says(2, "npm could not install puppeteer-core@0.0.0:\nno such version");
    let kept: Vec<_> = folder.path("cache").read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(kept, ["puppeteer-core@9.9.9"]);
}

/// Starts a recorder that listens, and sends a value through it that only the next command shows to be a secret.
fn listen_and_evaluate(folder: &Folder, flags: &str) -> (Group, impl Sized) {
    let mut command =
        folder.command(&format!("recorder capture --server {ENGINE} --timeout 60 {flags} -o heard.jsonl"));
    let mut recorder = Group::spawn(command.stderr(Stdio::piped())).unwrap();
    let mut lines = BufReader::new(recorder.leader.stderr.take().unwrap()).lines();
    let banner = lines.next().unwrap().unwrap();
    let mut proxy = Target::url(banner.split(' ').nth(2).unwrap()).unwrap();
    proxy.timeout = Duration::from_secs(60);
    schedule::runtime().block_on(async {
        let mut peer = Server::start_held(&proxy).await.unwrap().link().connection().await.unwrap();
        peer.call("Runtime.evaluate", json!({"expression": "'hunter2'"})).await.unwrap();
        let params = json!({"expression": "6 * 7", "headers": {"Authorization": "hunter2"}});
        assert_eq!(peer.call("Runtime.evaluate", params).await.unwrap()["result"]["value"], 42);
    });
    (recorder, lines)
}

fn a_killed_capture_opens(folder: &Folder) {
    let (recorder, _stderr) = listen_and_evaluate(folder, "");
    let deadline = Instant::now() + Duration::from_secs(60);
    let is_settled = |heard: String| heard.contains("\"value\":42") && !heard.contains("hunter2");
    while !std::fs::read_to_string(folder.path("heard.jsonl")).is_ok_and(is_settled) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(10));
    }
    drop(recorder);
    assert_eq!(summary(folder, "heard.jsonl")["replies"], 2);
    assert!(!folder.read("heard.jsonl").contains("hunter2"));
}

fn ctrl_c_ends_listening(folder: &Folder) {
    let (mut recorder, _stderr) = listen_and_evaluate(folder, "--keep-secrets");
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", recorder.leader.id())]).status().unwrap();
    assert!(recorder.leader.wait().unwrap().success());
    assert_eq!(summary(folder, "heard.jsonl")["methods"], json!({"Runtime.evaluate": 2}));
    assert!(folder.read("heard.jsonl").contains("hunter2"));
}

fn a_busy_port_loses_nothing(folder: &Folder) {
    let busy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = busy.local_addr().unwrap().port();
    folder.write("earlier.jsonl", "earlier");
    let line = format!("recorder capture --server {ENGINE} --timeout 60 --listen {port} -o earlier.jsonl");
    folder.run(&line).says(2, &format!("cannot listen on port {port}"));
    assert_eq!(folder.read("earlier.jsonl"), "earlier");
}

fn a_false_start_loses_nothing(folder: &Folder) {
    folder.write("earlier.jsonl", "earlier");
    let engine = format!("--server {ENGINE} --timeout 60");
    for (arguments, status, cause) in [
        (format!("{engine} -- ./no-such-client"), 2, "cannot start"),
        (format!("{engine} --elide -- false"), 1, "the client `false` failed"),
        (format!("{engine} -- true"), 2, "no command was recorded: the client never came to the recorder"),
        (format!("{engine} -- sh ./earlier.jsonl"), 2, "is also an input"),
        ("--server runner-dap --listen 0 -- ./no-such-client".into(), 2, "cannot start"),
        ("--dap -- ./no-such-adapter".into(), 2, "no-such-adapter"),
    ] {
        folder.run(&format!("recorder capture -o earlier.jsonl {arguments}")).says(status, cause);
        assert_eq!(folder.read("earlier.jsonl"), "earlier", "{arguments}");
    }
    folder.run(&format!("recorder capture -o new.jsonl {engine} -- ./no-such-client")).says(2, "cannot start");
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 1);
}

fn a_failed_client_is_kept(folder: &Folder) {
    folder
        .run("recorder capture --client puppeteer --server node -o failed.jsonl")
        .says(1, "step connect: puppeteer threw");
    folder.run("recorder show failed.jsonl").says(0, "GET /json/version 200");
}

fn a_script_of_ones_own(folder: &Folder) {
    let script = format!(
        "const browser = await require({:?}).connect({{ browserURL: process.argv[2] }});
         const page = await browser.newPage();
         await page.goto(process.argv[3] + '/second.html');
         console.log(await page.title());
         await browser.disconnect();",
        installed::npm_package("puppeteer-core").unwrap()
    );
    folder.write("mine.cjs", format!("(async () => {{ {script} }})();"));
    let browser = start("chromium");
    let capture = format!("recorder capture --url http://{} --timeout 60 -o mine.jsonl --", browser.address);
    folder.run(&format!("{capture} node -e process.exit(3)")).says(1, "the client `node` failed (exit status: 3)");
    folder.run(&format!("{capture} node mine.cjs {{url}} {{origin}}")).says(0, "Second");
    assert_eq!(summary(folder, "mine.jsonl")["methods"]["Page.navigate"], 1);
}

fn needs_are_told_from_habits(folder: &Folder) {
    let filters = "--only methods --filter Performance.enable --filter WebMCP.enable";
    folder.run(&format!("recorder needs --client puppeteer {filters} --jobs 1 -o needs.json")).says(0, "needs 1,");
    let measured = folder.json("needs.json");
    assert_eq!([&measured["needs"][0]["method"], &measured["needs"][0]["step"]], ["Performance.enable", "new_page"]);
    let forgiven = ["method", "wording"].map(|kind| json!({"kind": kind, "method": "WebMCP.enable"}));
    assert_eq!(measured["survives"], json!(forgiven));
}
