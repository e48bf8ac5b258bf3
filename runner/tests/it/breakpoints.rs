//! Scripts, and every way of saying where to stop.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{Client, URL, assert_has, connect, debugging, each, line, quiet, session, stopped_in};

pub fn trials() -> Vec<Trial> {
    trials![
        scripts_are_announced_with_their_sources,
        possible_breakpoints_are_where_v8_has_them,
        a_breakpoint_by_url_waits_for_its_script,
        a_breakpoint_by_id_has_a_condition,
        a_breakpoint_can_be_on_a_function_or_before_scripts,
        a_function_too_large_for_short_jumps_can_be_stopped,
        breakpoints_can_be_turned_off,
        breakpoints_belong_to_their_session,
        the_exception_modes_choose_their_stops,
        rejections_are_predicted_through_awaits,
        finished_scripts_are_forgotten_and_live_ones_are_not,
        ignored_code_stops_when_it_throws_into_other_code,
    ]
}

const TWICE: &str = "function twice(n) {\n  // Doubles.\n  return n * 2;\n}\ntwice(1) + twice(2)";

fn loaded(source: &str) -> (Client, Value) {
    let mut client = debugging();
    client.run_through(source);
    let id = client.event("Debugger.scriptParsed")["scriptId"].take();
    (client, id)
}

/// The lines at which a script stops.
fn stops(client: &mut Client, source: &str) -> Vec<i64> {
    let run = client.run(source);
    std::iter::from_fn(|| {
        let next = client.next(|message| message["id"] == run || message["method"] == "Debugger.paused");
        next.get("params").map(line).inspect(|_| _ = client.ask("Debugger.resume"))
    })
    .collect()
}

fn scripts_are_announced_with_their_sources() {
    let mut client = session();
    let source = "'😀 Needle';\n//# sourceMappingURL=a.map\n//# sourceURL=a.js";
    client.value(source);
    client.ask("Debugger.enable");
    let script = client.events("Debugger.scriptParsed")[0].take();
    assert_has(
        &script,
        json!({ "url": "a.js", "hasSourceURL": true, "sourceMapURL": "a.map", "endLine": 2, "endColumn": 18, "length": 58 }),
    );
    let id = &script["scriptId"];
    assert_eq!(client.call("Debugger.getScriptSource", json!({ "scriptId": id }))["scriptSource"], source);
    let mut search = |params| each(&client.call("Debugger.searchInContent", params)["result"], "/lineNumber");
    assert_eq!(search(json!({ "scriptId": id, "query": "needle" })), json!([0]));
    assert_eq!(search(json!({ "scriptId": id, "query": "needle", "caseSensitive": true })), json!([]));
    assert_eq!(search(json!({ "scriptId": id, "query": "source(?!Map)", "isRegex": true })), json!([2]));
    client.run("(");
    client.event("Debugger.scriptFailedToParse");
    client.ask("Debugger.disable");
    assert_eq!((client.run_through("debugger; 1"), client.events("Debugger.scriptParsed")), (json!(1), json!([])));
}

fn possible_breakpoints_are_where_v8_has_them() {
    let (mut client, id) =
        loaded("function f(é) {\n  let b = Math.abs(é); f.g = () => 1;\n  debugger; return f(b);\n}");
    let params = json!({ "start": { "scriptId": id, "lineNumber": 1 }, "restrictToFunction": true });
    let found = client.call("Debugger.getPossibleBreakpoints", params)["locations"].take();
    assert_eq!(each(&found, "/columnNumber"), json!([10, 15, 23, 2, 12, 19, 24]));
    assert_eq!(each(&found, "/type"), json!([null, "call", null, "debuggerStatement", null, "call", "return"]));
}

fn a_breakpoint_by_url_waits_for_its_script() {
    let mut client = debugging();
    let id = client.break_at(1);
    assert!(
        client
            .refusal("Debugger.setBreakpointByUrl", json!({ "url": URL, "lineNumber": 1 }))
            .contains("already exists")
    );
    let run = client.run(TWICE);
    assert_has(
        &client.event("Debugger.breakpointResolved"),
        json!({ "breakpointId": id, "location": { "lineNumber": 2, "columnNumber": 2 } }),
    );
    assert_has(&client.event("Debugger.paused"), json!({ "reason": "other", "hitBreakpoints": [id] }));
    client.call("Debugger.removeBreakpoint", json!({ "breakpointId": id }));
    client.ask("Debugger.resume");
    assert_eq!(client.finish(run), 6);

    let hash = client.event("Debugger.scriptParsed")["hash"].take();
    for selector in
        [json!({ "urlRegex": "^te.t\\.js$", "lineNumber": 2 }), json!({ "scriptHash": hash, "lineNumber": 4 })]
    {
        assert_eq!(client.call("Debugger.setBreakpointByUrl", selector)["locations"].as_array().unwrap().len(), 1);
    }
    assert_eq!(stops(&mut client, TWICE), [4, 2, 2]);
}

fn a_breakpoint_by_id_has_a_condition() {
    let (mut client, id) = loaded(TWICE);
    let set = client.call(
        "Debugger.setBreakpoint",
        json!({ "location": { "scriptId": id, "lineNumber": 1 }, "condition": "n.length > 1" }),
    );
    assert_eq!(set["actualLocation"]["lineNumber"], 2);
    assert_eq!(stops(&mut client, "twice('a'); twice(null); twice('ab')"), [2]);
    assert_eq!(
        client.refusal("Debugger.setBreakpoint", json!({ "location": { "scriptId": id, "lineNumber": 99 } })),
        "-32000 Could not resolve breakpoint"
    );
}

fn a_breakpoint_can_be_on_a_function_or_before_scripts() {
    let (mut client, _) = loaded(TWICE);
    let function = client.remote("twice");
    client.call(
        "Debugger.setBreakpointOnFunctionCall",
        json!({ "objectId": function["objectId"], "condition": "n > 1" }),
    );
    assert_eq!(stops(&mut client, "twice(1); twice(2)"), [2]);
    client.call(
        "Debugger.setInstrumentationBreakpoint",
        json!({ "instrumentation": "beforeScriptWithSourceMapExecution" }),
    );
    client.run_through("1");
    client.run("1\n//# sourceMappingURL=a.map");
    assert_has(
        &client.event("Debugger.paused"),
        json!({ "reason": "instrumentation", "data": { "url": URL, "sourceMapURL": "a.map" } }),
    );
}

fn a_function_too_large_for_short_jumps_can_be_stopped() {
    let mut client = debugging();
    client.break_at(1);
    client.break_at(1500);
    let source = format!("(function () {{ var n = 0;\n{}return n }})()", "if (n >= 0) n++;\n".repeat(1500));
    assert_eq!(stops(&mut client, &source), [1, 1500]);
}

fn breakpoints_can_be_turned_off() {
    let mut client = debugging();
    client.break_at(0);
    client.call("Debugger.setPauseOnExceptions", json!({ "state": "all" }));
    let source = "1;\ndebugger;\ntry { throw 1 } catch {}";
    assert_eq!(stops(&mut client, source), [0, 1, 2]);
    client.call("Debugger.setBreakpointsActive", json!({ "active": false }));
    assert_eq!(stops(&mut client, source), [2]);
    client.call("Debugger.setBreakpointsActive", json!({ "active": true }));
    client.call("Runtime.evaluate", json!({ "expression": source, "disableBreaks": true }));
    client.call("Runtime.evaluate", json!({ "expression": "throw 1", "silent": true }));
    client.call("Debugger.setSkipAllPauses", json!({ "skip": true }));
    client.run_through(source);
}

fn breakpoints_belong_to_their_session() {
    let target = quiet().spawn().unwrap();
    let [mut owner, mut other] = [connect(&target), connect(&target)];
    owner.ask("Debugger.enable");
    let id = owner.break_at(2);
    owner.call("Debugger.setPauseOnExceptions", json!({ "state": "all" }));
    let run = other.run(&format!("{TWICE}; try {{ throw 1 }} catch {{ 'end' }}"));
    assert_eq!(owner.event("Debugger.paused")["hitBreakpoints"], json!([id]));
    assert_eq!(other.go("Debugger.enable")["hitBreakpoints"], json!([]));
    drop(owner);
    other.ask("Debugger.resume");
    assert_eq!(other.finish(run), "end");
}

fn the_exception_modes_choose_their_stops() {
    let mut client = debugging();
    let source = "try { throw 0 } catch {}\ntry { null.x } catch {}\ntry { JSON.parse('') } catch { new Error() }\ntry { undefined() } finally {}";
    for (state, lines) in [("none", &[][..]), ("caught", &[0, 1, 2]), ("uncaught", &[3]), ("all", &[0, 1, 2, 3])] {
        client.call("Debugger.setPauseOnExceptions", json!({ "state": state }));
        assert_eq!(stops(&mut client, source), lines, "{state}");
    }
    client.run("null.x");
    assert_has(
        &client.event("Debugger.paused"),
        json!({ "reason": "exception", "data": { "className": "TypeError", "uncaught": true } }),
    );
}

fn rejections_are_predicted_through_awaits() {
    let (mut client, _) = loaded("async function fail() { await 0; throw 1 } async function relay() { await fail() }");
    client.call("Debugger.setPauseOnExceptions", json!({ "state": "uncaught" }));
    for (source, count) in [
        ("(async () => { try { await relay() } catch {} })()", 0),
        ("relay().then(() => {}).catch(() => {})", 0),
        ("Promise.reject(1).catch(() => {})", 0),
        ("new Promise((ok, no) => Promise.reject(3).then(ok, no)).catch(() => {})", 0),
        ("relay()", 1),
        ("try { Promise.reject(2) } catch {}", 1),
    ] {
        assert_eq!(stops(&mut client, source).len(), count, "{source}");
    }
}

fn finished_scripts_are_forgotten_and_live_ones_are_not() {
    let (mut client, stop) = stopped_in("debugger");
    client.ask("Debugger.resume");
    client.run_through(TWICE);
    (0..40).for_each(|_| _ = client.value(&format!("1 /*{}*/", " ".repeat(50_000))));
    let finished = &stop["callFrames"][0]["location"]["scriptId"];
    assert!(client.refusal("Debugger.getScriptSource", json!({ "scriptId": finished })).contains("No script"));
    client.break_at(2);
    assert_eq!(stops(&mut client, "twice(1)"), [2]);
}

fn ignored_code_stops_when_it_throws_into_other_code() {
    let mut client = debugging();
    client.value("function fail() { throw 1 } function safe() { try { fail() } catch {} } async function late() { await 0; fail() }//# sourceURL=library.js");
    client.call("Debugger.setBlackboxPatterns", json!({ "patterns": ["library"] }));
    client.call("Debugger.setPauseOnExceptions", json!({ "state": "all" }));
    for (source, count) in [
        ("safe()", 0),
        ("try { fail() } catch {}", 1),
        ("late().catch(() => {})", 1),
        ("(async () => { try { await late() } catch {} })()", 1),
        ("late()", 1),
    ] {
        assert_eq!(stops(&mut client, source).len(), count, "{source}");
    }
}
