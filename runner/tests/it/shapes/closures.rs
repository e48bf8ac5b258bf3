//! Nested scopes that declare and hide three names, with a stop in the innermost, which mentions none of them.

use serde_json::{Value, json};

use super::{Dice, Pair, at_each_stop};
use crate::support::Client;

const NAMES: [&str; 3] = ["a", "b", "c"];
const PRELUDE: &str = "var a = 'global a', b = 'global b', c = 'global c', kept = [], later = [], seen = [], n = 0;";

/// The one scope that has ended by the time that its body runs.
const CURRIED: &str = "((NAME) => () => { BODY })(++n)();";

/// Each declares `NAME`, with a value that no other variable has, and runs `BODY` once or twice.
const SCOPES: [&str; 16] = [
    "(function (NAME) { BODY })(++n);",
    "[++n, ++n].forEach((NAME) => { BODY });",
    "(function () { var NAME = ++n; BODY }).call({ tag: ++n });",
    "(function () { function declared(NAME = ++n) { BODY } declared.call({ tag: ++n }) })();",
    CURRIED,
    "({ tag: ++n, method({ NAME }) { BODY } }).method({ NAME: ++n });",
    "new (class { tag = ++n; constructor(NAME) { BODY } })(++n);",
    "(function* () { let NAME = ++n; BODY; yield })().next();",
    "(async () => { let NAME = ++n; BODY; await new Promise((done) => kept.push(done)) })();",
    "{ let NAME = ++n; BODY }",
    "for (let NAME of [++n, ++n]) { BODY }",
    "for (let NAME = ++n, left = 2; left--; NAME = ++n) { BODY }",
    "try { throw ++n } catch (NAME) { BODY }",
    "switch (0) { case 0: let NAME = ++n; BODY }",
    "(function () { let NAME = ++n; eval(QUOTED) })();",
    "new Function('NAME', QUOTED)(++n);",
];

const KEPT: &str = "kept.push(() => NAME);";
const USES: [&str; 4] = ["", KEPT, KEPT, "(() => NAME)();"];

/// Each runs `STOP` in a function, at once or after every scope has ended.
const STOPS: [&str; 5] = [
    "(() => { STOP })();",
    "later.push(() => { STOP });",
    "later.push(function () { STOP }.bind({ tag: ++n }));",
    "later.push((() => () => { STOP })());",
    "{ function declared() { STOP } later.push(declared.bind({ tag: ++n })) }",
];

/// The truth is what the program itself sees when it does mention the names.
pub fn check(dice: &mut Dice, pair: &mut Pair) -> Result<Vec<&'static str>, String> {
    let stop = dice.pick(&STOPS);
    // Whether the runner has to find each name: `None` while no scope has declared it.
    let (mut body, mut must_find) = (stop.to_owned(), [None; 3]);
    for _ in 0..=dice.below(4) {
        let (scope, name, usage) = (dice.pick(&SCOPES), dice.below(NAMES.len()), dice.pick(&USES));
        must_find[name].get_or_insert(usage == KEPT || stop == STOPS[0] && scope != CURRIED);
        let inner = format!("{} {body}", usage.replace("NAME", NAMES[name]));
        body = scope.replace("NAME", NAMES[name]).replace("BODY", &inner).replace("QUOTED", &json!(inner).to_string());
    }
    let program = |stop| format!("{PRELUDE}\n{}\nlater.forEach((run) => run());", body.replace("STOP", stop));
    at_each_stop(&mut pair.node, &program("seen.push([a, b, c, this?.tag ?? null])"), |_, _| ());
    let truth = pair.node.value("seen");
    let [on_node, on_runner] = [(&mut pair.node, false), (&mut pair.runner, true)].map(|(client, assigns)| {
        at_each_stop(client, &program("debugger"), |client, stop| look(client, stop, assigns))
    });

    let wrong = || format!("{}\ntruth: {truth}\nNode: {on_node:?}\nrunner: {on_runner:?}", program("debugger"));
    if on_runner.len() != on_node.len() || on_runner.is_empty() {
        return Err(wrong());
    }
    let mut words = Vec::new();
    for (stop, at) in (0..on_runner.len()).flat_map(|stop| (0..=NAMES.len()).map(move |at| (stop, at))) {
        let may_be_gone = must_find.get(at) == Some(&Some(false));
        words.push(match (&on_runner[stop][at], on_node[stop][at].as_ref() == Ok(&truth[stop][at])) {
            (Ok(value), true) if *value == truth[stop][at] => "as in Node",
            (Ok(value), false) if *value == truth[stop][at] => "right, where Node has no value or a wrong one",
            (Err(error), true) if may_be_gone && error.contains("is unavailable") => "unavailable, where Node has it",
            (Err(error), false) if may_be_gone && error.contains("is unavailable") => "unavailable in both",
            _ => return Err(wrong()),
        });
    }
    Ok(words)
}

/// With `assigns`, each name is also changed and changed back, which must reach a global only if it means one.
fn look(client: &mut Client, stop: &Value, assigns: bool) -> Vec<Result<Value, String>> {
    let value_of = |result: &Value| {
        if result["subtype"] == "error" { Err(result["description"].to_string()) } else { Ok(result["value"].clone()) }
    };
    // All at once, because each round trip to Node waits for a delayed acknowledgement.
    let in_frame =
        |expression| json!({ "callFrameId": stop["callFrames"][0]["callFrameId"], "expression": expression });
    let expressions = NAMES.into_iter().chain(["this?.tag ?? null"]);
    let asked: Vec<_> = expressions.map(|it| client.start("Debugger.evaluateOnCallFrame", in_frame(it))).collect();
    let values: Vec<_> = asked.into_iter().map(|id| value_of(&client.reply(id)["result"]["result"])).collect();
    let mut evaluate = |expression: &str| value_of(&client.in_frame(stop, 0, expression));
    for (name, value) in NAMES.into_iter().zip(&values).filter(|_| assigns) {
        let is_global = value.as_ref().is_ok_and(Value::is_string);
        assert_eq!(evaluate(&format!("{name} = 'set'")).is_ok(), value.is_ok());
        assert_eq!(evaluate(&format!("globalThis['{name}'] === 'set'")), Ok(json!(is_global)));
        if let Ok(value) = value {
            assert_eq!(evaluate(name), Ok(json!("set")));
            evaluate(&format!("{name} = {value}")).unwrap();
        }
    }
    values
}
