//! Code that throws.
//!
//! An exception that nothing catches ends a program, and rightly, so only pages are given one.

use crate::suites::cdp::steps::*;
use crate::suites::cdp::tab::Tab;

pub fn cases() -> Vec<Case> {
    vec![
        required(
            "thrown_error",
            Client("Puppeteer builds its error from the `className` and `description` of exceptionDetails.exception"),
            "An evaluation that throws succeeds as a command, and gives the error in exceptionDetails.",
            async |peer: &mut Script| {
                let code = "throw new RangeError('out of tea')";
                let error = &thrown(code, peer.evaluate(code, json!({})).await?)?["exception"];
                expect(
                    "the exception",
                    error,
                    json!({"type": "object", "subtype": "error", "className": "RangeError"}),
                )?;
                expect_text("its description", &error["description"], "out of tea")?;
                peer.expect_value("1 + 1", json!(2)).await
            },
        ),
        required(
            "thrown_primitive",
            Client("Puppeteer rethrows the `value` of an exception that is not an object"),
            "A thrown value that is no Error is reported as it is, even a falsy one.",
            async |peer: &mut Script| {
                for (code, expected) in [
                    ("throw 'text'", json!({"type": "string", "value": "text"})),
                    ("throw 0", json!({"type": "number", "value": 0})),
                    ("throw undefined", json!({"type": "undefined"})),
                ] {
                    expect(code, &thrown(code, peer.evaluate(code, json!({})).await?)?["exception"], expected)?;
                }
                Ok(())
            },
        ),
        required(
            "syntax_error",
            Client("Playwright takes a protocol error from an evaluation to mean that the page has navigated"),
            "Code that does not parse gives exceptionDetails with a SyntaxError, and none of it runs.",
            async |peer: &mut Script| {
                let name = unique_name();
                let code = format!("globalThis.{name} = 1; let = = 2");
                let details = thrown(&code, peer.evaluate(&code, json!({})).await?)?;
                expect("exceptionDetails", &details, json!({"exception": {"className": "SyntaxError"}}))?;
                peer.expect_value(&format!("typeof {name}"), json!("undefined")).await
            },
        ),
        required(
            "exception_position",
            Schema("Runtime.ExceptionDetails"),
            "The line of an exception counts from 0, and so do those of its stack, whose innermost frame is first.",
            async |peer: &mut Script| {
                peer.enable("Runtime").await?;
                let url = unique_url();
                let code = format!("(function outer() {{\n{FAILS}\ninner();\n}})()\n//# sourceURL={url}");
                let details = thrown("a function that throws", peer.evaluate(&code, json!({})).await?)?;
                expect("exceptionDetails", &details, json!({"lineNumber": 2}))?;
                let Some(frames) = details["stackTrace"].get("callFrames") else { return Ok(()) };
                expect("the top frame", &frames[0], json!({"functionName": "inner", "lineNumber": 2}))?;
                expect("its caller", &frames[1], json!({"functionName": "outer", "lineNumber": 4}))
            },
        ),
        required(
            "exception_details_of_an_error",
            Client("DevTools asks for them to link the stack of an error that is logged"),
            "getExceptionDetails gives the error that it was asked about.",
            async |peer: &mut Script| {
                peer.enable("Runtime").await?;
                let error = peer.handle("new TypeError('kept for later')").await?;
                let found = peer.call("Runtime.getExceptionDetails", json!({"errorObjectId": error})).await?;
                let details = field("the result", &found, "exceptionDetails")?;
                expect_text("exceptionDetails", &json!(details.to_string()), "kept for later")
            },
        ),
        required(
            "stack_overflow",
            Schema("Runtime.evaluate"),
            "Endless recursion is an exception like any other.",
            async |peer: &mut Script| {
                let code = "(function again() { return 1 + again(); })()";
                thrown(code, peer.evaluate(code, json!({})).await?)?;
                peer.expect_value("1 + 1", json!(2)).await
            },
        )
        .may_crash(),
        required(
            "uncaught_exception",
            Client("Puppeteer and Playwright make their `pageerror` event from Runtime.exceptionThrown"),
            "An exception that a timer does not catch is reported, and one that it catches is not.",
            async |page: &mut Tab| {
                page.goto("/second.html").await?;
                page.remote(
                    "setTimeout(() => { try { throw new Error('caught') } catch {} throw new Error('loose') })",
                )
                .await?;
                let details = &page.event("Runtime.exceptionThrown").await?.params["exceptionDetails"];
                expect_text(
                    "the first exception",
                    details["exception"].get("description").unwrap_or(&details["text"]),
                    "loose",
                )
            },
        ),
        advisory(
            "unhandled_rejection",
            Schema("Runtime.exceptionRevoked"),
            "A rejection without a handler is reported, and is revoked under the same id when it gets one.",
            async |page: &mut Tab| {
                page.goto("/second.html").await?;
                page.remote("setTimeout(() => { globalThis.late = Promise.reject(new Error('late')) })").await?;
                let id = page.event("Runtime.exceptionThrown").await?.params["exceptionDetails"]["exceptionId"].clone();
                page.remote("setTimeout(() => late.catch(() => {}))").await?;
                let revoked = page.event("Runtime.exceptionRevoked").await?;
                expect(revoked.method, &revoked.params, json!({"exceptionId": id}))
            },
        ),
    ]
}

const FAILS: &str = "function inner() {\nthrow new Error('here');\n}";
