//! `debugspec explore`.

use std::process::Stdio;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use debugspec_faults::stock::{doubles, hollow, never_sends};
use debugspec_faults::{Plant, Proxy, plant};
use libtest_mimic::Trial;

use crate::support::{ENGINE, Folder, start, test, verdicts};

const MISSING: &str = "explore::missing_event::Runtime.consoleAPICalled";

pub fn trials() -> Vec<Trial> {
    vec![
        test("explore::a_finding_is_kept_as_a_case", &[], a_finding_is_kept_as_a_case),
        test("explore::findings_take_known_failures", &[], findings_take_known_failures),
        test("explore::the_seed_decides_the_conversations", &[], the_seed_decides_the_conversations),
        test("explore::an_interrupt_keeps_the_findings", &[], an_interrupt_keeps_the_findings),
        test("explore::with_no_reference_silence_and_breaches_are_found", &[], with_no_reference),
        test("explore::a_server_that_dies_is_a_finding", &[], a_server_that_dies_is_a_finding),
        test("explore::bad_arguments_are_named", &[], bad_arguments_are_named),
        test("explore::the_runner_does_as_node_does", &["node"], the_runner_does_as_node_does),
        test("explore::a_browser_has_its_causes_named", &["chromium"], a_browser_has_its_causes_named),
    ]
}

/// Gives `body` the arguments for a faulty server, and for the good one behind it.
fn behind(preset: &str, plant: Plant, body: impl FnOnce(&str, &str)) {
    let good = start(preset);
    let proxy = Proxy::start(&good.address, plant).unwrap();
    body(&format!("--url {}", proxy.url()), &format!("--url http://{}", good.address));
}

fn failing(folder: &Folder) -> Vec<String> {
    let verdicts = verdicts(&folder.json("report.json"));
    verdicts.into_iter().filter(|(_, verdict)| verdict == "fail").map(|(name, _)| name).collect()
}

fn a_finding_is_kept_as_a_case(folder: &Folder) {
    behind(ENGINE, hollow("Debugger.setSkipAllPauses").and(doubles("Runtime.bindingCalled")), |faulty, good| {
        let explore = "debugspec explore --against runner --seed 1 --conversations 22 --json report.json";
        let ended = folder.run(&format!("{explore} --html report.html -o bugs {faulty}"));
        ended.says(1, "Debugger.setSkipAllPauses had no effect: Debugger.paused came").says(1, "Seed 1.");
        let names = ["explore::doubled_event::Runtime.bindingCalled", "explore::effect::Debugger.setSkipAllPauses"];
        assert_eq!(failing(folder), names);
        assert!(folder.read("report.html").contains(names[1]));
        assert_eq!(verdicts(&folder.json("report.json"))["explore::reached::Debugger.stepOver"], "pass");
        let kept = folder.read("bugs/effect-Debugger.setSkipAllPauses.jsonl");
        assert_eq!(kept.split_once(r#""step":"steps""#).unwrap().1.matches(r#""send""#).count(), 3, "{kept}");

        let check = "debugspec check --recording bugs --filter replay::*-*.*::transcript";
        folder.run(&format!("{check} {faulty}")).says(1, ": 2 fail");
        folder.run(&format!("{check} {good}")).says(0, ": 2 pass");
        folder
            .run(&format!("debugspec repro bugs/doubled_event-Runtime.bindingCalled.jsonl {faulty}"))
            .says(1, "came twice");
    });
}

fn findings_take_known_failures(folder: &Folder) {
    behind(ENGINE, never_sends("Runtime.consoleAPICalled"), |faulty, good| {
        let explore = "debugspec explore --against runner --conversations 6 --known-failures known.toml";
        folder.write("known.toml", "[[known]]\ncase = \"explore::refused::DOM.focus\"\nreason = \"Not yet.\"\n");
        folder.run(&format!("{explore} --seed 1 --bless -o bugs {faulty}")).says(0, "0 failing, 1 known");
        let list = folder.read("known.toml");
        assert!(list.contains(MISSING) && list.contains("Not yet.") && !folder.path("bugs").exists(), "{list}");
        folder.run(&format!("{explore} --seed 2 {faulty}")).says(0, "0 failing, 1 known");
        folder
            .run(&format!("{explore} --seed 2 {good}"))
            .says(0, &format!("Known, and not met in this run: {MISSING}"));
        folder
            .run(&format!("debugspec check --known-failures known.toml --filter known_failures {good}"))
            .says(0, "1 pass");
    });
}

fn the_seed_decides_the_conversations(folder: &Folder) {
    let sent = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&sent);
    let listens = plant().command("*", move |command| {
        let keys: Vec<_> = command.json["params"].as_object().into_iter().flat_map(|it| it.keys().cloned()).collect();
        // That one only asks whether a step is over, as often as it takes.
        log.lock().unwrap().extend((command.method != "Runtime.getIsolateId").then(|| (command.method.clone(), keys)));
    });
    behind(ENGINE, listens, |server, _| {
        let [first, again, other] = [5, 5, 6].map(|seed| {
            folder
                .run(&format!("debugspec explore --no-reference --conversations 4 --seed {seed} {server}"))
                .says(0, "0 failing");
            std::mem::take(&mut *sent.lock().unwrap())
        });
        assert!(first.len() > 80 && first != other);
        assert_eq!(first, again);
    });
}

fn an_interrupt_keeps_the_findings(folder: &Folder) {
    let (sender, begun) = mpsc::channel();
    let tells = plant().command("Runtime.runIfWaitingForDebugger", move |_| _ = sender.send(()));
    behind(ENGINE, never_sends("Runtime.consoleAPICalled").and(tells), |faulty, _| {
        let line = "debugspec explore --against runner --seed 1 --conversations 100000 --json report.json -o bugs";
        let explore = folder.command(&format!("{line} {faulty}")).stdout(Stdio::piped()).spawn().unwrap();
        for _ in 0..25 {
            begun.recv_timeout(Duration::from_secs(120)).unwrap();
        }
        assert!(
            std::process::Command::new("kill")
                .args(["-s", "INT", &explore.id().to_string()])
                .status()
                .unwrap()
                .success()
        );
        let output = explore.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(130));
        assert!(String::from_utf8_lossy(&output.stdout).contains(MISSING));
        assert_eq!(failing(folder), [MISSING]);
        assert!(folder.path("bugs/missing_event-Runtime.consoleAPICalled.jsonl").exists());
    });
}

fn with_no_reference(folder: &Folder) {
    let silent = plant().reply("Runtime.compileScript", |reply| {
        if reply.json.get("result").is_some() {
            reply.discard();
        }
    });
    behind(ENGINE, silent.and(hollow("Debugger.getScriptSource")), |faulty, good| {
        let explore =
            "debugspec explore --no-reference --seed 1 --conversations 22 --timeout 4 --json report.json -o bugs";
        folder.run(&format!("{explore} {faulty}")).says(1, "results, events and effects are not compared");
        assert_eq!(
            failing(folder),
            ["explore::no_reply::Runtime.compileScript", "explore::schema::Debugger.getScriptSource"]
        );
        let check = "debugspec check --recording bugs --filter replay::*-*.*::transcript";
        folder.run(&format!("{check} --timeout 4 {faulty}")).says(1, ": 2 fail");
        folder.run(&format!("{check} {good}")).says(0, ": 2 pass");
    });
}

fn a_server_that_dies_is_a_finding(folder: &Folder) {
    let good = start(ENGINE);
    let proxy = Arc::new(Mutex::new(None));
    let (sender, has_come) = mpsc::channel();
    let fatal = plant().command("Debugger.stepOver", move |command| {
        if command.state["has_paused"] == true {
            command.discard();
            _ = sender.send(());
        }
    });
    let fatal = fatal.event("Debugger.paused", |event| event.state["has_paused"] = true.into());
    let url = proxy.lock().unwrap().insert(Proxy::start(&good.address, fatal).unwrap()).url();
    let ender = std::thread::spawn(move || has_come.recv_timeout(Duration::from_secs(300)).map(|()| drop(proxy)));
    folder
        .run(&format!("debugspec explore --against runner --seed 1 --json report.json --url {url}"))
        .says(1, "Stopped early");
    assert_eq!(failing(folder), ["explore::died::Debugger.stepOver"]);
    ender.join().unwrap().unwrap();
}

fn bad_arguments_are_named(folder: &Folder) {
    folder.write("file", "");
    for (arguments, words) in [
        ("--bless", "--bless needs a file"),
        ("-o file", "is not a folder"),
        ("--against runner-dap", "and the reference DAP"),
        ("--against nothing.toml", "nothing.toml"),
        ("--conversations 0", "--conversations"),
        ("--known-failures file --json file", "file"),
    ] {
        folder.run(&format!("debugspec explore --server runner {arguments}")).says(2, words);
    }
}

fn the_runner_does_as_node_does(folder: &Folder) {
    folder
        .run("debugspec explore --server runner --seed 1 --conversations 12")
        .says(0, "beside node")
        .says(0, "0 failing");
}

/// Neither shows at the command that is to blame.
fn a_browser_has_its_causes_named(folder: &Folder) {
    behind("chromium", hollow("Network.enable").and(hollow("Input.insertText")), |faulty, good| {
        let explore = "debugspec explore --seed 1 --conversations 9 --timeout 60 --json report.json -o bugs";
        folder.run(&format!("{explore} {faulty}")).says(1, "beside chromium");
        assert_eq!(failing(folder), ["explore::effect::Input.insertText", "explore::effect::Network.enable"]);
        let check = "debugspec check --recording bugs --filter replay::effect-*";
        folder.run(&format!("{check} --timeout 5 {faulty}")).says(1, ": 2 fail");
        folder.run(&format!("{check} --timeout 60 {good}")).says(0, ": 2 pass");
    });
}
