//! The command: launching and attaching, over standard input and output and over TCP.

use std::path::PathBuf;

use libtest_mimic::Trial;
use serde_json::json;
use tempfile::TempDir;

use crate::support::Client;
use crate::support::editor::Editor;
use crate::support::process::{Process, runner};

pub fn trials() -> Vec<Trial> {
    trials![
        a_launched_program_runs_to_its_end,
        a_failed_launch_can_be_tried_again,
        no_debug_stops_nowhere,
        each_tcp_client_launches_a_program_of_its_own,
        a_file_waits_for_attach,
        a_terminated_file_waits_for_disconnect,
        it_ends_with_its_standard_input,
        both_protocols_listen_together,
        a_restart_begins_afresh_with_the_file_as_it_is,
    ]
}

fn program(source: &str) -> (PathBuf, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my app.js");
    std::fs::write(&path, source).unwrap();
    (path, folder)
}

#[track_caller]
fn expect_end(mut editor: Editor, status: i32) {
    assert_eq!(editor.event("exited")["exitCode"], status);
    editor.event("terminated");
    assert_eq!(editor.ask("threads")["threads"], json!([]));
    editor.ask("disconnect");
    assert_eq!(editor.next(), None);
}

fn a_launched_program_runs_to_its_end() {
    let (path, _folder) =
        program("\u{FEFF}// A comment.\r\nconsole.log('hi');\r\nsetTimeout(() => {\r\n  throw 7;\r\n})");
    let (editor, mut process) = Editor::spawn(runner().arg("--dap-stdio"));
    let mut editor = editor.begin("launch", json!({ "program": path, "stopOnEntry": true }));
    editor.set_breakpoints(&path, json!([{ "line": 4 }]));
    editor.ask("configurationDone");
    editor.event("breakpoint");
    assert_eq!(editor.stop(), "entry 2");
    editor.ask("continue");
    assert_eq!(editor.event("output")["output"], "hi\n");
    assert_eq!(editor.stop(), "breakpoint 4");
    editor.ask("continue");
    assert_eq!(editor.event("output")["output"], "Uncaught 7\n");
    expect_end(editor, 1);
    assert_eq!(process.status(), Some(0));
}

fn a_failed_launch_can_be_tried_again() {
    let (_, folder) = program("");
    let (mut editor, _process) = Editor::spawn(runner().arg("--dap-stdio"));
    editor.initialize(json!({}));
    assert!(editor.refusal("attach", json!({})).ends_with("use launch"));
    assert!(editor.refusal("launch", json!({})).starts_with("launch needs \"program\""));
    assert!(editor.refusal("launch", json!({ "program": "my app.js" })).starts_with("cannot read my app.js"));
    editor.ask("configurationDone");
    editor.call("launch", json!({ "program": "my app.js", "cwd": folder.path() }));
    expect_end(editor, 0);
}

fn no_debug_stops_nowhere() {
    let (path, _folder) = program("debugger;");
    let (editor, _process) = Editor::spawn(runner().arg("--dap-stdio"));
    let mut editor = editor.begin("launch", json!({ "program": path, "noDebug": true, "stopOnEntry": true }));
    assert_eq!(editor.set_breakpoints(&path, json!([{ "line": 1 }]))[0]["reason"], "failed");
    assert_eq!(editor.refusal("pause", json!({ "threadId": 1 })), "The program runs without debugging");
    editor.ask("configurationDone");
    expect_end(editor, 0);
}

fn each_tcp_client_launches_a_program_of_its_own() {
    let (path, _folder) = program("globalThis.runs = (globalThis.runs ?? 0) + 1;\ndebugger;\nfor (;;);");
    let process = Process::adapter(runner().args(["--debug-wait", "--debug-port", "0"]));
    let stopped = || {
        let mut editor = Editor::at(&process.url).begin("launch", json!({ "program": path }));
        assert_eq!(editor.go("configurationDone"), "breakpoint 2");
        assert_eq!(editor.evaluate("runs")["result"], "1");
        editor
    };
    drop(stopped());
    let (mut first, mut second) = (stopped(), stopped());
    first.ask("continue");
    first.ask("terminate");
    expect_end(first, 0);
    second.ask("disconnect");
    let rest: Vec<_> = std::iter::from_fn(|| Some(second.next()?["event"].take())).collect();
    assert_eq!(rest, ["exited", "terminated"]);
}

fn a_file_waits_for_attach() {
    let (path, _folder) = program("console.log('hi'); throw 7");
    let listening = Process::adapter(runner().args(["--debug-wait", "--debug-port=0"]).arg(&path));
    drop(Editor::at(&listening.url).attached());
    for (editor, mut process) in
        [Editor::spawn(runner().arg("--dap-stdio").arg(&path)), (Editor::at(&listening.url), listening)]
    {
        let mut editor = editor.attached();
        editor.ask("configurationDone");
        assert_eq!(["hi\n", "Uncaught 7\n"], [(); 2].map(|()| editor.event("output")["output"].take()));
        expect_end(editor, 1);
        assert_eq!(process.status(), Some(1));
    }
}

fn a_terminated_file_waits_for_disconnect() {
    let (path, _folder) = program("for (;;);");
    let mut process = Process::adapter(runner().arg("--debug-port=0").arg(&path));
    let mut editor = Editor::at(&process.url).attached();
    editor.ask("terminate");
    editor.event("terminated");
    (0..20).for_each(|_| _ = editor.ask("threads"));
    editor.ask("disconnect");
    drop(editor);
    assert_eq!(process.status(), Some(0));
}

fn it_ends_with_its_standard_input() {
    let (path, _folder) = program("debugger; for (;;);");
    let (editor, mut process) = Editor::spawn(runner().arg("--dap-stdio").arg(&path));
    editor.attached().go("configurationDone");
    assert_eq!(process.status(), Some(0));

    let (mut editor, mut process) = Editor::spawn(runner().arg("--dap-stdio"));
    editor.write(b"{}\n");
    assert!(process.wait_for("error: ").starts_with("the client does not speak DAP"));
    assert_eq!(process.status(), Some(2));
}

fn both_protocols_listen_together() {
    let (path, _folder) = program("let n = 1;\nn++");
    let process = Process::start(runner().args(["--inspect-brk=0", "--debug-port=0"]).arg(&path));
    let mut devtools = Client::at(&process.wait_for("Debugger listening on "));
    let mut editor = Editor::at(process.wait_for("Debug adapter listening on tcp://")).attached();
    devtools.ask("Debugger.enable");
    devtools.go("Runtime.runIfWaitingForDebugger");
    assert_eq!([editor.stop(), editor.go("next")], ["entry 1", "step 2"]);
    let stop = devtools.event("Debugger.paused");
    assert_eq!(devtools.in_frame(&stop, 0, "n")["value"], 1);
}

fn a_restart_begins_afresh_with_the_file_as_it_is() {
    let (path, _folder) =
        program("console.log(globalThis.old); var old = 1; Promise.resolve().then(console.log);\nold++");
    let (editor, _process) = Editor::spawn(runner().arg("--dap-stdio"));
    let mut editor = editor.begin("launch", json!({ "program": path }));
    editor.set_breakpoints(&path, json!([{ "line": 2, "hitCondition": "1" }]));
    editor.ask("configurationDone");
    editor.event("breakpoint");
    for _ in 0..2 {
        assert_eq!((&editor.event("output")["output"], editor.stop()), (&json!("undefined\n"), "breakpoint 2".into()));
        assert!(editor.refusal("restart", json!({ "arguments": { "program": "gone.js" } })).starts_with("cannot read"));
        editor.ask("restart");
        editor.event("continued");
    }
    editor.event("output");
    editor.event("stopped");
    editor.set_breakpoints(&path, json!([]));
    // While it is stopped, while it waits, and while it is busy.
    for (at, rest) in ["setTimeout(Date, 1e8)", "for (;;);", ""].into_iter().enumerate() {
        std::fs::write(&path, format!("console.log({at}); {rest}")).unwrap();
        editor.ask("restart");
        if at == 0 {
            editor.event("continued");
        }
        assert_eq!(editor.event("output")["output"], format!("{at}\n"));
    }
    expect_end(editor, 0);
}
