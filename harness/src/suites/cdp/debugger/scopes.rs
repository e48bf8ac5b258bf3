//! Variables: reading them from the scope chain, and changing them.

use super::debuggee::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "local_scope",
            Schema("Debugger.Scope"),
            "Each frame has a local scope with its own arguments and variables, as they are at this pause.",
            async |peer: &mut Debuggee| {
                let frames = peer.run_to("amount += 0").await?["callFrames"].take();
                expect_variable(peer, &frames[0], "quantity", json!({"scope": "local", "value": 2})).await?;
                expect_variable(peer, &frames[0], "amount", json!({"value": 6})).await?;
                expect_variable(peer, &frames[1], "input", json!({"scope": "local", "value": 2})).await?;
                peer.break_at("return total", json!({})).await?;
                peer.resume().await?;
                let later = peer.pause_at("return total").await?;
                expect_variable(peer, top(&later), "total", json!({"value": 7})).await?;
                peer.finish(7).await
            },
        ),
        required(
            "closure_and_global_scopes",
            Schema("Debugger.Scope"),
            "A captured variable is in a closure scope after its function has returned, and the global scope is last.",
            async |peer: &mut Debuggee| {
                let pause = peer
                    .run_to_statement("\nreturn (captured => () => {\ndebugger;\nreturn captured;\n})(5)();")
                    .await?;
                expect_variable(peer, top(&pause), "captured", json!({"scope": "closure", "value": 5})).await?;
                let last = items(&top(&pause)["scopeChain"]).last().unwrap_or(&Value::Null);
                expect("the last scope", last, json!({"type": "global"}))?;
                peer.finish(5).await
            },
        ),
        required(
            "inner_name_hides_outer",
            Schema("Debugger.Scope"),
            "In a block, its variable hides an outer one of that name. After the block it is gone.",
            async |peer: &mut Debuggee| {
                let body = "
                    let name = 'outer';
                    {
                        let name = 'inner';
                        debugger;
                        input += name.length;
                    }
                    debugger; // after the block
                    return name;";
                let inside = peer.run_to_statement(body).await?;
                expect_variable(peer, top(&inside), "name", json!({"value": "inner"})).await?;
                peer.expect_on(top(&inside), "name", json!("inner")).await?;
                peer.resume().await?;
                let after = peer.pause_at("after the block").await?;
                expect_variable(peer, top(&after), "name", json!({"value": "outer"})).await?;
                peer.expect_on(top(&after), "name", json!("outer")).await?;
                peer.finish("outer").await
            },
        ),
        required(
            "set_variable_value",
            Schema("Debugger.setVariableValue"),
            "setVariableValue changes a variable for the program, in the top frame and in one below it.",
            async |peer: &mut Debuggee| {
                let body =
                    "\nfunction inner(n) {\ndebugger;\nreturn n;\n}\nconst first = inner(1);\nreturn first + input;";
                let frames = peer.run_to_statement(body).await?["callFrames"].take();
                for (frame, name, value) in [(&frames[0], "n", 10), (&frames[1], "input", 200)] {
                    let scope = variable(peer, frame, name).await?["number"].take();
                    let place =
                        json!({"callFrameId": frame["callFrameId"], "scopeNumber": scope, "variableName": name});
                    peer.call("Debugger.setVariableValue", merged(place, json!({"newValue": {"value": value}})))
                        .await?;
                }
                peer.finish(210).await
            },
        ),
        required(
            "assignment_on_frame",
            Client("the DevTools console assigns to the variables of a paused frame"),
            "An assignment that is evaluated on a frame changes the program's variable.",
            async |peer: &mut Debuggee| {
                let pause = peer.run_to("const order").await?;
                peer.expect_on(top(&pause), "input = 10", json!(10)).await?;
                peer.finish(31).await
            },
        ),
    ]
}

/// The innermost variable of this name: its `value`, and the type and `number` of its `scope`.
async fn variable(peer: &mut Peer, frame: &Value, name: &str) -> Outcome<Value> {
    for (number, scope) in items(&frame["scopeChain"]).iter().enumerate().filter(|(_, scope)| scope["type"] != "global")
    {
        let handle = field("the object of a scope", &scope["object"], "objectId")?;
        if let Some(found) = peer.properties(&handle, json!({})).await?.get(name) {
            return Ok(json!({"number": number, "scope": scope["type"], "value": found["value"]["value"]}));
        }
    }
    Err(Stop::failed(format!("no scope of {} has the variable {name}", frame["functionName"])))
}

async fn expect_variable(peer: &mut Peer, frame: &Value, name: &str, expected: Value) -> Outcome {
    expect(format!("the variable {name}"), &variable(peer, frame, name).await?, expected)
}
