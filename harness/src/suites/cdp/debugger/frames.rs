//! The call stack, and evaluating on it.

use super::debuggee::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "call_stack",
            Schema("Debugger.CallFrame"),
            "The frames come innermost first, each with its function's name, its place and an id of its own.",
            async |peer: &mut Debuggee| {
                let frames = peer.run_to("let amount").await?["callFrames"].take();
                expect("the top frame", &frames[0], json!({"functionName": "price"}))?;
                let caller = json!({"functionName": "main", "location": peer.program.location("let subtotal")});
                expect("its caller", &frames[1], caller)?;
                ensure(frames[0]["callFrameId"] != frames[1]["callFrameId"], "two frames have the same id")?;
                peer.finish(7).await
            },
        ),
        required(
            "frame_has_this",
            Schema("Debugger.CallFrame"),
            "The frame of a method has its receiver as `this`, in the pause and in an evaluation.",
            async |peer: &mut Debuggee| {
                let pause = peer
                    .run_to_statement("\nreturn ({cost: 3, read() {\ndebugger;\nreturn this.cost;\n}}).read();")
                    .await?;
                let this = field("`this` of the frame", &top(&pause)["this"], "objectId")?;
                expect("`this`", &peer.properties(&this, json!({})).await?, json!({"cost": {"value": {"value": 3}}}))?;
                peer.expect_on(top(&pause), "this.cost", json!(3)).await?;
                peer.finish(3).await
            },
        ),
        required(
            "evaluate_on_each_frame",
            Schema("Debugger.evaluateOnCallFrame"),
            "An expression sees the variables of the frame that is named, also among frames of one function.",
            async |peer: &mut Debuggee| {
                let pause =
                    peer.run_to_statement("\nif (input > 0) return main(input - 1) + 1;\ndebugger;\nreturn 0;").await?;
                for depth in 0..3 {
                    peer.expect_on(&pause["callFrames"][depth], "[input, typeof Math]", json!([depth, "object"]))
                        .await?;
                }
                peer.finish(2).await
            },
        ),
        required(
            "evaluate_on_frame_throws",
            Client("DevTools evaluates watch expressions at each pause, whether or not their names are in scope"),
            "An expression that throws on a frame gives exceptionDetails, and leaves the program as it was.",
            async |peer: &mut Debuggee| {
                let pause = peer.run_to("let total").await?;
                for (code, class) in [("notDefined", "ReferenceError"), ("1 +", "SyntaxError")] {
                    let details = thrown(code, peer.evaluate_on(top(&pause), code).await?)?;
                    expect(code, &details, json!({"exception": {"className": class}}))?;
                }
                peer.finish(7).await
            },
        ),
        required(
            "evaluation_does_not_pause_again",
            Client("DevTools keeps one pause at a time, and waits for the reply to what it evaluates in it"),
            "Code that is evaluated during a pause runs through breakpoints and `debugger` statements.",
            async |peer: &mut Debuggee| {
                let pause = peer.run_to("let total").await?;
                peer.break_at("let amount", json!({})).await?;
                peer.expect_on(top(&pause), "(() => { debugger; })(), price(order, 5)", json!(15)).await?;
                peer.finish(7).await
            },
        ),
        required(
            "set_return_value",
            Schema("Debugger.setReturnValue"),
            "At a return position the frame shows the value, and setReturnValue changes what the caller gets.",
            async |peer: &mut Debuggee| {
                peer.run_to("amount += 0").await?;
                let mut frame = Value::Null;
                for _ in 0..STOPS_PER_LINE {
                    peer.call("Debugger.stepOver", json!({})).await?;
                    frame = top(&peer.pause().await?.params).clone();
                    if frame["functionName"] != "price" || frame.get("returnValue").is_some() {
                        break;
                    }
                }
                if frame.get("returnValue").is_none() {
                    peer.finish(7).await?;
                    return Err(Stop::unsupported("the server does not stop at return positions"));
                }
                expect("returnValue", &frame["returnValue"], json!({"value": 6}))?;
                peer.call("Debugger.setReturnValue", json!({"newValue": {"value": 10}})).await?;
                peer.finish(11).await
            },
        ),
        advisory(
            "async_stack",
            Schema("Debugger.setAsyncCallStackDepth"),
            "With a depth set, a pause in a promise callback shows the function that scheduled it.",
            async |peer: &mut Debuggee| {
                peer.call("Debugger.setAsyncCallStackDepth", json!({"maxDepth": 8})).await?;
                let pause =
                    peer.run_to_statement("\nreturn Promise.resolve().then(() => {\ndebugger;\nreturn 1;\n});").await?;
                peer.finish(1).await?;
                expect(
                    "asyncStackTrace.callFrames[0]",
                    &pause["asyncStackTrace"]["callFrames"][0],
                    json!({"functionName": "main"}),
                )
            },
        ),
    ]
}
