//! Envelopes, and the beginning and end of a session.

use std::time::Duration;

use debugspec_runner::Start;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use super::{attached, run, stopped_in};
use crate::support::editor::Editor;
use crate::support::{DEADLINE, URL, assert_has, connect, line, printing, quiet};

pub fn trials() -> Vec<Trial> {
    trials![
        requests_are_refused_out_of_turn,
        bad_messages_cost_only_themselves,
        nothing_stops_before_attach,
        a_waiting_target_needs_attach_and_configuration,
        output_has_its_stream_and_place,
        a_client_that_leaves_frees_the_script,
        leaving_ends_an_endless_evaluation,
        terminating_closes_the_target,
        an_unpumped_host_is_reported,
        both_protocols_share_a_stop,
    ]
}

fn requests_are_refused_out_of_turn() {
    let mut editor = Editor::of(&quiet().spawn().unwrap());
    assert_eq!(editor.refusal("attach", json!({})), "The first request must be initialize");
    editor.initialize(Value::Null);
    assert_eq!(editor.refusal("initialize", json!({})), "The session is initialized already");
    assert_eq!(editor.refusal("evaluate", json!({ "expression": "1" })), "Not allowed before launch or attach");
    assert_eq!(editor.ask("threads")["threads"], json!([]));
    assert!(editor.refusal("launch", json!({ "program": "app.js" })).ends_with("use attach"));
    editor.call("attach", Value::Null);
    assert_eq!(editor.refusal("attach", json!({})), "The session has begun already");
    assert_eq!(editor.ask("threads")["threads"], json!([{ "id": 1, "name": "main" }]));
    for command in ["continue", "next", "stepIn", "stepOut", "stackTrace", "exceptionInfo"] {
        assert_eq!(editor.refusal(command, json!({ "threadId": 1 })), "notStopped");
        assert_eq!(editor.refusal(command, json!({ "threadId": 2 })), "There is no thread 2");
    }
}

fn bad_messages_cost_only_themselves() {
    let (mut editor, _target) = attached();
    assert_eq!(editor.refusal("fly", json!({})), "Unknown command 'fly'");
    assert!(editor.refusal("evaluate", Value::Null).starts_with("Invalid arguments: missing field `expression`"));
    assert_eq!(editor.refusal("evaluate", json!(["1"])), "Invalid arguments: expected an object");
    for unanswerable in ["", "{", "[1]", r#"{"type":"request","command":"threads"}"#, r#"{"seq":1}"#] {
        editor.send(unanswerable);
        assert!(editor.event("output")["output"].as_str().unwrap().contains("ignored a message"));
    }
    editor.send(r#"{"seq":9,"type":"response","request_seq":1,"command":"runInTerminal","success":true}"#);
    editor.send(r#"{"seq":0,"type":"request","command":"evaluate","arguments":{"expression":"'\ud800é'"}}"#);
    assert_has(&editor.next().unwrap(), json!({ "request_seq": 0, "body": { "result": "'\u{FFFD}é'" } }));
}

fn nothing_stops_before_attach() {
    let (builder, printed) = printing();
    let target = builder.spawn().unwrap();
    let mut editor = Editor::of(&target);
    editor.initialize(json!({}));
    editor.refusal("pause", json!({ "threadId": 1 }));
    editor.set_breakpoints(URL, json!([{ "line": 2 }]));
    run(&target, "function f() {\n  return 1;\n}\nf(); debugger; console.log('ran')");
    assert_eq!(printed.recv_timeout(DEADLINE).unwrap(), "ran");
    editor.event("breakpoint");
    editor.call("attach", json!({}));
    target.post(|host| host.run_script("next.js", "f()").unwrap());
    assert_eq!(editor.stop(), "breakpoint 2");
}

fn a_waiting_target_needs_attach_and_configuration() {
    for [first, second] in [["attach", "configurationDone"], ["configurationDone", "attach"]] {
        let target = quiet().start(Start::Wait).spawn().unwrap();
        run(&target, "\nglobalThis.ran = true");
        let mut editor = Editor::of(&target);
        editor.initialize(json!({}));
        editor.call(first, json!({ "stopOnEntry": true }));
        assert_eq!(connect(&target).value("globalThis.ran"), Value::Null);
        editor.call(second, json!({ "stopOnEntry": true }));
        assert_eq!(editor.stop(), "entry 2");
    }
}

fn output_has_its_stream_and_place() {
    let (mut editor, target) = attached();
    run(&target, "console.log('%d é', 1);\nconsole.error();\nthrow 7");
    let first = json!({ "category": "stdout", "output": "1 é\n", "line": 1, "source": { "name": URL } });
    assert_has(&editor.event("output"), first);
    assert_has(&editor.event("output"), json!({ "category": "stderr", "output": "\n", "line": 2 }));
    assert_eq!(editor.event("output"), json!({ "category": "stderr", "output": "Uncaught 7\n" }));
}

fn a_client_that_leaves_frees_the_script() {
    for is_polite in [true, false] {
        let (builder, printed) = printing();
        let target = builder.spawn().unwrap();
        let mut editor = Editor::of(&target).attached();
        editor.set_breakpoints(URL, json!([{ "line": 1 }, { "line": 2 }]));
        run(&target, "let n = 1;\nconsole.log('ran')");
        ["breakpoint", "breakpoint", "stopped"].into_iter().for_each(|event| _ = editor.event(event));
        if is_polite {
            editor.ask("disconnect");
            assert_eq!(editor.next(), None);
        } else {
            drop(editor);
        }
        assert_eq!(printed.recv_timeout(DEADLINE).unwrap(), "ran");
    }
}

fn leaving_ends_an_endless_evaluation() {
    let (builder, printed) = printing();
    let target = builder.spawn().unwrap();
    let mut editor = Editor::of(&target).attached();
    run(&target, "debugger; console.log('ran')");
    editor.event("stopped");
    editor.start("evaluate", json!({ "expression": "console.log('looping'); for (;;);" }));
    assert_eq!(printed.recv_timeout(DEADLINE).unwrap(), "looping");
    drop(editor);
    assert_eq!(printed.recv_timeout(DEADLINE).unwrap(), "ran");
}

fn terminating_closes_the_target() {
    let (mut editor, target) = attached();
    let mut bystander = Editor::of(&target).attached();
    run(&target, "for (;;);");
    editor.ask("terminate");
    for editor in [&mut editor, &mut bystander] {
        editor.event("terminated");
    }
    assert!(target.is_closed());
    assert_eq!(editor.ask("threads")["threads"], json!([]));
    assert_eq!(editor.refusal("evaluate", json!({ "expression": "1" })), "Target closed");
    editor.ask("disconnect");
    assert_eq!(editor.next(), None);

    let mut editor = stopped_in("debugger; console.log('ran')");
    editor.call("disconnect", json!({ "terminateDebuggee": true }));
    editor.event("terminated");
    assert_eq!(editor.next(), None);
}

fn an_unpumped_host_is_reported() {
    let host = quiet().pump_timeout(Duration::from_millis(10)).build().unwrap();
    assert_eq!(Editor::of(host.target()).refusal("initialize", json!({})), "Engine is not being pumped");
}

fn both_protocols_share_a_stop() {
    let target = quiet().spawn().unwrap();
    let mut devtools = connect(&target);
    devtools.ask("Debugger.enable");
    devtools.break_at(1);
    let evaluation = devtools.run("let n = 1;\nn++;\nn++;\nn++;\nn");
    devtools.event("Debugger.paused");
    let mut editor = Editor::of(&target).attached();
    assert_eq!(editor.stop(), "breakpoint 2");
    editor.evaluate("n = 10");
    assert_eq!(editor.go("next"), "step 3");
    let stop = devtools.event("Debugger.paused");
    assert_eq!((line(&stop), &devtools.in_frame(&stop, 0, "n")["value"]), (2, &json!(11)));
    devtools.go("Debugger.stepOver");
    editor.event("continued");
    assert_eq!(editor.stop(), "step 4");
    editor.ask("disconnect");
    devtools.ask("Debugger.resume");
    assert_eq!(devtools.finish(evaluation), 13);
}
