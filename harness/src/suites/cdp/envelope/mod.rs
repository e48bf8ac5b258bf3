//! `cdp::envelope`: ids, the shape of replies and events, and the ways in which a client may spell a command.

mod errors;

use serde_json::{Value, json};

use crate::case::outcome::{Outcome, Stop, ensure, expect};
use crate::case::{Case, Source, advisory, required, suite};
use crate::json::{self, lone_surrogate};
use crate::protocols::cdp::{Command, Connection, INVENTED_METHOD, Peer, Script, rule};

const JSON: Source = Source::Other("RFC 8259, the definition of JSON");

pub fn cases() -> Vec<Case> {
    suite("cdp::envelope", [shapes(), ids(), spellings(), text(), errors::cases()].concat())
}

fn shapes() -> Vec<Case> {
    vec![
        required(
            "one_reply",
            Source::Client("Playwright, which throws on a reply that it does not wait for"),
            "A command is answered once, whether it succeeds or fails.",
            async |peer: &mut Script| {
                let _ = peer.try_call(INVENTED_METHOD, json!({})).await?;
                let _ = peer
                    .try_call("Runtime.evaluate", json!({"expression": "Promise.resolve(1)", "awaitPromise": true}))
                    .await?;
                let _ = peer.try_call("Runtime.getProperties", json!({"objectId": "no such object"})).await?;
                peer.fence().await.map(drop)
            },
        )
        .owning(rule::SECOND_REPLY),
        required(
            "empty_result",
            Source::Client("chromiumoxide, which fails a command whose reply has no result"),
            "A command that returns nothing is answered with an empty result object.",
            async |peer: &mut Script| peer.enable("Runtime").await,
        )
        .owning(rule::RESULT_SHAPE),
        required(
            "error_shape",
            Source::Client("Puppeteer and chromiumoxide, which read an error's message and code"),
            "A command that fails is answered, with an integer code, a message and no result.",
            async |peer: &mut Script| {
                let _ = peer.try_call(INVENTED_METHOD, json!({})).await?;
                peer.refusal("Runtime.getProperties", json!({"objectId": "no such object"})).await.map(drop)
            },
        )
        .owning(rule::ERROR_SHAPE),
        required(
            "event_shape",
            Source::Client("Puppeteer and Playwright, which take a message with an id for a reply"),
            "An event has a method, its parameters in an object, and no id.",
            async |peer: &mut Script| {
                peer.enable("Runtime").await?;
                peer.fence().await.map(drop)
            },
        )
        .owning(rule::EVENT_SHAPE),
        advisory(
            "empty_event_has_params",
            Source::Client("chromiumoxide, which drops an event that has no params"),
            "An event with no parameters still has a params object.",
            async |peer: &mut Script| {
                peer.enable("Debugger").await?;
                peer.start("Runtime.evaluate", json!({"expression": "debugger"})).await?;
                peer.event("Debugger.paused").await?;
                peer.start("Debugger.resume", json!({})).await?;
                let (event, _) =
                    peer.raw_until("the event Debugger.resumed", |event| event["method"] == "Debugger.resumed").await?;
                expect("Debugger.resumed", &event, json!({"params": {}}))
            },
        ),
    ]
}

fn ids() -> Vec<Case> {
    let echoed = |name, source, requirement, ids: &'static [i64]| {
        required(name, source, requirement, async move |peer: &mut Connection| send_ids(peer, ids).await)
    };
    let chosen = || Source::Other("JSON-RPC 2.0, section 4: the client chooses the id");
    vec![
        echoed("id_zero", Source::Client("chromiumoxide, which counts from 0"), "An id may be 0.", &[0]),
        echoed(
            "negative_id",
            Source::Client("Playwright, which closes the browser with the id -9999"),
            "An id may be negative.",
            &[-9999],
        ),
        echoed(
            "large_id",
            chosen(),
            "An id may be as large as a 32-bit integer can be.",
            &[65_536, (1 << 24) + 1, i32::MAX as i64],
        ),
        echoed("ids_in_any_order", chosen(), "Ids need not rise.", &[50, 7, 1000, 8]),
        echoed("id_used_again", chosen(), "An id is free again once its command is answered.", &[1, 1, 1]),
        advisory(
            "id_beyond_32_bits",
            chosen(),
            "An id that is too large for the server is refused, not cut down.",
            async |peer: &mut Connection| {
                let command = Command { id: (1 << 32) + 77, ..peer.probe() };
                let reaction = peer.provoke(&command.text()).await?;
                match &reaction.messages[..] {
                    [reply] if reply["id"] == command.id => Ok(()),
                    _ => reaction.error().map(drop),
                }
            },
        )
        .may_crash(),
    ]
}

fn spellings() -> Vec<Case> {
    vec![
        required(
            "key_order",
            Source::Client("Puppeteer, which puts the id after the parameters, and Playwright, which puts it first"),
            "The keys of a command may come in any order.",
            async |peer: &mut Script| {
                for keys in [
                    ["method", "params", "id", "sessionId"],
                    ["sessionId", "params", "id", "method"],
                    ["params", "method", "sessionId", "id"],
                ] {
                    evaluate_spelled(peer, "6 * 7", json!(42), |command| reorder(command, keys).to_string()).await?;
                }
                Ok(())
            },
        ),
        required(
            "nested_keys",
            JSON,
            "An id, method or sessionId inside the parameters is not that of the command.",
            async |peer: &mut Connection| {
                let known = peer.probe().method;
                let command = peer.command(INVENTED_METHOD, json!({"id": 99, "method": known, "sessionId": "inner"}));
                peer.announce(&command);
                peer.send_texts(&[reorder(command.to_value(), ["params", "id", "method", "sessionId"]).to_string()])
                    .await?;
                ensure(peer.reply(&command).await?.result.is_err(), "the method in the parameters was run")
            },
        ),
        required(
            "white_space",
            JSON,
            "A command may have spaces and line breaks in it and around it.",
            async |peer: &mut Script| {
                let spread = |command| format!(" {}\r\n", json::to_pretty(&command).replace("\":", "\"\t:"));
                evaluate_spelled(peer, "6 * 7", json!(42), spread).await
            },
        ),
        required(
            "params_left_out",
            Source::Client("Puppeteer and Playwright, which send no params where there are none"),
            "A command that needs no parameter may leave params out.",
            async |peer: &mut Script| peer.call("Runtime.enable", Value::Null).await.map(drop),
        ),
        required(
            "params_null",
            Source::Client("the Rust crate headless_chrome, which sends null for a command that has no parameters"),
            "A command that needs no parameter may have null for params.",
            async |peer: &mut Script| {
                let command = peer.command("Runtime.enable", Value::Null);
                let mut message = command.to_value();
                message["params"] = Value::Null;
                peer.announce(&command);
                peer.send_texts(&[message.to_string()]).await?;
                peer.result(&command).await.map(drop)
            },
        ),
        required(
            "unknown_parameter",
            Source::Client("every client that is newer than the server"),
            "A parameter that the server does not know is ignored.",
            async |peer: &mut Script| {
                let params = json!({"expression": "6 * 7", "notInventedYet": {"list": [1, null]}});
                expect("the result", &peer.call("Runtime.evaluate", params).await?, json!({"result": {"value": 42}}))
            },
        ),
    ]
}

fn text() -> Vec<Case> {
    vec![
        required(
            "non_ascii_command",
            Source::Rfc6455("5.6"),
            "The text of a command is UTF-8.",
            async |peer: &mut Script| {
                let expression = "[...'é€😀'].map(character => character.codePointAt(0)).join()";
                evaluate_spelled(peer, expression, json!("233,8364,128512"), |command| command.to_string()).await
            },
        ),
        required(
            "non_ascii_reply",
            Source::Rfc6455("5.6"),
            "The text of a reply is UTF-8, and its length is counted in bytes.",
            async |peer: &mut Script| {
                let expression = "String.fromCodePoint(233, 8364, 128512, 8232).repeat(20)";
                evaluate_spelled(peer, expression, json!("é€😀\u{2028}".repeat(20)), |command| command.to_string())
                    .await
            },
        ),
        required(
            "escapes_in_command",
            Source::Client("clients in Python, Go and PHP, whose JSON has escapes where JavaScript's has none"),
            "A string may have any character as an escape, and one beyond 16 bits as two.",
            async |peer: &mut Script| {
                let escape = |command: Value| command.to_string().replace("TEXT", r"\u003c\/\u00E9\ud83d\ude00");
                evaluate_spelled(peer, "'TEXT' === '</' + String.fromCodePoint(233, 128512)", json!(true), escape).await
            },
        ),
        required(
            "escapes_in_reply",
            JSON,
            "Quotes, backslashes and control characters in a reply are escaped.",
            async |peer: &mut Script| {
                let expression = "String.fromCharCode(34, 92, 10, 9, 27, 0, 127, 33)";
                evaluate_spelled(peer, expression, json!("\"\\\n\t\u{1b}\0\u{7f}!"), |command| command.to_string())
                    .await
            },
        ),
        required(
            "lone_surrogate_in_command",
            Source::Client("every JavaScript client, given a string that was cut inside an emoji"),
            "A command with the escape of half a surrogate pair is carried out.",
            async |peer: &mut Script| {
                let expression = format!("'a{}'.startsWith('a')", lone_surrogate(0xd83d));
                evaluate_spelled(peer, &expression, json!(true), |command| json::to_string(&command)).await
            },
        )
        .may_crash(),
        required(
            "lone_surrogate_in_reply",
            Source::Rfc6455("8.1"),
            "Half a surrogate pair in a reply is escaped or replaced, so that the message is UTF-8.",
            async |peer: &mut Script| {
                let result = peer
                    .call("Runtime.evaluate", json!({"expression": "String.fromCharCode(97, 0xd83d, 122)"}))
                    .await?;
                let text = result["result"]["value"].as_str().unwrap_or_default();
                ensure(
                    text.starts_with('a') && text.ends_with('z'),
                    format!("the string came back as {}", json::to_string(&result)),
                )
            },
        )
        .may_crash(),
    ]
}

async fn send_ids(peer: &mut Peer, ids: &[i64]) -> Outcome {
    for &id in ids {
        let command = Command { id, ..peer.probe() };
        peer.submit(&command).await?;
        let reply = peer.reply(&command).await.map_err(|stop| stop.at(format!("with the id {id}")))?;
        if let Err(refusal) = reply.result
            && refusal.code == errors::INVALID_REQUEST
        {
            return Err(Stop::failed(format!("the id {id} was refused with {refusal}")));
        }
    }
    Ok(())
}

/// Evaluates `expression` in a command that `spell` turns to text, and requires `value` to come back.
async fn evaluate_spelled(peer: &mut Peer, expression: &str, value: Value, spell: impl Fn(Value) -> String) -> Outcome {
    let command = peer.command("Runtime.evaluate", json!({"expression": expression}));
    peer.announce(&command);
    peer.send_texts(&[spell(command.to_value())]).await?;
    expect("the result", &peer.result(&command).await?, json!({"result": {"value": value}}))
}

fn reorder(command: Value, keys: [&str; 4]) -> Value {
    keys.into_iter().filter_map(|key| Some((key, command.get(key)?.clone()))).collect()
}
