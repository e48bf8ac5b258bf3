//! Promises: waiting for them when asked to, and only then.

use crate::suites::cdp::steps::*;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "evaluate_awaits_promise",
            Client("Puppeteer and Playwright set awaitPromise on every evaluation"),
            "With awaitPromise the reply has what the promise settles to, or the value itself if it is no promise.",
            async |peer: &mut Script| {
                peer.expect_value("'no promise'", json!("no promise")).await?;
                peer.expect_value("Promise.resolve(1).then(n => [n + 1])", json!([2])).await?;
                peer.need_global("setTimeout").await?;
                peer.expect_value("new Promise(resolve => setTimeout(resolve, 20, 'later'))", json!("later")).await
            },
        ),
        required(
            "awaited_rejection",
            Schema("Runtime.evaluate"),
            "A promise that is awaited and rejects gives exceptionDetails with its reason.",
            async |peer: &mut Script| {
                let evaluation = peer.evaluate(REJECTED, json!({"awaitPromise": true})).await?;
                expect("exceptionDetails", &thrown(REJECTED, evaluation)?, json!({"exception": {"value": "no tea"}}))
            },
        ),
        required(
            "await_promise_by_handle",
            Schema("Runtime.awaitPromise"),
            "A promise that is not awaited comes as a handle at once, and awaitPromise replies when it settles.",
            async |peer: &mut Script| {
                let name = unique_name();
                let promise = peer.handle(&format!("new Promise(resolve => globalThis.{name} = resolve)")).await?;
                let waiting = peer
                    .start("Runtime.awaitPromise", json!({"promiseObjectId": promise, "returnByValue": true}))
                    .await?;
                peer.remote(&format!("{name}([42])")).await?;
                expect("Runtime.awaitPromise", &peer.result(&waiting).await?, json!({"result": {"value": [42]}}))?;
                let rejected = peer.handle(REJECTED).await?;
                let settled = peer.call("Runtime.awaitPromise", json!({"promiseObjectId": rejected})).await?;
                expect(
                    "Runtime.awaitPromise",
                    &settled,
                    json!({"exceptionDetails": {"exception": {"value": "no tea"}}}),
                )
            },
        ),
        advisory(
            "repl_mode",
            Client("the DevTools console evaluates with replMode"),
            "In replMode, `await` works at the top level and a `let` may be declared again.",
            async |peer: &mut Script| {
                let name = unique_name();
                for value in [1, 2] {
                    let code = format!("let {name} = await {value}; {name}");
                    let evaluation = peer.evaluate(&code, json!({"replMode": true})).await?;
                    expect(&code, &completed(&code, evaluation)?, json!({"value": value}))?;
                }
                Ok(())
            },
        ),
    ]
}

/// It has a handler, because an unhandled rejection ends some programs.
const REJECTED: &str = "(promise => (promise.catch(() => {}), promise))(Promise.reject('no tea'))";
