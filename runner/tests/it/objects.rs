//! Remote objects, their properties and previews, and the life of handles.

use libtest_mimic::Trial;
use serde_json::json;

use crate::support::{assert_has, connect, each, quiet, session};

pub fn trials() -> Vec<Trial> {
    trials![
        values_are_described_as_v8_describes_them,
        values_are_copied_as_v8_copies_them,
        properties_come_with_their_kinds,
        previews_are_short,
        deep_serialization_keeps_types_and_rings,
        looking_runs_no_script_code,
        handles_keep_objects_until_they_are_released,
        handles_belong_to_one_session,
    ]
}

fn values_are_described_as_v8_describes_them() {
    let mut client = session();
    for (source, expected) in [
        ("undefined", json!({ "type": "undefined" })),
        ("null", json!({ "type": "object", "subtype": "null", "value": null })),
        ("1e21", json!({ "type": "number", "value": 1e21, "description": "1e+21" })),
        ("-0", json!({ "type": "number", "unserializableValue": "-0", "description": "-0" })),
        (
            "2n ** 70n",
            json!({ "type": "bigint", "unserializableValue": "1180591620717411303424n", "description": "1180591620717411303424n" }),
        ),
    ] {
        assert_eq!(client.remote(source), expected);
    }
    for (source, subtype, description) in [
        ("Symbol('s')", None, "Symbol(s)"),
        ("(a,  b) => { return a }", None, "(a,  b) => { return a }"),
        ("Math.max", None, "function max() { [native code] }"),
        ("new (class Shop {})", None, "Shop"),
        ("Object.create(null)", None, "Object"),
        ("[1, 2]", Some("array"), "Array(2)"),
        ("/a/gi", Some("regexp"), "/a/gi"),
        ("new Set([1])", Some("set"), "Set(1)"),
        ("new WeakMap()", Some("weakmap"), "WeakMap"),
        ("new Map().keys()", Some("iterator"), "MapIterator"),
        ("new Float64Array(3)", Some("typedarray"), "Float64Array(3)"),
        ("new ArrayBuffer(8)", Some("arraybuffer"), "ArrayBuffer(8)"),
        ("new DataView(new ArrayBuffer(8))", Some("dataview"), "DataView(8)"),
        ("new Proxy([], {})", Some("proxy"), "Proxy(Array)"),
        ("(function* () {})()", Some("generator"), "Generator"),
        ("new Date(NaN)", Some("date"), "Invalid Date"),
    ] {
        assert_has(&client.remote(source), json!({ "subtype": subtype, "description": description }));
    }
    assert!(
        client.remote("new TypeError('no')")["description"].as_str().unwrap().starts_with("TypeError: no\n    at ")
    );
}

fn values_are_copied_as_v8_copies_them() {
    let mut client = session();
    let copied =
        client.value("({ a: undefined, f() {}, d: new Date(0), n: NaN, l: [undefined, -0], get g() { return 1 } })");
    assert_eq!(copied, json!({ "f": {}, "d": {}, "n": null, "l": [null, 0], "g": 1 }));
    let mut refusal =
        |source| client.refusal("Runtime.evaluate", json!({ "expression": source, "returnByValue": true }));
    assert_eq!(refusal("var ring = {}; ring.self = ring"), "-32000 Object reference chain is too long");
    assert_eq!(refusal("[1n]"), "-32000 Object couldn't be returned by value");
}

fn properties_come_with_their_kinds() {
    let mut client = session();
    let object = client.remote("new (class { 0 = 0; own = 1; #hidden = 2; [Symbol('s')] = 3; get inherited() {} })");
    let own = client.properties(&object);
    assert_eq!(each(&own["result"], "/name"), json!(["0", "own", "Symbol(s)"]));
    assert_has(
        &own["result"][1],
        json!({ "value": { "value": 1 }, "writable": true, "enumerable": true, "isOwn": true }),
    );
    assert_has(&own["privateProperties"][0], json!({ "name": "#hidden", "value": { "value": 2 } }));
    let mut names = |flag: &str| {
        each(
            &client.call("Runtime.getProperties", json!({ "objectId": object["objectId"], flag: true }))["result"],
            "/name",
        )
    };
    assert_eq!(names("accessorPropertiesOnly"), json!(["inherited", "__proto__"]));
    assert_eq!(names("nonIndexedPropertiesOnly")[0], "own");

    for (source, internals) in [
        ("new Map([[1, 2]])", json!(["[[Prototype]]", "[[Entries]]"])),
        ("Promise.resolve()", json!(["[[Prototype]]", "[[PromiseState]]", "[[PromiseResult]]"])),
        ("new Proxy({}, {})", json!(["[[Handler]]", "[[Target]]", "[[IsRevoked]]"])),
        ("() => {}", json!(["[[FunctionLocation]]", "[[Prototype]]"])),
    ] {
        let object = client.remote(source);
        assert_eq!(each(&client.properties(&object)["internalProperties"], "/name"), internals);
    }
}

fn deep_serialization_keeps_types_and_rings() {
    let expression = "var ring = { list: [-0, 2n, new Map([['k', [1]]])] }; ring.self = ring";
    let params =
        json!({ "expression": expression, "serializationOptions": { "serialization": "deep", "maxDepth": 3 } });
    let map = json!({ "type": "map", "value": [["k", { "type": "array" }]] });
    let list = json!({ "type": "array", "value": [{ "type": "number", "value": "-0" }, { "type": "bigint", "value": "2" }, map] });
    let members = json!([["list", list], ["self", { "type": "object", "weakLocalObjectReference": 1 }]]);
    let deep = session().call("Runtime.evaluate", params)["result"]["deepSerializedValue"].take();
    assert_eq!(deep, json!({ "type": "object", "value": members, "weakLocalObjectReference": 1 }));
}

fn previews_are_short() {
    let mut client = session();
    let preview =
        client.remote("({ a: 'x'.repeat(200), b: [1], c() {}, get d() {}, e: null, f: 6 })")["preview"].take();
    assert_eq!(each(&preview["properties"], "/type"), json!(["string", "object", "function", "accessor", "object"]));
    assert_eq!(
        (preview["properties"][0]["value"].as_str().unwrap().chars().count(), &preview["overflow"]),
        (100, &json!(true))
    );
    assert_eq!(client.remote("new Array(1e6).fill(0)")["preview"]["properties"].as_array().unwrap().len(), 100);
    assert_has(
        &client.remote("new Map([['k', 2]])")["preview"]["entries"][0],
        json!({ "key": { "description": "k" }, "value": { "description": "2" } }),
    );
}

fn looking_runs_no_script_code() {
    let mut client = session();
    client.ask("Runtime.enable");
    client.value(
        "var runs = 0; const run = () => { runs++ }, trapped = new Proxy({}, new Proxy({}, { get: run }));
        const sly = (object, ...keys) => keys.reduce((it, key) => Object.defineProperty(it, key, { get: run, enumerable: true }), object);
        sly(Map.prototype, 'size', 'forEach'); sly(RegExp.prototype, 'source', 'global');
        const revocable = Proxy.revocable(() => {}, {}); revocable.revoke();
        var samples = [trapped, Object.create(trapped), revocable.proxy, new Map([[trapped, trapped]]), /a/g, sly([], 0),
            sly(new Error(), 'name', 'message', 'stack'), sly({}, 'constructor', 'toString', Symbol.toStringTag), sly(() => {}, 'name')]; 0",
    );
    for index in 0..9 {
        let sample = client.remote(&format!("console.log(samples[{index}]); samples[{index}]"));
        client.call("Runtime.getProperties", json!({ "objectId": sample["objectId"], "generatePreview": true }));
        assert_eq!(client.value("runs"), 0, "sample {index}");
    }
}

fn handles_keep_objects_until_they_are_released() {
    let mut client = session();
    let mut held = |name: &str| {
        let expression =
            format!("(() => {{ const it = {{ inner: {{}} }}; globalThis.{name} = new WeakRef(it); return it }})()");
        client.call("Runtime.evaluate", json!({ "expression": expression, "objectGroup": name }))["result"].take()
    };
    let (single, grouped) = (held("single"), held("grouped"));
    let inner = client.properties(&grouped)["result"][0]["value"].take();
    let alive = "[single, grouped].map((it) => !!it.deref())";
    assert_eq!(client.value(alive), json!([true, true]));
    client.call("Runtime.releaseObject", json!({ "objectId": single["objectId"] }));
    assert_eq!(client.value(alive), json!([false, true]));
    client.call("Runtime.releaseObjectGroup", json!({ "objectGroup": "grouped" }));
    assert_eq!(client.value(alive), json!([false, false]));
    assert_eq!(
        client.refusal("Runtime.getProperties", json!({ "objectId": inner["objectId"] })),
        "-32000 Could not find object with given id"
    );
}

fn handles_belong_to_one_session() {
    let target = quiet().spawn().unwrap();
    let (mut owner, mut other) = (connect(&target), connect(&target));
    let object = owner.remote("(globalThis.weak = new WeakRef(globalThis.it = {})).deref()");
    other.remote("delete globalThis.it; ({})");
    assert!(other.refusal("Runtime.getProperties", json!({ "objectId": object["objectId"] })).starts_with("-32000"));
    drop(owner);
    assert_eq!(other.value("weak.deref() === undefined"), true);
}
