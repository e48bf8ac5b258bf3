//! Handles: what they name, and for how long.

use crate::suites::cdp::steps::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "handles_are_not_reused",
            Schema("Runtime.RemoteObjectId"),
            "Each handle names its own object, and the id of a released one is not given to another.",
            async |peer: &mut Script| {
                let released = peer.handle("({n: -1})").await?;
                let _ = peer.try_call("Runtime.releaseObject", json!({"objectId": released})).await?;
                let mut handles = Vec::new();
                for n in 0..20 {
                    handles.push(peer.handle(&format!("({{n: {n}}})")).await?);
                }
                ensure(!handles.contains(&released), format!("the released id {released} was given to a new object"))?;
                for (n, handle) in handles.iter().enumerate() {
                    let found = peer.call_on(handle, "function () { return this.n; }", json!({})).await?;
                    expect(format!("n of the handle {handle}"), &found["value"], json!(n))?;
                }
                Ok(())
            },
        ),
        required(
            "release_object",
            Client("Puppeteer and Playwright release each handle by itself, and keep others to the same object"),
            "releaseObject ends that handle and no other, not even one to the same object.",
            async |peer: &mut Script| {
                let (first, second) = (peer.handle("Math").await?, peer.handle("Math").await?);
                peer.call("Runtime.releaseObject", json!({"objectId": first})).await?;
                ensure(peer.holds(&second).await?, "releasing one handle ended another to the same object")?;
                // A server may count the references to one id.
                let _ = peer.try_call("Runtime.releaseObject", json!({"objectId": second})).await?;
                ensure(!peer.holds(&first).await?, "a released handle still works")
            },
        ),
        required(
            "release_group",
            Schema("Runtime.releaseObjectGroup"),
            "releaseObjectGroup ends the handles of that group and no others.",
            async |peer: &mut Script| {
                let (doomed, other) = (in_group(peer, "doomed").await?, in_group(peer, "other").await?);
                let loose = peer.handle("({})").await?;
                peer.call("Runtime.releaseObjectGroup", json!({"objectGroup": "doomed"})).await?;
                ensure(!peer.holds(&doomed).await?, "a handle still works after its group was released")?;
                ensure(peer.holds(&other).await?, "releasing one group ended a handle of another")?;
                ensure(peer.holds(&loose).await?, "releasing a group ended a handle that was in none")
            },
        ),
        required(
            "group_is_inherited",
            Schema("Runtime.getProperties"),
            "A handle that is reached through another, by getProperties or callFunctionOn, is in the same group.",
            async |peer: &mut Script| {
                let parent = in_group(peer, "family").await?;
                let property = peer.properties(&parent, json!({})).await?["child"]["value"].take();
                let returned = peer.call_on(&parent, "() => ({})", json!({})).await?;
                peer.call("Runtime.releaseObjectGroup", json!({"objectGroup": "family"})).await?;
                for (method, remote) in [("getProperties", property), ("callFunctionOn", returned)] {
                    let handle = field(&format!("the object from {method}"), &remote, "objectId")?;
                    ensure(!peer.holds(&handle).await?, format!("a handle from {method} outlived its parent's group"))?;
                }
                Ok(())
            },
        ),
    ]
}

async fn in_group(peer: &mut Peer, group: &str) -> Outcome<Value> {
    let evaluation = peer.evaluate("({child: {}})", json!({"objectGroup": group})).await?;
    field("an object", &evaluation["result"], "objectId")
}
