//! The command on the programs of `tests/inputs`, each of which it once got wrong.

use std::path::PathBuf;

use libtest_mimic::Trial;
use serde_json::json;

use crate::support::editor::Editor;
use crate::support::in_crate;
use crate::support::process::{Process, runner};

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![logging_keeps_nothing_alive];
    trials = trials.into_iter().map(|trial| trial.with_ignored_flag(!cfg!(target_os = "linux"))).collect();
    trials.extend(trials![
        a_name_means_the_innermost_variable,
        assigning_changes_an_outer_variable,
        exactly_the_errors_that_end_the_program_stop,
        a_stack_overflow_has_its_stack,
        an_invalid_program_does_not_run,
        imports_follow_their_attributes,
    ]);
    trials
}

fn input(name: &str) -> PathBuf {
    in_crate("tests/inputs").join(name)
}

fn launch(name: &str, filters: &[&str], lines: &[u32]) -> (Editor, Process) {
    let (editor, process) = Editor::spawn(runner().arg("--dap-stdio"));
    let mut editor = editor.begin("launch", json!({ "program": input(name) }));
    editor.call("setBreakpoints", json!({ "source": { "path": input(name) }, "lines": lines }));
    editor.call("setExceptionBreakpoints", json!({ "filters": filters }));
    editor.ask("configurationDone");
    lines.iter().for_each(|_| _ = editor.event("breakpoint"));
    (editor, process)
}

/// Its exit status and its standard output and error, which must be the same with a debugger flag and without.
fn run(name: &str) -> (i32, String, String) {
    let [plain, inspected] = [&[][..], &["--inspect=0"]].map(|flags| {
        let output = runner().args(flags).arg(input(name)).output().unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        let errors = errors.lines().filter(|line| !line.starts_with("Debugger listening")).collect();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap(), errors)
    });
    assert_eq!(plain, inspected);
    plain
}

fn a_name_means_the_innermost_variable() {
    let (mut editor, _process) = launch("shadow.js", &[], &[5]);
    assert_eq!(editor.stop(), "breakpoint 5");
    assert_eq!(editor.evaluate("name")["result"], "'parameter'");
}

fn assigning_changes_an_outer_variable() {
    let (mut editor, _process) = launch("closure.js", &[], &[5]);
    assert_eq!(editor.stop(), "breakpoint 5");
    editor.evaluate("label = 'changed='");
    editor.ask("continue");
    assert_eq!(editor.event("output")["output"], "changed=1 undefined\n");
}

fn exactly_the_errors_that_end_the_program_stop() {
    for name in ["late-reject.js", "finally.js", "executor.js"] {
        let (mut editor, _process) = launch(name, &["uncaught"], &[]);
        assert_eq!((editor.stop(), &editor.frame(0)["source"]["name"]), ("exception 1".into(), &json!(name)));
        editor.ask("continue");
        assert_eq!(editor.event("output")["category"], "stderr");
        assert_eq!(editor.event("exited")["exitCode"], 1);
    }
    let (mut editor, _process) = launch("then-catch2.js", &["uncaught"], &[]);
    assert_eq!(editor.event("output")["output"], "caught\n");
    assert_eq!(editor.event("exited")["exitCode"], 0);
}

fn a_stack_overflow_has_its_stack() {
    let reports = [&[][..], &["caught"], &["uncaught"]].map(|filters| {
        let (mut editor, _process) = launch("overflow.js", filters, &[]);
        if filters == ["uncaught"] {
            assert_eq!(editor.stop(), "exception 2");
            editor.ask("continue");
        }
        editor.event("output")["output"].as_str().unwrap().to_owned()
    });
    assert!(reports[0].contains("at f (file:"), "{}", reports[0]);
    assert_eq!([&reports[1], &reports[2]], [&reports[0]; 2]);
}

fn an_invalid_program_does_not_run() {
    let (status, printed, errors) = run("decl.js");
    assert!(status == 1 && printed.is_empty() && errors.starts_with("Uncaught SyntaxError"), "{errors}");
}

fn imports_follow_their_attributes() {
    assert_eq!(run("json.mjs"), (0, "1\n".into(), String::new()));
    assert_eq!(run("text.mjs"), (0, String::new(), String::new()));
}

fn logging_keeps_nothing_alive() {
    let folder = tempfile::tempdir().unwrap();
    let source = std::fs::read_to_string(input("keep.js")).unwrap() + "; console.error('done'); setTimeout(Date, 1e6)";
    std::fs::write(folder.path().join("keep.js"), source).unwrap();
    let process = Process::start(runner().arg(folder.path().join("keep.js")).stdout(std::process::Stdio::null()));
    process.wait_for("done");
    assert!(process.memory("RssAnon") < 16 << 10, "{} KiB", process.memory("RssAnon"));
}
