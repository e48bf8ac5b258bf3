//! Values of every type, as remote objects and as JSON.

use crate::suites::cdp::steps::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "primitive_values",
            Schema("Runtime.RemoteObject"),
            "A primitive comes with its type and its value, however falsy, large or small.",
            async |peer: &mut Script| {
                for (expression, kind, value) in [
                    ("true", "boolean", json!(true)),
                    ("false", "boolean", json!(false)),
                    ("0", "number", json!(0)),
                    ("0.1 + 0.2", "number", json!(0.1 + 0.2)),
                    ("-(2 ** 53 - 1)", "number", json!(-9_007_199_254_740_991_i64)),
                    ("1e300", "number", json!(1e300)),
                    ("''", "string", json!("")),
                    ("'42'", "string", json!("42")),
                    (r#"'"\\\n\0'"#, "string", json!("\"\\\n\0")),
                    ("undefined", "undefined", Value::Null),
                ] {
                    expect(expression, &peer.remote(expression).await?, json!({"type": kind, "value": value}))?;
                }
                Ok(())
            },
        ),
        required(
            "null_value",
            Client("Puppeteer and Playwright read `value`, and without one they give undefined"),
            "null is an object of subtype null whose value is present.",
            async |peer: &mut Script| {
                let null = completed("null", peer.evaluate("null", json!({"returnByValue": true})).await?)?;
                ensure(null.get("value") == Some(&Value::Null), format!("null came as {null}"))?;
                expect("null", &peer.remote("null").await?, json!({"type": "object", "subtype": "null"}))
            },
        ),
        required(
            "unserializable_values",
            Schema("Runtime.UnserializableValue"),
            "A number that JSON cannot hold comes as unserializableValue, whether or not it is asked for by value.",
            async |peer: &mut Script| {
                for by_value in [false, true] {
                    for literal in ["NaN", "Infinity", "-Infinity", "-0", "-12345678901234567890n"] {
                        let kind = if literal.ends_with('n') { "bigint" } else { "number" };
                        let result = peer.evaluate(literal, json!({"returnByValue": by_value})).await?;
                        expect(literal, &result["result"], json!({"type": kind, "unserializableValue": literal}))?;
                    }
                }
                Ok(())
            },
        ),
        required(
            "object_kinds",
            Schema("Runtime.RemoteObject"),
            "An object, a function or a symbol comes with its type, its subtype and a handle.",
            async |peer: &mut Script| {
                for (expression, kind, subtype) in [
                    ("({})", "object", None),
                    ("Object.create(null)", "object", None),
                    ("[1, 2]", "object", Some("array")),
                    ("/a/g", "object", Some("regexp")),
                    ("new Date(0)", "object", Some("date")),
                    ("new Map()", "object", Some("map")),
                    ("new Set()", "object", Some("set")),
                    ("new RangeError('kept')", "object", Some("error")),
                    ("Promise.resolve()", "object", Some("promise")),
                    ("new Uint8Array(1)", "object", Some("typedarray")),
                    ("() => 1", "function", None),
                    ("Symbol('tag')", "symbol", None),
                ] {
                    let remote = peer.remote(expression).await?;
                    expect(expression, &remote, json!({"type": kind, "subtype": subtype}))?;
                    field(expression, &remote, "objectId")?;
                }
                Ok(())
            },
        ),
        advisory(
            "descriptions",
            Client("DevTools shows `description`, and reads a function's signature and an array's length from it"),
            "An object is described by its class, an array with its length, and a function by its source.",
            async |peer: &mut Script| {
                for (expression, expected) in [
                    ("1.5", json!({"description": "1.5"})),
                    ("new (class Teapot {})()", json!({"className": "Teapot", "description": "Teapot"})),
                    ("[1, 2, 3]", json!({"className": "Array", "description": "Array(3)"})),
                    ("(function id(x) { return x; })", json!({"description": "function id(x) { return x; }"})),
                    ("Symbol('tag')", json!({"description": "Symbol(tag)"})),
                    ("/a/g", json!({"description": "/a/g"})),
                ] {
                    expect(expression, &peer.remote(expression).await?, expected)?;
                }
                Ok(())
            },
        ),
        required(
            "return_by_value",
            Schema("Runtime.evaluate"),
            "With returnByValue, nested objects and arrays come as JSON, also where one object occurs twice.",
            async |peer: &mut Script| {
                let nested = json!({"list": [1, "two", null, [true], {}], "deep": {"er": {"est": {"": -0.5}}}});
                peer.expect_value(&format!("({nested})"), nested.clone()).await?;
                peer.expect_value("Array.from({length: 1000}, (_, index) => index)", (0..1000).collect()).await?;
                peer.expect_value("(shared => [shared, shared])({n: 1})", json!([{"n": 1}, {"n": 1}])).await
            },
        ),
        required(
            "cycle_by_value_is_answered",
            Client("Puppeteer and Playwright ask for whatever the user's function returns by value"),
            "Asking for a value that JSON cannot hold gets a reply, and the session goes on.",
            async |peer: &mut Script| {
                for expression in
                    ["(loop => loop.self = loop)({})", "Symbol()", "({big: 1n})", "({get a() { throw 1 }})"]
                {
                    let params = json!({"expression": expression, "returnByValue": true});
                    peer.attempt_all(vec![("Runtime.evaluate", params)]).await.map_err(|stop| stop.at(expression))?;
                }
                peer.expect_value("1 + 1", json!(2)).await
            },
        )
        .may_crash(),
        advisory(
            "deep_serialization",
            Schema("Runtime.SerializationOptions"),
            "Deep serialization gives each member with its type.",
            async |peer: &mut Script| {
                let result =
                    peer.evaluate("[1, 'a']", json!({"serializationOptions": {"serialization": "deep"}})).await?;
                let members = json!([{"type": "number", "value": 1}, {"type": "string", "value": "a"}]);
                expect(
                    "[1, 'a']",
                    &result["result"],
                    json!({"deepSerializedValue": {"type": "array", "value": members}}),
                )
            },
        ),
    ]
}
