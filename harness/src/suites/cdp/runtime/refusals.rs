//! Commands that name something which is not there.

use crate::suites::cdp::steps::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "failures_are_answered",
            Client("Puppeteer and Playwright use handles that may have gone, and wait for each reply"),
            "A command with an unknown handle, script or context gets a reply, and the session goes on.",
            async |peer: &mut Script| {
                peer.attempt_all(hopeless()).await?;
                peer.attempt_all(vec![("Runtime.releaseObject", json!({"objectId": "unknown"}))]).await?;
                peer.expect_value("1 + 1", json!(2)).await
            },
        ),
        advisory(
            "unknown_ids_are_refused",
            Schema("Runtime.RemoteObjectId"),
            "A command with an unknown handle, script or context is an error.",
            async |peer: &mut Script| peer.expect_refusals(hopeless()).await,
        ),
    ]
}

fn hopeless() -> Vec<(&'static str, Value)> {
    vec![
        ("Runtime.evaluate", json!({"expression": "1", "contextId": 987_654_321})),
        ("Runtime.evaluate", json!({"expression": "1", "uniqueContextId": "unknown"})),
        ("Runtime.callFunctionOn", json!({"functionDeclaration": "() => 1", "objectId": "unknown"})),
        ("Runtime.callFunctionOn", json!({"functionDeclaration": "() => 1", "executionContextId": 987_654_321})),
        ("Runtime.getProperties", json!({"objectId": "unknown"})),
        ("Runtime.awaitPromise", json!({"promiseObjectId": "unknown"})),
        ("Runtime.getExceptionDetails", json!({"errorObjectId": "unknown"})),
        ("Runtime.runScript", json!({"scriptId": "987654321"})),
    ]
}
