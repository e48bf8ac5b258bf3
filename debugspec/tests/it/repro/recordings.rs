//! Bundled recordings stand for logs, on the runner, so these need nothing installed.

use debugspec_faults::{Plant, Proxy, dap, plant};
use debugspec_harness::run::schedule;
use debugspec_harness::server::{Place, Target};
use libtest_mimic::Trial;
use serde_json::json;

use super::{commands, tells_apart};
use crate::support::{ENGINE, Folder, start, test};

const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../handshakes/clients");
const TO_A_FILE: &str = "--shrink -o bugs/bug.jsonl";

pub fn trials() -> Vec<Trial> {
    vec![
        test("repro::keeps_the_parameter_that_matters", &[], keeps_the_parameter_that_matters),
        test("repro::keeps_the_causes_of_a_pause", &[], keeps_the_causes_of_a_pause),
        test("repro::shrinks_an_editors_session", &[], shrinks_an_editors_session),
        test("repro::leaves_secrets_out", &["lightpanda"], leaves_secrets_out),
        test("repro::mistakes_are_named", &[], mistakes_are_named),
    ]
}

/// Shrinks the DevTools frontend's session on a faulty runner.
fn shrink_on_an_engine(folder: &Folder, plant: Plant, finding: &str) {
    let good = start(ENGINE);
    let faulty = Proxy::start(&good.address, plant).unwrap();
    let on_faulty = format!("--url {}", faulty.url());
    let shrunk = folder.run(&format!("debugspec repro {RECORDINGS}/devtools/debug.jsonl {TO_A_FILE} {on_faulty}"));
    println!("{}{}", shrunk.says(1, finding).says(1, "Shrunk from").stdout, folder.read("bugs/bug.jsonl"));
    tells_apart(folder, &on_faulty, finding, "");
}

fn keeps_the_parameter_that_matters(folder: &Folder) {
    let refuses_previews = plant().command("Runtime.getProperties", |command| {
        if command.body()["generatePreview"] == true {
            command.refuse(-32000, "no previews");
        }
    });
    shrink_on_an_engine(folder, refuses_previews, "no previews");
    let (method, params) = commands(folder).pop().unwrap();
    assert_eq!(method, "Runtime.getProperties");
    assert_eq!(params.as_object().unwrap().keys().collect::<Vec<_>>(), ["objectId", "generatePreview"]);
    assert!(commands(folder).len() <= 8);
}

fn keeps_the_causes_of_a_pause(folder: &Folder) {
    let plant = plant().event("Debugger.paused", |event| drop(event.remove("/params/reason")));
    shrink_on_an_engine(folder, plant, "the required field reason is missing");
    let methods: Vec<_> = commands(folder).into_iter().map(|(method, _)| method).collect();
    assert!(methods.len() <= 8 && methods.contains(&"Debugger.enable".into()), "{methods:?}");
}

fn shrinks_an_editors_session(folder: &Folder) {
    let place = Place::new("nothing", "").unwrap();
    let port = place.port;
    let good = Target::command([env!("CARGO_BIN_EXE_debugspec-runner"), "--dap-stdio"].map(Into::into).into()).unwrap();
    let refuses = plant().command("variables", |request| request.refuse(1, "out of memory"));
    let (listening, has_begun) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        // The first poll binds the port.
        let serve = async { tokio::join!(dap::serve(port, &good, &refuses), async { listening.send(()) }) };
        schedule::runtime().block_on(serve)
    });
    has_begun.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
    let file = "protocol = 'dap'\ndebuggee = 'javascript'\nlaunch.program = '{script}'";
    folder.write("faulty.toml", format!("url = 'tcp://127.0.0.1:{port}'\n{file}"));
    let repro = format!("debugspec repro {RECORDINGS}/vscode/debug.jsonl");
    folder.run(&repro).says(0, "No finding");
    let shrunk = folder.run(&format!("{repro} {TO_A_FILE} --server faulty.toml"));
    println!("{}{}", shrunk.says(1, "out of memory").stdout, folder.read("bugs/bug.jsonl"));
    let requests: Vec<_> = commands(folder).into_iter().map(|(command, _)| command).collect();
    // A replay opens the scopes that it is given, as editors do, so `variables` needs no line of its own.
    assert!(requests.len() <= 8 && requests.ends_with(&["stackTrace", "scopes"].map(Into::into)));
    tells_apart(folder, "--server faulty.toml", "out of memory", "--server runner-dap");
}

fn leaves_secrets_out(folder: &Folder) {
    let good = start("lightpanda");
    let faulty =
        Proxy::start(&good.address, plant().reply("Network.setExtraHTTPHeaders", |it| it.duplicate())).unwrap();
    let header = std::fs::read_to_string(format!("{RECORDINGS}/puppeteer/page.jsonl")).unwrap();
    let params = json!({"headers": {"Authorization": "Bearer hunter2"}});
    let command =
        json!({"send": {"id": 1, "method": "Network.setExtraHTTPHeaders", "params": params, "sessionId": "page"}});
    folder.write("report.jsonl", format!("{}\n{command}\n", header.lines().next().unwrap()));
    let repro = format!("debugspec repro report.jsonl --shrink --url {}", faulty.url());
    folder.run(&repro).says(1, "Wrote report-repro.jsonl");
    let written = folder.read("report-repro.jsonl");
    assert!(written.contains(r#""Authorization":"REDACTED""#) && !written.contains("hunter2"), "{written}");
    folder.run(&repro).says(2, "is there already");
}

fn mistakes_are_named(folder: &Folder) {
    std::fs::copy(format!("{RECORDINGS}/helix/debug.jsonl"), folder.path("helix.jsonl")).unwrap();
    folder.run("debugspec repro nowhere.log").says(2, "nowhere.log");
    folder.run("debugspec repro helix.jsonl --server runner").says(2, "is of DAP, and the server speaks CDP");
    folder.run("debugspec repro helix.jsonl -o ./helix.jsonl").says(2, "is also an input");
    folder
        .run(&format!("debugspec repro {RECORDINGS}/puppeteer/page.jsonl --finding 99"))
        .says(2, "there is no finding 99");
}
