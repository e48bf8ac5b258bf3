//! Pausing, resuming, stepping and ignoring. `differential` compares the steps with V8's at length.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{debugging, line, stopped_in};

pub fn trials() -> Vec<Trial> {
    trials![
        each_step_resumes_and_stops_again,
        any_endless_loop_can_be_paused_and_terminated,
        a_pause_waits_for_the_next_statement,
        disabling_resumes,
        continuing_to_a_location_can_keep_to_the_frame,
        steps_pass_through_what_is_ignored,
        a_step_over_an_await_stays_in_its_call,
    ]
}

const CALLS: &str = "function inner() {\n  return 1;\n}\ndebugger;\ninner();\ninner();\n'end'";

fn script_of(stop: &Value) -> &Value {
    &stop["callFrames"][0]["location"]["scriptId"]
}

fn each_step_resumes_and_stops_again() {
    let (mut client, _) = stopped_in(CALLS);
    for (method, expected) in
        [("Debugger.stepOver", 4), ("Debugger.stepInto", 1), ("Debugger.stepOut", 5), ("Debugger.stepOver", 6)]
    {
        let id = client.start(method, json!({}));
        let order = [(); 3].map(|()| client.next(|message| message["method"] != "Debugger.scriptParsed"));
        assert_eq!((&order[0]["id"], &order[1]), (&json!(id), &json!({ "method": "Debugger.resumed", "params": {} })));
        assert_eq!((line(&order[2]["params"]), &order[2]["params"]["reason"]), (expected, &json!("step")));
    }
    client.ask("Debugger.resume");
    assert_eq!(client.refusal("Debugger.stepOver", json!({})), "-32000 Can only perform operation while paused.");
}

fn any_endless_loop_can_be_paused_and_terminated() {
    let mut client = debugging();
    client.ask("Runtime.enable");
    for endless in [
        "for (;;);",
        "while (true) {}",
        "do ; while (1)",
        "for (const _ of { [Symbol.iterator]: () => ({ next: Object }) });",
    ] {
        let run = client.run(&format!("console.log(1); {endless}"));
        client.event("Runtime.consoleAPICalled");
        client.go("Debugger.pause");
        client.call("Debugger.resume", json!({ "terminateOnResume": true }));
        assert_eq!(client.reply(run)["error"]["message"], "Execution was terminated");
    }
}

fn a_pause_waits_for_the_next_statement() {
    let mut client = debugging();
    client.ask("Debugger.pause");
    client.run("\n\n1");
    assert_eq!(line(&client.event("Debugger.paused")), 2);
}

fn disabling_resumes() {
    let mut client = debugging();
    let run = client.run("debugger; debugger; 'end'");
    client.event("Debugger.paused");
    client.ask("Debugger.disable");
    assert_eq!(client.finish(run), "end");
}

fn continuing_to_a_location_can_keep_to_the_frame() {
    for (frames, depth) in [("any", 3), ("current", 2)] {
        let (mut client, stop) = stopped_in("(function f(n) {\nif (n) { debugger; f(0) }\nreturn n })(1)");
        let location = json!({ "scriptId": script_of(&stop), "lineNumber": 2 });
        client.call("Debugger.continueToLocation", json!({ "location": location, "targetCallFrames": frames }));
        let stop = client.event("Debugger.paused");
        assert_eq!((line(&stop), stop["callFrames"].as_array().unwrap().len()), (2, depth));
        assert_eq!(stop["reason"], "other");
    }
}

fn steps_pass_through_what_is_ignored() {
    let at = |line| json!({ "lineNumber": line, "columnNumber": 0 });
    let (mut client, stop) = stopped_in(CALLS);
    client.go("Debugger.stepOver");
    client.call(
        "Debugger.stepInto",
        json!({ "skipList": [{ "scriptId": script_of(&stop), "start": at(0), "end": at(3) }] }),
    );
    assert_eq!(line(&client.event("Debugger.paused")), 5);
    client.call("Debugger.setBlackboxedRanges", json!({ "scriptId": script_of(&stop), "positions": [at(0), at(3)] }));
    assert_eq!(line(&client.go("Debugger.stepInto")), 6);

    let mut client = debugging();
    client.value("function library(callback) { debugger; callback() }\n//# sourceURL=library.js");
    client.call("Debugger.setBlackboxPatterns", json!({ "patterns": ["^library"] }));
    client.run("debugger;\nlibrary(() => {\nMath.abs(1) })");
    client.event("Debugger.paused");
    assert_eq!([(); 2].map(|()| line(&client.go("Debugger.stepInto"))), [1, 2]);
    client.ask("Debugger.resume");

    client.ask("Runtime.enable");
    let context = client.event("Runtime.executionContextCreated");
    client.call("Debugger.setBlackboxExecutionContexts", json!({ "uniqueIds": [context["context"]["uniqueId"]] }));
    client.run_through("debugger");
}

fn a_step_over_an_await_stays_in_its_call() {
    let (mut client, _) =
        stopped_in("async function f(n) {\nif (n === 2) debugger;\nawait 0;\nreturn n }\nf(1); f(2); f(3)");
    client.go("Debugger.stepOver");
    let stop = client.go("Debugger.stepOver");
    assert_eq!((line(&stop), &client.in_frame(&stop, 0, "n")["value"]), (3, &json!(2)));
}
