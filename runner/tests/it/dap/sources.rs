//! The list of sources, the places in them, and source maps.

use libtest_mimic::Trial;
use serde_json::json;

use super::{attached, run, stopped_in};
use crate::support::{URL, assert_has, each, file_url, in_crate};

pub fn trials() -> Vec<Trial> {
    trials![
        loaded_sources_are_listed_and_then_announced,
        a_line_has_its_breakpoint_locations,
        a_breakpoint_in_typescript_binds,
        an_inline_map_holds_its_source,
        a_map_that_cannot_be_used_is_reported,
    ]
}

fn loaded_sources_are_listed_and_then_announced() {
    let mut editor = stopped_in("debugger; eval('1 //# sourceURL=late.js')");
    assert_eq!(each(&editor.ask("loadedSources")["sources"], "/name"), json!([URL]));
    editor.ask("continue");
    assert_has(&editor.event("loadedSource"), json!({ "reason": "new", "source": { "name": "late.js" } }));
}

fn a_line_has_its_breakpoint_locations() {
    let mut editor = stopped_in("debugger;\nlet a = 1; a = Math.abs(a);\n\na++;");
    let mut places = |mut range: serde_json::Value| {
        range["source"] = json!({ "path": URL });
        each(&editor.call("breakpointLocations", range)["breakpoints"], "/column")
    };
    assert_eq!([places(json!({ "line": 2 })), places(json!({ "line": 3 }))], [json!([9, 12, 21]), json!([])]);
    assert_eq!(places(json!({ "line": 2, "column": 13, "endLine": 4, "endColumn": 1 })), json!([21, 1]));
}

/// The files of `tests/compiled/out` are what `tsc` made of `shop.ts`.
fn a_breakpoint_in_typescript_binds() {
    let (mut editor, target) = attached();
    let (original, compiled) = (in_crate("tests/compiled/shop.ts"), in_crate("tests/compiled/out/shop.js"));
    assert_eq!(editor.set_breakpoints(&original, json!([{ "line": 6 }]))[0]["reason"], "pending");
    let script = compiled.clone();
    target.post(move |host| _ = host.run_script(&file_url(&script), &std::fs::read_to_string(&script).unwrap()));
    let place = json!({ "source": { "path": original }, "line": 7, "column": 17 });
    assert_has(&editor.event("breakpoint")["breakpoint"], place.clone());
    editor.event("stopped");
    assert_has(&editor.frame(0), place);
    assert_eq!((&editor.frame(1)["line"], &editor.evaluate("item.cost")["result"]), (&json!(11), &json!("2")));
    assert_eq!(editor.go("next"), "step 8");
    let places = editor.call("breakpointLocations", json!({ "source": { "path": original }, "line": 7 }));
    assert_eq!(places["breakpoints"], json!([{ "line": 7, "column": 17 }]));
    assert_eq!(each(&editor.ask("loadedSources")["sources"], "/name"), json!(["shop.js", "shop.ts"]));
    assert_eq!(editor.set_breakpoints(&compiled, json!([{ "line": 3 }]))[0]["source"]["name"], "shop.js");
}

fn an_inline_map_holds_its_source() {
    let (mut editor, target) = attached();
    let source = format!("debugger; {}", include_str!("../../compiled/out/inline.js"));
    target.post(move |host| _ = host.run_script("file:///no/such/out/shop.js", &source));
    editor.event("stopped");
    let original = editor.ask("loadedSources")["sources"][1].take();
    assert_eq!(original["path"], "/no/such/shop.ts");
    let by_reference = json!({ "sourceReference": original["sourceReference"] });
    assert_eq!(editor.call("source", by_reference.clone())["content"], include_str!("../../compiled/shop.ts"));
    editor.call("setBreakpoints", json!({ "source": by_reference, "lines": [8] }));
    assert_eq!(editor.go("continue"), "breakpoint 8");
}

fn a_map_that_cannot_be_used_is_reported() {
    for url in ["file:///no/such.map", "http://127.0.0.1/a.map", "data:application/json;base64,ew=="] {
        let (mut editor, target) = attached();
        run(&target, &format!("\ndebugger\n//# sourceMappingURL={url}"));
        assert!(editor.event("output")["output"].as_str().unwrap().starts_with("The source map of test.js cannot"));
        assert_eq!(editor.stop(), "breakpoint 2");
    }
}
