//! Calling functions, and compiling scripts to run later.

use crate::suites::cdp::steps::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "call_on_object",
            Schema("Runtime.callFunctionOn"),
            "The function runs with the object as `this`, and its result comes as a handle or by value.",
            async |peer: &mut Script| {
                let counter = peer.handle("({count: 1})").await?;
                let function = "function () { this.count++; return {now: this.count}; }";
                field("the result", &peer.call_on(&counter, function, json!({})).await?, "objectId")?;
                let by_value = peer.call_on(&counter, function, json!({"returnByValue": true})).await?;
                expect("the second call", &by_value, json!({"value": {"now": 3}}))
            },
        ),
        required(
            "call_arguments",
            Schema("Runtime.CallArgument"),
            "An argument is a JSON value, an unserializable value, a handle or, with none of these, undefined.",
            async |peer: &mut Script| {
                let object = peer.handle("({})").await?;
                for (argument, test) in [
                    (json!({"value": {"list": [1, "two"]}}), "x.list[1] === 'two'"),
                    (json!({"value": "1 + '1'"}), r#"x === "1 + '1'""#),
                    (json!({"value": null}), "x === null"),
                    (json!({"value": false}), "x === false"),
                    (json!({}), "x === undefined"),
                    (json!({"unserializableValue": "-0"}), "Object.is(x, -0)"),
                    (json!({"unserializableValue": "NaN"}), "Object.is(x, NaN)"),
                    (json!({"unserializableValue": "18446744073709551617n"}), "x === 2n ** 64n + 1n"),
                    (json!({"objectId": object}), "x === this"),
                ] {
                    let function = format!("function (x, last) {{ return {test} && last === 'last'; }}");
                    let passed =
                        peer.call_on(&object, &function, json!({"arguments": [argument, {"value": "last"}]})).await?;
                    expect(format!("with {argument}, `{test}`"), &passed["value"], json!(true))?;
                }
                Ok(())
            },
        ),
        required(
            "call_in_context",
            Client("Puppeteer sends each function with an executionContextId and a sourceURL comment after it"),
            "A function of any form is called in a context that is named, and may be followed by a comment.",
            async |peer: &mut Script| {
                let context = peer.default_context().await?;
                for function in ["function (n) { return n + 1; }", "n => n + 1", "async n => n + 1"] {
                    let declaration = format!("{function}\n//# sourceURL={}\n", unique_url());
                    let params = json!({"functionDeclaration": declaration, "executionContextId": context});
                    let options = json!({"arguments": [{"value": 1}], "awaitPromise": true, "returnByValue": true});
                    let result = peer.call("Runtime.callFunctionOn", merged(params, options)).await?;
                    expect(function, &completed(function, result)?, json!({"value": 2}))?;
                }
                Ok(())
            },
        ),
        required(
            "call_throws",
            Client("Playwright takes a protocol error from callFunctionOn to mean that the page has navigated"),
            "A function that throws or rejects gives exceptionDetails.",
            async |peer: &mut Script| {
                let object = peer.handle("({})").await?;
                for function in ["() => { throw new Error('no tea'); }", "async () => { throw new Error('no tea'); }"] {
                    let params = json!({"objectId": object, "functionDeclaration": function, "awaitPromise": true});
                    let details = thrown(function, peer.call("Runtime.callFunctionOn", params).await?)?;
                    expect_text("the exception's description", &details["exception"]["description"], "no tea")?;
                }
                Ok(())
            },
        ),
        required(
            "compile_then_run",
            Schema("Runtime.compileScript"),
            "A compiled script does not run until runScript, which gives its value.",
            async |peer: &mut Script| {
                let (context, name) = (peer.default_context().await?, unique_name());
                let compiled = compile(peer, &format!("globalThis.{name} = 6 * 7"), &context).await?;
                let script = field("the result of Runtime.compileScript", &compiled, "scriptId")?;
                peer.expect_value(&format!("typeof {name}"), json!("undefined")).await?;
                let ran =
                    peer.call("Runtime.runScript", json!({"scriptId": script, "executionContextId": context})).await?;
                expect("Runtime.runScript", &ran, json!({"result": {"value": 42}}))
            },
        ),
        required(
            "compile_error",
            Schema("Runtime.compileScript"),
            "A script that does not parse gives exceptionDetails with its line.",
            async |peer: &mut Script| {
                let context = peer.default_context().await?;
                let compiled = compile(peer, "1;\n2;\nlet = = 3;", &context).await?;
                expect("Runtime.compileScript", &compiled, json!({"exceptionDetails": {"lineNumber": 2}}))
            },
        ),
    ]
}

async fn compile(peer: &mut Peer, code: &str, context: &Value) -> Outcome<Value> {
    let script = json!({"expression": code, "sourceURL": unique_url(), "persistScript": true});
    peer.call("Runtime.compileScript", merged(script, json!({"executionContextId": context}))).await
}
