//! Breakpoints: where they go, when they stop, and how their sources are named.

use libtest_mimic::Trial;
use serde_json::json;

use super::{attached, run, stopped_in};
use crate::support::editor::Editor;
use crate::support::{URL, assert_has, each, file_url, quiet};

const LOOP: &str = "debugger;\nfor (let i = 1; i <= 6; i++) {\n  // A comment.\n  Math.abs(i);\n}\ndebugger;";

pub fn trials() -> Vec<Trial> {
    trials![
        are_verified_late_and_moved_to_a_statement,
        a_new_list_replaces_the_old,
        hits_count_only_where_the_condition_holds,
        a_log_point_prints_and_does_not_stop,
        are_bound_by_the_real_path,
        a_client_may_count_from_zero_and_use_uris,
        a_script_that_is_not_on_disk_has_a_reference,
        a_function_breakpoint_goes_by_name,
    ]
}

fn are_verified_late_and_moved_to_a_statement() {
    let (mut editor, target) = attached();
    let set = editor.set_breakpoints(URL, json!([{ "line": 3 }, { "line": 99 }, { "line": 0 }]));
    assert_eq!(each(&set, "/reason"), json!(["pending", "pending", "failed"]));
    run(&target, LOOP);
    let moved = json!({ "id": set[0]["id"], "verified": true, "line": 4, "column": 3 });
    assert_has(&editor.event("breakpoint"), json!({ "reason": "changed", "breakpoint": moved }));
    assert_has(&editor.event("breakpoint")["breakpoint"], json!({ "id": set[1]["id"], "reason": "failed" }));
    editor.event("stopped");
    editor.ask("continue");
    assert_has(&editor.event("stopped"), json!({ "reason": "breakpoint", "hitBreakpointIds": [set[0]["id"]] }));
}

fn a_new_list_replaces_the_old() {
    let mut editor = stopped_in(LOOP);
    let set = editor.set_breakpoints(URL, json!([{ "line": 2 }, { "line": 4 }, { "line": 99 }]));
    assert_eq!(each(&set, "/verified"), json!([true, true, false]));
    assert_eq!(editor.set_breakpoints(URL, json!([{ "line": 4 }])), json!([set[1]]));
    editor.set_breakpoints("other.js", json!([]));
    assert_eq!(editor.go("continue"), "breakpoint 4");
    editor.call("setBreakpoints", json!({ "source": { "path": URL }, "lines": [] }));
    assert_eq!(editor.go("continue"), "breakpoint 6");
}

fn hits_count_only_where_the_condition_holds() {
    let mut editor = stopped_in(LOOP);
    let wish = json!({ "line": 4, "condition": "i > 1", "hitCondition": "% 2" });
    for expected in ["3", "5"] {
        let set = editor.set_breakpoints(URL, json!([wish, { "line": 4, "hitCondition": "often" }]));
        assert_eq!(each(&set, "/verified"), json!([true, false]));
        editor.go("continue");
        assert_eq!(editor.evaluate("i")["result"], expected);
    }
    assert_eq!(editor.go("continue"), "breakpoint 6");
}

fn a_log_point_prints_and_does_not_stop() {
    let mut editor = stopped_in(LOOP);
    editor.set_breakpoints(URL, json!([{ "line": 4, "hitCondition": "2", "logMessage": "i={i} {[i]} {nope}" }]));
    editor.ask("continue");
    let output = "i=2 [ 2 ] <ReferenceError: nope is not defined>\n";
    assert_has(&editor.event("output"), json!({ "category": "console", "output": output, "line": 4 }));
    assert_eq!(editor.stop(), "breakpoint 6");
}

fn are_bound_by_the_real_path() {
    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("réal one"), folder.path().join("link"));
    std::fs::create_dir(&real).unwrap();
    std::fs::write(real.join("app.js"), "").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(&real, &link).unwrap();
    let (mut editor, target) = attached();
    editor.set_breakpoints(link.join("../link/./app.js"), json!([{ "line": 1 }]));
    target.post(move |host| _ = host.run_script(&file_url(&real.join("app.js")), "Math.abs(1)"));
    editor.event("breakpoint");
    editor.event("stopped");
    assert_eq!(editor.frame(0)["source"], json!({ "name": "app.js", "path": link.join("app.js") }));
}

fn a_client_may_count_from_zero_and_use_uris() {
    let target = quiet().spawn().unwrap();
    let mut editor = Editor::of(&target);
    editor.initialize(json!({ "linesStartAt1": false, "columnsStartAt1": false, "pathFormat": "uri" }));
    editor.call("attach", json!({}));
    editor.set_breakpoints("file:///no%20such/app.js", json!([{ "line": 1, "column": 6 }]));
    target.post(|host| _ = host.run_script("file:///no%20such/app.js", "0;\n'😀'; Math.abs(1)"));
    let place = json!({ "line": 1, "column": 6, "source": { "path": "file:///no%20such/app.js" } });
    assert_has(&editor.event("breakpoint")["breakpoint"], place.clone());
    editor.event("stopped");
    assert_has(&editor.frame(0), place);
}

fn a_script_that_is_not_on_disk_has_a_reference() {
    for url in ["", "inline", "file:///no/such/app.js"] {
        let (mut editor, target) = attached();
        target.post(move |host| _ = host.run_script(url, LOOP));
        editor.event("stopped");
        let reference = editor.frame(0)["source"]["sourceReference"].take();
        assert_eq!(editor.call("source", json!({ "sourceReference": reference }))["content"], LOOP);
        editor.call("setBreakpoints", json!({ "source": { "sourceReference": reference }, "lines": [4] }));
        assert_eq!(editor.go("continue"), "breakpoint 4");
        assert_eq!(editor.refusal("source", json!({ "sourceReference": 1 << 30 })), "No such source is loaded");
    }
}

fn a_function_breakpoint_goes_by_name() {
    let (mut editor, target) = attached();
    let wishes = json!({ "breakpoints": [{ "name": "tax", "condition": "n > 1" }, { "name": "nowhere" }] });
    let set = editor.call("setFunctionBreakpoints", wishes)["breakpoints"].take();
    assert_eq!(each(&set, "/reason"), json!(["pending", "pending"]));
    run(
        &target,
        "const syntax = (n) => n, shop = {};\nshop.tax = (n) => {\n  return n;\n};\nsyntax(2); [1, 2, 3].map(shop.tax);\ndebugger",
    );
    assert_has(&editor.event("breakpoint")["breakpoint"], json!({ "id": set[0]["id"], "verified": true, "line": 2 }));
    assert_eq!((editor.stop(), &editor.evaluate("n")["result"]), ("function breakpoint 3".into(), &json!("2")));
    editor.call("setFunctionBreakpoints", json!({ "breakpoints": [] }));
    assert_eq!(editor.go("continue"), "breakpoint 6");
}
