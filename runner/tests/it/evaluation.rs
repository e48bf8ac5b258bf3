//! The commands of `Runtime` that run code.

use libtest_mimic::Trial;
use serde_json::json;

use crate::support::{assert_has, connect, debugging, each, printing, quiet, session, stopped_in};

pub fn trials() -> Vec<Trial> {
    trials![
        evaluation_keeps_state_and_completion_values,
        what_is_thrown_comes_with_its_place,
        promises_are_awaited,
        functions_are_called_with_their_arguments,
        scripts_are_compiled_and_run_later,
        console_input_may_await_and_redeclare,
        side_effects_are_refused_on_request,
        endless_code_is_terminated,
        a_stuck_script_does_not_keep_others_waiting,
        some_commands_are_not_allowed_while_paused,
        bindings_report_their_calls,
        the_heap_is_measured_and_collected,
        an_engine_describes_itself,
    ]
}

fn evaluation_keeps_state_and_completion_values() {
    let mut client = session();
    client.value("let first = 1; class Second {} var third");
    assert_eq!(client.value("if (first) { 'kept'; var unused = 1 }"), "kept");
    assert_eq!(client.value("try { 1 } finally { 2 }"), 1);
    assert_eq!(client.ask("Runtime.globalLexicalScopeNames")["names"], json!(["first", "Second"]));
}

fn what_is_thrown_comes_with_its_place() {
    let mut client = session();
    let mut details = |source: &str| {
        let id = client.run(source);
        client.reply(id)["result"]["exceptionDetails"].take()
    };
    let thrown = details("function f() {\n'😀'; throw 4 }\nf()");
    assert_has(
        &thrown,
        json!({ "text": "Uncaught", "url": "test.js", "lineNumber": 1, "columnNumber": 6, "exception": { "value": 4 } }),
    );
    assert_eq!(each(&thrown["stackTrace"]["callFrames"], "/functionName"), json!(["f", ""]));
    assert_has(&details("\n\nnull.x"), json!({ "lineNumber": 2, "exception": { "className": "TypeError" } }));
    assert_has(
        &details("\n1 +* 2"),
        json!({ "lineNumber": 1, "columnNumber": 3, "exception": { "className": "SyntaxError" } }),
    );

    let error = client.remote("function make() {\nreturn new RangeError('far') } make()");
    let details = client.call("Runtime.getExceptionDetails", json!({ "errorObjectId": error["objectId"] }));
    assert_has(&details["exceptionDetails"], json!({ "text": "RangeError: far", "lineNumber": 1 }));
    assert_eq!(details["exceptionDetails"]["stackTrace"]["callFrames"][0]["functionName"], "make");
}

fn promises_are_awaited() {
    let mut client = session();
    client.ask("Runtime.enable");
    assert_eq!(client.value("({ then(done) { setTimeout(done, 1, 'thenable') } })"), "thenable");
    let promise = client.remote("new Promise((_, reject) => { globalThis.reject = reject })");
    let waiting = client.start("Runtime.awaitPromise", json!({ "promiseObjectId": promise["objectId"] }));
    client.value("reject('no')");
    assert_has(
        &client.reply(waiting)["result"],
        json!({ "result": { "value": "no" }, "exceptionDetails": { "text": "Uncaught (in promise)" } }),
    );
    client.call("Runtime.evaluate", json!({ "expression": "Promise.reject(1)", "awaitPromise": true }));
    client.value("1");
    assert_eq!(client.events("Runtime.exceptionThrown"), json!([]));
}

fn functions_are_called_with_their_arguments() {
    let mut client = session();
    let object = client.remote("({ n: 5 })")["objectId"].take();
    let arguments = json!([{ "value": null }, {}, { "unserializableValue": "-0" }, { "unserializableValue": "12n" }, { "objectId": object }, { "value": { "a": [1] } }]);
    let declaration = "async function (a, b, c, d, e, f) { return [this.n, a === null, b === undefined, 1 / c < 0, d === 12n, e === this, f] }";
    let params = json!({ "objectId": object, "functionDeclaration": declaration, "arguments": arguments, "awaitPromise": true, "returnByValue": true });
    assert_eq!(
        client.call("Runtime.callFunctionOn", params)["result"]["value"],
        json!([5, true, true, true, true, true, { "a": [1] }])
    );
    let on_global =
        json!({ "executionContextId": 1, "functionDeclaration": "function () { return this === globalThis } // end" });
    assert_eq!(client.call("Runtime.callFunctionOn", on_global)["result"]["value"], true);
    assert!(
        client.refusal("Runtime.callFunctionOn", json!({ "functionDeclaration": "() => 1" })).starts_with("-32602")
    );
}

fn scripts_are_compiled_and_run_later() {
    let mut client = debugging();
    client.ask("Runtime.enable");
    let params = |source, persist| json!({ "expression": source, "sourceURL": "later.js", "persistScript": persist });
    assert_has(
        &client.call("Runtime.compileScript", params("\n(", false)),
        json!({ "exceptionDetails": { "lineNumber": 1 } }),
    );
    let script = client.call("Runtime.compileScript", params("globalThis.ran = 3", true));
    assert_eq!(each(&client.events("Debugger.scriptParsed"), "/scriptId"), json!([script["scriptId"]]));
    assert_eq!(client.value("typeof ran"), "undefined");
    assert_eq!(client.call("Runtime.runScript", script.clone())["result"]["value"], 3);
    assert_eq!(client.refusal("Runtime.runScript", script), "-32000 No script with given id");
}

fn console_input_may_await_and_redeclare() {
    let mut client = session();
    let mut typed =
        |source| client.call("Runtime.evaluate", json!({ "expression": source, "replMode": true }))["result"].take();
    typed("const n = 1");
    assert_eq!(typed("let n = await new Promise((done) => setTimeout(done, 1, 2)); n * 2")["value"], 4);
    assert_eq!(typed("n")["value"], 2);
    assert_eq!(typed("await 1; Promise.resolve()")["subtype"], "promise");
}

fn side_effects_are_refused_on_request() {
    let mut client = session();
    client.value("var n = 0, list = [1], sly = { get x() { return n++ }, slice() { n++ } }; 0");
    let mut typed = |source| {
        client.call("Runtime.evaluate", json!({ "expression": source, "throwOnSideEffect": true }))["result"].take()
    };
    assert_eq!(typed("list.map((item) => Math.max(item, 2))[0] + n")["value"], 2);
    for source in
        ["n++", "n = 1", "let fresh", "list.push(1)", "delete list[0]", "sly.x", "sly.slice()", "list.map(setTimeout)"]
    {
        assert_eq!(typed(source)["className"], "EvalError", "{source}");
    }
    assert_eq!(client.value("[n, list, typeof fresh]"), json!([0, [1], "undefined"]));
}

fn endless_code_is_terminated() {
    let (builder, printed) = printing();
    let mut client = connect(&builder.spawn().unwrap());
    let terminated = "Execution was terminated";
    assert_eq!(
        client.refusal("Runtime.evaluate", json!({ "expression": "for (;;);", "timeout": 10 })),
        format!("-32000 {terminated}")
    );
    for endless in ["try { for (;;); } catch { for (;;); }", "eval('for (;;);')", "/(a*)*b/.test('a'.repeat(99))"] {
        let run = client.run(&format!("console.log(); {endless}"));
        printed.recv_timeout(crate::support::DEADLINE).unwrap();
        client.ask("Runtime.terminateExecution");
        assert_eq!(client.reply(run)["error"]["message"], terminated);
    }
    client.ask("Runtime.terminateExecution");
    assert_eq!(client.value("1"), 1);
}

fn a_stuck_script_does_not_keep_others_waiting() {
    let target = quiet().spawn().unwrap();
    let mut stuck = connect(&target);
    let run = stuck.run("var isDone = false; while (!isDone); 'freed'");
    connect(&target).value("isDone = true");
    assert_eq!(stuck.finish(run), "freed");
}

fn some_commands_are_not_allowed_while_paused() {
    let (mut client, _) = stopped_in("debugger");
    assert_eq!(client.refusal("Runtime.runScript", json!({ "scriptId": "1" })), "-32000 Not allowed while paused");
    assert_eq!(client.refusal("Profiler.start", json!({})), "-32000 Not allowed while paused");
    assert_eq!(client.value("debugger; 1"), 1);
}

fn bindings_report_their_calls() {
    let mut client = session();
    client.call("Runtime.addBinding", json!({ "name": "report" }));
    client.value("report('one')");
    client.call("Runtime.removeBinding", json!({ "name": "report" }));
    assert_eq!(client.value("report('two'); try { report(3) } catch (error) { error.name }"), "Error");
    assert_eq!(
        client.events("Runtime.bindingCalled"),
        json!([{ "name": "report", "payload": "one", "executionContextId": 1 }])
    );
}

fn the_heap_is_measured_and_collected() {
    let mut client = session();
    client.value("var ring = { items: new Array(200000).fill(0) }; ring.self = ring; 0");
    let held = client.ask("Runtime.getHeapUsage")["usedSize"].as_i64().unwrap();
    client.value("ring = null");
    client.ask("HeapProfiler.collectGarbage");
    assert!(client.ask("Runtime.getHeapUsage")["usedSize"].as_i64().unwrap() < held - 1_000_000);
}

fn an_engine_describes_itself() {
    let target = quiet().spawn().unwrap();
    let [first, second, other] =
        [connect(&target), connect(&target), session()].map(|mut client| client.ask("Runtime.getIsolateId"));
    assert!(first == second && first != other);
    let domains = each(&session().ask("Schema.getDomains")["domains"], "/name");
    assert_eq!(
        domains,
        json!(["Console", "Debugger", "HeapProfiler", "Log", "Profiler", "Runtime", "Schema", "Target"])
    );
}
