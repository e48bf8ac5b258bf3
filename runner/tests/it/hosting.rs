//! What a host can rely on: ownership of the thread, the budget, output, and replacing the engine.

use std::sync::mpsc::{self, RecvTimeoutError, TryRecvError};
use std::time::Duration;

use debugspec_runner::rquickjs::Function;
use debugspec_runner::{Error, Start};
use libtest_mimic::Trial;
use serde_json::json;

use crate::support::{DEADLINE, URL, assert_has, connect, each, line, printing, quiet};

pub fn trials() -> Vec<Trial> {
    trials![
        a_host_that_does_not_pump_gets_commands_refused,
        a_call_from_the_host_can_be_stopped,
        the_first_script_waits_for_the_debugger,
        the_budget_is_suspended_while_a_client_is_attached,
        an_uncaught_error_prints_the_users_own_positions,
        a_module_that_fails_is_reported_once,
        imports_need_a_source_of_modules,
        the_event_loop_runs_jobs_before_timers,
        replacing_the_engine_keeps_the_session,
        closing_ends_a_stopped_script,
        closing_drops_the_tasks_that_wait,
        a_target_without_probes_evaluates_and_cannot_pause,
        probes_make_no_invalid_program_valid,
    ]
}

fn a_host_that_does_not_pump_gets_commands_refused() {
    let mut host = quiet().pump_timeout(Duration::from_millis(20)).build().unwrap();
    let mut client = connect(host.target());
    assert_eq!(
        client.refusal("Runtime.evaluate", json!({ "expression": "globalThis.ran = 1" })),
        "-32000 Engine is not being pumped"
    );
    host.pump();
    assert!(host.with(|ctx| !ctx.globals().contains_key("ran").unwrap()));
}

fn a_call_from_the_host_can_be_stopped() {
    let host = quiet().build().unwrap();
    host.run_script(URL, "function update(step) {\nreturn step + 1;\n}").unwrap();
    let debugger = host.target().attach(|stop| {
        stop.set(0, "step", "10").unwrap();
        stop.resume();
    });
    debugger.set_breakpoint(URL, 2);
    assert_eq!(host.with(|ctx| ctx.globals().get::<_, Function>("update").unwrap().call::<_, i32>((1,)).unwrap()), 11);
}

fn the_first_script_waits_for_the_debugger() {
    let target = quiet().start(Start::Break).spawn().unwrap();
    target.post(|host| host.run_script(URL, "\nglobalThis.ran = true").unwrap());
    let mut client = connect(&target);
    client.ask("Debugger.enable");
    assert_eq!(client.value("typeof ran"), "undefined");
    assert_eq!(line(&client.go("Runtime.runIfWaitingForDebugger")), 1);
    client.ask("Debugger.resume");
    assert_eq!(client.value("ran"), true);
}

fn the_budget_is_suspended_while_a_client_is_attached() {
    let host = quiet().budget(Duration::from_millis(20)).build().unwrap();
    assert!(matches!(host.run_script(URL, "for (;;);"), Err(Error::Terminated)));
    let debugger = host.target().attach(|_| {});
    host.run_script(URL, "for (const end = Date.now() + 100; Date.now() < end; );").unwrap();
    debugger.detach();
    assert!(matches!(host.run_script(URL, "for (;;);"), Err(Error::Terminated)));
    host.run_script(URL, "(function again() { Promise.resolve().then(again) })()").unwrap();
}

fn an_uncaught_error_prints_the_users_own_positions() {
    let (builder, printed) = printing();
    let error = builder
        .build()
        .unwrap()
        .run_script(URL, "let a = 1; function f() {\n  a++; throw new Error('bad') }\nf()")
        .unwrap_err();
    assert_eq!(error.to_string(), "Uncaught Error: bad\n    at f (test.js:2:18)\n    at <eval> (test.js:3:1)");
    assert_eq!(printed.try_iter().collect::<Vec<_>>(), [error.to_string()]);
}

fn a_module_that_fails_is_reported_once() {
    for source in ["throw 'bad'", "await new Promise((done) => setTimeout(done)); throw 'bad'"] {
        let (builder, printed) = printing();
        let mut host = builder.build().unwrap();
        assert_eq!(host.run_module(URL, source).is_err(), !source.contains("await"));
        host.run_until_idle();
        assert_eq!(printed.try_iter().collect::<Vec<_>>(), ["Uncaught bad"]);
    }
}

fn imports_need_a_source_of_modules() {
    let (builder, printed) = printing();
    let host = builder.modules(|url| Ok(format!("export default {url:?}"))).build().unwrap();
    host.run_module("app:/a/b.js", "import a from '../c.js'; import b from 'd'; console.log(a, b, import.meta.url)")
        .unwrap();
    assert_eq!(printed.try_recv().unwrap(), "app:/c.js d app:/a/b.js");
    let bare = debugspec_runner::Target::builder().output(|_, _| {}).build().unwrap();
    assert!(
        bare.run_module(URL, "import 'd'")
            .unwrap_err()
            .to_string()
            .contains("Cannot load module 'd': the host provides no modules")
    );
}

fn the_event_loop_runs_jobs_before_timers() {
    let (builder, printed) = printing();
    let mut host = builder.build().unwrap();
    let source = "let ticks = 0;
        const ticker = setInterval(() => { console.log('tick'); if (++ticks === 2) clearInterval(ticker) }, 1);
        clearTimeout(setTimeout(console.log, 0, 'cleared'));
        Promise.resolve('job').then(console.log);
        console.log('%s=%d', 'n', 1, { a: [1, 'b'], m: new Map([[1, 2]]) })";
    host.run_script(URL, source).unwrap();
    assert!(host.pump().is_some());
    host.run_until_idle();
    assert_eq!(
        printed.try_iter().collect::<Vec<_>>(),
        ["n=1 { a: [ 1, 'b' ], m: Map(1) { 1 => 2 } }", "job", "tick", "tick"]
    );
}

fn replacing_the_engine_keeps_the_session() {
    let target = quiet().spawn().unwrap();
    let mut client = connect(&target);
    client.ask("Runtime.enable");
    client.ask("Debugger.enable");
    client.call("Runtime.addBinding", json!({ "name": "report" }));
    let object = client.remote("globalThis.old = {}");
    let old_script = client.event("Debugger.scriptParsed")["scriptId"].take();
    let pending =
        client.start("Runtime.evaluate", json!({ "expression": "new Promise(() => {})", "awaitPromise": true }));
    client.break_at(0);

    target.post(|host| host.replace_engine().unwrap());
    assert_eq!(client.event("Runtime.executionContextDestroyed")["executionContextId"], 1);
    assert_eq!(client.reply(pending)["error"]["message"], "Execution context was destroyed.");
    client.event("Runtime.executionContextsCleared");
    assert_eq!(client.value("typeof old + ' ' + typeof report"), "undefined function");
    assert_eq!(each(&client.events("Runtime.executionContextCreated"), "/context/id"), json!([1, 2]));
    let stale = "-32000 Cannot find context with specified id";
    assert_eq!(client.refusal("Runtime.evaluate", json!({ "expression": "1", "contextId": 1 })), stale);
    assert_eq!(client.refusal("Runtime.getProperties", json!({ "objectId": object["objectId"] })), stale);
    assert!(client.refusal("Debugger.getScriptSource", json!({ "scriptId": old_script })).contains("No script"));
    client.run("1");
    client.event("Debugger.paused");
}

fn closing_ends_a_stopped_script() {
    let (builder, printed) = printing();
    let target = builder.spawn().unwrap();
    let mut client = connect(&target);
    client.ask("Debugger.enable");
    client.run("debugger; console.log('went on')");
    client.event("Debugger.paused");
    target.close();
    // The sender goes with the engine's thread.
    assert_eq!(printed.recv_timeout(DEADLINE), Err(RecvTimeoutError::Disconnected));
}

fn closing_drops_the_tasks_that_wait() {
    let (mut host, (report, ran)) = (quiet().build().unwrap(), mpsc::channel());
    host.target().post(|host| host.target().close());
    host.target().post(move |_| report.send(()).unwrap());
    host.pump();
    assert_eq!(ran.try_recv(), Err(TryRecvError::Disconnected));
}

fn a_target_without_probes_evaluates_and_cannot_pause() {
    let mut client = connect(&quiet().debuggable(false).spawn().unwrap());
    client.ask("Debugger.enable");
    assert_eq!(client.run_through("debugger; 1"), 1);
    assert_eq!(client.refusal("Debugger.pause", json!({})), "-32000 This target was not made debuggable");
    assert_has(&client.remote("[]"), json!({ "subtype": "array" }));
}

fn probes_make_no_invalid_program_valid() {
    let statements = [
        "if (0) BODY",
        "if (0); else BODY",
        "while (0) BODY",
        "for (var k in {}) BODY",
        "do BODY while (0)",
        "with ({}) BODY",
        "'use strict'; if (0) BODY",
    ];
    let bodies = [
        "function f() {}",
        "a: function f() {}",
        "function* f() {}",
        "async function f() {}",
        "class A {}",
        "let [a] = [];",
        "const a = 1;",
        "var v;",
    ];
    let hosts = [false, true].map(|debuggable| quiet().debuggable(debuggable).build().unwrap());
    for source in statements.iter().flat_map(|statement| bodies.map(|body| statement.replace("BODY", body))) {
        let [plain, probed] = hosts.each_ref().map(|host| host.run_script(URL, &source).map_err(|it| it.to_string()));
        assert_eq!(plain, probed, "{source}");
    }
}
