//! Console calls, uncaught errors and slow timers, as events.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{Client, assert_has, each, session};

pub fn trials() -> Vec<Trial> {
    trials![
        console_calls_are_replayed_and_then_sent,
        each_console_method_has_its_type,
        stack_traces_are_as_long_as_asked,
        uncaught_errors_are_reported_and_revoked,
        the_console_domain_gets_text,
        slow_timers_are_violations,
    ]
}

fn logged(client: &mut Client) -> Value {
    each(&client.events("Runtime.consoleAPICalled"), "/args/0/value")
}

fn console_calls_are_replayed_and_then_sent() {
    let mut client = session();
    client.value("for (let n = 0; n < 1001; n++) console.log(n)");
    client.ask("Runtime.enable");
    assert_eq!(logged(&mut client), (1..=1000).collect::<Value>());
    client.value("Promise.resolve('job').then(console.log); console.log('live')");
    assert_eq!(logged(&mut client), json!(["live", "job"]));
    client.ask("Runtime.disable");
    client.ask("Runtime.discardConsoleEntries");
    client.value("console.log('unseen')");
    assert_eq!(logged(&mut client), json!([]));
    client.ask("Runtime.enable");
    assert_eq!(logged(&mut client), json!(["unseen"]));
}

fn each_console_method_has_its_type() {
    let mut client = session();
    client.ask("Runtime.enable");
    client.value("with (console) { warn(1); assert(true); assert(false, 2); count(); count(); time(); group(); timeEnd('x'); table([{ a: 1 }]) }");
    let calls = client.events("Runtime.consoleAPICalled");
    assert_eq!(each(&calls, "/type"), json!(["warning", "assert", "count", "count", "startGroup", "warning", "table"]));
    assert_eq!(
        each(&calls, "/args/0/value"),
        json!([1, 2, "default: 1", "default: 2", "console.group", "Timer 'x' does not exist", null])
    );
    assert_eq!(calls[6]["args"][0]["preview"]["properties"][0]["valuePreview"]["properties"][0]["name"], "a");
}

fn stack_traces_are_as_long_as_asked() {
    let mut client = session();
    client.ask("Runtime.enable");
    let source =
        "function inner() {\n  console.log(1) }\n(function outer() { setTimeout(function timer() { inner() }) })()";
    client.run(source);
    let trace = client.event("Runtime.consoleAPICalled")["stackTrace"].take();
    assert_has(
        &trace["callFrames"][0],
        json!({ "functionName": "inner", "url": "test.js", "lineNumber": 1, "columnNumber": 10 }),
    );
    assert_eq!(
        (each(&trace["callFrames"], "/functionName"), &trace["parent"]),
        (json!(["inner", "timer"]), &Value::Null)
    );

    client.call("Runtime.setMaxCallStackSizeToCapture", json!({ "size": 1 }));
    client.call("Runtime.setAsyncCallStackDepth", json!({ "maxDepth": 4 }));
    client.run(source);
    let trace = client.event("Runtime.consoleAPICalled")["stackTrace"].take();
    assert_eq!(each(&trace["callFrames"], "/functionName"), json!(["inner"]));
    assert_eq!(
        (&trace["parent"]["description"], &trace["parent"]["callFrames"][0]["functionName"]),
        (&json!("setTimeout"), &json!("outer"))
    );
}

fn uncaught_errors_are_reported_and_revoked() {
    let mut client = session();
    client.ask("Runtime.enable");
    client.run("Promise.reject('in time').catch(() => {});\nvar late = Promise.reject('late');\nsetTimeout(() => { throw new Error('timer') })");
    let rejection = client.event("Runtime.exceptionThrown")["exceptionDetails"].take();
    assert_has(
        &rejection,
        json!({ "text": "Uncaught (in promise)", "lineNumber": 1, "exception": { "value": "late" } }),
    );
    assert_has(
        &client.event("Runtime.exceptionThrown")["exceptionDetails"],
        json!({ "text": "Uncaught", "lineNumber": 2, "executionContextId": 1 }),
    );
    client.value("late.catch(() => {})");
    assert_eq!(client.event("Runtime.exceptionRevoked")["exceptionId"], rejection["exceptionId"]);
}

fn the_console_domain_gets_text() {
    let mut client = session();
    client.run_through("console.error('a', 1)");
    client.ask("Console.enable");
    let message =
        json!({ "source": "console-api", "level": "error", "text": "a 1", "url": "test.js", "line": 1, "column": 9 });
    assert_eq!(client.events("Console.messageAdded"), json!([{ "message": message }]));
    client.ask("Console.disable");
    client.value("console.log('unseen')");
    client.ask("Console.clearMessages");
    client.ask("Console.enable");
    assert_eq!(client.events("Console.messageAdded"), json!([]));
}

fn slow_timers_are_violations() {
    let mut client = session();
    let config = json!({ "config": [{ "name": "handler", "threshold": 1 }] });
    let violations = |client: &mut Client| {
        client.value(
            "new Promise((done) => setTimeout(() => { for (const end = Date.now() + 5; Date.now() < end; ); done() }))",
        );
        client.value("1");
        client.events("Log.entryAdded").as_array().unwrap().clone()
    };
    assert_eq!(client.refusal("Log.startViolationsReport", config.clone()), "-32000 Log is not enabled");
    client.ask("Log.enable");
    client.call("Log.startViolationsReport", config.clone());
    assert!(violations(&mut client)[0]["entry"]["text"].as_str().unwrap().starts_with("'setTimeout' handler took"));
    client.ask("Log.stopViolationsReport");
    assert!(violations(&mut client).is_empty());
    client.call("Log.startViolationsReport", config);
    client.ask("Log.disable");
    assert!(violations(&mut client).is_empty());
    client.ask("Log.enable");
    assert_eq!(each(&client.events("Log.entryAdded"), "/entry/source"), json!(["violation"]));
    for method in ["Log.clear", "Log.disable", "Log.enable"] {
        client.ask(method);
    }
    assert!(violations(&mut client).is_empty());
}
