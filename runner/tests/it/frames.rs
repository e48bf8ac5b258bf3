//! The frames of a stop: scopes, `this`, evaluation and assignment.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{Client, assert_has, debugging, each, stopped_in};

pub fn trials() -> Vec<Trial> {
    trials![
        scopes_nest_as_in_the_source,
        evaluation_sees_what_the_frame_sees,
        evaluation_changes_variables_in_any_frame,
        an_evaluation_waits_for_a_slow_one_before_it,
        a_closure_made_by_evaluation_outlives_the_stop,
        variables_are_set_by_scope,
        a_return_value_is_shown_and_replaced,
        frames_and_scopes_last_one_stop,
        async_callers_are_shown_on_request,
        a_stop_near_the_stack_limit_is_survived,
        what_the_engine_has_not_kept_is_unavailable,
        a_suspended_frame_may_end_during_an_evaluation,
        each_then_has_its_own_async_caller,
        this_is_right_or_unavailable,
    ]
}

fn scopes(client: &mut Client, chain: &Value) -> Value {
    let scopes = chain.as_array().unwrap().iter().filter(|scope| scope["type"] != "global");
    scopes.map(|scope| json!([scope["type"], client.fields(&scope["object"])])).collect()
}

fn scopes_nest_as_in_the_source() {
    let (mut client, stop) = stopped_in(
        "const top = 0; (function outer(a) { let b = 2; { const c = 3; (function inner(d) {
            with ({ e: 5 }) try { throw 6 } catch (f) { { let a = 7; debugger } let late } return a + b + c;
        })(4) } })(1)",
    );
    let expected = json!([
        ["block", { "a": 7 }], ["block", { "late": null }], ["catch", { "f": 6 }], ["with", { "e": 5 }], ["local", { "d": 4 }],
        ["block", { "c": 3 }], ["closure", { "a": 1, "b": 2 }], ["script", { "top": 0 }],
    ]);
    let frame = &stop["callFrames"][0];
    assert_eq!(scopes(&mut client, &frame["scopeChain"]), expected);
    assert_eq!(frame["scopeChain"][6]["name"], "outer");
    let again = client.call("Debugger.getScopeChain", json!({ "callFrameId": frame["callFrameId"] }));
    assert_eq!(scopes(&mut client, &again["scopeChain"]), expected);
    assert_eq!(client.in_frame(&stop, 0, "[a, b, c, d, e, f, top].join('')")["value"], "7234560");
    let further_out = json!({ "callFrameId": frame["callFrameId"], "expression": "a", "scopeNumber": 1 });
    assert_eq!(client.call("Debugger.evaluateOnCallFrame", further_out)["result"]["value"], 1);
}

fn evaluation_sees_what_the_frame_sees() {
    let (mut client, stop) = stopped_in(
        "class Base { name() { return 'base' } }
        class Child extends Base { #secret = 1; name() { const fixed = 2; debugger; let late; return super.name() + this.#secret } }
        ({ tag: 'caller', run() { new Child().name() } }).run()",
    );
    assert_eq!(each(&stop["callFrames"], "/this/className"), json!(["Child", "Object", "global"]));
    assert_eq!(client.in_frame(&stop, 0, "super.name() + this.#secret")["value"], "base1");
    assert_eq!(client.in_frame(&stop, 1, "this.tag + typeof fixed")["value"], "callerundefined");
    for (source, class) in [
        ("fixed = 3", "TypeError"),
        ("late", "ReferenceError"),
        ("undeclared = 1", "ReferenceError"),
        ("(", "SyntaxError"),
    ] {
        assert_eq!(client.in_frame(&stop, 0, source)["className"], class, "{source}");
    }
}

fn evaluation_changes_variables_in_any_frame() {
    let mut client = debugging();
    let run = client.run("(function* (a) { let b = 1; const bump = () => b++; (() => { debugger })(); yield [a, b].join() })(1).next().value");
    let stop = client.event("Debugger.paused");
    assert_eq!(client.in_frame(&stop, 1, "a = 5; bump(); b += 10")["value"], 12);
    client.ask("Debugger.resume");
    assert_eq!(client.finish(run), "5,12");
}

fn an_evaluation_waits_for_a_slow_one_before_it() {
    let (mut client, stop) = stopped_in(
        "function slow(state) { for (const end = Date.now() + 100; Date.now() < end; ); return 'done' }
        (function (state) { debugger })('waiting')",
    );
    let slow = json!({ "callFrameId": stop["callFrames"][0]["callFrameId"], "expression": "state = slow('running')" });
    client.start("Debugger.evaluateOnCallFrame", slow);
    assert_eq!(client.in_frame(&stop, 0, "state")["value"], "done");
}

fn a_closure_made_by_evaluation_outlives_the_stop() {
    let (mut client, stop) = stopped_in(
        "(function () { let plain = { n: 1 }, shared = 2; const use = () => shared; debugger; shared = 3 })()",
    );
    client.in_frame(&stop, 0, "globalThis.kept = () => plain.n + shared");
    client.ask("Debugger.resume");
    client.ask("HeapProfiler.collectGarbage");
    assert_eq!(client.value("kept()"), 4);
}

fn variables_are_set_by_scope() {
    let mut client = debugging();
    let run = client
        .run("(function (n) { const fixed = 0; { let n = 2; debugger; globalThis.inner = n } return n + inner })(1)");
    let stop = client.event("Debugger.paused");
    let set = |scope, name, value| json!({ "callFrameId": stop["callFrames"][0]["callFrameId"], "scopeNumber": scope, "variableName": name, "newValue": { "value": value } });
    client.call("Debugger.setVariableValue", set(0, "n", "inner"));
    client.call("Debugger.setVariableValue", set(1, "n", "outer "));
    assert_eq!(client.refusal("Debugger.setVariableValue", set(1, "fixed", "")), "-32000 'fixed' is a constant");
    assert!(client.refusal("Debugger.setVariableValue", set(2, "fresh", "")).contains("no variable"));
    client.ask("Debugger.resume");
    assert_eq!(client.finish(run), "outer inner");
}

fn a_return_value_is_shown_and_replaced() {
    let mut client = debugging();
    let run = client.run("(function () { debugger; return 1 })() + (function () { debugger })()");
    client.event("Debugger.paused");
    let replacement = json!({ "newValue": { "value": 20 } });
    assert!(client.refusal("Debugger.setReturnValue", replacement.clone()).contains("non-return position"));
    client.go("Debugger.stepOver");
    assert_has(&client.go("Debugger.stepOver")["callFrames"][0], json!({ "returnValue": { "value": 1 } }));
    client.call("Debugger.setReturnValue", replacement.clone());
    client.go("Debugger.resume");
    assert_has(&client.go("Debugger.stepOver")["callFrames"][0], json!({ "returnValue": { "type": "undefined" } }));
    client.call("Debugger.setReturnValue", replacement);
    client.ask("Debugger.resume");
    assert_eq!(client.finish(run), 40);
}

fn frames_and_scopes_last_one_stop() {
    let (mut client, old) = stopped_in("(function (a) { debugger; debugger })()");
    client.go("Debugger.resume");
    let frame = &old["callFrames"][0];
    let params = json!({ "callFrameId": frame["callFrameId"], "expression": "1" });
    assert_eq!(client.refusal("Debugger.evaluateOnCallFrame", params), "-32000 Invalid call frame id");
    assert!(
        client
            .refusal("Runtime.getProperties", json!({ "objectId": frame["scopeChain"][0]["object"]["objectId"] }))
            .starts_with("-32000")
    );
}

fn async_callers_are_shown_on_request() {
    let mut client = debugging();
    client.call("Debugger.setAsyncCallStackDepth", json!({ "maxDepth": 3 }));
    client.run(
        "async function load() { await 0; debugger } (function start() { setTimeout(function tick() { Promise.resolve().then(function next() { load() }) }) })()",
    );
    let trace = client.event("Debugger.paused")["asyncStackTrace"].take();
    let causes = json!([trace, trace["parent"], trace["parent"]["parent"]]);
    assert_eq!(
        (each(&causes, "/description"), each(&causes, "/callFrames/0/functionName")),
        (json!(["await", "Promise.then", "setTimeout"]), json!(["next", "tick", "start"]))
    );
}

fn a_stop_near_the_stack_limit_is_survived() {
    let (mut client, stop) = stopped_in(
        "var left = 3; (function down(n) { try { down(n + 1) } catch (error) { if (left--) throw error; debugger } })(0)",
    );
    assert!(stop["callFrames"].as_array().unwrap().len() > 1000);
    assert_eq!(client.in_frame(&stop, 0, "n > 1000")["value"], true);
    client.ask("Debugger.resume");
    assert_eq!(client.value("1"), 1);
}

fn what_the_engine_has_not_kept_is_unavailable() {
    let (mut client, stop) = stopped_in(
        "var gone = 'global', named = 'global', kept = [];
        (function named(gone, shared) { kept.push(() => shared, () => arguments); return function own() { debugger } })(1, 2)(3)",
    );
    for source in ["gone", "gone = 1", "typeof gone", "named", "arguments", "new.target"] {
        let error = client.in_frame(&stop, 0, source)["description"].to_string();
        assert!(error.contains("is unavailable"), "{source}: {error}");
    }
    assert_eq!(client.in_frame(&stop, 0, "own.name + shared + globalThis.gone")["value"], "own2global");
    assert_eq!(client.fields(&stop["callFrames"][0]["scopeChain"][1]["object"])["shared"], 2);
}

fn a_suspended_frame_may_end_during_an_evaluation() {
    let (mut client, stop) =
        stopped_in("var it = (function* (n) { yield () => { debugger } })([1]); it.next().value()");
    assert_eq!(client.in_frame(&stop, 0, "n = [2]; n[0]")["value"], 2);
    assert_eq!(client.in_frame(&stop, 0, "it.next(); n = [n[0] + 1]; n[0]")["value"], 3);
    assert_eq!(client.in_frame(&stop, 0, "n")["className"], "ReferenceError");
}

fn each_then_has_its_own_async_caller() {
    let mut client = debugging();
    client.call("Debugger.setAsyncCallStackDepth", json!({ "maxDepth": 1 }));
    client.run("const go = () => { debugger }, a = () => Promise.resolve().then(go), b = () => Promise.resolve().then(go); a(); b()");
    let stops = json!([client.event("Debugger.paused"), client.go("Debugger.resume")]);
    assert_eq!(each(&stops, "/asyncStackTrace/callFrames/0/functionName"), json!(["a", "b"]));
}

fn this_is_right_or_unavailable() {
    let (mut client, first) = stopped_in(
        "function mixed() { debugger } function bare() { debugger } var tag = 'global';
        mixed(); mixed.call({ tag: 'call' }); ({ tag: 'method', mixed }).mixed(); [...[bare()]]; globalThis['bare'].call({})",
    );
    assert_eq!(client.in_frame(&first, 0, "this.tag")["value"], "global");
    for tag in ["call", "method", "global"] {
        let stop = client.go("Debugger.resume");
        assert_eq!(client.in_frame(&stop, 0, "this.tag")["value"], tag);
    }
    let stop = client.go("Debugger.resume");
    assert_eq!(stop["callFrames"][0]["this"]["type"], "undefined");
    assert!(client.in_frame(&stop, 0, "this")["description"].to_string().contains("this is unavailable"));
}
