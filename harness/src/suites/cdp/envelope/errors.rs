//! Unknown methods, bad parameters and malformed messages, and the code that each one gets.

use serde_json::{Value, json};

use crate::case::outcome::{Outcome, Stop, ensure};
use crate::case::{Case, Source, advisory, required};
use crate::protocols::cdp::{Connection, INVENTED_METHOD, METHOD_NOT_FOUND, Peer, Script};

const PARSE_ERROR: i64 = -32700;
pub(super) const INVALID_REQUEST: i64 = -32600;
const INVALID_PARAMS: i64 = -32602;

const CODES: Source = Source::Other("JSON-RPC 2.0, section 5.1, whose error codes the protocol uses");
const NEWER: Source = Source::Client("every client that is newer than the server, and sends methods that it lacks");

pub fn cases() -> Vec<Case> {
    [unknown_methods(), bad_parameters(), malformed()].concat()
}

fn unknown_methods() -> Vec<Case> {
    vec![
        required(
            "session_outlives_error",
            NEWER,
            "After an unknown method, the next command is answered.",
            async |peer: &mut Connection| {
                let _ = peer.try_call(INVENTED_METHOD, json!({})).await?;
                peer.fence().await.map(drop)
            },
        ),
        required(
            "method_is_matched_whole",
            NEWER,
            "A name that only begins or ends like a known method is unknown.",
            async |peer: &mut Script| {
                not_found(peer, &["Runtime.evaluateLater", "Runtime.evalua", "NewRuntime.evaluate", "Debugspec.enable"])
                    .await
            },
        ),
        required(
            "unknown_method_with_any_params",
            NEWER,
            "An unknown method is -32601 whatever its parameters are.",
            async |peer: &mut Script| {
                for params in [Value::Null, json!({"expression": 1, "options": {"list": [null, 1.5]}})] {
                    expect_code(peer, "Runtime.noSuchMethod", params, &[METHOD_NOT_FOUND]).await?;
                }
                Ok(())
            },
        ),
        advisory(
            "method_is_case_sensitive",
            CODES,
            "A known method in other capitals is unknown.",
            async |peer: &mut Script| not_found(peer, &["runtime.evaluate", "Runtime.Evaluate"]).await,
        ),
        advisory(
            "method_is_no_internal_name",
            CODES,
            "An event, or a name that every object has in the server's language, is no method.",
            async |peer: &mut Script| {
                not_found(
                    peer,
                    &["Runtime.consoleAPICalled", "Runtime.constructor", "Runtime.__init__", "constructor.name"],
                )
                .await
            },
        )
        .may_crash(),
        advisory(
            "method_of_odd_form",
            CODES,
            "A method that is not a domain, a dot and a name is refused.",
            async |peer: &mut Script| {
                for method in
                    ["evaluate", "Runtime", "Runtime.", ".evaluate", "Runtime.evaluate.now", "Run\"time.\\é\n"]
                {
                    expect_code(peer, method, json!({"expression": "1"}), &[METHOD_NOT_FOUND, INVALID_REQUEST]).await?;
                }
                Ok(())
            },
        )
        .may_crash(),
    ]
}

fn bad_parameters() -> Vec<Case> {
    let invalid = |name, requirement, params: Value| {
        advisory(name, CODES, requirement, async move |peer: &mut Script| {
            peer.call("Runtime.evaluate", json!({"expression": "1"})).await?;
            expect_code(peer, "Runtime.evaluate", params.clone(), &[INVALID_PARAMS]).await
        })
        .may_crash()
    };
    vec![
        invalid("missing_parameter", "A command that lacks a required parameter is -32602.", json!({})),
        invalid("missing_params", "A command that needs parameters and has no params is -32602.", Value::Null),
        invalid("mistyped_parameter", "A parameter of the wrong type is -32602.", json!({"expression": ["1"]})),
        invalid(
            "mistyped_option",
            "An optional parameter of the wrong type is -32602.",
            json!({"expression": "1", "returnByValue": "yes"}),
        ),
    ]
}

fn malformed() -> Vec<Case> {
    let refused = |name, requirement, codes: &'static [i64], texts: &'static [&str]| {
        advisory(name, CODES, requirement, async move |peer: &mut Connection| expect_errors(peer, texts, codes).await)
    };
    let cases = [
        refused(
            "invalid_json",
            "Text that is not JSON is -32700, and the session goes on.",
            &[PARSE_ERROR],
            &[r#"{"id":99,"method":"#, "hello", r#"{"id":99,"method":"Debugspec.noSuchMethod"} and more"#],
        ),
        refused(
            "empty_message",
            "An empty message is refused, and the session goes on.",
            &[PARSE_ERROR, INVALID_REQUEST],
            &[""],
        ),
        refused(
            "not_an_object",
            "JSON that is not an object is refused, and the session goes on.",
            &[PARSE_ERROR, INVALID_REQUEST],
            &["[]", "null", "42", r#""Runtime.enable""#],
        ),
        refused(
            "missing_id",
            "A command with no id is -32600, before its method is looked up.",
            &[INVALID_REQUEST],
            &[r#"{"method":"Debugspec.noSuchMethod"}"#, "{}"],
        ),
        refused(
            "mistyped_id",
            "An id that is not an integer is -32600.",
            &[INVALID_REQUEST],
            &[r#"{"id":"a","method":"Debugspec.noSuchMethod"}"#, r#"{"id":null,"method":"Debugspec.noSuchMethod"}"#],
        ),
        refused(
            "missing_method",
            "A command whose method is missing or not a string is -32600.",
            &[INVALID_REQUEST],
            &[r#"{"id":98}"#, r#"{"id":99,"method":7}"#],
        ),
        refused(
            "mistyped_params",
            "A command whose params are not an object is refused.",
            &[INVALID_REQUEST, INVALID_PARAMS],
            &[r#"{"id":99,"method":"Runtime.evaluate","params":"1"}"#],
        ),
        required(
            "deep_nesting",
            Source::Other("RFC 8259, section 9: a parser may limit the depth of nesting"),
            "A command that is nested 10,000 deep is answered or ends the connection, and the server lives.",
            async |peer: &mut Connection| {
                let (open, close) = ("[".repeat(10_000), "]".repeat(10_000));
                let text = format!(
                    r#"{{"id":99,"method":"Runtime.evaluate","params":{{"expression":"1","list":{open}{close}}}}}"#
                );
                peer.provoke(&text).await.map(drop)
            },
        ),
    ];
    cases.map(Case::may_crash).into()
}

async fn not_found(peer: &mut Peer, methods: &[&str]) -> Outcome {
    for method in methods {
        expect_code(peer, method, json!({"expression": "1"}), &[METHOD_NOT_FOUND]).await?;
    }
    Ok(())
}

async fn expect_code(peer: &mut Peer, method: &str, params: Value, codes: &[i64]) -> Outcome {
    match peer.try_call(method, params).await.map_err(|stop| stop.at(format!("with {method:?}")))? {
        Ok(_) => Err(Stop::failed(format!("{method:?} succeeded, and should have been refused with {}", codes[0]))),
        Err(refusal) => {
            ensure(codes.contains(&refusal.code), format!("{method:?} was refused with {refusal}, not {}", codes[0]))
        }
    }
}

async fn expect_errors(peer: &mut Peer, texts: &[&str], codes: &[i64]) -> Outcome {
    for &text in texts {
        let place = |stop: Stop| stop.at(format!("after `{text}`"));
        let reaction = peer.provoke(text).await.map_err(place)?;
        let code = &reaction.error().map_err(place)?["code"];
        ensure(codes.iter().any(|allowed| code == allowed), format!("the code is {code}, not {}", codes[0]))
            .map_err(place)?;
    }
    Ok(())
}
