//! Steps, pauses, stacks and exceptions.

use libtest_mimic::Trial;
use serde_json::json;

use super::{attached, run, stopped_in};
use crate::support::{assert_has, each};

pub fn trials() -> Vec<Trial> {
    trials![
        the_three_steps,
        a_busy_loop_can_be_paused,
        the_stack_comes_in_pages,
        an_evaluation_under_way_is_not_on_the_stack,
        each_filter_stops_at_its_exceptions,
        a_program_that_waits_can_be_paused,
    ]
}

fn the_three_steps() {
    let mut editor = stopped_in("function f() {\n  f.a = 1;\n  f.b = 2;\n}\ndebugger;\nf();\nf();\nf.c = 3;");
    let stops = ["next", "next", "stepIn", "stepOut"].map(|step| editor.go(step));
    assert_eq!(stops, ["step 6", "step 7", "step 2", "step 8"]);
}

fn a_busy_loop_can_be_paused() {
    let (mut editor, target) = attached();
    run(&target, "console.log();\nfor (var n = 0; ; n++);");
    editor.event("output");
    assert_eq!(editor.call("evaluate", json!({ "expression": "6 * 7" }))["result"], "42");
    assert_eq!(editor.go("pause"), "pause 2");
    editor.ask("pause");
    assert_eq!(editor.ask("continue"), json!({ "allThreadsContinued": true }));
    assert_eq!(editor.go("pause"), "pause 2");
}

fn the_stack_comes_in_pages() {
    let mut editor = stopped_in("function down(n) { if (n) down(n - 1); else debugger; }\n(() => down(2))()");
    let whole = editor.ask("stackTrace")["stackFrames"].take();
    assert_eq!(each(&whole, "/name"), json!(["down", "down", "down", "<anonymous>", "<top level>"]));
    let mut page =
        |start, levels| editor.call("stackTrace", json!({ "threadId": 1, "startFrame": start, "levels": levels }));
    assert_eq!(page(1, 2), json!({ "stackFrames": [whole[1], whole[2]], "totalFrames": 5 }));
    assert_eq!([&page(4, 0)["stackFrames"], &page(9, 1)["stackFrames"]], [&json!([whole[4]]), &json!([])]);
    assert_eq!(editor.call("evaluate", json!({ "expression": "n", "frameId": whole[2]["id"] }))["result"], "2");
    assert_eq!(
        editor.refusal("exceptionInfo", json!({ "threadId": 1 })),
        "The program has not stopped at an exception"
    );
}

fn an_evaluation_under_way_is_not_on_the_stack() {
    let mut editor = stopped_in("function spin() { console.log(); for (;;); }\ndebugger");
    editor.start("evaluate", json!({ "expression": "spin()" }));
    editor.event("output");
    assert_eq!(each(&editor.ask("stackTrace")["stackFrames"], "/name"), json!(["<top level>"]));
}

fn each_filter_stops_at_its_exceptions() {
    for (filter, stop, id, description, mode) in [
        ("caught", "exception 2", "number", "7", "always"),
        ("uncaught", "exception 3", "RangeError", "RangeError: far", "unhandled"),
    ] {
        let mut editor = stopped_in("debugger;\ntry { throw 7 } catch {}\nthrow new RangeError('far')");
        let set = editor.call("setExceptionBreakpoints", json!({ "filters": [filter, "unheard of"] }));
        assert_eq!(each(&set["breakpoints"], "/verified"), json!([true, false]));
        assert_eq!(editor.go("continue"), stop);
        let info = json!({ "exceptionId": id, "description": description, "breakMode": mode });
        assert_has(&editor.ask("exceptionInfo"), info);
        editor.ask("continue");
        assert_eq!(editor.event("output")["category"], "stderr");
    }
}

fn a_program_that_waits_can_be_paused() {
    let (mut editor, target) = attached();
    run(&target, "var state = 'waiting'; setTimeout(() => {}, 1e8); console.log()");
    editor.event("output");
    for _ in 0..2 {
        assert!(editor.go("pause").starts_with("pause"));
        assert_eq!(editor.evaluate("state")["result"], "'waiting'");
        editor.ask("continue");
    }
}
