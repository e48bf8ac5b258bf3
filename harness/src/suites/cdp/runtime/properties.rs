//! Looking into objects, which must leave them as they are.

use crate::suites::cdp::steps::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "prototypes_can_be_expanded",
            Client("people open [[Prototype]] in DevTools, where a built-in's accessors have no instance to read"),
            "The prototype of each built-in kind of object has its properties listed, with previews.",
            async |peer: &mut Script| {
                for kind in [
                    "Map",
                    "Set",
                    "WeakMap",
                    "RegExp",
                    "Date",
                    "Error",
                    "Promise",
                    "Symbol",
                    "Array",
                    "ArrayBuffer",
                    "Uint8Array",
                    "Object",
                ] {
                    let prototype = peer.handle(&format!("{kind}.prototype")).await?;
                    let properties = peer
                        .properties(&prototype, json!({"generatePreview": true}))
                        .await
                        .map_err(|stop| stop.at(kind))?;
                    field(&format!("the list for {kind}.prototype"), &properties, "constructor")?;
                }
                Ok(())
            },
        )
        .about("Runtime.getProperties")
        .may_crash(),
        required(
            "own_properties",
            Client("Puppeteer and Playwright list the own properties that are `enumerable` and have a `value`"),
            "getProperties gives each own property with its value and its true attributes, and no inherited one.",
            async |peer: &mut Script| {
                let code =
                    "Object.defineProperty({__proto__: {inherited: 1}, plain: 'a', 0: [1]}, 'fixed', {value: 2})";
                let object = peer.handle(code).await?;
                let expected = json!({
                    "plain": {"value": {"value": "a"}, "writable": true, "enumerable": true, "configurable": true},
                    "fixed": {"value": {"value": 2}, "enumerable": false, "configurable": false},
                    "0": {"value": {"subtype": "array"}},
                    "inherited": null,
                });
                expect("the properties", &peer.properties(&object, json!({})).await?, expected)
            },
        ),
        required(
            "inherited_properties",
            Schema("Runtime.getProperties"),
            "Without ownProperties, those of the prototype chain are listed too, and are not called own.",
            async |peer: &mut Script| {
                let object = peer.handle("({__proto__: {inherited: 1}, own: 2})").await?;
                let found = peer.properties(&object, json!({"ownProperties": false})).await?;
                expect(
                    "the properties",
                    &found,
                    json!({"own": {"value": {"value": 2}}, "inherited": {"value": {"value": 1}}}),
                )?;
                ensure(found["inherited"]["isOwn"] != true, "an inherited property has isOwn")
            },
        ),
        required(
            "accessor_properties",
            Schema("Runtime.PropertyDescriptor"),
            "An accessor comes with its getter in place of a value, and accessorPropertiesOnly lists nothing else.",
            async |peer: &mut Script| {
                let object = peer.handle("({plain: 1, get computed() { return 2; }})").await?;
                let accessor = json!({"get": {"type": "function"}, "value": null});
                expect("the properties", &peer.properties(&object, json!({})).await?, json!({"computed": accessor}))?;
                let only = peer.properties(&object, json!({"accessorPropertiesOnly": true})).await?;
                expect("the accessors", &only, json!({"computed": accessor, "plain": null}))
            },
        ),
        advisory(
            "hidden_properties",
            Client("DevTools shows symbols, private fields, [[Prototype]] and [[Entries]] when an object is opened"),
            "getProperties also gives symbol keys, private fields and internal properties.",
            async |peer: &mut Script| {
                let object =
                    peer.handle("new (class extends Map { #secret = 1; [Symbol('tag')] = 2; })([[1, 2]])").await?;
                let found =
                    peer.call("Runtime.getProperties", json!({"objectId": object, "ownProperties": true})).await?;
                for (list, name) in [
                    ("result", "Symbol(tag)"),
                    ("privateProperties", "#secret"),
                    ("internalProperties", "[[Prototype]]"),
                    ("internalProperties", "[[Entries]]"),
                ] {
                    ensure(
                        items(&found[list]).iter().any(|item| item["name"] == name),
                        format!("{list} lacks {name}"),
                    )?;
                }
                Ok(())
            },
        ),
        advisory(
            "previews",
            Schema("Runtime.ObjectPreview"),
            "A preview lists the first properties as text, and says whether it left any out.",
            async |peer: &mut Script| {
                let small = peer.evaluate("({n: 1, s: 'a'})", json!({"generatePreview": true})).await?;
                let listed = json!([{"name": "n", "type": "number", "value": "1"}, {"name": "s", "value": "a"}]);
                expect(
                    "a small object",
                    &small["result"],
                    json!({"preview": {"overflow": false, "properties": listed}}),
                )?;
                let large = peer.evaluate("new Array(5000).fill(0)", json!({"generatePreview": true})).await?;
                expect("a large array", &large["result"], json!({"preview": {"overflow": true}}))
            },
        ),
        required(
            "inspection_runs_no_getter",
            Client("DevTools previews and opens objects unasked, so a getter that ran would change the program"),
            "Describing, previewing and listing an object runs none of its getters and methods.",
            async |peer: &mut Script| {
                inspect(peer, "{get trap() { ran.push('a getter'); }, toJSON() { ran.push('toJSON'); }}").await
            },
        ),
        required(
            "inspection_runs_no_proxy_trap",
            Client("DevTools previews and opens objects unasked, so a trap that ran would change the program"),
            "Describing, previewing and listing a proxy runs none of its traps.",
            async |peer: &mut Script| {
                inspect(peer, "new Proxy({n: 1}, new Proxy({}, {get(_, trap) { ran.push(trap); }}))").await
            },
        ),
        required(
            "throw_on_side_effect",
            Client("DevTools evaluates with throwOnSideEffect whatever is half typed in its console"),
            "With throwOnSideEffect, an expression that would change something does not.",
            async |peer: &mut Script| {
                let name = unique_name();
                peer.remote(&format!("globalThis.{name} = {{list: [], add() {{ this.list.push(1); }}}}")).await?;
                for change in ["list = [1]", "list.push(1)", "add()"] {
                    let params = json!({"expression": format!("{name}.{change}"), "throwOnSideEffect": true});
                    let _ = peer.try_call("Runtime.evaluate", params).await?;
                    expect(
                        format!("the list after `{change}`"),
                        &peer.value_of(&format!("{name}.list")).await?,
                        json!([]),
                    )?;
                }
                Ok(())
            },
        ),
    ]
}

/// Looks at `object` in each way that DevTools does. Its code pushes to `ran`.
async fn inspect(peer: &mut Peer, object: &str) -> Outcome {
    let name = unique_name();
    let code = format!("(ran => ({object}))(globalThis.{name} = [])");
    let remote = completed(&code, peer.evaluate(&code, json!({"generatePreview": true})).await?)?;
    let handle = field("the object", &remote, "objectId")?;
    peer.properties(&handle, json!({"generatePreview": true})).await?;
    expect("the code that ran", &peer.value_of(&name).await?, json!([]))
}
