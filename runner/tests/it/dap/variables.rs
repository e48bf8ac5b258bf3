//! Scopes, variables and evaluation.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use super::stopped_in;
use crate::support::editor::Editor;
use crate::support::{assert_has, each};

const NESTED: &str = "const top = 0;
function outer(name, kept) {
  return { run(name2) {
    let name = 'function'; const fixed = { 'a b': [kept] };
    { let name = 'block'; debugger; let later; }
    console.log(name, kept, fixed);
  } };
}
outer('closure', 5).run(null)";

pub fn trials() -> Vec<Trial> {
    trials![
        scopes_show_each_name_once,
        objects_open_without_running_code,
        lists_come_in_pages,
        setting_changes_the_program,
        a_reference_lasts_one_stop,
        a_hover_has_no_effect,
        long_values_and_lists_are_cut,
        built_ins_are_apart_from_the_programs_globals,
        an_expression_is_set_and_makes_no_global,
        names_and_properties_are_completed,
    ]
}

fn scopes(editor: &mut Editor) -> Value {
    let frame = editor.frame(0);
    editor.call("scopes", json!({ "frameId": frame["id"] }))["scopes"].take()
}

fn children(editor: &mut Editor, parent: &Value, mut page: Value) -> Value {
    page["variablesReference"] = parent["variablesReference"].clone();
    editor.call("variables", page)["variables"].take()
}

/// Each child as `name=value`.
fn listing(editor: &mut Editor, parent: &Value, page: Value) -> Vec<String> {
    let row = |child: &Value| format!("{}={}", child["name"].as_str().unwrap(), child["value"].as_str().unwrap());
    children(editor, parent, page).as_array().unwrap().iter().map(row).collect()
}

fn assignment(parent: &Value, name: &str, value: &str) -> Value {
    json!({ "variablesReference": parent["variablesReference"], "name": name, "value": value })
}

fn scopes_show_each_name_once() {
    let mut editor = stopped_in(NESTED);
    let scopes = scopes(&mut editor);
    assert_eq!(each(&scopes, "/name"), json!(["Locals", "Closure", "Script", "Global", "Built-ins"]));
    let locals = [
        "name='block'",
        "later=<unavailable>",
        "name2=null",
        "fixed={ a b: [Array] }",
        "this={ run: [Function: run] }",
    ];
    assert_eq!(listing(&mut editor, &scopes[0], json!({})), locals);
    assert_eq!(listing(&mut editor, &scopes[0], json!({ "start": 1, "count": 2 })), locals[1..3]);
    assert_eq!(listing(&mut editor, &scopes[1], json!({})), ["kept=5"]);
    let locals = children(&mut editor, &scopes[0], json!({}));
    assert_eq!(each(&locals, "/type"), json!(["string", null, "object", "Object", "Object"]));
    let list = children(&mut editor, &locals[3], json!({}))[0].take();
    assert_has(
        &children(&mut editor, &list, json!({}))[0],
        json!({ "evaluateName": "fixed[\"a b\"][0]", "value": "5" }),
    );

    let mut editor = stopped_in("(function () { debugger; return 42 })()");
    (0..2).for_each(|_| _ = editor.go("next"));
    let locals = self::scopes(&mut editor)[0].take();
    assert_eq!(listing(&mut editor, &locals, json!({})), ["Return value=42"]);
}

fn objects_open_without_running_code() {
    let mut editor = stopped_in("class Safe { #code = 1 }\ndebugger");
    let mut open = |expression| {
        let object = editor.evaluate(expression);
        listing(&mut editor, &object, json!({}))
    };
    assert_eq!(open("({ __proto__: null, get loud() { console.log() } })"), ["loud=[Getter]"]);
    assert_eq!(open("new Safe"), ["#code=1", "[[Prototype]]={}"]);
    assert_eq!(open("new Map([['k', 1]])")[0], "0={ key: 'k', value: 1 }");
    assert_eq!(open("new Proxy({ a: 1 }, { ownKeys: console.log })")[1], "[[Target]]={ a: 1 }");
}

fn lists_come_in_pages() {
    let mut editor = stopped_in("debugger");
    let list = editor.evaluate("Object.assign([10, , 12, 13], { tag: 1 })");
    assert_has(&list, json!({ "type": "Array", "indexedVariables": 4 }));
    let mut page = |page| listing(&mut editor, &list, page);
    assert_eq!(page(json!({ "filter": "indexed", "start": 1, "count": 2 })), ["1=<empty>", "2=12"]);
    assert_eq!(page(json!({ "filter": "indexed", "start": 9 })), [""; 0]);
    assert_eq!(page(json!({ "filter": "named", "count": 2 })), ["length=4", "tag=1"]);
    assert_eq!(page(json!({ "start": 3, "count": 2 })), ["3=13", "length=4"]);
    assert_eq!(page(json!({ "start": 5, "count": 1 })), ["tag=1"]);
}

fn setting_changes_the_program() {
    let mut editor = stopped_in(NESTED);
    let (scopes, fixed) = (scopes(&mut editor), editor.evaluate("fixed"));
    assert_eq!(editor.call("setVariable", assignment(&scopes[1], "kept", "kept + 1"))["value"], "6");
    assert_eq!(editor.call("setVariable", assignment(&fixed, "a b", "name"))["value"], "'block'");
    for (parent, name, value, refusal) in [
        (&scopes[0], "fixed", "1", "'fixed' is a constant"),
        (&scopes[3], "fresh", "1", "There is no variable 'fresh'"),
        (&fixed, "fresh", "1", "There is no writable property 'fresh'"),
        (&scopes[1], "kept", "nope", "Uncaught ReferenceError: nope is not defined"),
    ] {
        assert_eq!(editor.refusal("setVariable", assignment(parent, name, value)), refusal);
    }
    editor.ask("continue");
    assert_eq!(editor.event("output")["output"], "function 6 { a b: 'block' }\n");
}

fn a_reference_lasts_one_stop() {
    let mut editor = stopped_in(NESTED);
    let (frame, old, object) = (editor.frame(0), scopes(&mut editor), editor.evaluate("fixed"));
    assert_eq!(scopes(&mut editor), old);
    editor.go("next");
    scopes(&mut editor);
    for stale in [&old[0], &object] {
        assert!(editor.refusal("variables", stale.clone()).starts_with("There is no variable reference"));
    }
    assert!(editor.refusal("scopes", json!({ "frameId": frame["id"] })).starts_with("There is no frame"));
}

fn a_hover_has_no_effect() {
    let mut editor = stopped_in("let n = 1; function stops() { debugger; return ++n }\ndebugger");
    let frame = editor.frame(0);
    let hover = |expression| json!({ "expression": expression, "frameId": frame["id"], "context": "hover" });
    assert!(editor.refusal("evaluate", hover("n++")).contains("side-effect"));
    assert_eq!(editor.call("evaluate", hover("n"))["result"], "1");
    assert_eq!(editor.evaluate("stops()")["result"], "2");
}

fn long_values_and_lists_are_cut() {
    let mut editor = stopped_in("debugger");
    let mut length = |size: usize, context| {
        let result =
            editor.call("evaluate", json!({ "expression": format!("'é'.repeat({size})"), "context": context }));
        result["result"].as_str().unwrap().chars().count()
    };
    assert_eq!([length(9998, "repl"), length(20_000, "repl"), length(20_000, "clipboard")], [10_000, 10_001, 20_000]);
    let list = editor.evaluate("new Array(1e9)");
    assert_eq!(children(&mut editor, &list, json!({})).as_array().unwrap().len(), 100_000);
    assert_eq!(listing(&mut editor, &list, json!({ "start": 999_999_999, "count": 2 }))[1], "length=1000000000");
}

fn built_ins_are_apart_from_the_programs_globals() {
    let mut editor = stopped_in("var mine = 1; globalThis.other = 2; debugger");
    let scopes = scopes(&mut editor);
    assert_eq!(each(&scopes, "/name"), json!(["Global", "Built-ins"]));
    assert_eq!(listing(&mut editor, &scopes[0], json!({})), ["mine=1", "other=2"]);
    let built_ins = listing(&mut editor, &scopes[1], json!({})).join(" ");
    assert!(built_ins.contains("Map=") && built_ins.contains("setTimeout=") && !built_ins.contains("mine="));
}

fn an_expression_is_set_and_makes_no_global() {
    let mut editor = stopped_in("(function (list) { const fixed = Object.freeze({ a: 1 }); debugger })([1])");
    let frame = editor.frame(0)["id"].take();
    let set = |expression| json!({ "expression": expression, "value": "fixed.a + 1", "frameId": frame });
    assert_eq!(editor.call("setExpression", set("list[0]"))["value"], "2");
    assert_eq!(editor.evaluate("list")["result"], "[ 2 ]");
    for (expression, error) in [("fresh", "ReferenceError"), ("fixed.a", "TypeError"), ("1 + 1", "SyntaxError")] {
        assert!(editor.refusal("setExpression", set(expression)).contains(error));
    }
}

fn names_and_properties_are_completed() {
    let source = "(function (shopper) { const shop = { items: ['é'], get it() { throw shopper++ } }; debugger })(0)";
    let mut editor = stopped_in(source);
    let frame = editor.frame(0)["id"].take();
    let mut complete = |text: &str, column: usize| {
        editor.call("completions", json!({ "text": text, "column": column, "frameId": frame }))["targets"].take()
    };
    assert_has(&complete("'😀' + sho + 1", 11)[0], json!({ "label": "shop", "start": 8, "length": 3 }));
    for (text, labels) in [
        ("sho", json!(["shop", "shopper"])),
        ("f(shop?.it", json!(["it", "items"])),
        ("shop.items[0].toUp", json!(["toUpperCase"])),
        ("shop.it.", json!([])),
    ] {
        assert_eq!(each(&complete(text, text.len() + 1), "/label"), labels);
    }
    assert_eq!(editor.evaluate("shopper")["result"], "0");
}
